// The interpreter's registers. They lie in shared memory, which bytecode can index in one
// instruction; in real registers that takes a jump table, and half the occupancy.
//
// Each thread has a column to itself, so using them needs no barrier.
#pragma once
#include "lanes.cuh"

extern __shared__ uint4 register_file[];

INLINE uint4& slot(u32 number, int group) {
    return (register_file + (number * GROUPS * THREADS + threadIdx.x))[group * THREADS];
}

INLINE void save(u32 number, const Register& value) {
    UNROLLED(group, GROUPS) {
        const u32* words = value.words + 4 * group;
        slot(number, group) = make_uint4(words[0], words[1], words[2], words[3]);
    }
}

INLINE void recall(Register& to, u32 number) {
    UNROLLED(group, GROUPS) {
        const uint4 quad = slot(number, group);
        u32* words = to.words + 4 * group;
        words[0] = quad.x, words[1] = quad.y, words[2] = quad.z, words[3] = quad.w;
    }
}
