// Sine, cosine and tangent. The toolkit's sinf reduces large arguments in f64 and in local memory,
// and the 32-bit interpreter may use neither. Ours also take no branch for each lane.
#pragma once
#include "lanes.cuh"

// `radians` plus `quarter_turns` right angles, with `radians` within an eighth of a turn of zero.
template <class T> struct Angle {
    T radians;
    u32 quarter_turns;
};

// The binary fraction of 2/pi, after one word of zeros.
__constant__ u32 TWO_OVER_PI[8] = {0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1,
                                   0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab};

// Payne and Hanek's reduction: only 96 bits of 2/pi matter to `x * 2/pi` modulo 4.
INLINE Angle<float> reduce_large(float x) {
    u32 bits = __float_as_uint(x);
    u32 mantissa = (bits & 0x7fffff) | 0x800000;
    u32 first_bit = (bits >> 23 & 0xff) - 120;
    const u32* table = TWO_OVER_PI + first_bit / 32;
    u32 high = __funnelshift_l(table[1], table[0], first_bit);
    u32 middle = __funnelshift_l(table[2], table[1], first_bit);
    u32 low = __funnelshift_l(table[3], table[2], first_bit);

    // Fixed point with 62 bits of fraction.
    u64 turns = ((u64)(mantissa * high) << 32) + (u64)mantissa * middle + __umulhi(mantissa, low);
    if (x < 0) turns = 0 - turns;
    u64 nearest = (turns + (1ull << 61)) >> 62;
    float radians = (float)(i64)(turns - (nearest << 62)) * 3.4061215800865545e-19f;  // pi / 2^63
    return {radians + (x - x), (u32)nearest};  // x - x turns an infinity into NaN
}

INLINE bool is_small(float x) { return fabsf(x) < 1.0e5f; }
INLINE bool is_small(double x) { return fabs(x) < 1.0e9; }

// Cody and Waite's reduction, with pi/2 split into three parts of one sign, which keeps that of -0.
// Adding a number so large that it has no fraction rounds the quotient, and leaves it in the low bits.
INLINE Angle<float> reduce_small(float x) {
    const float large = 12582912, shifted = fmaf(x, 0.636619772f, large), nearest = shifted - large;
    float radians = fmaf(nearest, -1.57079625f, x);
    radians = fmaf(nearest, -7.5497894e-8f, radians);
    radians = fmaf(nearest, -5.390303e-15f, radians);
    return {radians, __float_as_uint(shifted)};
}

INLINE Angle<double> reduce_small(double x) {
    const double large = 6755399441055744, shifted = fma(x, 0.6366197723675814, large);
    const double nearest = shifted - large;
    double radians = fma(nearest, -1.5707963267948966, x);
    radians = fma(nearest, -6.123233995736765e-17, radians);
    radians = fma(nearest, -1.082856673921914e-32, radians);
    return {radians, (u32)__double2loint(shifted)};
}

// `(sin(x) / x - 1) / x^2`, or `(cos(x) - 1) / x^2`. The coefficients are fitted for the least relative
// error of the sine and the cosine within an eighth of a turn: 2e-10 for floats, and 7e-17 for doubles.
INLINE float series(float square, bool is_cosine) {
    float sum = is_cosine ? 2.4431201e-5f : 2.8314842e-6f;
    sum = fma(sum, square, is_cosine ? -1.3887304e-3f : -1.9853014e-4f);
    sum = fma(sum, square, is_cosine ? 4.1666646e-2f : 8.333379e-3f);
    return fma(sum, square, is_cosine ? -0.5f : -0.16666667f);
}

INLINE float negated_if(u32 top_bit, float x) {
    return __uint_as_float(__float_as_uint(x) ^ (top_bit & 0x80000000));
}

#if WORDS >= 2
INLINE double series(double square, bool is_cosine) {
    double sum = is_cosine ? 2.063058272519825e-9 : 1.589590774411549e-10;
    sum = fma(sum, square, is_cosine ? -2.7555241365387965e-7 : -2.5050741652512225e-8);
    sum = fma(sum, square, is_cosine ? 2.48015786416622e-5 : 2.755731357781279e-6);
    sum = fma(sum, square, is_cosine ? -1.3888888870565261e-3 : -1.9841269829446058e-4);
    sum = fma(sum, square, is_cosine ? 4.166666666648743e-2 : 8.333333333321907e-3);
    return fma(sum, square, is_cosine ? -0.4999999999999941 : -0.1666666666666663);
}

INLINE double negated_if(u32 top_bit, double x) {
    return __hiloint2double(__double2hiint(x) ^ (top_bit & 0x80000000), __double2loint(x));
}
#endif

// The sine of `angle` plus some right angles.
template <class T> INLINE T shifted_sine(Angle<T> angle, u32 quarter_turns) {
    const u32 turns = angle.quarter_turns + quarter_turns;
    const T square = angle.radians * angle.radians, leading = turns & 1 ? 1 : angle.radians;
    // Adding zero turns a product of -0 into +0, and so keeps the sign of sin(-0).
    const T rest = fma(series(square, turns & 1), square, (T)0);
    return negated_if(turns << 30, fma(rest, leading, leading));
}

OUT_OF_LINE float any_shifted_sine(float x, u32 quarter_turns) {
    return shifted_sine(is_small(x) ? reduce_small(x) : reduce_large(x), quarter_turns);
}

#if WORDS >= 2
OUT_OF_LINE double any_shifted_sine(double x, u32 quarter_turns) {
    if (is_small(x)) return shifted_sine(reduce_small(x), quarter_turns);
    return quarter_turns == 0 ? sin(x) : cos(x);
}
#endif

template <class T> INLINE void shifted_sines(Register& values, u32 quarter_turns) {
    bool all_are_small = true;
    UNROLLED(lane, LANES) all_are_small &= is_small(get<T>(values[lane]));
    if (all_are_small) {
        UNROLLED(lane, LANES) {
            const T x = get<T>(values[lane]);
            set(values[lane], shifted_sine(reduce_small(x), quarter_turns));
        }
    } else {
        values = lane_by_lane<T>(values, [=](T x) { return any_shifted_sine(x, quarter_turns); });
    }
}

template <class T> INLINE T sine(T x) { return any_shifted_sine(x, 0); }
template <class T> INLINE T cosine(T x) { return any_shifted_sine(x, 1); }
template <class T> OUT_OF_LINE T tangent(T x) { return sine(x) / cosine(x); }
