// What each operation does.
#pragma once
#include "complex_functions.cuh"

// One operation, as an expression of the accumulator `a` and the operand `b`.
#define CASE(klass, T, operation, ...)                                        \
    case OPCODE(klass, operation):                                            \
        UNROLLED(lane, LANES) {                                               \
            const T a = get<T>(accumulator, lane), b = get<T>(operand, lane); \
            (void)b;                                                          \
            set(accumulator, lane, __VA_ARGS__);                              \
        }                                                                     \
        break;

#define RING_CASES(klass, T)                                                  \
    CASE(klass, T, Add, add(a, b))                                            \
    CASE(klass, T, Subtract, subtract(a, b))                                  \
    CASE(klass, T, Multiply, multiply(a, b))                                  \
    CASE(klass, T, Negate, negate(a))

#define REAL_CASES(klass, T)                                                  \
    RING_CASES(klass, T)                                                      \
    CASE(klass, T, Sign, sign(a))                                             \
    CASE(klass, T, Minimum, minimum(a, b))                                    \
    CASE(klass, T, Maximum, maximum(a, b))                                    \
    CASE(klass, T, Equal, (i32)(a == b))                                      \
    CASE(klass, T, NotEqual, (i32)(a != b))                                   \
    CASE(klass, T, Less, (i32)(a < b))                                        \
    CASE(klass, T, LessEqual, (i32)(a <= b))                                  \
    CASE(klass, T, NonZero, (i32)(a != 0))                                    \
    CASE(klass, T, ToI32, (i32)a)                                             \
    CASE(klass, T, ToF32, (float)a)                                           \
    IF_64_BIT(CASE(klass, T, ToI64, (i64)a))                                  \
    IF_64_BIT(CASE(klass, T, ToF64, (double)a))

#define INTEGER_CASES(klass, T)                                               \
    REAL_CASES(klass, T)                                                      \
    CASE(klass, T, And, (T)(a & b))                                           \
    CASE(klass, T, Or, (T)(a | b))                                            \
    CASE(klass, T, Xor, (T)(a ^ b))                                           \
    CASE(klass, T, ShiftLeft, shift_left(a, b))                               \
    CASE(klass, T, ShiftRight, shift_right(a, b))                             \
    CASE(klass, T, Abs, a < 0 ? negate(a) : a)                                \
    CASE(klass, T, FloorDivide, divide_integers(a, b).quotient)               \
    CASE(klass, T, Remainder, divide_integers(a, b).remainder)                \
    CASE(klass, T, Power, integer_power(a, b))

#define FLOAT_CASES(klass, T)                                                 \
    REAL_CASES(klass, T)                                                      \
    CASE(klass, T, Abs, fabs(a))                                              \
    CASE(klass, T, FloorDivide, divide_floats(a, b).quotient)                 \
    CASE(klass, T, Remainder, divide_floats(a, b).remainder)                  \
    CASE(klass, T, Power, power(a, b))                                        \
    CASE(klass, T, Divide, divide(a, b))                                      \
    CASE(klass, T, AbsSquared, a * a)                                         \
    CASE(klass, T, Sqrt, sqrt(a))                                             \
    CASE(klass, T, Exp, exponential(a))                                       \
    CASE(klass, T, Log, logarithm(a))                                         \
    case OPCODE(klass, Sin): shifted_sines<T>(accumulator, 0); break;         \
    case OPCODE(klass, Cos): shifted_sines<T>(accumulator, 1); break;         \
    CASE(klass, T, Tan, tangent(a))                                           \
    CASE(klass, T, Sinh, hyperbolic_sine(a))                                  \
    CASE(klass, T, Cosh, hyperbolic_cosine(a))                                \
    CASE(klass, T, Tanh, hyperbolic_tangent(a))                               \
    CASE(klass, T, Log2, binary_logarithm(a))                                 \
    CASE(klass, T, Log10, decimal_logarithm(a))                               \
    CASE(klass, T, Arcsin, arcsine(a))                                        \
    CASE(klass, T, Arccos, arccosine(a))                                      \
    CASE(klass, T, Arctan, arctangent(a))                                     \
    CASE(klass, T, Arctan2, arctangent(a, b))                                 \
    CASE(klass, T, Hypot, hypotenuse(a, b))                                   \
    CASE(klass, T, Floor, floor(a))                                           \
    CASE(klass, T, Ceil, ceil(a))                                             \
    CASE(klass, T, Round, rint(a))                                            \
    CASE(klass, T, Trunc, trunc(a))                                           \
    IF_COMPLEX(CASE(klass, T, ToComplex, Complex<T>{a, b}))

// For a complex class, ToF32 and ToF64 convert both parts.
#define COMPLEX_CASES(klass, T)                                               \
    RING_CASES(klass, T)                                                      \
    CASE(klass, T, Abs, hypotenuse(a.re, a.im))                               \
    CASE(klass, T, Sign, complex_sign(a))                                     \
    CASE(klass, T, Equal, (i32)(a.re == b.re && a.im == b.im))                \
    CASE(klass, T, NotEqual, (i32)(a.re != b.re || a.im != b.im))             \
    CASE(klass, T, NonZero, (i32)(a.re != 0 || a.im != 0))                    \
    CASE(klass, T, ToF32, Complex<float>{(float)a.re, (float)a.im})           \
    CASE(klass, T, ToF64, Complex<double>{(double)a.re, (double)a.im})        \
    CASE(klass, T, Power, complex_power(a, b))                                \
    CASE(klass, T, Divide, divide(a, b))                                      \
    CASE(klass, T, AbsSquared, abs_squared(a))                                \
    CASE(klass, T, Sqrt, complex_sqrt(a))                                     \
    CASE(klass, T, Exp, complex_exp(a))                                       \
    CASE(klass, T, Log, complex_log(a))                                       \
    CASE(klass, T, Sin, over_i(complex_sinh(times_i(a))))                     \
    CASE(klass, T, Cos, complex_cosh(times_i(a)))                             \
    CASE(klass, T, Tan, over_i(complex_tanh(times_i(a))))                     \
    CASE(klass, T, Sinh, complex_sinh(a))                                     \
    CASE(klass, T, Cosh, complex_cosh(a))                                     \
    CASE(klass, T, Tanh, complex_tanh(a))                                     \
    CASE(klass, T, Round, T{rint(a.re), rint(a.im)})                          \
    CASE(klass, T, Imag, a.im)                                                \
    CASE(klass, T, Conj, T{a.re, -a.im})

// `conditions` has one bit for each lane.
INLINE void execute(u16 opcode, Register& accumulator, const Register& operand, u32 conditions) {
    switch (opcode) {
        case Select:
            UNROLLED(i, LANES * WORDS) {
                if (!(conditions >> i / WORDS & 1)) accumulator.words[i] = operand.words[i];
            }
            break;
        INTEGER_CASES(I32, i32)
        FLOAT_CASES(F32, float)
        IF_64_BIT(INTEGER_CASES(I64, i64) FLOAT_CASES(F64, double))
        IF_COMPLEX(COMPLEX_CASES(C64, Complex<float>) COMPLEX_CASES(C128, Complex<double>))
    }
}
