//! What the driver and the toolkit's libraries have in common: how they are found and bound.

use std::path::{Path, PathBuf};

use libloading::Library;

use crate::Error;

/// Declares each function with its type from NVIDIA's header, and a method that turns its status
/// into a `Result` through `failure`. The methods are as unsafe as the functions.
macro_rules! functions {
    (
        $(#[$doc:meta])* $visibility:vis struct $name:ident;
        failure = $failure:expr;
        $($(#[$lint:meta])* $method:ident = $symbol:ident($($argument:ident: $type:ty),*);)*
    ) => {
        $(#[$doc])*
        #[derive(Debug)]
        $visibility struct $name {
            $($method: unsafe extern "C" fn($($type),*) -> c_int,)*
            _library: libloading::Library,
        }

        impl $name {
            fn resolve(library: libloading::Library) -> Result<Self, libloading::Error> {
                // SAFETY: the types are the header's, and the struct keeps the library loaded.
                unsafe {
                    Ok(Self { $($method: *library.get(stringify!($symbol))?,)* _library: library })
                }
            }

            $(
                $(#[$lint])*
                #[allow(clippy::too_many_arguments)]
                pub(crate) unsafe fn $method(&self, $($argument: $type),*) -> Result<(), Error> {
                    // SAFETY: the caller upholds the contract of the C function.
                    match unsafe { (self.$method)($($argument),*) } {
                        0 => Ok(()),
                        code => Err($failure(self, stringify!($symbol), code)),
                    }
                }
            )*
        }
    };
}
pub(crate) use functions;

/// The size of the floats that a library works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// 32 bits.
    Single,
    /// 64 bits.
    Double,
}

/// Where to look for a library of the toolkit.
#[derive(Clone, Debug)]
pub struct Search {
    /// As [`Driver::version`](crate::Driver::version) gives it. A library of a newer major release
    /// would load and then fail, so it is passed over.
    pub driver_version: u32,
    /// Tried after the loader's own.
    pub folders: Vec<PathBuf>,
}

impl Search {
    /// Binds the first of `files` that loads. Each comes with the first major CUDA that ships it.
    pub(crate) fn open<Api>(
        &self,
        name: &'static str,
        files: &[(u32, &str)],
        resolve: impl Fn(Library) -> Result<Api, libloading::Error>,
    ) -> Result<Api, Error> {
        let fitting = files.iter().filter(|(cuda, _)| *cuda <= self.driver_version / 1000);
        let files: Vec<_> = fitting.map(|(_, file)| *file).collect();
        let mut broken = None;
        for folder in [Path::new("")].into_iter().chain(self.folders.iter().map(PathBuf::as_path)) {
            for path in files.iter().map(|file| folder.join(file)) {
                // SAFETY: these libraries' initialisers ask nothing of the program that loads them.
                match unsafe { Library::new(&path) }.and_then(&resolve) {
                    Ok(api) => return Ok(api),
                    Err(error) => {
                        let why = reason(&error);
                        let is_absent =
                            why.starts_with(&format!("{}: cannot open", path.display()));
                        broken = broken.or((!is_absent).then_some(why));
                    }
                }
            }
        }
        let reason = broken.unwrap_or_else(|| format!("found none of {}", files.join(", ")));
        Err(Error::NoLibrary { name, reason })
    }
}

/// The loader's own words.
pub(crate) fn reason(error: &libloading::Error) -> String {
    std::error::Error::source(error).map_or_else(|| error.to_string(), ToString::to_string)
}

/// The failure of a library that lists its errors' `names` by code.
pub(crate) fn failure(call: &'static str, code: i32, names: &[(i32, &'static str)]) -> Error {
    let name = names.iter().find(|(known, _)| *known == code).map(|(_, name)| *name);
    Error::LibraryFailed { call, code, name }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open(files: &[(u32, &str)], symbol: &str) -> Result<(), String> {
        let search = Search { driver_version: 11_040, folders: vec!["/nowhere".into()] };
        // SAFETY: the symbol is not used.
        let resolve = |library: Library| unsafe { library.get::<*const u8>(symbol) }.map(drop);
        search.open("Sums", files, resolve).map_err(|error| error.to_string())
    }

    #[test]
    fn the_first_file_that_fits_the_driver_is_taken() {
        assert_eq!(open(&[(11, "libsums.so.2"), (10, "libm.so.6")], "cos"), Ok(()));
        assert_eq!(
            open(&[(12, "libm.so.6"), (11, "libsums.so.2"), (10, "libsums.so.1")], "cos"),
            Err("Sums cannot be loaded (found none of libsums.so.2, libsums.so.1)".to_owned())
        );
    }

    #[test]
    fn a_file_that_is_there_but_broken_is_named_with_the_cause() {
        let error = open(&[(11, "libsums.so.2"), (10, "libm.so.6")], "no_such_sum").unwrap_err();
        assert!(error.contains("libm.so.6") && error.contains("no_such_sum"), "{error}");
    }
}
