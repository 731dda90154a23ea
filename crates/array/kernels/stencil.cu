// Each result comes of a window around its place, in a dense [outer, depth, height, width, channels]
// array. `Stencil` mirrors src/routines/ndimage/stencil.rs.
#include "include/divisor.cuh"
#include "include/edges.cuh"
#include "include/numbers.cuh"

// The results of one thread, which share the work of going through the weights.
enum { EACH = 4 };

// The two sums differ in whether a weight of zero lets a NaN in.
enum Action { Sum, SumOfAll, Minimum, Maximum, Median };

template <class T> struct Stencil {
    const void* image;
    // With none, all are 1.
    const T* weights;
    void* out;
    // The second is the minimum or the maximum of an empty window.
    Number<T> outside, start;
    Extent channels, extents[3];
    u32 sizes[3], before[3];
    u32 count, edge, action, writes_bytes;
};

#define FOR_EACH_LINE(plane, line)                                        \
    _Pragma("unroll 1") for (u32 plane = 0; plane < job.sizes[0]; ++plane) \
    _Pragma("unroll 1") for (u32 line = 0; line < job.sizes[1]; ++line)

template <class Pixel, class T> struct Windows {
    const Stencil<T>& job;
    // The offset of each one's image and channel, and the place of its first tap.
    u32 starts[EACH];
    i32 corners[EACH][3];
    // Whether all windows of the warp lie inside their images.
    bool are_inside = true;

    INLINE Windows(const Stencil<T>& job, u32 first) : job(job) {
        UNROLLED(n, EACH) {
            u32 index = min(first + n * THREADS, job.count - 1);
            const u32 channel = job.channels.take(index);
            UNROLLED(k, 3) {
                const int axis = 2 - k;
                const i32 corner = corners[n][axis] = job.extents[axis].take(index) - job.before[axis];
                are_inside &= corner >= 0 && corner + job.sizes[axis] <= job.extents[axis].length;
            }
            starts[n] = offset(index * job.extents[0].length, 0, 0) + channel;
        }
        are_inside = __all_sync(WHOLE_WARP, are_inside);
    }

    INLINE u32 offset(u32 z, u32 y, u32 x) const {
        return ((z * job.extents[1].length + y) * job.extents[2].length + x) * job.channels.length;
    }

    // Calls `use(window, value, weight)` for each place that counts.
    template <class Use> INLINE void visit(Use use) const {
        const Pixel* const image = (const Pixel*)job.image;
        u32 tap = 0;
        const auto take = [&](const T* values) {
            const T weight = job.weights ? __ldg(job.weights + tap++) : 1;
            if (weight != 0 || job.action == SumOfAll) UNROLLED(n, EACH) use(n, values[n], weight);
        };
        if (are_inside) {
            const Pixel* firsts[EACH];
            UNROLLED(n, EACH) firsts[n] = image + (starts[n] + offset(corners[n][0], corners[n][1], corners[n][2]));
            FOR_EACH_LINE(plane, line) {
                u32 distance = offset(plane, line, 0);
#pragma unroll 2
                for (u32 k = 0; k < job.sizes[2]; ++k, distance += job.channels.length) {
                    T values[EACH];
                    UNROLLED(n, EACH) values[n] = __ldg(firsts[n] + distance);
                    take(values);
                }
            }
            return;
        }
        FOR_EACH_LINE(plane, line) {
            i32 rows[EACH];
            UNROLLED(n, EACH) {
                const i32 z = inside(corners[n][0] + plane, job.extents[0].length, job.edge);
                const i32 y = inside(corners[n][1] + line, job.extents[1].length, job.edge);
                rows[n] = z == OUTSIDE || y == OUTSIDE ? OUTSIDE : (i32)(starts[n] + offset(z, y, 0));
            }
#pragma unroll 1
            for (u32 k = 0; k < job.sizes[2]; ++k) {
                T values[EACH];
                UNROLLED(n, EACH) {
                    const i32 x = inside(corners[n][2] + k, job.extents[2].length, job.edge);
                    const bool is_outside = rows[n] == OUTSIDE || x == OUTSIDE;
                    values[n] = is_outside ? job.outside.value : (T)__ldg(image + (rows[n] + x * job.channels.length));
                }
                take(values);
            }
        }
    }
};

