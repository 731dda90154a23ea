// Evaluates a Program for the elements of one thread.
//
// Every thread runs the same instructions, so no branch diverges, and each instruction is decoded
// once for all lanes.
#pragma once
#include "memory.cuh"
#include "operations.cuh"
#include "register_file.cuh"

INLINE void fetch(Register& to, const Program& program, u32 source, Span span) {
    if (source == NONE) return;
    if (source >= REGISTERS + MAX_INPUTS) {
        UNROLLED(lane, LANES) set_words(to, lane, program.constants[source - REGISTERS - MAX_INPUTS]);
    } else if (source >= REGISTERS) {
        load(to, program.inputs[source - REGISTERS], span);
    } else {
        recall(to, source);
    }
}

INLINE Register evaluate(const Program& program, Span span) {
    Register accumulator = {}, operand = {};
#pragma unroll 1
    for (u32 i = 0; i < program.instruction_count; ++i) {
        const Instruction instruction = program.instructions[i];
        fetch(accumulator, program, instruction.left, span);
        fetch(operand, program, instruction.right, span);
        execute(instruction.opcode, accumulator, operand);
        if (instruction.save != NONE) save(instruction.save, accumulator);
    }
    return accumulator;
}
