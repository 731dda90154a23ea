// The two values that an interpreter has at hand, in PTX registers with names of their own.
//
// As variables they would meet from hundreds of cases at the top of the loop, where the compiler
// gives up keeping each lane in one place, and copies all of them in every case.
#pragma once
#include "lanes.cuh"

#if WORDS == 1
#define HELD_TYPE ".b32"
#define HELD_PART(constraint, value, n) constraint "r"((value)[n].bits)
enum { PARTS = LANES };
#else
#define HELD_TYPE ".b64"
#define HELD_PART(constraint, value, n) constraint "d"((value)[n / (WORDS / 2)].pairs[n % (WORDS / 2)])
enum { PARTS = LANES * WORDS / 2 };
#endif

// Once in a kernel, before any use.
INLINE void declare_held() { asm volatile(".reg " HELD_TYPE " held_<%0>;" ::"n"(2 * PARTS)); }

// A template, because a register's name needs its number before any loop is unrolled.
template <int FIRST, int N = 0> struct Held {
    static INLINE void read_into(Register& to) {
        asm volatile("mov" HELD_TYPE " %0, held_%1;" : HELD_PART("=", to, N) : "n"(FIRST + N));
        Held<FIRST, N + 1>::read_into(to);
    }

    static INLINE Register read() {
        Register value;
        read_into(value);
        return value;
    }

    static INLINE void write(const Register& from) {
        asm volatile("mov" HELD_TYPE " held_%1, %0;" ::HELD_PART("", from, N), "n"(FIRST + N));
        Held<FIRST, N + 1>::write(from);
    }
};

template <int FIRST> struct Held<FIRST, PARTS> {
    static INLINE void read_into(Register&) {}
    static INLINE void write(const Register&) {}
};

typedef Held<0> Accumulator;
typedef Held<PARTS> Other;
