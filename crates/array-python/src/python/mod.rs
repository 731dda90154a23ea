//! The extension module `gpusetup_array._native`: each function of the table, and a few that handle
//! Python's own objects.

mod api;
mod capsule;
mod convert;

use std::ffi::{CString, c_void};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use gpusetup_array::{Gpu, Profiler};

use self::api::{Api, Header, Method, ModuleDefinition, Py, Slot, TypeSpecification};
use self::convert::{ARRAY_CLASS, EXCEPTIONS, Gil, Handle, OBJECT_CLASS, Raised, Reference};
use crate::failure::{Status, drop_contained};
use crate::functions::{self, Function};
use crate::kernel_folder;
use crate::owner::{self, Owner};
use crate::value::{Object, Value};

/// Freeing an array of so many elements may wait for the GPU, so other threads run meanwhile.
const LARGE: usize = 1 << 16;

static LABELLER: AtomicPtr<Header> = AtomicPtr::new(ptr::null_mut());

type Body = Box<dyn Fn(Gil, &Reference) -> Result<Reference, Raised>>;

#[unsafe(no_mangle)]
#[allow(non_snake_case)]
unsafe extern "C" fn PyInit__native() -> Py {
    // SAFETY: Python calls this with the GIL.
    let module = unsafe { Gil::held() }.and_then(|gil| module(gil).ok());
    module.map_or(ptr::null_mut(), Reference::into_raw)
}

fn module(gil: Gil) -> Result<Reference, Raised> {
    kernel_folder::announce();
    Gpu::interrupt_waits_when(has_a_handler_raised);
    let definition = Box::leak(Box::new(ModuleDefinition::named(c"gpusetup_array._native")));
    // SAFETY: the definition lasts, and the call gives a new reference.
    let module = unsafe { gil.own((gil.api.PyModule_Create2)(definition, api::STABLE_ABI)) }?;
    let add = |name: &str, object: Reference| {
        let name = CString::new(name).unwrap_or_default();
        // SAFETY: both objects are alive.
        let status = unsafe {
            (gil.api.PyObject_SetAttrString)(module.as_ptr(), name.as_ptr(), object.as_ptr())
        };
        if status == 0 { Ok(()) } else { Err(Raised) }
    };
    add("Object", object_class(gil)?)?;
    let own: [(&str, Body); 6] = [
        ("set_up", Box::new(set_up)),
        ("label_with", Box::new(label_with)),
        ("owner", Box::new(owner)),
        ("exchange", Box::new(exchange)),
        ("capsule", Box::new(capsule::make)),
        ("open_capsule", Box::new(capsule::open)),
    ];
    let table = functions::all().map(|(function, may_wait)| -> (_, Body) {
        (function.name, Box::new(move |gil, arguments| call(gil, function, may_wait, arguments)))
    });
    for (name, body) in own.into_iter().chain(table) {
        add(name, builtin(gil, name, body)?)?;
    }
    Ok(module)
}

fn object_class(gil: Gil) -> Result<Reference, Raised> {
    let slots = [Slot(api::SLOT_DEALLOC, deallocate as *const c_void), Slot(0, ptr::null())];
    let specification = TypeSpecification {
        name: c"gpusetup_array._native.Object".as_ptr(),
        size: (size_of::<Handle>() as u8).into(),
        item_size: 0,
        flags: api::MAY_BE_SUBCLASSED,
        slots: slots.as_ptr(),
    };
    // SAFETY: Python copies all of it but the name, which lasts. The class is never released.
    unsafe {
        let class = gil.own((gil.api.PyType_FromSpec)(&raw const specification))?.into_raw();
        OBJECT_CLASS.store(class, Ordering::Relaxed);
        ARRAY_CLASS.store(class, Ordering::Relaxed);
        Ok(gil.share(class))
    }
}

/// A Python function that runs `body`, whose address it has as its `self`.
fn builtin(gil: Gil, name: &str, body: Body) -> Result<Reference, Raised> {
    unsafe extern "C" fn run(address: Py, arguments: Py) -> Py {
        // SAFETY: Python calls this with the GIL, the `self` that it was given below, and a live tuple.
        let result = unsafe {
            Gil::held().and_then(|gil| {
                let body = ptr::with_exposed_provenance::<Body>(
                    (gil.api.PyLong_AsUnsignedLongLong)(address) as usize,
                );
                (*body)(gil, &gil.share(arguments)).ok()
            })
        };
        owner::release_dropped();
        result.map_or(ptr::null_mut(), Reference::into_raw)
    }

    let name = CString::new(name).unwrap_or_default().into_raw();
    let method = Box::leak(Box::new(Method {
        name,
        call: run,
        flags: api::TAKES_A_TUPLE,
        doc: ptr::null(),
    }));
    let address =
        gil.write(Value::Integer(Box::into_raw(Box::new(body)).expose_provenance() as i128))?;
    // SAFETY: the method and the body last, and the call gives a new reference.
    unsafe { gil.own((gil.api.PyCFunction_NewEx)(method, address.as_ptr(), ptr::null_mut())) }
}