// Integers in the order of the floats, with NaN last. Each function is its own inverse on the bits.
INLINE i32 reordered(i32 bits) { return bits < 0 ? bits ^ 0x7fffffff : bits; }
INLINE i64 reordered(i64 bits) { return bits < 0 ? bits ^ 0x7fffffffffffffff : bits; }
INLINE i32 key_of(float x) { return x != x ? 0x7fffffff : reordered(__float_as_int(x)); }
INLINE i64 key_of(double x) { return x != x ? 0x7fffffffffffffff : reordered((i64)__double_as_longlong(x)); }
INLINE float value_of(i32 key) { return __int_as_float(reordered(key)); }
INLINE double value_of(i64 key) { return __longlong_as_double(reordered(key)); }

// Halves the range that holds each, and moves the new end to a value of the window. So it needs no room.
template <class Pixel, class T> INLINE void medians(const Windows<Pixel, T>& windows, T* results) {
    typedef decltype(key_of(T())) Key;
    Key low[EACH] = {}, high[EACH] = {};
    u32 count = 0;
    windows.visit([&](int n, T value, T) {
        const Key key = key_of(value);
        count += n == 0;
        low[n] = count == 1 || key < low[n] ? key : low[n];
        high[n] = count == 1 || key > high[n] ? key : high[n];
    });
    for (;;) {
        Key middle[EACH], below[EACH], above[EACH];
        u32 smaller[EACH] = {};
        bool is_open = false;
        UNROLLED(n, EACH) {
            middle[n] = (low[n] >> 1) + (high[n] >> 1) + (low[n] & high[n] & 1);
            below[n] = low[n], above[n] = high[n];
            is_open |= low[n] < high[n];
        }
        if (!is_open) break;
        windows.visit([&](int n, T value, T) {
            const Key key = key_of(value);
            if (key <= middle[n]) ++smaller[n], below[n] = max(below[n], key);
            else above[n] = min(above[n], key);
        });
        UNROLLED(n, EACH) {
            if (smaller[n] > count / 2) high[n] = below[n];
            else low[n] = above[n];
        }
    }
    UNROLLED(n, EACH) results[n] = value_of(low[n]);
}

template <class Pixel, class T> INLINE void filter(const Stencil<T>& job, u32 first) {
    const Windows<Pixel, T> windows(job, first);
    T results[EACH] = {};
    if (job.action == Median) {
        medians(windows, results);
    } else if (job.action == Minimum || job.action == Maximum) {
        const T sign = job.action == Maximum ? 1 : -1;
        UNROLLED(n, EACH) results[n] = job.start.value * sign;
        windows.visit([&](int n, T value, T) { results[n] = maximum(results[n], sign * value); });
        UNROLLED(n, EACH) results[n] *= sign;
    } else {
        windows.visit([&](int n, T value, T weight) { results[n] = fma(value, weight, results[n]); });
    }
    UNROLLED(n, EACH) {
        const u32 index = first + n * THREADS;
        if (index >= job.count) return;
        if (job.writes_bytes) ((u8*)job.out)[index] = (i32)results[n];
        else ((T*)job.out)[index] = results[n];
    }
}

// A launch has whole blocks, so every thread has a part in it.
#define STENCIL(suffix, Pixel, T)                                                   \
    KERNEL stencil_##suffix(const Stencil<T> job, u32 first_thread, u32) {          \
        filter<Pixel>(job, (first_thread + blockIdx.x * THREADS) * EACH + threadIdx.x); \
    }
FOR_EACH_PIXEL(STENCIL)
