// An interpreter's register: LANES elements of one thread, each in WORDS untyped 32-bit words.
#pragma once
#include "complex.cuh"

// Each module picks its interpreter. All have registers of 32 bytes.
#if defined(INTERPRETER_32)
#define WORDS 1
#elif defined(INTERPRETER_64)
#define WORDS 2
#elif defined(INTERPRETER_COMPLEX)
#define WORDS 4
#endif
#define LANES (8 / WORDS)
#define HAS_64_BIT (WORDS >= 2)
#define HAS_COMPLEX (WORDS == 4)

// Every index into a Register must be known at compile time, or it moves to local memory.
#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); ++i)

struct Register {
    u32 words[LANES * WORDS];
};

template <class T> struct Bits;

template <> struct Bits<i32> {
    static INLINE i32 read(const u32* words) { return (i32)words[0]; }
    static INLINE void write(u32* words, i32 value) { words[0] = (u32)value; }
};

template <> struct Bits<float> {
    static INLINE float read(const u32* words) { return __uint_as_float(words[0]); }
    static INLINE void write(u32* words, float value) { words[0] = __float_as_uint(value); }
};

template <> struct Bits<i64> {
    static INLINE i64 read(const u32* words) { return (i64)((u64)words[1] << 32 | words[0]); }
    static INLINE void write(u32* words, i64 value) {
        words[0] = (u32)value;
        words[1] = (u32)((u64)value >> 32);
    }
};

template <> struct Bits<double> {
    static INLINE double read(const u32* words) {
        return __hiloint2double((i32)words[1], (i32)words[0]);
    }
    static INLINE void write(u32* words, double value) {
        words[0] = (u32)__double2loint(value);
        words[1] = (u32)__double2hiint(value);
    }
};

template <class T> struct Bits<Complex<T>> {
    static INLINE Complex<T> read(const u32* words) {
        return {Bits<T>::read(words), Bits<T>::read(words + sizeof(T) / 4)};
    }
    static INLINE void write(u32* words, Complex<T> value) {
        Bits<T>::write(words, value.re);
        Bits<T>::write(words + sizeof(T) / 4, value.im);
    }
};

template <class T> INLINE T get(const Register& from, int lane) {
    return Bits<T>::read(from.words + lane * WORDS);
}

template <class T> INLINE void set(Register& to, int lane, T value) {
    Bits<T>::write(to.words + lane * WORDS, value);
}
