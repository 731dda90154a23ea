//! Between Python's objects and values.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::{mem, ptr, slice};

use gpusetup_array::Complex;

use super::api::{Api, Header, IS_A_LIST_OR_TUPLE, IS_TEXT, Py};
use crate::failure::{Failure, Status};
use crate::value::{DEEPEST_LIST, Object, Value};

/// The module's class `Object`, its subclass for arrays, and a tuple of the exception for each status.
pub(super) static OBJECT_CLASS: AtomicPtr<Header> = AtomicPtr::new(ptr::null_mut());
pub(super) static ARRAY_CLASS: AtomicPtr<Header> = AtomicPtr::new(ptr::null_mut());
pub(super) static EXCEPTIONS: AtomicPtr<Header> = AtomicPtr::new(ptr::null_mut());

/// An instance of `Object`. One that Python has made by itself holds none.
#[repr(C)]
pub(super) struct Handle {
    header: Header,
    pub object: Option<Box<Object>>,
}

/// An exception is set.
pub(super) struct Raised;

/// Shows that this thread holds the GIL.
#[derive(Clone, Copy)]
pub(super) struct Gil {
    pub api: &'static Api,
    stays_on_its_thread: PhantomData<Py>,
}

/// A reference of our own to an object.
pub(super) struct Reference(Gil, Py);

impl Reference {
    pub(super) fn as_ptr(&self) -> Py {
        self.1
    }

    pub(super) fn into_raw(self) -> Py {
        mem::ManuallyDrop::new(self).1
    }

    /// The items of a list or a tuple.
    fn items(&self) -> Result<impl ExactSizeIterator<Item = Self> + use<>, Raised> {
        let Self(gil @ Gil { api, .. }, object) = *self;
        // SAFETY: the GIL is held, and the tuple keeps each of its items alive.
        unsafe {
            let tuple = gil.own((api.PySequence_Tuple)(object))?;
            Ok((0..(api.PyTuple_Size)(tuple.1))
                .map(move |n| gil.share((api.PyTuple_GetItem)(tuple.as_ptr(), n))))
        }
    }

    /// The items of a tuple of arguments.
    pub(super) fn exactly<const COUNT: usize>(&self) -> Result<[Self; COUNT], Raised> {
        let items: Vec<_> = self.items()?.collect();
        items.try_into().map_err(|_| {
            self.0.raise(&Status::Type.because(format!("this takes {COUNT} arguments")))
        })
    }

    /// Anything that is of no other kind must be an integer.
    pub(super) fn read(&self, depth: usize) -> Result<Value, Raised> {
        let Self(gil @ Gil { api, .. }, object) = *self;
        // SAFETY: the GIL is held, the object is alive, and each call gets the class that it needs.
        unsafe {
            let class = (*object).class;
            let is_a = |base: Py| (api.PyType_IsSubtype)(class, base) != 0;
            if is_a(OBJECT_CLASS.load(Ordering::Relaxed)) {
                let held = (*object.cast::<Handle>()).object.as_deref().cloned();
                return held
                    .map(Value::Object)
                    .ok_or_else(|| gil.raise(&Status::Type.because("this object is empty")));
            }
            Ok(match (api.PyType_GetFlags)(class) {
                _ if object == api._Py_NoneStruct => Value::None,
                _ if object == api._Py_EllipsisObject => Value::Ellipsis,
                _ if object == api._Py_TrueStruct || object == api._Py_FalseStruct => {
                    Value::Bool(object == api._Py_TrueStruct)
                }
                _ if is_a(api.PyFloat_Type) => Value::Float((api.PyFloat_AsDouble)(object)),
                _ if class == api.PyComplex_Type => Value::Complex(Complex::new(
                    (api.PyComplex_RealAsDouble)(object),
                    (api.PyComplex_ImagAsDouble)(object),
                )),
                _ if depth > DEEPEST_LIST => {
                    return Err(gil.raise(&Status::Value.because("a list is nested too deeply")));
                }
                _ if class == api.PySlice_Type => {
                    let [mut start, mut end, mut step] = [0; 3];
                    if (api.PySlice_Unpack)(object, &raw mut start, &raw mut end, &raw mut step) < 0
                    {
                        return Err(Raised);
                    }
                    Value::Slice([start, end, step].map(|part| Value::Integer(part as i128)).into())
                }
                flags if flags & IS_A_LIST_OR_TUPLE != 0 => {
                    Value::List(self.read_items(depth + 1)?)
                }
                flags if flags & IS_TEXT != 0 => Value::Text(self.text()?),
                _ => self.integer()?,
            })
        }
    }

