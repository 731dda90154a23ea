// Running sums along the middle axis of a dense [outer, length, inner] array.
//
// That axis is cut into chunks, and a team of one thread or one warp takes each. With no `out`, a
// team writes its chunk's sum to `totals`. With `out`, it writes the running sums, starting from
// the `totals` of the chunk before, which the host has made running sums by then.
#include "include/real.cuh"

// So many loads are in flight before the first is needed.
enum { BATCH = 8 };

template <class T>
INLINE void scan(const T* values, T* out, T* totals, u64 teams, u32 team_size, u64 length,
                 u64 inner, u64 chunk_length, u64 chunks) {
    const u64 team = team_size == 1 ? thread_index() : thread_index() / WARP;
    const u32 member = threadIdx.x & (team_size - 1);
    if (team >= teams) return;
    const u64 chunk = team / inner % chunks;
    const u64 line = team / inner / chunks * length * inner + team % inner;
    const u64 end = min((chunk + 1) * chunk_length, length);

    T total = out && chunk > 0 ? totals[team - inner] : 0;
    for (u64 start = chunk * chunk_length; start < end; start += BATCH * team_size) {
        T batch[BATCH];
        UNROLLED(n, BATCH) {
            const u64 i = start + n * team_size + member;
            batch[n] = i < end ? values[line + i * inner] : 0;
        }
        UNROLLED(n, BATCH) {
            const u64 i = start + n * team_size + member;
            T sum = batch[n];
            if (team_size > 1) UNROLLED(level, 5) {
                const T before = __shfl_up_sync(WHOLE_WARP, sum, 1 << level);
                if (member >= 1 << level) sum = add(sum, before);
            }
            if (out && i < end) out[line + i * inner] = add(total, sum);
            total = add(total, team_size > 1 ? __shfl_sync(WHOLE_WARP, sum, WARP - 1) : sum);
        }
    }
    if (!out && member == 0) totals[team] = total;
}

#define SCAN(suffix, T)                                                                       \
    KERNEL scan_##suffix(const T* values, T* out, T* totals, u64 teams, u64 team_size,        \
                         u64 length, u64 inner, u64 chunk_length, u64 chunks) {               \
        scan(values, out, totals, teams, (u32)team_size, length, inner, chunk_length, chunks); \
    }
SCAN(i64, i64)
SCAN(f32, float)
SCAN(f64, double)
