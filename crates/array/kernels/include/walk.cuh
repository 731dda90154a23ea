// The one kernel behind all expressions: it writes a Program's value at every element, or reduces
// those values. src/engine/walk.rs explains which thread takes which elements.
#pragma once
#include "interpreter.cuh"
#include "reduction.cuh"

INLINE Span span_of(const Walk& walk, u32 row, u32 tile, u32 member) {
    const u32 start = row * walk.width, column = tile * LANES << walk.team_shift;
    const bool is_plain = 1 << walk.team_shift == WARP && column + WARP * LANES <= walk.width;
    Span span = {start + column + member * GROUP, (u32)GROUP << walk.team_shift, start + walk.width,
                 Packed, is_plain};
    if (walk.width % GROUP != 0 && !span.holds(LANES - 1)) span.access = Scattered;
    return span;
}

#define BLOCKS (WORDS == 1 ? 7 : 6)
extern "C" __global__ __launch_bounds__(THREADS, BLOCKS) void interpret(const Program program) {
    const Walk& walk = program.walk;
    const u32 thread = blockIdx.x * THREADS + threadIdx.x, team_size = 1 << walk.team_shift;
    const u32 team = thread >> walk.team_shift, member = thread & (team_size - 1);
    if (team >= walk.teams) return;
    const u32 chunk = walk.by_lines.into(team), line = team - chunk * walk.lines;

    Register value;
    Span span;
#pragma unroll 1
    for (u32 step = chunk;; step += walk.chunks) {
        span = span_of(walk, walk.folds ? line : step, walk.folds ? step : line, member);
        value = evaluate(program, span);
        if (program.reduction == Copy) break;
        if (!span.holds(LANES - 1)) {
            UNROLLED(lane, LANES) if (!span.holds(lane)) set_words(value, lane, program.identity);
        }
        if (step != chunk) {
            Register total;
            recall(total, program.total_register);
            combine(program.reduction, value, total);
        }
        if (step + walk.chunks < walk.steps) {
            save(program.total_register, value);
        } else if (walk.folds) {
            fold(program.reduction, value, team_size);
            if (member != 0) return;
            span = {team, GROUP, team + 1, Scattered, false};
            break;
        } else {
            span = span_of(walk, chunk, line, member);
            break;
        }
    }
    store(value, program.output, span);
}
