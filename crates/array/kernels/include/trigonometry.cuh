// Sine, cosine and tangent. The toolkit's sinf reduces large arguments in f64 and in local memory,
// and the 32-bit interpreter may use neither.
#pragma once
#include "lanes.cuh"

// `radians` plus `quarter_turns` right angles, with `radians` within an eighth of a turn of zero.
struct Angle {
    float radians;
    u32 quarter_turns;
};

// The binary fraction of 2/pi, after one word of zeros.
__constant__ u32 TWO_OVER_PI[8] = {0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1,
                                   0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab};

// Payne and Hanek's reduction: only 96 bits of 2/pi matter to `x * 2/pi` modulo 4.
OUT_OF_LINE Angle reduce_large(float x) {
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

// Cody and Waite's reduction, with pi/2 split into three floats.
INLINE Angle reduce_small(float x) {
    float nearest = rintf(x * 0.636619772f);
    float radians = fmaf(nearest, -1.57079637f, x);
    radians = fmaf(nearest, 4.37113883e-8f, radians);
    radians = fmaf(nearest, 1.71512451e-15f, radians);
    return {radians, (u32)(i32)nearest};
}

// The sine of `x` plus some right angles, by Taylor's series.
INLINE float shifted_sine(float x, u32 quarter_turns) {
    Angle angle = fabsf(x) < 1.0e5f ? reduce_small(x) : reduce_large(x);
    quarter_turns += angle.quarter_turns;
    bool odd = quarter_turns & 1;
    float square = angle.radians * angle.radians;
    float series = odd ? fmaf(square, -1.0f / 3628800, 1.0f / 40320) : 1.0f / 362880;
    series = fmaf(series, square, odd ? -1.0f / 720 : -1.0f / 5040);
    series = fmaf(series, square, odd ? 1.0f / 24 : 1.0f / 120);
    series = fmaf(series, square, odd ? -1.0f / 2 : -1.0f / 6);
    float leading = odd ? 1.0f : angle.radians;
    float value = fmaf(series, square * leading, leading);
    return quarter_turns & 2 ? -value : value;
}

// The series would lose the sign of -0.
INLINE float sine(float x) { return x == 0 ? x : shifted_sine(x, 0); }
INLINE float cosine(float x) { return shifted_sine(x, 1); }
OUT_OF_LINE float tangent(float x) { return sine(x) / cosine(x); }

IF_64_BIT(OUT_OF_LINE double sine(double x) { return sin(x); })
IF_64_BIT(OUT_OF_LINE double cosine(double x) { return cos(x); })
IF_64_BIT(OUT_OF_LINE double tangent(double x) { return tan(x); })
