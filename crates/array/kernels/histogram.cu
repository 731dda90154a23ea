// Counts the values between each pair of edges. The last bin includes its upper edge.
#include "include/basics.cuh"

enum { PER_BLOCK = 16384, SHARED_BINS = 2048 };

template <class T, class Edge>
INLINE void histogram(const T* values, u64 length, const Edge* edges, u32 bins, u64* counts) {
    // Few bins are counted by each block first, which spares the threads a queue at each counter.
    __shared__ u32 in_block[SHARED_BINS];
    const u32 shared_bins = bins <= SHARED_BINS ? bins : 0;
    for (u32 bin = threadIdx.x; bin < shared_bins; bin += THREADS) in_block[bin] = 0;
    __syncthreads();

    const u64 start = (u64)blockIdx.x * PER_BLOCK, end = min(start + PER_BLOCK, length);
    const Edge lowest = edges[0], highest = edges[bins];
    for (u64 i = start + threadIdx.x; i < end; i += THREADS) {
        const Edge value = values[i];
        if (!(lowest <= value && value <= highest)) continue;
        u32 bin = 0;
        for (u32 left = bins; left > 1; left -= left / 2) {
            if (__ldg(edges + bin + left / 2) <= value) bin += left / 2;
        }
        if (shared_bins > 0) atomicAdd(in_block + bin, 1u);
        else atomicAdd(counts + bin, 1ull);
    }
    __syncthreads();
    for (u32 bin = threadIdx.x; bin < shared_bins; bin += THREADS) {
        if (in_block[bin] > 0) atomicAdd(counts + bin, (u64)in_block[bin]);
    }
}

#define HISTOGRAM(suffix, T, Edge)                                                              \
    KERNEL histogram_##suffix(const T* values, const Edge* edges, u64* counts, u64 length,      \
                              u64 bins) {                                                       \
        histogram(values, length, edges, (u32)bins, counts);                                    \
    }
HISTOGRAM(u8, u8, float)
HISTOGRAM(f32, float, float)
HISTOGRAM(f64, double, double)
