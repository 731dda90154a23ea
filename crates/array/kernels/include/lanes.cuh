// An interpreter's register: LANES elements of one thread, each in WORDS untyped 32-bit words.
#pragma once
#include "bytecode.cuh"
#include "complex.cuh"

// Each module picks its interpreter. All have registers of GROUPS times 16 bytes.
#if defined(INTERPRETER_32)
#define WORDS 1
#elif defined(INTERPRETER_64)
#define WORDS 2
#elif defined(INTERPRETER_COMPLEX)
#define WORDS 4
#endif

#if WORDS >= 2
#define IF_64_BIT(...) __VA_ARGS__
#else
#define IF_64_BIT(...)
#endif
#if WORDS == 4
#define IF_COMPLEX(...) __VA_ARGS__
#else
#define IF_COMPLEX(...)
#endif

// The lanes of a group are neighbours in the array, so that one access can move them all.
enum { GROUP = 4 / WORDS, LANES = GROUPS * GROUP };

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

INLINE void set_words(Register& to, int lane, const u32* words) {
    UNROLLED(word, WORDS) to.words[lane * WORDS + word] = words[word];
}