    pub(super) fn read_items(&self, depth: usize) -> Result<Vec<Value>, Raised> {
        let items = self.items()?;
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            values.push(item.read(depth)?);
        }
        Ok(values)
    }

    /// It raises for anything but a `str`.
    pub(super) fn text(&self) -> Result<String, Raised> {
        let Self(gil @ Gil { api, .. }, object) = *self;
        let (mut start, mut length) = (ptr::null(), 0);
        // SAFETY: the GIL is held, and the bytes are copied while their object lives.
        unsafe {
            let bytes = gil.own((api.PyUnicode_AsEncodedString)(
                object,
                c"utf-8".as_ptr(),
                c"replace".as_ptr(),
            ))?;
            (api.PyBytes_AsStringAndSize)(bytes.1, &raw mut start, &raw mut length);
            Ok(String::from_utf8_lossy(slice::from_raw_parts(start, length.cast_unsigned()))
                .into_owned())
        }
    }

    /// One past 64 bits can only meet a float, so it may be rounded.
    fn integer(&self) -> Result<Value, Raised> {
        let Self(gil @ Gil { api, .. }, object) = *self;
        // SAFETY: the GIL is held, and the calls after the first get an `int`.
        unsafe {
            let (integer, mut overflow) = (gil.own((api.PyNumber_Index)(object))?, 0);
            let signed = (api.PyLong_AsLongLongAndOverflow)(integer.1, &raw mut overflow);
            if overflow == 0 {
                return Ok(Value::Integer(signed.into()));
            }
            let unsigned = (api.PyLong_AsUnsignedLongLong)(integer.1);
            if gil.check().is_ok() {
                return Ok(Value::Integer(unsigned.into()));
            }
            (api.PyErr_Clear)();
            let rounded = (api.PyFloat_AsDouble)(integer.1);
            // Just below the smallest i64, it would round to that.
            let integer = (rounded as i128).saturating_add(overflow.into());
            gil.check().map(|()| {
                if rounded.abs() < 1e38 { Value::Integer(integer) } else { Value::Float(rounded) }
            })
        }
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        // SAFETY: the GIL is held, and the reference is ours.
        unsafe { (self.0.api.Py_DecRef)(self.1) }
    }
}

impl Gil {
    /// `None` outside Python.
    ///
    /// # Safety
    /// This thread must hold the GIL whenever this, or a reference that it has made, is used.
    pub(super) unsafe fn held() -> Option<Self> {
        Api::get().map(|api| Self { api, stays_on_its_thread: PhantomData })
    }

    /// # Safety
    /// `object` must be a new reference, or null with an exception set.
    pub(super) unsafe fn own(self, object: Py) -> Result<Reference, Raised> {
        if object.is_null() { Err(Raised) } else { Ok(Reference(self, object)) }
    }

    /// # Safety
    /// `object` must be alive.
    pub(super) unsafe fn share(self, object: Py) -> Reference {
        // SAFETY: the GIL is held, and the caller vouches for the object.
        unsafe { (self.api.Py_IncRef)(object) };
        Reference(self, object)
    }

    fn check(self) -> Result<(), Raised> {
        // SAFETY: the GIL is held.
        if unsafe { (self.api.PyErr_Occurred)() }.is_null() { Ok(()) } else { Err(Raised) }
    }

    /// An exception that is set already stays, such as the one that has interrupted a wait.
    pub(super) fn raise(self, Failure { status, message }: &Failure) -> Raised {
        let Ok(message) = self.check().and_then(|()| self.write(Value::Text(message.clone())))
        else {
            return Raised;
        };
        let exceptions = EXCEPTIONS.load(Ordering::Relaxed);
        // SAFETY: the GIL is held, and the tuple of exceptions is never released.
        unsafe {
            let class = if exceptions.is_null() {
                exceptions
            } else {
                (self.api.PyTuple_GetItem)(exceptions, *status as isize)
            };
            if !class.is_null() {
                (self.api.PyErr_SetObject)(class, message.1);
            }
        }
        Raised
    }

    pub(super) fn write(self, value: Value) -> Result<Reference, Raised> {
        let api = self.api;
        // SAFETY: the GIL is held, each call gives a new reference, and a new object is filled before it is seen.
        unsafe {
            self.own(match value {
                Value::Bool(value) => (api.PyBool_FromLong)(value.into()),
                Value::Integer(value) => match u64::try_from(value) {
                    Ok(unsigned) => (api.PyLong_FromUnsignedLongLong)(unsigned),
                    Err(_) => (api.PyLong_FromLongLong)(value as i64),
                },
                Value::Float(value) => (api.PyFloat_FromDouble)(value),
                Value::Text(text) => {
                    (api.PyUnicode_FromStringAndSize)(text.as_ptr(), text.len().cast_signed())
                }
                Value::List(items) => {
                    let tuple = self.own((api.PyTuple_New)(items.len().cast_signed()))?;
                    for (n, item) in (0..).zip(items) {
                        (api.PyTuple_SetItem)(tuple.1, n, self.write(item)?.into_raw());
                    }
                    tuple.into_raw()
                }
                Value::Object(object) => {
                    let class = if matches!(object, Object::Array(_)) {
                        &ARRAY_CLASS
                    } else {
                        &OBJECT_CLASS
                    };
                    let handle =
                        self.own((api.PyType_GenericAlloc)(class.load(Ordering::Relaxed), 0))?;
                    (*handle.1.cast::<Handle>()).object = Some(Box::new(object));
                    handle.into_raw()
                }
                // No function gives the others.
                Value::None | Value::Complex(_) | Value::Slice(_) | Value::Ellipsis => {
                    self.share(api._Py_NoneStruct).into_raw()
                }
            })
        }
    }
}
