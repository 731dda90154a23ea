// A window of the full convolution of a dense image with dense taps. A signal is an image of one
// row. Each block makes one tile of one row of the result.
#include "include/complex.cuh"

// A thread makes neighbouring results, which share most of their reads. An odd number of them
// spreads the threads over the banks of shared memory.
enum { PER_THREAD = 7, TILE = THREADS * PER_THREAD, TAPS_AT_ONCE = 256 };

struct Matrix {
    i64 height, width;
};

template <class T>
INLINE void convolve(const T* image, const T* taps, T* out, Matrix image_size, Matrix tap_size,
                     i64 out_width, i64 top, i64 left) {
    __shared__ T pixels[TILE + TAPS_AT_ONCE], weights[TAPS_AT_ONCE];
    const u32 tiles = (out_width + TILE - 1) / TILE, own = threadIdx.x * PER_THREAD;
    const i64 y = blockIdx.x / tiles, x = (i64)(blockIdx.x % tiles) * TILE;

    T sums[PER_THREAD] = {};
    const i64 last_row = min(y + top, image_size.height - 1);
    for (i64 row = max(y + top - tap_size.height + 1, 0ll); row <= last_row; ++row) {
        const T* last_tap = taps + (y + top - row + 1) * tap_size.width - 1;
        for (i64 done = 0; done < tap_size.width; done += TAPS_AT_ONCE) {
            const u32 count = min(tap_size.width - done, (i64)TAPS_AT_ONCE);
            const i64 first = x + left - (tap_size.width - 1) + done;
            // The part of `pixels` that lies inside the image.
            const u32 begin = min(max(-first, 0ll), (i64)TILE + count);
            const u32 end = min(max(image_size.width - first, 0ll), (i64)TILE + count);
            for (u32 i = begin + threadIdx.x; i < end; i += THREADS) {
                pixels[i] = image[row * image_size.width + first + i];
            }
            for (u32 i = threadIdx.x; i < count; i += THREADS) weights[i] = *(last_tap - done - i);
            __syncthreads();

            if (begin <= own && own + PER_THREAD + count - 1 <= end) {
#pragma unroll 8
                for (u32 k = 0; k < count; ++k) UNROLLED(n, PER_THREAD) {
                    sums[n] = multiply_add((pixels + own + k)[n], weights[k], sums[n]);
                }
            } else if (own < end) {
                // Not padded with zeros, since zero times an infinite tap is NaN.
#pragma unroll 1
                for (u32 k = 0; k < count; ++k) UNROLLED(n, PER_THREAD) {
                    const u32 i = own + k + n;
                    if (begin <= i && i < end) sums[n] = multiply_add(pixels[i], weights[k], sums[n]);
                }
            }
            __syncthreads();
        }
    }

    UNROLLED(n, PER_THREAD) pixels[own + n] = sums[n];
    __syncthreads();
    for (u32 i = threadIdx.x; i < TILE && x + i < out_width; i += THREADS) {
        out[y * out_width + x + i] = pixels[i];
    }
}

#define CONVOLVE(suffix, T)                                                                      \
    KERNEL convolve_##suffix(const T* image, const T* taps, T* out, i64 height, i64 width,       \
                             i64 tap_height, i64 tap_width, i64 out_width, i64 top, i64 left) {  \
        convolve(image, taps, out, {height, width}, {tap_height, tap_width}, out_width, top, left); \
    }
FOR_EACH_CLASS(CONVOLVE)