/// A call that cannot wait keeps the GIL, which a busy thread would take milliseconds to give back.
fn call(
    gil: Gil,
    function: &'static Function,
    may_wait: bool,
    arguments: &Reference,
) -> Result<Reference, Raised> {
    let (arguments, line) = (arguments.read_items(0)?, calling_line(gil)?);
    // SAFETY: the package passes only addresses that it has from NumPy or from an array's maker. The call
    // contains its panics, and reaches Python only by taking the GIL.
    let call = || unsafe {
        if may_wait || arguments.iter().any(has_an_array_for_a_number) {
            gil.api.without_gil(|| function.call(arguments))
        } else {
            function.call(arguments)
        }
    };
    let outcome = if let Some(line) = line { Profiler::label(&line, call) } else { call() };
    outcome.map_err(|failure| gil.raise(&failure)).and_then(|value| gil.write(value))
}

/// The line of the program that is calling, if a profile needs it as a label.
fn calling_line(gil: Gil) -> Result<Option<String>, Raised> {
    let labeller = LABELLER.load(Ordering::Relaxed);
    if labeller.is_null() || !Profiler::is_any_running() {
        return Ok(None);
    }
    // SAFETY: the GIL is held, the function is never released, and the call gives a new reference.
    let line = unsafe { gil.own((gil.api.PyObject_CallObject)(labeller, ptr::null_mut())) }?;
    line.text().map(Some)
}

/// Takes the function that gives the text of such a label.
fn label_with(gil: Gil, arguments: &Reference) -> Result<Reference, Raised> {
    let [labeller] = arguments.exactly()?;
    LABELLER.store(labeller.into_raw(), Ordering::Relaxed);
    gil.write(Value::None)
}

/// Reading that number waits for the GPU.
fn has_an_array_for_a_number(argument: &Value) -> bool {
    let is_one = |item: &Value| matches!(item, Value::Object(_)) || has_an_array_for_a_number(item);
    matches!(argument, Value::List(items) if items.iter().any(is_one))
}

/// The classes last, so the reference that an instance has to its class is not given back.
unsafe extern "C" fn deallocate(handle: Py) {
    let Some(api) = Api::get() else { return };
    // SAFETY: Python calls this with the GIL, for an instance of `Object` that nothing refers to.
    unsafe {
        let object = (*handle.cast::<Handle>()).object.take();
        if let Some(free) = (api.PyType_GetSlot)((*handle).class, api::SLOT_FREE) {
            free(handle);
        }
        if matches!(object.as_deref(), Some(Object::Array(array)) if array.len() >= LARGE || array.is_exposed())
        {
            api.without_gil(|| drop_contained(object));
        } else {
            drop_contained(object);
        }
    }
    owner::release_dropped();
}

/// Runs Python's signal handlers, which leave their exception for the call that waits.
fn has_a_handler_raised() -> bool {
    // SAFETY: the GIL is held.
    Api::get()
        .and_then(|api| api.with_gil(|| unsafe { (api.PyErr_CheckSignals)() } != 0))
        .unwrap_or(false)
}

/// Takes the class for arrays, which must be a subclass of `Object`, and the exception for each status.
fn set_up(gil: Gil, arguments: &Reference) -> Result<Reference, Raised> {
    let [class, exceptions] = arguments.exactly()?;
    ARRAY_CLASS.store(class.into_raw(), Ordering::Relaxed);
    EXCEPTIONS.store(exceptions.into_raw(), Ordering::Relaxed);
    gil.write(Value::None)
}

/// Makes each of two objects hold what the other did.
fn exchange(gil: Gil, arguments: &Reference) -> Result<Reference, Raised> {
    let [first, second] = arguments.exactly()?;
    let (Value::Object(_), Value::Object(_)) = (first.read(0)?, second.read(0)?) else {
        return Err(gil.raise(&Status::Type.because("this takes two arrays")));
    };
    let [first, second] = [&first, &second].map(|it| it.as_ptr().cast::<Handle>());
    // SAFETY: both are live instances of `Object`. The GIL is held, and calls work on clones of what they hold.
    unsafe { ptr::swap(&raw mut (*first).object, &raw mut (*second).object) };
    gil.write(Value::None)
}

/// An owner that keeps any object alive.
fn owner(gil: Gil, arguments: &Reference) -> Result<Reference, Raised> {
    unsafe extern "C" fn release(object: *mut c_void) {
        // SAFETY: the GIL is held, and the reference is the owner's.
        Api::get().and_then(|api| api.with_gil(|| unsafe { (api.Py_DecRef)(object.cast()) }));
    }

    let [object] = arguments.exactly()?;
    // SAFETY: `release` gives back the one reference, and takes the GIL for that.
    gil.write(Value::Object(Object::Owner(
        unsafe { Owner::new(object.into_raw().cast(), Some(release)) }.into(),
    )))
}
