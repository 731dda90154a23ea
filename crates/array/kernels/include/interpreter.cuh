// Evaluates a Program for the elements of one thread.
//
// Every thread runs the same instructions, so no branch diverges, and each instruction is decoded
// once for all lanes.
#pragma once
#include "inputs.cuh"
#include "operations.cuh"
#include "register_file.cuh"

INLINE Register evaluate(const Program& program, Span span) {
    const Lane scalars = read_early(program, span);
    u32 conditions = 0, place = 0;
    Instruction now = program.instructions[0];
    // Starts to fetch the next instruction, so that it is there when this one's operation is done.
    const auto advance = [&] {
        const u32 opcode = now.opcode;
        now = program.instructions[++place];
        return opcode;
    };
    const auto input = [&]() -> const Operand& { return program.inputs[now.number()]; };
    const auto constant = [&] { return *(const Lane*)program.constants[now.number()]; };

    // Or the compiler keeps what it held in the last round, and spills.
    Accumulator::write({});
#pragma unroll 1
    for (;;) {
        if (now.is_up_to(OnRepeated)) {
            Lane scalar = constant();
            if (!now.is_up_to(OnConstant)) scalar = shared_by(now.number(), scalars);
            apply(advance(), scalar, conditions);
        } else if (now.is_up_to(WithAny)) {
            if (now.is_up_to(WithPacked)) load_packed<Other>(input(), span, now.packing(), {});
            else if (now.is_up_to(WithRegister)) Other::write(recall(now.number()));
            else if (now.is_up_to(WithConstant)) Other::write(spread(constant()));
            else load_any<Other>(input(), span, now.widening());
            apply_with_other(advance(), conditions);
        } else if (now.is_up_to(LoadPacked)) {
            const Operand& from = input();
            const u32 packing = now.packing();
            advance();
            load_packed<Accumulator>(from, span, packing, Accumulator::read());
        } else if (now.is_up_to(Stop)) {
            return Accumulator::read();
        } else {
            if (now.is_up_to(Save)) save(now.number(), Accumulator::read());
            else if (now.is_up_to(Recall)) Accumulator::write(recall(now.number()));
            else load_any<Accumulator>(input(), span, now.widening());
            advance();
        }
    }
}
