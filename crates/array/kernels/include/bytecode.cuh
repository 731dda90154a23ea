// The program that the host hands to an interpreter. It mirrors src/bytecode.rs, where a test
// compares the two.
#pragma once
#include "integers.cuh"

enum Limit {
    MAX_THREADS = 128,
    MAX_INPUTS = 8,
    REGISTERS = 12,
    MAX_CONSTANTS = 16,
    MAX_INSTRUCTIONS = 64,
    MAX_TERMS = 7,
    OPERATIONS = 24,
    NONE = 255,
};

// How an instruction reads the bits of a lane. bool, u8 and u16 are held as I32.
enum Class { I32, F32, I64, F64, C64, C128 };

enum Operation {
    Copy,
    Add, Subtract, Multiply, Divide, Minimum, Maximum, And,
    Negate, Abs, AbsSquared, Sqrt, Exp, Log, Sin, Cos,
    NonZero, ToI32, ToI64, ToF32, ToF64, ToComplex,
};

// Where the lanes of one thread lie in memory: side by side and aligned, all at one element, or
// anywhere.
enum Access { Packed, Repeated, Scattered };

// Adds `(index / divisor) * weight` to an offset. The division is a multiplication and a shift.
struct Term {
    u32 multiplier;
    u32 shift;
    i32 weight;
};

// Element `index` of the result reads offset `index * step + sum of terms`, in elements.
struct Operand {
    u64 address;
    u32 element_size;
    u32 access;
    i32 step;
    u32 term_count;
    Term terms[MAX_TERMS];
    u32 padding;
};

// `opcode` is `Class * OPERATIONS + Operation`. An operand is a register, or `REGISTERS` plus the
// number of a constant. With a `left` of NONE it is the last result, which also goes to register
// `save` unless that is NONE.
struct alignas(4) Instruction {
    u8 opcode, left, right, save;
};

struct Program {
    u32 element_count;
    u32 input_count;
    u32 instruction_count;
    u32 result_class;
    Operand output;
    Operand inputs[MAX_INPUTS];
    u32 constants[MAX_CONSTANTS][4];
    Instruction instructions[MAX_INSTRUCTIONS];
};

static_assert(sizeof(Program) == 1536, "Program must match src/bytecode.rs");
