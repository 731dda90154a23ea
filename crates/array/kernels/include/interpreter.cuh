// Evaluates a Program for the elements of one thread.
//
// Every thread runs the same instructions, so no branch diverges, and each instruction is decoded
// once for all lanes.
#pragma once
#include "memory.cuh"
#include "register_file.cuh"
#include "trigonometry.cuh"

// One instruction, as an expression of the accumulator `a` and the operand `b`.
#define CASE(klass, T, operation, expression)                             \
    case klass * OPERATIONS + operation:                                  \
        UNROLLED(lane, LANES) {                                           \
            const T a = get<T>(accumulator, lane), b = get<T>(operand, lane); \
            (void)b;                                                      \
            set(accumulator, lane, expression);                           \
        }                                                                 \
        break;

#if HAS_64_BIT
#define IF_64_BIT(...) __VA_ARGS__
#else
#define IF_64_BIT(...)
#endif
#if HAS_COMPLEX
#define IF_COMPLEX(...) __VA_ARGS__
#else
#define IF_COMPLEX(...)
#endif

#define RING_CASES(klass, T)                    \
    CASE(klass, T, Add, add(a, b))              \
    CASE(klass, T, Subtract, subtract(a, b))    \
    CASE(klass, T, Multiply, multiply(a, b))    \
    CASE(klass, T, Negate, negate(a))

#define REAL_CASES(klass, T)                    \
    RING_CASES(klass, T)                        \
    CASE(klass, T, Minimum, minimum(a, b))      \
    CASE(klass, T, Maximum, maximum(a, b))      \
    CASE(klass, T, NonZero, (i32)(a != 0))      \
    CASE(klass, T, ToI32, (i32)a)               \
    CASE(klass, T, ToF32, (float)a)             \
    IF_64_BIT(CASE(klass, T, ToI64, (i64)a))    \
    IF_64_BIT(CASE(klass, T, ToF64, (double)a))

#define INTEGER_CASES(klass, T)                 \
    REAL_CASES(klass, T)                        \
    CASE(klass, T, And, (T)(a & b))             \
    CASE(klass, T, Abs, a < 0 ? negate(a) : a)

#define FLOAT_CASES(klass, T)                   \
    REAL_CASES(klass, T)                        \
    CASE(klass, T, Divide, a / b)               \
    CASE(klass, T, Abs, fabs(a))                \
    CASE(klass, T, AbsSquared, a * a)           \
    CASE(klass, T, Sqrt, sqrt(a))               \
    CASE(klass, T, Exp, exp(a))                 \
    CASE(klass, T, Log, log(a))                 \
    CASE(klass, T, Sin, sine(a))                \
    CASE(klass, T, Cos, cosine(a))              \
    IF_COMPLEX(CASE(klass, T, ToComplex, (Complex<T>{a, 0})))

// For a complex class, ToF32 and ToF64 convert both parts.
#define COMPLEX_CASES(klass, T)                                                 \
    RING_CASES(klass, T)                                                        \
    CASE(klass, T, Divide, divide(a, b))                                        \
    CASE(klass, T, Abs, hypot(a.re, a.im))                                      \
    CASE(klass, T, AbsSquared, abs_squared(a))                                  \
    CASE(klass, T, NonZero, (i32)(a.re != 0 || a.im != 0))                      \
    CASE(klass, T, ToF32, (Complex<float>{(float)a.re, (float)a.im}))           \
    CASE(klass, T, ToF64, (Complex<double>{(double)a.re, (double)a.im}))

// More inputs at once would keep more reads in flight, but cost every launch its occupancy.
enum { INPUTS_AT_ONCE = 4 };

// Puts input `n` in register `n`.
INLINE void load_inputs(const Program& program, Span span) {
#pragma unroll
    for (u32 first = 0; first < MAX_INPUTS; first += INPUTS_AT_ONCE) {
        if (first >= program.input_count) return;
        Register batch[INPUTS_AT_ONCE];
        UNROLLED(n, INPUTS_AT_ONCE) if (first + n < program.input_count) {
            TRANSFER(request, batch[n], program.inputs[first + n], span);
        }
        UNROLLED(n, INPUTS_AT_ONCE) if (first + n < program.input_count) {
            TRANSFER(spread, batch[n], program.inputs[first + n], span);
            save(first + n, batch[n]);
        }
    }
}

INLINE void fetch(Register& to, const Program& program, u32 source) {
    if (source < REGISTERS) {
        to = recall(source, threadIdx.x);
    } else if (source != NONE) {
        UNROLLED(lane, LANES) UNROLLED(word, WORDS) {
            to.words[lane * WORDS + word] = program.constants[source - REGISTERS][word];
        }
    }
}

INLINE Register evaluate(const Program& program, Span span) {
    load_inputs(program, span);
    Register accumulator = {}, operand = {};
#pragma unroll 1
    for (u32 i = 0; i < program.instruction_count; ++i) {
        const Instruction instruction = program.instructions[i];
        fetch(accumulator, program, instruction.left);
        fetch(operand, program, instruction.right);
        // Copy has no case: the fetch has done its work.
        switch (instruction.opcode) {
            INTEGER_CASES(I32, i32)
            FLOAT_CASES(F32, float)
            IF_64_BIT(INTEGER_CASES(I64, i64))
            IF_64_BIT(FLOAT_CASES(F64, double))
            IF_COMPLEX(COMPLEX_CASES(C64, Complex<float>))
            IF_COMPLEX(COMPLEX_CASES(C128, Complex<double>))
        }
        if (instruction.save != NONE) save(instruction.save, accumulator);
    }
    return accumulator;
}
