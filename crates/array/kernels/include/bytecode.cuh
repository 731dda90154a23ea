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
    CONDITION = 254,
    NONE = 255,
};

// How an instruction reads the bits of a lane. bool, u8 and u16 are held as I32.
enum Class { I32, F32, I64, F64, C64, C128 };

// Where a value comes from. Keep leaves it alone, and Hold is the last result. Load reads any
// input; those after it are faster, and read one element size and access in a plain span.
enum Fetch {
    Keep, Hold, Recall, Constant, Load,
    Packed1, Packed2, Packed4, Packed8, Packed16,
    Repeated1, Repeated2, Repeated4, Repeated8, Repeated16,
};

// What is done to an input as it is read.
enum Widening { Same, I32ToF32, I32ToI64, I32ToF64, F32ToF64, I64ToF64 };

// Copy does nothing, and Select keeps the accumulator in the lanes whose condition is set.
enum Operation {
    Copy, Select,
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

#define OPCODE(klass, operation) (klass * OPERATIONS + operation)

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
    // Whether no tile reaches across a step of any term, and `access` is not Scattered.
    u32 is_plain;
};

// `fetch` is given for any span and for a plain one. `number` is that of a register, a constant or
// an input.
struct Source {
    u8 fetch[2];
    u8 number, widening;
};

// Fills the operand and then the accumulator, and applies `opcode` to them. The result is the new
// accumulator, and goes to register `save` too; or for CONDITION, to the lanes' conditions.
struct alignas(4) Instruction {
    Source operand, accumulator;
    u16 opcode, save;
};

// How threads share the elements; src/engine/walk.rs explains it.
struct Walk {
    u32 width;
    u32 lines;
    Divisor by_lines;
    u32 teams;
    u32 team_shift;
    u32 steps;
    u32 chunks;
    u32 folds;
};

struct Program {
    Walk walk;
    u32 instruction_count;
    // The opcode that combines the values of a reduction, or Copy, and where it keeps their total.
    u32 reduction;
    u32 total_register;
    u32 identity[4];
    Operand output;
    Operand inputs[MAX_INPUTS];
    u32 constants[MAX_CONSTANTS][4];
    Instruction instructions[MAX_INSTRUCTIONS];
};

static_assert(sizeof(Program) == 2096, "Program must match src/engine/bytecode.rs");
