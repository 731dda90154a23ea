//! What can be passed to a kernel.

use super::signature::Parameter;
use crate::error::refuse;
use crate::{Array, Complex, Element, Result, SharedBuffer};

/// A value for one of a [`Kernel`](crate::Kernel)'s parameters: an array for a pointer, or a
/// number.
pub trait Argument: sealed::Pass {}

pub(super) mod sealed {
    pub enum Passed<'a> {
        Array(&'a crate::Array),
        /// The name of its type, and its bytes from the first on.
        Number(&'static str, u128),
    }

    pub trait Pass {
        #[doc(hidden)]
        fn pass(&self) -> Passed<'_>;
    }
}
use sealed::{Pass, Passed};

impl Argument for Array {}

impl Pass for Array {
    fn pass(&self) -> Passed<'_> {
        Passed::Array(self)
    }
}

impl<T: Element> Argument for SharedBuffer<T> {}

impl<T: Element> Pass for SharedBuffer<T> {
    fn pass(&self) -> Passed<'_> {
        Passed::Array(self.array())
    }
}

impl<T: Argument> Argument for &T {}

impl<T: Argument> Pass for &T {
    fn pass(&self) -> Passed<'_> {
        T::pass(self)
    }
}

macro_rules! numbers {
    ($($type:ty: $name:literal),*) => {$(
        impl Argument for $type {}

        impl Pass for $type {
            fn pass(&self) -> Passed<'_> {
                let mut bytes = [0; 16];
                bytes[..size_of::<Self>()].copy_from_slice(bytemuck::bytes_of(self));
                Passed::Number($name, u128::from_ne_bytes(bytes))
            }
        }
    )*};
}
numbers!(bool: "bool", u8: "u8", u16: "u16", u32: "u32", u64: "u64", usize: "u64");
numbers!(i8: "i8", i16: "i16", i32: "i32", i64: "i64", isize: "i64", f32: "f32", f64: "f64");
numbers!(Complex<f32>: "complex64", Complex<f64>: "complex128");

/// Refuses arguments that are not exactly what the kernel `name` declares.
pub(super) fn check(name: &str, parameters: &[Parameter], arguments: &[Passed]) -> Result<()> {
    let declaration = || {
        let types: Vec<_> = parameters.iter().map(ToString::to_string).collect();
        format!("{name}({})", types.join(", "))
    };
    if parameters.len() != arguments.len() {
        let (wanted, given) = (parameters.len(), arguments.len());
        refuse!(Kernel, "{} takes {wanted} arguments, not {given}", declaration());
    }
    let describe = |is_array: bool, element: &str| {
        if is_array {
            format!("an array of {element}")
        } else {
            format!("a value of type {element}")
        }
    };
    for (number, (parameter, argument)) in (1..).zip(parameters.iter().zip(arguments)) {
        let Some(element) = parameter.element().filter(|_| parameter.pointers <= 1) else {
            refuse!(
                Kernel,
                "parameter {number} of {} is {parameter}, which nothing can be passed for; \
                 declare a number, or a pointer to an array's elements",
                declaration()
            );
        };
        let wanted = describe(parameter.pointers == 1, element);
        let given = match argument {
            Passed::Array(array) => describe(true, &array.dtype().to_string()),
            Passed::Number(element, _) => describe(false, element),
        };
        if given != wanted {
            refuse!(
                Kernel,
                "argument {number} of {} must be {wanted}, and is {given}",
                declaration()
            );
        }
        if matches!(argument, Passed::Array(array) if !array.is_contiguous()) {
            refuse!(
                Kernel,
                "argument {number} of {name} is a view that is not contiguous; pass its copy()"
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::super::signature::parameters;
    use super::*;
    use crate::DType;

    fn refusal(symbol: &str, arguments: &[&dyn Argument]) -> Option<String> {
        let arguments: Vec<_> = arguments.iter().map(|argument| argument.pass()).collect();
        check("k", &parameters(symbol, "k").unwrap(), &arguments)
            .err()
            .map(|error| error.to_string())
    }

    #[test]
    fn only_the_declared_types_are_passed() {
        let [pixels, floats] =
            [DType::U8, DType::F32].map(|dtype| Array::placeholder(&[2, 2], dtype));
        let refusal = |arguments: &[&dyn Argument]| refusal("_Z1kPKhfm", arguments);
        assert_eq!(refusal(&[&pixels, &0.5_f32, &pixels.len()]), None);
        let errors = [
            refusal(&[&pixels, &0.5, &4_u64]),
            refusal(&[&floats, &0.5_f32, &4_u64]),
            refusal(&[&pixels, &floats, &4_u64]),
            refusal(&[&pixels, &0.5_f32, &4]),
            refusal(&[&pixels, &0.5_f32]),
            refusal(&[&pixels.transpose(), &0.5_f32, &4_u64]),
        ];
        let k = "k(const unsigned char*, float, unsigned long)";
        let expected = [
            format!("argument 2 of {k} must be a value of type f32, and is a value of type f64"),
            format!("argument 1 of {k} must be an array of u8, and is an array of f32"),
            format!("argument 2 of {k} must be a value of type f32, and is an array of f32"),
            format!("argument 3 of {k} must be a value of type u64, and is a value of type i32"),
            format!("{k} takes 3 arguments, not 2"),
            "argument 1 of k is a view that is not contiguous; pass its copy()".to_owned(),
        ];
        assert_eq!(errors, expected.map(Some));
    }

    #[test]
    fn a_parameter_with_no_match_in_rust_is_named() {
        for (symbol, declared) in
            [("_Z1k4Size", "Size"), ("_Z1kPv", "void*"), ("_Z1kPPf", "float**")]
        {
            let error = refusal(symbol, &[&1]).unwrap();
            assert!(error.contains(&format!("is {declared}, which nothing can be")), "{error}");
        }
    }
}
