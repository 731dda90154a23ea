// Reduces values that lie in memory. `Parameter` mirrors src/engine/summary.rs.
//
// Each result has a team of threads in one block, which takes one chunk of its values. What is known of
// some values is a State. With several chunks, the blocks leave their states for another launch to merge.
#include "include/bytecode.cuh"
#include "include/numbers.cuh"

// So many loads are in flight before the first is needed.
enum { BATCH = 8 };

// The offset of a place along one or two axes, in elements.
struct Steps {
    i32 step;
    Term term;

    INLINE u32 at(u32 place) const { return place * (u32)step + term.at(place); }
};

struct Parameter {
    u64 from, to;
    // Of a mean or a variance, for each size of float.
    double wide_divisor;
    float divisor;
    Steps kept, reduced;
    // How many blocks share the results of one chunk.
    Extent groups;
    u32 results, length, chunk_length, team_shift, members_adjoin, first_block;
    // The operation has its opcode for I32, whatever the class is.
    u32 operation, element_size, result_size, reads_states, writes_states;

    INLINE float divided(float total) const { return total / divisor; }
    INLINE double divided(double total) const { return total / wide_divisor; }
    template <class T> INLINE T divided(T total) const { return total; }

    template <class T> INLINE void write(u32 result, T value) const { ((T*)to)[result] = value; }

    INLINE void write(u32 result, i32 value) const {
        if (result_size == 1) ((u8*)to)[result] = value;
        else if (result_size == 2) ((u16*)to)[result] = value;
        else ((i32*)to)[result] = value;
    }
};

template <class T> INLINE T fetch(const T* from) { return __ldg(from); }
template <class T> INLINE Complex<T> fetch(const Complex<T>* from) { return {__ldg(&from->re), __ldg(&from->im)}; }

// The values of one result at `count` places, which start at `first` and lie `gap` apart.
template <class T> struct Batch {
    T values[BATCH];
    u32 count, first, gap;

    template <class Element> INLINE void read_as(const Parameter& job, u32 start) {
        const Element* const elements = (const Element*)job.from;
        if (count == BATCH && job.reduced.term.weight == 0) {
            UNROLLED(n, BATCH) values[n] = fetch(elements + (i32)(start + (first + n * gap) * job.reduced.step));
        } else {
            UNROLLED(n, BATCH) if (n < count) values[n] = fetch(elements + (i32)(start + job.reduced.at(first + n * gap)));
        }
    }
};

template <class T> INLINE void read(Batch<T>& batch, const Parameter& job, u32 start) {
    batch.template read_as<T>(job, start);
}

INLINE void read(Batch<i32>& batch, const Parameter& job, u32 start) {
    if (job.element_size == 1) batch.read_as<u8>(job, start);
    else if (job.element_size == 2) batch.read_as<u16>(job, start);
    else batch.read_as<i32>(job, start);
}

#define TOTAL(Name, join, last)                                                                 \
    template <class T> struct Name {                                                            \
        T value;                                                                                \
        static INLINE Name of(const Batch<T>& batch, const T*) {                                \
            return {joined(batch, [](T a, T b) { return join(a, b); })};                        \
        }                                                                                       \
        INLINE Name merged(Name other) const { return {join(value, other.value)}; }             \
        INLINE T result(const Parameter& job) const { return job.divided(last); }               \
    };

template <class T, class Join> INLINE T joined(const Batch<T>& batch, Join join) {
    T total = batch.values[0];
    UNROLLED(n, BATCH) if (n > 0 && n < batch.count) total = join(total, batch.values[n]);
    return total;
}

// As in NumPy, a sum of negative zeros is positive.
TOTAL(Sum, add, add(value, T{}))
TOTAL(Product, multiply, value)
TOTAL(Smallest, minimum, value)
TOTAL(Largest, maximum, value)

// The first of the extreme values, or the first NaN.
template <class T, bool IS_LARGEST> struct Place {
    T value;
    u32 place;

    static INLINE bool beats(T a, T b) { return (IS_LARGEST ? a > b : a < b) || (a != a && b == b); }

    static INLINE Place of(const Batch<T>& batch, const T*) {
        Place best = {batch.values[0], 0};
        UNROLLED(n, BATCH) if (n > 0 && n < batch.count && beats(batch.values[n], best.value)) {
            best = {batch.values[n], (u32)n};
        }
        return {best.value, batch.first + best.place * batch.gap};
    }

    INLINE Place merged(Place other) const {
        const bool loses = beats(other.value, value) || (!beats(value, other.value) && other.place < place);
        return {loses ? other.value : value, loses ? other.place : place};
    }

    INLINE i64 result(const Parameter&) const { return place; }
};

