// What every kernel needs. None includes a toolkit header, because NVRTC comes without any.
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef int i32;
typedef long long i64;

// The size of the largest block. A thread has at most 255 registers, so any kernel fits the 32,768 that
// sm_53 and sm_62 give a block.
enum { THREADS = 128, WARP = 32 };
#define WHOLE_WARP 0xffffffffu

#define CUDA_RELEASE (__CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__)

#define KERNEL extern "C" __global__ __launch_bounds__(THREADS) void
#define INLINE __device__ __forceinline__
// For long code, of which each lane would otherwise get a copy.
#define OUT_OF_LINE __device__ __noinline__

// Every index into a local array must be known at compile time, or it moves to local memory.
#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); ++i)

INLINE u64 thread_index() { return (u64)blockIdx.x * THREADS + threadIdx.x; }
