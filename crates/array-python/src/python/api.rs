//! The part of CPython's stable ABI that the module uses, as of Python 3.6.1.
//!
//! Its symbols are looked up when Python imports the module. Linked, they would keep a C program
//! from loading this library.

use std::ffi::{CStr, c_char, c_int, c_long, c_uint, c_ulong, c_void};
use std::sync::OnceLock;
use std::{mem, ptr, thread};

/// `PyObject`.
#[repr(C)]
pub(super) struct Header {
    references: isize,
    pub class: Py,
}

/// A pointer to any Python object.
pub(super) type Py = *mut Header;

/// `PyMethodDef`, for a function that takes a tuple of arguments.
#[repr(C)]
pub(super) struct Method {
    pub name: *const c_char,
    pub call: unsafe extern "C" fn(Py, Py) -> Py,
    pub flags: c_int,
    pub doc: *const c_char,
}

/// `PyModuleDef`.
#[repr(C)]
pub(super) struct ModuleDefinition {
    header: Header,
    base: [usize; 3],
    name: *const c_char,
    doc: *const c_char,
    state_size: isize,
    hooks: [usize; 5],
}

/// `PyType_Slot`.
#[repr(C)]
pub(super) struct Slot(pub c_int, pub *const c_void);

/// `PyType_Spec`.
#[repr(C)]
pub(super) struct TypeSpecification {
    pub name: *const c_char,
    pub size: c_int,
    pub item_size: c_int,
    pub flags: c_uint,
    pub slots: *const Slot,
}

pub(super) const TAKES_A_TUPLE: c_int = 1;
pub(super) const SLOT_DEALLOC: c_int = 52;
pub(super) const SLOT_FREE: c_int = 74;
pub(super) const MAY_BE_SUBCLASSED: c_uint = 1 << 10;
pub(super) const IS_A_LIST_OR_TUPLE: c_ulong = 1 << 25 | 1 << 26;
pub(super) const IS_TEXT: c_ulong = 1 << 28;
pub(super) const STABLE_ABI: c_int = 3;

macro_rules! api {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)* @ $($object:ident),*) => {
        #[allow(non_snake_case)]
        pub(super) struct Api {
            $(pub $name: unsafe extern "C-unwind" fn($($argument),*) $(-> $result)?,)*
            $(pub $object: Py,)*
        }

        impl Api {
            fn find() -> Option<Self> {
                // SAFETY: the types are those of Python's headers.
                unsafe {
                    Some(Self {
                        $($name: mem::transmute::<*mut c_void, unsafe extern "C-unwind" fn($($argument),*) $(-> $result)?>(
                            symbol(concat!(stringify!($name), "\0"))?,
                        ),)*
                        $($object: symbol(concat!(stringify!($object), "\0"))?.cast(),)*
                    })
                }
            }
        }
    };
}

