//! The program that an interpreter kernel takes as its parameter. It mirrors
//! `kernels/include/bytecode.cuh`, which explains the fields.

use crate::DType;
use crate::scalar::Bits;

pub(super) const GROUPS: usize = 4;
/// As many as fit in the 48 KiB of shared memory that every GPU gives a block.
pub(super) const REGISTERS: usize = 6;
pub(super) const MAX_INPUTS: usize = 8;
pub(super) const MAX_CONSTANTS: usize = 16;
pub(super) const MAX_INSTRUCTIONS: usize = 64;
pub(super) const MAX_TERMS: usize = 7;
const OPERATIONS: u16 = 56;
pub(super) const NONE: u16 = u16::MAX;
/// The widest access that a kernel makes, and the size of a group of lanes.
pub(super) const GROUP_BYTES: usize = 16;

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
    Copy, KeepIf, KeepUnless, Merge,
    And, Or, Xor, ShiftLeft, ShiftRight,
    Add, Subtract, Multiply, Negate, Abs, Sign, Minimum, Maximum,
    Equal, NotEqual, Less, LessEqual, NonZero,
    ToI32, ToI64, ToF32, ToF64,
    FloorDivide, Remainder, Power,
    Divide, AbsSquared, Sqrt, Exp, Log, Sin, Cos, Tan, Sinh, Cosh, Tanh,
    Log2, Log10, Arcsin, Arccos, Arctan, Arctan2, Hypot,
    Floor, Ceil, Round, Trunc,
    ToComplex, Imag, Conj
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

    /// Its widest type.
    pub(crate) fn dtype(self) -> DType {
        use DType::{Complex64, Complex128, F32, F64, I32, I64};
        [I32, F32, I64, F64, Complex64, Complex128][self as usize]
    }
}

impl Operation {
    /// The instruction for a first operand of type `dtype`.
    pub(super) fn opcode(self, dtype: DType) -> u16 {
        let takes_any_bits =
            matches!(self, Self::Copy | Self::KeepIf | Self::KeepUnless | Self::Merge);
        let class = if takes_any_bits { 0 } else { Class::of(dtype) as u16 };
        class * OPERATIONS + self as u16
    }
}

/// The three interpreters. Each can do all that those before it can, more slowly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Interpreter {
    #[default]
    Bits32,
    Bits64,
    Complex,
}

impl Interpreter {
    /// The first that knows this type.
    pub(super) fn of(dtype: DType) -> Self {
        match Class::of(dtype) {
            Class::I32 | Class::F32 => Self::Bits32,
            Class::I64 | Class::F64 => Self::Bits64,
            Class::C64 | Class::C128 => Self::Complex,
        }
    }

    /// The elements in one group of lanes.
    pub(super) fn group(self) -> usize {
        match self {
            Self::Bits32 => 4,
            Self::Bits64 => 2,
            Self::Complex => 1,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub(super) struct Divisor {
    multiplier: u32,
    shift: u32,
}

impl Divisor {
    /// Granlund and Montgomery's division by a constant, exact for numbers below 2^31.
    pub(super) fn new(divisor: usize) -> Self {
        let divisor = divisor as u64;
        let power = divisor.next_power_of_two();
        let multiplier = ((power - divisor) << 32) / divisor + 1;
        Self { multiplier: multiplier as u32, shift: power.ilog2() }
    }

    /// What the kernel computes.
    #[cfg(test)]
    pub(super) fn divide(self, number: u32) -> u32 {
        (((u64::from(number) * u64::from(self.multiplier)) >> 32) as u32 + number) >> self.shift
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub(super) struct Term {
    pub divisor: Divisor,
    pub weight: i32,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub(super) struct Operand {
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
pub(super) struct Instruction {
    pub opcode: u16,
    pub left: u16,
    pub right: u16,
    pub save: u16,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(super) struct Walk {
    pub width: u32,
    pub lines: u32,
    pub by_lines: Divisor,
    pub teams: u32,
    pub team_shift: u32,
    pub steps: u32,
    pub rounds: u32,
    pub folds: u32,
}

#[repr(C)]
pub(super) struct Program {
    pub walk: Walk,
    pub instruction_count: u32,
    pub reduction: u32,
    pub total_register: u32,
    pub identity: Bits,
    pub output: Operand,
    pub inputs: [Operand; MAX_INPUTS],
    pub constants: [Bits; MAX_CONSTANTS],
    pub instructions: [Instruction; MAX_INSTRUCTIONS],
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_kernels_declare_the_same() {
        let squeeze = |text: &str| text.split_whitespace().collect::<String>().replace(",}", "}");
        let header = squeeze(include_str!("../../kernels/include/bytecode.cuh"));
        let limits = format!(
            "enum Limit {{ GROUPS = {GROUPS}, REGISTERS = {REGISTERS}, MAX_INPUTS = {MAX_INPUTS},
             MAX_CONSTANTS = {MAX_CONSTANTS}, MAX_INSTRUCTIONS = {MAX_INSTRUCTIONS},
             MAX_TERMS = {MAX_TERMS}, OPERATIONS = {OPERATIONS}, NONE = {NONE} }}"
        );
        let size = format!("sizeof(Program) == {},", size_of::<Program>());
        for wanted in
            [&limits, &size, Class::DECLARATION, Access::DECLARATION, Operation::DECLARATION]
        {
            assert!(header.contains(&squeeze(wanted)), "bytecode.cuh lacks {wanted}");
        }
        assert!((Operation::Conj as u16) < OPERATIONS);
    }

    proptest! {
        #[test]
        fn division_is_exact(divisor in prop_oneof![1..9_u32, 1..=1_u32 << 30], number in 0..1_u32 << 31) {
            let near_a_multiple = (number - number % divisor).saturating_sub(1);
            for number in [number, near_a_multiple, near_a_multiple + 1] {
                prop_assert_eq!(Divisor::new(divisor as usize).divide(number), number / divisor);
            }
        }
    }
}
