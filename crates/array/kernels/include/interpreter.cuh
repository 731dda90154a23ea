// Evaluates a Program for the elements of one thread.
//
// Every thread runs the same instructions, and decodes each once for all its lanes. Threads may part
// within an instruction, and meet again before the next.
#pragma once
#include "inputs.cuh"
#include "operations.cuh"
#include "register_file.cuh"

// Where a thread is in the program. Lambdas in its place would make CUDA 10.0 copy the program.
struct Cursor {
    Instruction now;
    u32 place;

    // Gives this instruction's opcode, and starts to fetch the next while its operation runs.
    INLINE u32 advance(const Program& program) {
        const u32 opcode = now.opcode;
        now = program.instructions[++place];
        return opcode;
    }
};

INLINE Lane constant(const Program& program, u32 number) {
    return *(const Lane*)program.constants[number];
}

INLINE Register evaluate(const Program& program, Span span) {
    const Lane scalars = read_early(program, span);
    const Operand* inputs = program.inputs;
    u32 conditions = 0;
    Cursor cursor = {program.instructions[0], 0};
    Instruction& now = cursor.now;

    // Or the compiler keeps what it held in the last round, and spills.
    Accumulator::write({});
#pragma unroll 1
    for (;;) {
        if (now.is_up_to(OnRepeated)) {
            Lane scalar = constant(program, now.number());
            if (!now.is_up_to(OnConstant)) scalar = shared_by(now.number(), scalars);
            apply(cursor.advance(program), scalar, conditions);
        } else if (now.is_up_to(WithAny)) {
            if (now.is_up_to(WithPacked)) {
                load_packed<Other>(inputs[now.number()], span, now.packing(), {});
            } else if (now.is_up_to(WithRegister)) {
                Other::write(recall(now.number()));
            } else if (now.is_up_to(WithConstant)) {
                Other::write(spread(constant(program, now.number())));
            } else {
                load_any<Other>(inputs[now.number()], span, now.widening());
            }
            apply_with_other(cursor.advance(program), conditions);
        } else if (now.is_up_to(LoadPacked)) {
            const Operand& from = inputs[now.number()];
            const u32 packing = now.packing();
            cursor.advance(program);
            load_packed<Accumulator>(from, span, packing, Accumulator::read());
        } else if (now.is_up_to(Stop)) {
            return Accumulator::read();
        } else {
            if (now.is_up_to(Save)) save(now.number(), Accumulator::read());
            else if (now.is_up_to(Recall)) Accumulator::write(recall(now.number()));
            else load_any<Accumulator>(inputs[now.number()], span, now.widening());
            cursor.advance(program);
        }
    }
}
