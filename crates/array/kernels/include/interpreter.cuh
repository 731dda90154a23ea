// Evaluates a Program for the elements of one thread.
//
// Every thread runs the same instructions, so no branch diverges, and each instruction is decoded
// once for all lanes.
#pragma once
#include "memory.cuh"
#include "operations.cuh"
#include "register_file.cuh"

template <class From, class To> INLINE void widen(Register& values) {
    UNROLLED(lane, LANES) set(values, lane, (To)get<From>(values, lane));
}

#define PLAIN_CASES(size)                                                                      \
    case Packed##size: Transfer<size>::load_packed(to, input, PlainPlaces(input, span)); break; \
    case Repeated##size: Transfer<size>::load_one(to, input, PlainPlaces(input, span)); break;

INLINE void fill(Register& to, const Register& last, const Program& program, const Source& source,
                  Span span) {
    const u8 fetch = source.fetch[span.is_plain];
    if (fetch == Keep) return;
    if (fetch == Constant) {
        UNROLLED(lane, LANES) set_words(to, lane, program.constants[source.number]);
        return;
    }
    if (fetch < Constant) {
        if (fetch == Hold) to = last;
        else recall(to, source.number);
        return;
    }
    const Operand& input = program.inputs[source.number];
    switch (fetch) {
        PLAIN_CASES(1)
        PLAIN_CASES(2)
        PLAIN_CASES(4)
        IF_64_BIT(PLAIN_CASES(8))
        IF_COMPLEX(PLAIN_CASES(16))
        default: load(to, input, span);
    }
    if (source.widening == Same) return;
    switch (source.widening) {
        IF_64_BIT(case I32ToI64: widen<i32, i64>(to); break;)
        IF_64_BIT(case I32ToF64: widen<i32, double>(to); break;)
        IF_64_BIT(case F32ToF64: widen<float, double>(to); break;)
        IF_64_BIT(case I64ToF64: widen<i64, double>(to); break;)
        default: widen<i32, float>(to);
    }
}

// The fetches and the operation are separate switches. In one, the assembler no longer keeps the
// lanes in place, and copies them about in every case.
INLINE Register evaluate(const Program& program, Span span) {
    Register accumulator = {}, operand = {};
    u32 conditions = 0, place = 0;
#pragma unroll 1
    do {
        const Instruction& instruction = program.instructions[place];
        fill(operand, accumulator, program, instruction.operand, span);
        fill(accumulator, accumulator, program, instruction.accumulator, span);
        execute(instruction.opcode, accumulator, operand, conditions);
        if (instruction.save == NONE) continue;
        if (instruction.save == CONDITION) {
            conditions = 0;
            UNROLLED(lane, LANES) conditions |= (u32)get<i32>(accumulator, lane) << lane;
        } else {
            save(instruction.save, accumulator);
        }
    } while (++place < program.instruction_count);
    return accumulator;
}
