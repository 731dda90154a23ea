// The program that the host hands to an interpreter. It mirrors src/engine/bytecode.rs, where a
// test compares the two.
#pragma once
#include "basics.cuh"

enum Limit {
    GROUPS = 4,
    REGISTERS = 6,
    MAX_INPUTS = 8,
    MAX_CONSTANTS = 16,
    MAX_INSTRUCTIONS = 64,
    MAX_TERMS = 7,
    OPERATIONS = 56,
    NONE = 65535,
};

// How an instruction reads the bits of a lane. bool, u8 and u16 are held as I32.
enum Class { I32, F32, I64, F64, C64, C128 };

enum Operation {
    Copy, KeepIf, KeepUnless, Merge,
    And, Or, Xor, ShiftLeft, ShiftRight,
    Add, Subtract, Multiply, Negate, Abs, Sign, Minimum, Maximum,
    Equal, NotEqual, Less, LessEqual, NonZero,
    ToI32, ToI64, ToF32, ToF64,
    FloorDivide, Remainder, Power,
    Divide, AbsSquared, Sqrt, Exp, Log, Sin, Cos, Tan, Sinh, Cosh, Tanh,
    Log2, Log10, Arcsin, Arccos, Arctan, Arctan2, Hypot,
    Floor, Ceil, Round, Trunc,
    ToComplex, Imag, Conj,
};

// Where the lanes of one group lie in memory: side by side and aligned, all at one element, or
// anywhere.
enum Access { Packed, Repeated, Scattered };

// A division by a constant, as a multiplication and a shift.
struct Divisor {
    u32 multiplier;
    u32 shift;

    INLINE u32 into(u32 number) const { return (__umulhi(number, multiplier) + number) >> shift; }
};

// Adds `(index / divisor) * weight` to an offset.
struct Term {
    Divisor divisor;
    i32 weight;
};

// Element `index` of the launch lies at offset `index * step + sum of terms`, in elements. With an
// `element_size` of zero there is no memory, and `address + offset` is the value itself.
struct Operand {
    u64 address;
    u32 element_size;
    u32 access;
    i32 step;
    u32 term_count;
    Term terms[MAX_TERMS];
    u32 padding;
};

// `opcode` is `Class * OPERATIONS + Operation`. An operand is the number of a register, an input or
// a constant, counted on in that order. With a `left` of NONE it is the last result, which also
// goes to register `save` unless that is NONE.
struct alignas(8) Instruction {
    u16 opcode, left, right, save;
};

// How threads share the elements; src/engine/walk.rs explains it.
struct Walk {
    u32 width;
    u32 lines;
    Divisor by_lines;
    u32 teams;
    u32 team_shift;
    u32 steps;
    u32 rounds;
    u32 folds;
};

struct Program {
    Walk walk;
    u32 instruction_count;
    // The opcode that combines the values of a reduction, or NONE, and where it keeps their total.
    u32 reduction;
    u32 total_register;
    u32 identity[4];
    Operand output;
    Operand inputs[MAX_INPUTS];
    u32 constants[MAX_CONSTANTS][4];
    Instruction instructions[MAX_INSTRUCTIONS];
};

static_assert(sizeof(Program) == 1840, "Program must match src/engine/bytecode.rs");
