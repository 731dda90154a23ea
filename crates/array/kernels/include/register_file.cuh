// The interpreter's registers. They lie in shared memory, which bytecode can index in one
// instruction; in real registers that takes a jump table, and half the occupancy.
//
// Each thread has a column to itself, so using them needs no barrier.
#pragma once
#include "lanes.cuh"

// So that a register of a block has 8 KiB in every interpreter.
enum { INTERPRETER_THREADS = 512 / GROUPS };

struct alignas(16) Group {
    Lane lanes[GROUP];
};

extern __shared__ Group register_file[];

INLINE Group& slot(u32 number, int group) {
    Group* column = register_file + (number * GROUPS * INTERPRETER_THREADS + threadIdx.x);
    return column[group * INTERPRETER_THREADS];
}

INLINE void save(u32 number, const Register& value) {
    UNROLLED(group, GROUPS) {
        Group part;
        UNROLLED(n, GROUP) part.lanes[n] = value[group * GROUP + n];
        slot(number, group) = part;
    }
}

INLINE Register recall(u32 number) {
    Register to;
    UNROLLED(group, GROUPS) {
        const Group part = slot(number, group);
        UNROLLED(n, GROUP) to[group * GROUP + n] = part.lanes[n];
    }
    return to;
}
