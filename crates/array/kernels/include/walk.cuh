// The one kernel behind all expressions: it writes a Program's value at every element, or reduces
// those values. src/engine/walk.rs explains which thread takes which elements.
#pragma once
#include "interpreter.cuh"
#include "reduction.cuh"

// Where one thread is in the walk. It is worked out anew when needed, which keeps it out of the
// registers while the program runs.
struct Seat {
    u32 team_size, team, member, chunk, line;

    INLINE Seat(const Walk& walk) {
        u32 thread = blockIdx.x * THREADS + threadIdx.x;
        asm volatile("" : "+r"(thread));
        team_size = 1 << walk.team_shift;
        team = thread >> walk.team_shift;
        member = thread & (team_size - 1);
        chunk = walk.by_lines.into(team);
        line = team - chunk * walk.lines;
    }

    INLINE Span span(const Walk& walk, u32 step) const {
        const u32 start = (walk.folds ? line : step) * walk.width;
        const u32 column = (walk.folds ? step : line) * LANES * team_size;
        const bool is_plain = team_size == WARP && column + WARP * LANES <= walk.width;
        Span span = {start + column + member * GROUP, GROUP * team_size, start + walk.width, Packed,
                     is_plain};
        if (walk.width % GROUP != 0 && !span.holds(LANES - 1)) span.access = Scattered;
        return span;
    }
};

// A team that reduces a whole row has only one tile in flight, so it asks early for the next one of
// its first input, if that is dense. For the many chunks of a long row, that is slower.
INLINE void prefetch(const Program& program, Span span) {
    const Operand& input = program.inputs[0];
    const u32 index = span.first + threadIdx.x % WARP * (LANES - GROUP) + WARP * LANES;
    const u64 address = input.address + (u64)index * input.element_size;
    const bool is_dense = input.is_plain && input.term_count == 0 && input.step == 1;
    if (is_dense && span.is_plain && index < span.end) {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
    }
}

// With more blocks, and so fewer registers, the assembler copies the lanes about in every
// operation.
enum { RESIDENT_BLOCKS = WORDS == 1 ? 7 : 6 };

extern "C" __global__ __launch_bounds__(THREADS, RESIDENT_BLOCKS)
void interpret(const Program program) {
    const Walk& walk = program.walk;
    const Seat first_seat(walk);
    if (first_seat.team >= walk.teams) return;

    Register value;
    Span span = first_seat.span(walk, first_seat.chunk);
#pragma unroll 1
    for (u32 step = first_seat.chunk;;) {
        if (walk.folds && walk.chunks == 1) prefetch(program, span);
        value = evaluate(program, span);
        if (program.reduction == Copy) break;
        if (!span.holds(LANES - 1)) {
            UNROLLED(lane, LANES) if (!span.holds(lane)) set_words(value, lane, program.identity);
        }
        if (step >= walk.chunks) {
            Register total;
            recall(total, program.total_register);
            combine(program.reduction, value, total);
        }
        const Seat seat(walk);
        step += walk.chunks;
        if (step < walk.steps) {
            save(program.total_register, value);
            span = seat.span(walk, step);
        } else if (walk.folds) {
            fold(program.reduction, value, seat.team_size);
            if (seat.member != 0) return;
            span = {seat.team, GROUP, seat.team + 1, Scattered, false};
            break;
        } else {
            span = seat.span(walk, seat.chunk);
            break;
        }
    }
    store(value, program.output, span);
}
