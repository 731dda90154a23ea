// Adds up the values of a Program: each block writes the sum of its share. The order is fixed, so
// a sum is the same in every run.
#pragma once
#include "interpreter.cuh"

template <class T> INLINE void add_lanes(Register& total, const Register& values, Span span) {
    T sum = get<T>(values, 0);
    UNROLLED(lane, LANES) if (lane > 0 && span.holds(lane)) sum = add(sum, get<T>(values, lane));
    set(total, 0, add(get<T>(total, 0), sum));
}

// Adds the lanes that `span` holds to the first lane of `total`.
INLINE void accumulate(u32 klass, Register& total, const Register& values, Span span) {
    switch (klass) {
        case F32: add_lanes<float>(total, values, span); break;
        IF_64_BIT(case I64: add_lanes<i64>(total, values, span); break;)
        IF_64_BIT(case F64: add_lanes<double>(total, values, span); break;)
        IF_COMPLEX(case C64: add_lanes<Complex<float>>(total, values, span); break;)
        IF_COMPLEX(case C128: add_lanes<Complex<double>>(total, values, span); break;)
    }
}

// The block's size is a power of two, and each of its threads evaluates `rounds` spans.
extern "C" __global__ void sum(const Program program, u32 rounds) {
    Register total = {};
#pragma unroll 1
    for (u32 round = 0; round < rounds; ++round) {
        const u32 first = ((blockIdx.x * rounds + round) * blockDim.x + threadIdx.x) * LANES;
        const Span span = {first, program.element_count - 1};
        if (span.holds(0)) accumulate(program.result_class, total, evaluate(program, span), span);
    }

    const Span one_lane = {blockIdx.x, blockIdx.x};
    for (u32 half = blockDim.x / 2; half > 0; half /= 2) {
        // A thread's column is written once, in the step in which the thread drops out.
        if (threadIdx.x / half == 1) save(0, total);
        __syncthreads();
        if (threadIdx.x < half) {
            accumulate(program.result_class, total, recall(0, threadIdx.x + half), one_lane);
        }
    }
    if (threadIdx.x == 0) TRANSFER(store, total, program.output, one_lane);
}
