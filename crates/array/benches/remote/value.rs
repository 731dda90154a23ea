//! The values that a program works on.

use std::str::FromStr;

use gpusetup_array::{Along, Array, Complex, ConvolveMode, DType, Expr, Result, Slice};

#[derive(Clone, Debug)]
pub(crate) enum Value {
    None,
    Integer(i64),
    Float(f64),
    Integers(Vec<isize>),
    Floats(Vec<f64>),
    Slices(Vec<Slice>),
    Name(String),
    Array(Array),
    Expr(Expr),
    Along(Along),
}

impl Value {
    /// A literal, which is a letter, a colon and a list with commas.
    pub(crate) fn parse(word: &str) -> Option<Self> {
        fn list<T: FromStr>(text: &str) -> Option<Vec<T>> {
            text.split_terminator(',').map(|item| item.parse().ok()).collect()
        }
        let (kind, text) = word.split_once(':')?;
        Some(match kind {
            "n" => Self::None,
            "b" => Self::Expr((text == "True").into()),
            "i" => Self::Integer(text.parse().ok()?),
            "f" => Self::Float(text.parse().ok()?),
            "c" => {
                Self::Expr(list::<f64>(text).map(|parts| Complex::new(parts[0], parts[1]))?.into())
            }
            "I" => Self::Integers(list(text)?),
            "F" => Self::Floats(list(text)?),
            "s" => Self::Slices(text.split_terminator(',').map(slice).collect()),
            _ => Self::Name(text.to_owned()),
        })
    }
}

fn slice(text: &str) -> Slice {
    match text.split(':').map(|part| part.parse().ok()).collect::<Vec<_>>()[..] {
        [start, end, step] => Slice::Range { start, end, step: step.unwrap_or(1) },
        [Some(place)] => Slice::At(place),
        _ => Slice::NewAxis,
    }
}

/// Each method takes the top value, as one type.
#[derive(Default)]
pub(crate) struct Stack(pub Vec<Value>);

macro_rules! takers {
    ($($name:ident -> $type:ty { $($pattern:pat => $value:expr),* })*) => {$(
        pub(crate) fn $name(&mut self) -> $type {
            match self.0.pop().unwrap() {
                $($pattern => $value,)*
                other => panic!("{other:?} is no {}", stringify!($name)),
            }
        }
    )*};
}

impl Stack {
    takers! {
        array -> Array { Value::Array(array) => array }
        expr -> Expr {
            Value::Array(array) => array.into(),
            Value::Expr(expr) => expr,
            Value::Integer(number) => number.into(),
            Value::Float(number) => number.into()
        }
        evaluated -> Result<Array> {
            Value::Array(array) => Ok(array),
            Value::Expr(expr) => expr.eval()
        }
        along -> Along { Value::Along(along) => along }
        integer -> Option<isize> {
            Value::Integer(number) => Some(number as isize),
            Value::None => None
        }
        float -> f64 { Value::Float(number) => number, Value::Integer(number) => number as f64 }
        integers -> Vec<isize> {
            Value::Integers(list) => list,
            Value::Integer(one) => vec![one as isize]
        }
        floats -> Vec<f64> { Value::Floats(list) => list, Value::None => Vec::new() }
        slices -> Vec<Slice> { Value::Slices(list) => list }
        name -> String { Value::Name(name) => name }
    }

    pub(crate) fn count(&mut self) -> usize {
        self.integer().unwrap().cast_unsigned()
    }

    pub(crate) fn shape(&mut self) -> Vec<usize> {
        self.integers().into_iter().map(isize::cast_unsigned).collect()
    }

    pub(crate) fn dtype(&mut self) -> DType {
        match self.name().as_str() {
            "bool" => DType::Bool,
            "uint8" => DType::U8,
            "uint16" => DType::U16,
            "int32" => DType::I32,
            "int64" => DType::I64,
            "float32" => DType::F32,
            "float64" => DType::F64,
            "complex64" => DType::Complex64,
            "complex128" => DType::Complex128,
            other => panic!("no type {other}"),
        }
    }

    pub(crate) fn mode(&mut self) -> ConvolveMode {
        match self.name().as_str() {
            "full" => ConvolveMode::Full,
            "same" => ConvolveMode::Same,
            "valid" => ConvolveMode::Valid,
            other => panic!("no mode {other}"),
        }
    }
}
