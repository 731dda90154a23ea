// Writes the value of a Program at every element.
#pragma once
#include "interpreter.cuh"

extern "C" __global__ void map(const Program program) {
    const Span span = {(blockIdx.x * blockDim.x + threadIdx.x) * LANES, program.element_count - 1};
    if (!span.holds(0)) return;
    const Register result = evaluate(program, span);
    TRANSFER(store, result, program.output, span);
}
