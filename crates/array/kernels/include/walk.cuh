// The one kernel behind all expressions: it writes a Program's value at every element, or reduces
// those values. src/engine/walk.rs explains which thread takes which elements.
#pragma once
#include "interpreter.cuh"
#include "reduction.cuh"

INLINE Span span_of(const Walk& walk, u32 row, u32 tile, u32 member) {
    const u32 start = row * walk.width;
    Span span = {start + (tile * LANES << walk.team_shift) + member * GROUP,
                 (u32)GROUP << walk.team_shift, start + walk.width, Packed};
    if (walk.width % GROUP != 0 && !span.holds(LANES - 1)) span.access = Scattered;
    return span;
}

#define BLOCKS 7
extern "C" __global__ __launch_bounds__(THREADS, BLOCKS) void interpret(const Program program) {
    const Walk& walk = program.walk;
    const u32 thread = blockIdx.x * THREADS + threadIdx.x, team_size = 1 << walk.team_shift;
    const u32 team = thread >> walk.team_shift, member = thread & (team_size - 1);
    if (team >= walk.teams) return;
    const u32 chunk = walk.by_lines.into(team), line = team - chunk * walk.lines;
    const u32 first_step = chunk * walk.rounds;
    const u32 last_step = min(first_step + walk.rounds, walk.steps) - 1;

    Register value;
#pragma unroll 1
    for (u32 step = first_step;; ++step) {
        const Span span = span_of(walk, walk.folds ? line : step, walk.folds ? step : line, member);
        value = evaluate(program, span);
        if (program.reduction == NONE) break;
        if (!span.holds(LANES - 1)) {
            UNROLLED(lane, LANES) if (!span.holds(lane)) set_words(value, lane, program.identity);
        }
        if (step > first_step) {
            Register total;
            recall(total, program.total_register);
            combine(program.reduction, value, total);
        }
        if (step == last_step) break;
        save(program.total_register, value);
    }

    Span result = span_of(walk, chunk, line, member);
    if (walk.folds) {
        fold(program.reduction, value, team_size);
        if (member != 0) return;
        result = {team, GROUP, team + 1, Scattered};
    }
    store(value, program.output, result);
}
