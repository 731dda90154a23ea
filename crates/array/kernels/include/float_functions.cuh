// The functions of floats that are too long to repeat for each lane.
#pragma once
#include "integer_functions.cuh"
#include "trigonometry.cuh"

#define UNARY(name, function) \
    template <class T> OUT_OF_LINE T name(T a) { return function(a); }
#define BINARY(name, function) \
    template <class T> OUT_OF_LINE T name(T a, T b) { return function(a, b); }

UNARY(binary_logarithm, log2)
UNARY(decimal_logarithm, log10)
UNARY(arcsine, asin)
UNARY(arccosine, acos)
UNARY(arctangent, atan)
UNARY(hyperbolic_sine, sinh)
UNARY(hyperbolic_cosine, cosh)
UNARY(hyperbolic_tangent, tanh)
BINARY(arctangent, atan2)
BINARY(hypotenuse, hypot)
BINARY(power, pow)

#undef UNARY
#undef BINARY

INLINE float exponential(float a) { return expf(a); }
INLINE float logarithm(float a) { return logf(a); }
IF_64_BIT(OUT_OF_LINE double exponential(double a) { return exp(a); })
IF_64_BIT(OUT_OF_LINE double logarithm(double a) { return log(a); })

// Python's divmod. The remainder is exact, and the quotient is derived from it so that they agree.
template <class T> OUT_OF_LINE Division<T> divide_floats(T a, T b) {
    T remainder = fmod(a, b);
    if (b == 0) return {a / b, remainder};
    T quotient = (a - remainder) / b;
    if (remainder == 0) {
        remainder = copysign((T)0, b);
    } else if ((remainder < 0) != (b < 0)) {
        remainder += b;
        quotient -= 1;
    }
    if (quotient == 0) return {copysign((T)0, a / b), remainder};
    const T below = floor(quotient);
    return {quotient - below > (T)0.5 ? below + 1 : below, remainder};
}
