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

// Cody and Waite's reduction, with pi/2 split into three parts. Adding a number so large that it
// has no fraction rounds the quotient, and leaves it in the low bits.
INLINE Angle<float> reduce_small(float x) {
    const float large = 12582912, shifted = fmaf(x, 0.636619772f, large), nearest = shifted - large;
    float radians = fmaf(nearest, -1.57079637f, x);
    radians = fmaf(nearest, 4.37113883e-8f, radians);
    radians = fmaf(nearest, 1.71512451e-15f, radians);
    return {radians, __float_as_uint(shifted)};
}

INLINE Angle<double> reduce_small(double x) {
    const double large = 6755399441055744, shifted = fma(x, 0.6366197723675814, large);
    const double nearest = shifted - large;
    double radians = fma(nearest, -1.5707963267948966, x);
    radians = fma(nearest, -6.123233995736766e-17, radians);
    radians = fma(nearest, 1.4973849048591698e-33, radians);
    return {radians, (u32)__double2loint(shifted)};
}

// The sum of `(-square)^k / (N + 2k)!` for TERMS terms, or of `(-square)^k / (N + 2k - 1)!` if
// `is_cosine`. `FACTORIAL` is that of N.
template <int TERMS, int N = 3, u64 FACTORIAL = 6> struct Taylor {
    template <class T> static INLINE T sum(T square, bool is_cosine) {
        const T rest = Taylor<TERMS - 1, N + 2, FACTORIAL * (N + 1) * (N + 2)>::sum(square, is_cosine);
        const T own = is_cosine ? (T)N / FACTORIAL : (T)1 / FACTORIAL;
        return TERMS == 1 ? own : fma(-square, rest, own);
    }
};
template <int N, u64 FACTORIAL> struct Taylor<0, N, FACTORIAL> {
    template <class T> static INLINE T sum(T, bool) { return 0; }
};

// The sine of `x`, which is `angle`, plus some right angles.
template <class T> INLINE T shifted_sine(T x, Angle<T> angle, u32 quarter_turns) {
    const u32 turns = angle.quarter_turns + quarter_turns;
    const T square = angle.radians * angle.radians, leading = turns & 1 ? 1 : angle.radians;
    const T series = Taylor<sizeof(T) == 4 ? 5 : 8>::sum(square, turns & 1);
    const T value = fma(series, -square * leading, leading);
    // The series would lose the sign of -0.
    return quarter_turns == 0 && x == 0 ? x : turns & 2 ? -value : value;
}

OUT_OF_LINE float any_shifted_sine(float x, u32 quarter_turns) {
    return shifted_sine(x, is_small(x) ? reduce_small(x) : reduce_large(x), quarter_turns);
}

#if WORDS >= 2
OUT_OF_LINE double any_shifted_sine(double x, u32 quarter_turns) {
    if (is_small(x)) return shifted_sine(x, reduce_small(x), quarter_turns);
    return quarter_turns == 0 ? sin(x) : cos(x);
}
#endif

template <class T> INLINE void shifted_sines(Register& values, u32 quarter_turns) {
    bool all_are_small = true;
    UNROLLED(lane, LANES) all_are_small &= is_small(get<T>(values, lane));
    if (all_are_small) {
        UNROLLED(lane, LANES) {
            const T x = get<T>(values, lane);
            set(values, lane, shifted_sine(x, reduce_small(x), quarter_turns));
        }
    } else {
        UNROLLED(lane, LANES) set(values, lane, any_shifted_sine(get<T>(values, lane), quarter_turns));
    }
}

template <class T> INLINE T sine(T x) { return any_shifted_sine(x, 0); }
template <class T> INLINE T cosine(T x) { return any_shifted_sine(x, 1); }
template <class T> OUT_OF_LINE T tangent(T x) { return sine(x) / cosine(x); }
