// The program that the host hands to an interpreter. It mirrors src/engine/bytecode.rs, where a
// test compares the two.
#pragma once
#include "basics.cuh"

enum Limit {
    MAX_INPUTS = 8,
    MAX_CONSTANTS = 16,
    MAX_INSTRUCTIONS = 193,
    MAX_TERMS = 7,
    WIDENINGS = 6,
    TWO_SIDED = 22,
    OPCODES_IN_CLASS = 75,
};

// How an instruction reads the bits of a lane. bool, u8 and u16 are held as I32.
enum Class { I32, F32, I64, F64, C64, C128 };

// What an instruction does. `On` applies an operation to the accumulator, alone or with a scalar:
// one value for all lanes. `With` applies it with a second value. The common ones are tested first.
enum Action {
    OnConstant, OnRepeated, WithPacked, WithRegister, WithConstant, WithAny,
    LoadPacked, Stop, Save, Recall, LoadAny,
};

// What is done to an input as it is read.
enum Widening { Same, I32ToF32, I32ToI64, I32ToF64, F32ToF64, I64ToF64 };

// Those up to ToComplex have two sides. Up to Divide, one may be a scalar, except in the complex
// interpreter.
// A comparison and NonZero give no value, but a new condition. Truth uses that up to give 0 or 1, and
// Select to give its left side where it holds. Copy gives the scalar.
enum Operation {
    Select, Add, Subtract, Multiply, Equal, NotEqual, Less, LessEqual, Minimum, Maximum,
    And, Or, Xor, Divide,
    Power, FloorDivide, Remainder, Arctan2, Hypot, ShiftLeft, ShiftRight, ToComplex,
    Sqrt, Exp, Log, Sin, Cos, Tan, Sinh, Cosh, Tanh, Log2, Log10, Arcsin, Arccos, Arctan,
    Negate, Abs, AbsSquared, Sign, NonZero, ToI32, ToI64, ToF32, ToF64,
    Floor, Ceil, Round, Trunc, Imag, Conj, Truth, Copy,
};

// The side of an operation on which the accumulator stands. With one that commutes, it is Left.
enum Side { Left, Right };

#define OPCODE(klass, operation, side) \
    (klass * OPCODES_IN_CLASS + (operation < TWO_SIDED ? 2 * operation + side : TWO_SIDED + operation))
#define PACKING(size, widening) \
    ((size == 1 ? 0 : size == 2 ? 1 : size == 4 ? 2 : size == 8 ? 3 : 4) * WIDENINGS + widening)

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

    INLINE u32 at(u32 index) const { return divisor.into(index) * (u32)weight; }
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
    // Whether the walk has whole tiles, and each of them is Packed or Repeated as a whole.
    u32 is_plain;
};

struct alignas(8) Instruction {
    u32 opcode;
    // Four bytes, with the action on top so that testing it takes no shift.
    u32 details;

    INLINE bool is_up_to(Action last) const { return details < (last + 1u) << 24; }
    // That of a register, an input, a constant or an Early.
    INLINE u32 number() { return byte(0); }
    INLINE u32 widening() { return byte(1); }
    INLINE u32 packing() { return byte(2); }

    INLINE u32 byte(int n) {
        // Or the compiler takes every instruction apart in full before it tests the action.
        asm volatile("" : "+r"(details));
        return __byte_perm(details, 0, 0x4440 + n);
    }
};

// A plain input that is read before the program starts: a repeated one for OnRepeated, and a packed
// one into the cache.
struct Early {
    u8 input, widening;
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
    // Where a row's last tile starts at the latest.
    u32 last_column;
};

struct Program {
    Walk walk;
    // The opcode that combines the values of a reduction, or 0, and where it keeps their total.
    u32 reduction;
    u32 total_register;
    u32 identity[4];
    u32 early_count;
    Early early[MAX_INPUTS];
    Operand output;
    Operand inputs[MAX_INPUTS];
    u64 constants[MAX_CONSTANTS][2];
    Instruction instructions[MAX_INSTRUCTIONS];
};

static_assert(sizeof(Program) == 2896, "Program must match src/engine/bytecode.rs");
