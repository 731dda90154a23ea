// Writes the same 16 bytes `count` times.
#include "include/basics.cuh"

enum { PER_THREAD = 4 };

KERNEL fill(ulonglong2* out, u64 low, u64 high, u64 count) {
    UNROLLED(n, PER_THREAD) {
        const u64 i = ((u64)blockIdx.x * PER_THREAD + n) * THREADS + threadIdx.x;
        if (i < count) out[i] = make_ulonglong2(low, high);
    }
}
