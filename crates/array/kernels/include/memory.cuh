// Moves the elements of one thread between an Operand and a Register.
#pragma once
#include "bytecode.cuh"
#include "lanes.cuh"

// Copies BYTES bytes between aligned global memory and words, in the widest accesses there are.
template <int BYTES> INLINE void read(u32* words, const char* from) {
    if (BYTES == 1) words[0] = __ldg((const u8*)from);
    if (BYTES == 2) words[0] = __ldg((const u16*)from);
    if (BYTES == 4) words[0] = __ldg((const u32*)from);
    if (BYTES == 8) {
        uint2 pair = __ldg((const uint2*)from);
        words[0] = pair.x, words[1] = pair.y;
    }
    UNROLLED(i, BYTES / 16) {
        uint4 quad = __ldg((const uint4*)from + i);
        u32* to = words + 4 * i;
        to[0] = quad.x, to[1] = quad.y, to[2] = quad.z, to[3] = quad.w;
    }
}

template <int BYTES> INLINE void write(char* to, const u32* words) {
    if (BYTES == 1) *(u8*)to = (u8)words[0];
    if (BYTES == 2) *(u16*)to = (u16)words[0];
    if (BYTES == 4) *(u32*)to = words[0];
    if (BYTES == 8) *(uint2*)to = make_uint2(words[0], words[1]);
    UNROLLED(i, BYTES / 16) {
        const u32* from = words + 4 * i;
        ((uint4*)to)[i] = make_uint4(from[0], from[1], from[2], from[3]);
    }
}

// The host keeps indices below 2^31 and offsets within i32; the sum may wrap on its way there.
template <int SIZE> INLINE char* locate(const Operand& operand, u32 index) {
    u32 offset = index * (u32)operand.step;
#pragma unroll 1
    for (u32 i = 0; i < operand.term_count; ++i) {
        const Term& term = operand.terms[i];
        offset += ((__umulhi(index, term.multiplier) + index) >> term.shift) * (u32)term.weight;
    }
    return (char*)operand.address + (i64)(i32)offset * SIZE;
}

// The elements that one thread works on: LANES of them from `first`, less any past the end.
struct Span {
    u32 first;
    u32 last_in_array;

    INLINE bool holds(int lane) const { return first + lane <= last_in_array; }
    INLINE u32 access(const Operand& operand) const {
        return holds(LANES - 1) ? operand.access : (u32)Scattered;
    }
};

template <int SIZE> struct Transfer {
    enum { ELEMENT_WORDS = (SIZE + 3) / 4 };
    // A u8 or u16 result may have overflowed its size, and must not spill into its neighbour.
    static const u32 MASK = SIZE == 1 ? 0xff : SIZE == 2 ? 0xffff : 0xffffffff;

    // Starts the reads but uses no value, so that those of all inputs are in flight together.
    static INLINE void request(Register& to, const Operand& from, Span span) {
        u32 access = span.access(from);
        if (access == Packed) {
            read<SIZE * LANES>(to.words, locate<SIZE>(from, span.first));
        } else if (access == Repeated) {
            read<SIZE>(to.words, locate<SIZE>(from, span.first));
        } else {
            UNROLLED(lane, LANES) {
                u32 index = min(span.first + lane, span.last_in_array);
                read<SIZE>(to.words + lane * WORDS, locate<SIZE>(from, index));
            }
        }
    }

    // Spreads what `request` read over the lanes.
    static INLINE void spread(Register& lanes, const Operand& from, Span span) {
        u32 access = span.access(from);
        const Register raw = lanes;
        if (access == Repeated) {
            UNROLLED(lane, LANES) UNROLLED(word, ELEMENT_WORDS) {
                lanes.words[lane * WORDS + word] = raw.words[word];
            }
        } else if (access == Packed && SIZE < 4 * WORDS) {
            UNROLLED(lane, LANES) UNROLLED(word, ELEMENT_WORDS) {
                u32 bits = raw.words[lane * SIZE / 4 + word] >> (lane * SIZE % 4 * 8);
                lanes.words[lane * WORDS + word] = bits & MASK;
            }
        }
    }

    static INLINE void store(const Register& from, const Operand& to, Span span) {
        if (span.access(to) == Packed) {
            Register raw = {};
            UNROLLED(lane, LANES) UNROLLED(word, ELEMENT_WORDS) {
                u32 bits = from.words[lane * WORDS + word] & MASK;
                raw.words[lane * SIZE / 4 + word] |= bits << (lane * SIZE % 4 * 8);
            }
            write<SIZE * LANES>(locate<SIZE>(to, span.first), raw.words);
        } else {
            UNROLLED(lane, LANES) if (span.holds(lane)) {
                write<SIZE>(locate<SIZE>(to, span.first + lane), from.words + lane * WORDS);
            }
        }
    }
};

// Calls a step of Transfer for the operand's element size, if this interpreter's lanes hold it.
#define TRANSFER(step, lanes, operand, span)                                                  \
    do {                                                                                      \
        u32 size = (operand).element_size;                                                    \
        if (size == 4 * WORDS) Transfer<4 * WORDS>::step(lanes, operand, span);               \
        else if (WORDS > 2 && size == 8) Transfer<2 * WORDS>::step(lanes, operand, span);     \
        else if (WORDS > 1 && size == 4) Transfer<4>::step(lanes, operand, span);             \
        else if (size == 2) Transfer<2>::step(lanes, operand, span);                          \
        else Transfer<1>::step(lanes, operand, span);                                         \
    } while (0)
