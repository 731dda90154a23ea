//! The program that an interpreter kernel takes as its parameter. It mirrors
//! `kernels/include/bytecode.cuh`, which explains the fields.

use crate::DType;
use crate::scalar::Bits;

pub(crate) const MAX_THREADS: usize = 128;
pub(crate) const MAX_INPUTS: usize = 8;
/// As many as fit in the 48 KiB of shared memory that every GPU gives a block.
pub(crate) const REGISTERS: usize = 12;
pub(crate) const MAX_CONSTANTS: usize = 16;
pub(crate) const MAX_INSTRUCTIONS: usize = 64;
pub(crate) const MAX_TERMS: usize = 7;
const OPERATIONS: u8 = 24;
pub(crate) const NONE: u8 = 255;
pub(crate) const REGISTER_BYTES: usize = 32;

/// Declares an enum that the kernels share, and lists its variants for the test below.
macro_rules! shared_enum {
    ($name:ident: $($variant:ident),*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $name { $($variant),* }

        #[cfg(test)]
        impl $name {
            const DECLARATION: &str = stringify!(enum $name { $($variant),* });
        }
    };
}

shared_enum!(Class: I32, F32, I64, F64, C64, C128);
shared_enum!(Access: Packed, Repeated, Scattered);
shared_enum!(Operation:
    Copy,
    Add, Subtract, Multiply, Divide, Minimum, Maximum, And,
    Negate, Abs, AbsSquared, Sqrt, Exp, Log, Sin, Cos,
    NonZero, ToI32, ToI64, ToF32, ToF64, ToComplex
);

impl Class {
    pub(crate) fn of(dtype: DType) -> Self {
        match dtype {
            DType::Bool | DType::U8 | DType::U16 | DType::I32 => Self::I32,
            DType::F32 => Self::F32,
            DType::I64 => Self::I64,
            DType::F64 => Self::F64,
            DType::Complex64 => Self::C64,
            DType::Complex128 => Self::C128,
        }
    }

    pub(crate) fn opcode(self, operation: Operation) -> u8 {
        self as u8 * OPERATIONS + operation as u8
    }
}

/// The three interpreters. Each can do all that those before it can, more slowly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Interpreter {
    #[default]
    Bits32,
    Bits64,
    Complex,
}

impl Interpreter {
    /// The first that knows this type.
    pub(crate) fn of(dtype: DType) -> Self {
        match Class::of(dtype) {
            Class::I32 | Class::F32 => Self::Bits32,
            Class::I64 | Class::F64 => Self::Bits64,
            Class::C64 | Class::C128 => Self::Complex,
        }
    }

    /// The elements that one thread works on at a time.
    pub(crate) fn lanes(self) -> usize {
        match self {
            Self::Bits32 => 8,
            Self::Bits64 => 4,
            Self::Complex => 2,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub(crate) struct Term {
    pub multiplier: u32,
    pub shift: u32,
    pub weight: i32,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub(crate) struct Operand {
    pub address: u64,
    pub element_size: u32,
    pub access: u32,
    pub step: i32,
    pub term_count: u32,
    pub terms: [Term; MAX_TERMS],
    pub padding: u32,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub(crate) struct Instruction {
    pub opcode: u8,
    pub left: u8,
    pub right: u8,
    pub save: u8,
}

#[repr(C)]
pub(crate) struct Program {
    pub element_count: u32,
    pub input_count: u32,
    pub instruction_count: u32,
    pub result_class: u32,
    pub output: Operand,
    pub inputs: [Operand; MAX_INPUTS],
    pub constants: [Bits; MAX_CONSTANTS],
    pub instructions: [Instruction; MAX_INSTRUCTIONS],
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kernels_declare_the_same() {
        let squeeze = |text: &str| text.split_whitespace().collect::<String>().replace(",}", "}");
        let header = squeeze(include_str!("../kernels/include/bytecode.cuh"));
        let limits = format!(
            "enum Limit {{ MAX_THREADS = {MAX_THREADS}, MAX_INPUTS = {MAX_INPUTS},
             REGISTERS = {REGISTERS}, MAX_CONSTANTS = {MAX_CONSTANTS},
             MAX_INSTRUCTIONS = {MAX_INSTRUCTIONS}, MAX_TERMS = {MAX_TERMS},
             OPERATIONS = {OPERATIONS}, NONE = {NONE} }}"
        );
        let size = format!("sizeof(Program) == {},", size_of::<Program>());
        for wanted in
            [&limits, &size, Class::DECLARATION, Access::DECLARATION, Operation::DECLARATION]
        {
            assert!(header.contains(&squeeze(wanted)), "bytecode.cuh lacks {wanted}");
        }
        assert!((Operation::ToComplex as u8) < OPERATIONS);
    }
}
