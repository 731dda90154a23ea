// Uniform random numbers in [0, 1), from Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011).
// Each thread turns one counter value into 16 bytes of output.
#include "include/integers.cuh"

INLINE uint4 philox(u64 counter, u64 seed) {
    uint4 state = make_uint4((u32)counter, (u32)(counter >> 32), 0, 0);
    u32 key_low = (u32)seed, key_high = (u32)(seed >> 32);
#pragma unroll
    for (int round = 0; round < 10; ++round) {
        const u64 first = (u64)0xD2511F53 * state.x, second = (u64)0xCD9E8D57 * state.z;
        state = make_uint4((u32)(second >> 32) ^ state.y ^ key_low, (u32)second,
                           (u32)(first >> 32) ^ state.w ^ key_high, (u32)first);
        key_low += 0x9E3779B9;
        key_high += 0xBB67AE85;
    }
    return state;
}

INLINE float unit_float(u32 bits) { return (bits >> 8) * (1.0f / (1 << 24)); }

INLINE double unit_double(u32 high, u32 low) {
    return (((u64)high << 32 | low) >> 11) * (1.0 / (1ull << 53));
}

INLINE u64 thread_index() { return (u64)blockIdx.x * blockDim.x + threadIdx.x; }

extern "C" __global__ void uniform_f32(float4* out, u64 count, u64 seed, u64 counter) {
    const u64 i = thread_index();
    if (i >= count) return;
    const uint4 r = philox(counter + i, seed);
    out[i] = make_float4(unit_float(r.x), unit_float(r.y), unit_float(r.z), unit_float(r.w));
}

extern "C" __global__ void uniform_f64(double2* out, u64 count, u64 seed, u64 counter) {
    const u64 i = thread_index();
    if (i >= count) return;
    const uint4 r = philox(counter + i, seed);
    out[i] = make_double2(unit_double(r.x, r.y), unit_double(r.z, r.w));
}
