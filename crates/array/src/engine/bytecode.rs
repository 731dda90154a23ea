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
pub(super) const CONDITION: u16 = 254;
pub(super) const NONE: u16 = 255;
/// The widest access that a kernel makes, and the size of a group of lanes.
pub(super) const GROUP_BYTES: usize = 16;

/// Declares an enum that the kernels share, and lists its variants for the test below.
macro_rules! shared_enum {
    ($name:ident as $size:ident: $first:ident, $($variant:ident),*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[repr($size)]
        pub(crate) enum $name { #[default] $first, $($variant),* }

        #[cfg(test)]
        impl $name {
            const DECLARATION: &str = stringify!(enum $name { $first, $($variant),* });
        }
    };
}

shared_enum!(Class as u8: I32, F32, I64, F64, C64, C128);
shared_enum!(Access as u32: Packed, Repeated, Scattered);
shared_enum!(Widening as u8: Same, I32ToF32, I32ToI64, I32ToF64, F32ToF64, I64ToF64);
shared_enum!(Fetch as u8:
    Keep, Hold, Recall, Constant, Load,
    Packed1, Packed2, Packed4, Packed8, Packed16,
    Repeated1, Repeated2, Repeated4, Repeated8, Repeated16
);
shared_enum!(Operation as u8:
    Copy, Select,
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
    pub(super) fn opcode(self, class: Class) -> u16 {
        let takes_any_bits = matches!(self, Self::Copy | Self::Select);
        self as u16 + if takes_any_bits { 0 } else { class as u16 * OPERATIONS }
    }

    /// Whether it takes many machine instructions for each element.
    pub(super) fn is_slow(self) -> bool {
        (Self::FloorDivide as u32..=Self::Hypot as u32).contains(&(self as u32))
            && self != Self::AbsSquared
    }

    /// Whether its operands may change places with no change to any bit of a number.
    pub(super) fn commutes(self, class: Class) -> bool {
        match self {
            Self::Add | Self::And | Self::Or | Self::Xor | Self::Equal | Self::NotEqual => true,
            Self::Multiply => !class.dtype().is_complex(),
            _ => false,
        }
    }

    /// The same conversion as an input is read, if there is one.
    pub(super) fn widening(self, class: Class) -> Option<Widening> {
        Some(match (class, self) {
            (Class::I32, Self::ToF32) => Widening::I32ToF32,
            (Class::I32, Self::ToI64) => Widening::I32ToI64,
            (Class::I32, Self::ToF64) => Widening::I32ToF64,
            (Class::F32, Self::ToF64) => Widening::F32ToF64,
            (Class::I64, Self::ToF64) => Widening::I64ToF64,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub(super) struct Source {
    pub fetch: Fetch,
    pub plain_fetch: Fetch,
    pub number: u8,
    pub widening: Widening,
}

impl Source {
    pub(super) fn new(fetch: Fetch, number: usize) -> Self {
        Self { fetch, plain_fetch: fetch, number: number as u8, widening: Widening::Same }
    }

    /// In a plain span, most inputs have a faster way to be read.
    fn with_plain_fetches(self, inputs: &[Operand]) -> Self {
        use Fetch as F;
        let input = inputs.get(usize::from(self.number));
        let Some(input) = input.filter(|input| self.fetch == F::Load && input.is_plain == 1) else {
            return self;
        };
        let by_size = match input.access {
            Access::Packed => [F::Packed1, F::Packed2, F::Packed4, F::Packed8, F::Packed16],
            _ => [F::Repeated1, F::Repeated2, F::Repeated4, F::Repeated8, F::Repeated16],
        };
        Self { plain_fetch: by_size[input.element_size.ilog2() as usize], ..self }
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(4))]
pub(super) struct Instruction {
    pub operand: Source,
    pub accumulator: Source,
    pub opcode: u16,
    pub save: u16,
}

impl Instruction {
    /// Only fills the accumulator.
    pub(super) fn copy(accumulator: Source) -> Self {
        Self { accumulator, save: NONE, ..Self::default() }
    }

    pub(super) fn with_plain_fetches(self, inputs: &[Operand]) -> Self {
        let [operand, accumulator] =
            [self.operand, self.accumulator].map(|it| it.with_plain_fetches(inputs));
        Self { operand, accumulator, ..self }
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
    pub access: Access,
    pub step: i32,
    pub term_count: u32,
    pub terms: [Term; MAX_TERMS],
    pub is_plain: u32,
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
    pub chunks: u32,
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
             MAX_TERMS = {MAX_TERMS}, OPERATIONS = {OPERATIONS}, CONDITION = {CONDITION},
             NONE = {NONE} }}"
        );
        let size = format!("sizeof(Program) == {},", size_of::<Program>());
        for wanted in [
            &limits,
            &size,
            Class::DECLARATION,
            Access::DECLARATION,
            Widening::DECLARATION,
            Fetch::DECLARATION,
            Operation::DECLARATION,
        ] {
            assert!(header.contains(&squeeze(wanted)), "bytecode.cuh lacks {wanted}");
        }
        assert!((Operation::Conj as u16) < OPERATIONS);
    }

    proptest! {
        #[test]
        fn division_is_exact(
            divisor in prop_oneof![1..9_u32, 1..=1_u32 << 30],
            number in 0..1_u32 << 31,
        ) {
            let near_a_multiple = (number - number % divisor).saturating_sub(1);
            for number in [number, near_a_multiple, near_a_multiple + 1] {
                prop_assert_eq!(Divisor::new(divisor as usize).divide(number), number / divisor);
            }
        }
    }
}