api! {
    Py_IncRef(Py);
    Py_DecRef(Py);
    PyModule_Create2(*mut ModuleDefinition, c_int) -> Py;
    PyObject_SetAttrString(Py, *const c_char, Py) -> c_int;
    PyObject_CallObject(Py, Py) -> Py;
    PyCFunction_NewEx(*const Method, Py, Py) -> Py;
    PyType_FromSpec(*const TypeSpecification) -> Py;
    PyType_GenericAlloc(Py, isize) -> Py;
    PyType_GetSlot(Py, c_int) -> Option<unsafe extern "C" fn(Py)>;
    PyType_GetFlags(Py) -> c_ulong;
    PyType_IsSubtype(Py, Py) -> c_int;
    PySlice_Unpack(Py, *mut isize, *mut isize, *mut isize) -> c_int;
    PySequence_Tuple(Py) -> Py;
    PyTuple_New(isize) -> Py;
    PyTuple_Size(Py) -> isize;
    PyTuple_GetItem(Py, isize) -> Py;
    PyTuple_SetItem(Py, isize, Py) -> c_int;
    PyNumber_Index(Py) -> Py;
    PyLong_AsLongLongAndOverflow(Py, *mut c_int) -> i64;
    PyLong_AsUnsignedLongLong(Py) -> u64;
    PyLong_FromLongLong(i64) -> Py;
    PyLong_FromUnsignedLongLong(u64) -> Py;
    PyBool_FromLong(c_long) -> Py;
    PyFloat_AsDouble(Py) -> f64;
    PyFloat_FromDouble(f64) -> Py;
    PyComplex_RealAsDouble(Py) -> f64;
    PyComplex_ImagAsDouble(Py) -> f64;
    PyUnicode_AsEncodedString(Py, *const c_char, *const c_char) -> Py;
    PyUnicode_FromStringAndSize(*const u8, isize) -> Py;
    PyBytes_AsStringAndSize(Py, *mut *const u8, *mut isize) -> c_int;
    PyCapsule_New(*mut c_void, *const c_char, unsafe extern "C" fn(Py)) -> Py;
    PyCapsule_IsValid(Py, *const c_char) -> c_int;
    PyCapsule_GetPointer(Py, *const c_char) -> *mut c_void;
    PyCapsule_SetName(Py, *const c_char) -> c_int;
    PyErr_SetObject(Py, Py);
    PyErr_Occurred() -> Py;
    PyErr_Clear();
    PyErr_CheckSignals() -> c_int;
    PyEval_SaveThread() -> *mut c_void;
    PyEval_RestoreThread(*mut c_void);
    PyGILState_Ensure() -> c_int;
    PyGILState_Release(c_int);
    Py_IsInitialized() -> c_int;
    @ _Py_NoneStruct, _Py_TrueStruct, _Py_FalseStruct, _Py_EllipsisObject,
    PyFloat_Type, PyComplex_Type, PySlice_Type
}

// SAFETY: it holds the addresses of Python's statics, which are followed only with the GIL.
unsafe impl Send for Api {}
// SAFETY: as for `Send`.
unsafe impl Sync for Api {}

fn symbol(name: &str) -> Option<*mut c_void> {
    let name = CStr::from_bytes_with_nul(name.as_bytes()).ok()?;
    // SAFETY: the name ends in NUL.
    Some(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }).filter(|it| !it.is_null())
}

impl ModuleDefinition {
    pub(super) fn named(name: &'static CStr) -> Self {
        let header = Header { references: 1, class: ptr::null_mut() };
        Self {
            header,
            base: [0; 3],
            name: name.as_ptr(),
            doc: ptr::null(),
            state_size: -1,
            hooks: [0; 5],
        }
    }
}

impl Api {
    /// `None` outside Python.
    pub(super) fn get() -> Option<&'static Self> {
        static API: OnceLock<Option<Api>> = OnceLock::new();
        API.get_or_init(Self::find).as_ref()
    }

    /// Lets other threads run during `work`, which must not panic.
    ///
    /// # Safety
    /// This thread must hold the GIL, and `work` may use Python only through [`with_gil`](Self::with_gil).
    pub(super) unsafe fn without_gil<T>(&self, work: impl FnOnce() -> T) -> T {
        // SAFETY: the caller holds the GIL, and gets it back.
        unsafe {
            let (state, result) = ((self.PyEval_SaveThread)(), work());
            or_hang(|| (self.PyEval_RestoreThread)(state));
            result
        }
    }

    /// Runs `work` with the GIL, from any thread; `None` once Python has ended.
    pub(super) fn with_gil<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        // SAFETY: these may be called with or without the GIL, while Python runs.
        unsafe {
            ((self.Py_IsInitialized)() != 0).then(|| {
                let (state, result) = (or_hang(|| (self.PyGILState_Ensure)()), work());
                (self.PyGILState_Release)(state);
                result
            })
        }
    }
}

/// While Python ends, it kills a daemon thread that asks for the GIL by unwinding its stack, which would
/// abort the process here. Such a thread hangs instead, as it does from Python 3.14 on.
fn or_hang<T>(take_gil: impl FnOnce() -> T) -> T {
    struct Hang;

    impl Drop for Hang {
        fn drop(&mut self) {
            loop {
                thread::park();
            }
        }
    }

    let (guard, result) = (Hang, take_gil());
    mem::forget(guard);
    result
}