// Chan's updates of the squared distances from the mean. All values count from the first of their result,
// so that a mean far from zero costs no digits. `count` is NaN if one of them is not finite.
template <class T> struct Variance {
    T count, mean, squares;

    static INLINE Variance of(const Batch<T>& batch, const T* first) {
        const T origin = fetch(first);
        T count = batch.count, sum = 0, squares = 0;
        UNROLLED(n, BATCH) if (n < batch.count) sum += batch.values[n] - origin, count += 0 * batch.values[n];
        const T mean = sum / count;
        UNROLLED(n, BATCH) if (n < batch.count) {
            const T distance = batch.values[n] - origin - mean;
            squares += distance * distance;
        }
        return {count, mean, squares};
    }

    INLINE Variance merged(Variance other) const {
        const T both = count + other.count, gap = other.mean - mean, shift = gap * (other.count / both);
        return {both, mean + shift, squares + other.squares + shift * gap * count};
    }

    INLINE T result(const Parameter& job) const {
        const bool has_overflowed = count == count && squares != squares;
        return job.divided(has_overflowed ? (T)__int_as_float(0x7f800000) : squares);
    }
};

// That of every `gap`th place of one result, from `first` to before `end`.
template <class State, class T>
INLINE State state_of(const Parameter& job, u32 result, u32 first, u32 end, u32 gap) {
    State state = {};
    if (job.reads_states) {
        const State* const states = (const State*)job.from + result;
        state = states[first * job.results];
#pragma unroll 4
        for (u32 place = first + gap; place < end; place += gap) state = state.merged(states[place * job.results]);
        return state;
    }
    const u32 start = job.kept.at(result);
#pragma unroll 1
    for (u32 place = first; place < end; place += BATCH * gap) {
        Batch<T> batch = {{}, min((end - place + gap - 1) >> job.team_shift, (u32)BATCH), place, gap};
        read(batch, job, start);
        const State more = State::of(batch, (const T*)job.from + (i32)start);
        state = place == first ? more : state.merged(more);
    }
    return state;
}

template <class State, class T> INLINE void summarise(const Parameter& job) {
    __shared__ State states[THREADS];
    const u32 team_size = 1 << job.team_shift, teams = THREADS >> job.team_shift;
    const u32 team = job.members_adjoin ? threadIdx.x >> job.team_shift : threadIdx.x & (teams - 1);
    const u32 member = job.members_adjoin ? threadIdx.x & (team_size - 1) : threadIdx.x * team_size / THREADS;
    u32 chunk = job.first_block + blockIdx.x;
    const u32 result = job.groups.take(chunk) * teams + team;
    const u32 begin = chunk * job.chunk_length, end = min(begin + job.chunk_length, job.length);
    // Those that have a value.
    const u32 members = result < job.results ? min(end - begin, team_size) : 0;

    State state = {};
    if (member < members) state = state_of<State, T>(job, result, begin + member, end, team_size);
#pragma unroll 1
    for (u32 half = team_size / 2; half > 0; half /= 2) {
        if (member >= half && member < 2 * half) states[threadIdx.x] = state;
        __syncthreads();
        if (member < half && member + half < members) {
            state = state.merged(states[threadIdx.x + (job.members_adjoin ? half : half * teams)]);
        }
    }
    if (member > 0 || members == 0) return;
    if (job.writes_states) ((State*)job.to)[chunk * job.results + result] = state;
    else job.write(result, state.result(job));
}

template <class T> INLINE void extremes(const Parameter& job) {
    if (job.operation == OPCODE(I32, Minimum, Left)) summarise<Smallest<T>, T>(job);
    if (job.operation == OPCODE(I32, Maximum, Left)) summarise<Largest<T>, T>(job);
}

template <class T> INLINE void totals(const Parameter& job) {
    if (job.operation == OPCODE(I32, Add, Left)) summarise<Sum<T>, T>(job);
    if (job.operation == OPCODE(I32, Multiply, Left)) summarise<Product<T>, T>(job);
}

template <class T> INLINE void places(const Parameter& job) {
    if (job.operation == OPCODE(I32, Minimum, Left)) summarise<Place<T, false>, T>(job);
    if (job.operation == OPCODE(I32, Maximum, Left)) summarise<Place<T, true>, T>(job);
}

KERNEL totals_i32(const Parameter job) { extremes<i32>(job); }
KERNEL totals_f32(const Parameter job) { extremes<float>(job), totals<float>(job); }
KERNEL totals_i64(const Parameter job) { extremes<i64>(job), totals<i64>(job); }
KERNEL totals_f64(const Parameter job) { extremes<double>(job), totals<double>(job); }
KERNEL totals_c64(const Parameter job) { totals<Complex<float>>(job); }
KERNEL totals_c128(const Parameter job) { totals<Complex<double>>(job); }
KERNEL places_i32(const Parameter job) { places<i32>(job); }
KERNEL places_f32(const Parameter job) { places<float>(job); }
KERNEL places_i64(const Parameter job) { places<i64>(job); }
KERNEL places_f64(const Parameter job) { places<double>(job); }
KERNEL variance_f32(const Parameter job) { summarise<Variance<float>, float>(job); }
KERNEL variance_f64(const Parameter job) { summarise<Variance<double>, double>(job); }
