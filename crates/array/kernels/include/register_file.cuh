// The interpreter's registers. They lie in shared memory, which bytecode can index in one
// instruction; in real registers that takes a jump table, and half the occupancy.
//
// Each thread has a column to itself, so using them needs no barrier.
#pragma once
#include "bytecode.cuh"
#include "lanes.cuh"

extern __shared__ uint4 register_file[];

INLINE void save(u32 number, const Register& value) {
    UNROLLED(half, 2) {
        const u32* words = value.words + 4 * half;
        register_file[(2 * number + half) * MAX_THREADS + threadIdx.x] =
            make_uint4(words[0], words[1], words[2], words[3]);
    }
}

INLINE Register recall(u32 number, u32 thread) {
    const uint4 low = register_file[2 * number * MAX_THREADS + thread];
    const uint4 high = register_file[(2 * number + 1) * MAX_THREADS + thread];
    return {{low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w}};
}
