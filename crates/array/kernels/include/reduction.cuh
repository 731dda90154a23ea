// Combines the values of a reduction. The order is fixed, so a sum is the same in every run.
#pragma once
#include "lanes.cuh"

#define ORDERED(each, klass, T) each(klass, T, Minimum, minimum) each(klass, T, Maximum, maximum)
#define SUMMED(each, klass, T) each(klass, T, Add, add) each(klass, T, Multiply, multiply)
#define FOR_EACH_REDUCTION(each)                                        \
    ORDERED(each, I32, i32)                                             \
    ORDERED(each, F32, float) SUMMED(each, F32, float)                  \
    IF_64_BIT(ORDERED(each, I64, i64) SUMMED(each, I64, i64))           \
    IF_64_BIT(ORDERED(each, F64, double) SUMMED(each, F64, double))     \
    IF_COMPLEX(SUMMED(each, C64, Complex<float>) SUMMED(each, C128, Complex<double>))

// Combines each lane of `total` with the same lane of `more`.
INLINE void combine(u32 opcode, Register& total, const Register& more) {
#define LANE_BY_LANE(klass, T, operation, function)                                                \
    case OPCODE(klass, operation, Left):                                                           \
        UNROLLED(lane, LANES) set(total[lane], function(get<T>(total[lane]), get<T>(more[lane]))); \
        break;
    switch (opcode) { FOR_EACH_REDUCTION(LANE_BY_LANE) }
#undef LANE_BY_LANE
}

// What the thread `distance` away in the same team holds.
template <class T> INLINE T exchange(T value, u32 distance, u32 team_mask) {
    Lane lane = {};
    set(lane, value);
    UNROLLED(n, sizeof(T) / 4) lane.set_word(n, __shfl_xor_sync(team_mask, lane.word(n), distance));
    return get<T>(lane);
}

template <class T, class Function>
INLINE void fold_with(Function function, Register& total, u32 team_size) {
    const u32 first_member = threadIdx.x % WARP & ~(team_size - 1);
    const u32 team_mask = WHOLE_WARP >> (WARP - team_size) << first_member;
    T value = get<T>(total[0]);
    UNROLLED(lane, LANES - 1) value = function(value, get<T>(total[lane + 1]));
#pragma unroll 1
    for (u32 distance = 1; distance < team_size; distance *= 2) {
        value = function(value, exchange(value, distance, team_mask));
    }
    set(total[0], value);
}

// Combines all lanes of a team's threads into the first lane of each.
INLINE void fold(u32 opcode, Register& total, u32 team_size) {
#define ALL_LANES(klass, T, operation, function)                                   \
    case OPCODE(klass, operation, Left):                                           \
        fold_with<T>([](T a, T b) { return function(a, b); }, total, team_size);   \
        break;
    switch (opcode) { FOR_EACH_REDUCTION(ALL_LANES) }
#undef ALL_LANES
}
