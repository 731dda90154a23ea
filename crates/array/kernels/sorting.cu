// A stable merge sort of the rows of a dense array of integer keys, and searches in a sorted row.
//
// Two runs are merged by many threads at once: each looks for where its own part of the result begins in
// both, and goes on from there.
#include "include/basics.cuh"

// An odd number of keys for each thread spreads the threads over the banks of shared memory.
enum { EACH = 15, TILE = EACH * THREADS };

// How many of the sorted `keys` are below `key`, or with `or_equal` not above it.
template <class Key> INLINE u64 count_below(const Key* keys, u64 length, Key key, bool or_equal) {
    u64 low = 0;
    while (low < length) {
        const u64 middle = low + (length - low) / 2;
        const Key other = keys[middle];
        if (other < key || (or_equal && other == key)) low = middle + 1;
        else length = middle;
    }
    return low;
}

// Two sorted runs, of which the first ends at `middle` and wins a tie.
template <class Key> struct Runs {
    const Key* keys;
    u32 start, middle, end;

    // Whether the key at `place` of the first run is among those that merge to before `cut`.
    INLINE bool goes_before(u32 cut, u32 place) const { return keys[place] <= keys[middle + (cut - place) - 1]; }
    INLINE u32 least(u32 cut) const { return cut - min(cut - start, end - middle); }

    // The first place of the first run for which that is not so.
    INLINE u32 find(u32 cut) const {
        u32 low = least(cut), high = min(cut, middle);
        while (low < high) {
            const u32 place = (low + high) / 2;
            if (goes_before(cut, place)) low = place + 1;
            else high = place;
        }
        return low;
    }

    // The same with a whole warp, which waits for memory a fifth as often.
    INLINE u32 find_together(u32 cut) const {
        u32 low = least(cut), high = min(cut, middle);
        while (low < high) {
            const u32 gap = (high - low + WARP - 1) / WARP, place = low + threadIdx.x % WARP * gap;
            const u32 passed = __popc(__ballot_sync(WHOLE_WARP, place < high && goes_before(cut, place)));
            high = min(high, low + passed * gap);
            if (passed > 0) low += (passed - 1) * gap + 1;
        }
        return low;
    }
};

// Keys, with the place in its row that each came from.
template <class Key, int COUNT> struct Entries {
    Key keys[COUNT];
    u32 origins[COUNT];
};

// The keys of a block. A thread sees to those from `own` on, and before `end`.
template <class Key> struct Tile : Entries<Key, TILE> {
    INLINE void put(const Entries<Key, EACH>& part, u32 own, u32 end) {
        __syncthreads();
        UNROLLED(n, EACH) if (own + n < end) this->keys[own + n] = part.keys[n], this->origins[own + n] = part.origins[n];
        __syncthreads();
    }

    // Swaps of neighbours keep equal keys in their order. The first key came from `origin`.
    INLINE void sort_parts(u32 own, u32 end, u32 origin) {
        const u32 count = own < end ? min(end - own, (u32)EACH) : 0;
        Entries<Key, EACH> part = {};
        UNROLLED(n, EACH) if (n < count) part.keys[n] = this->keys[own + n], part.origins[n] = origin + n;
#pragma unroll 1
        for (u32 round = 0; round < count; round += 2) UNROLLED(odd, 2) UNROLLED(pair, EACH / 2) {
            const int n = 2 * pair + odd;
            if (n + 1 < count && part.keys[n + 1] < part.keys[n]) {
                swap(part.keys[n], part.keys[n + 1]), swap(part.origins[n], part.origins[n + 1]);
            }
        }
        put(part, own, end);
    }

    INLINE void merge(u32 own, u32 start, u32 middle, u32 end) {
        Entries<Key, EACH> part = {};
        if (own < end) {
            u32 first = Runs<Key>{this->keys, start, middle, end}.find(own), second = middle + (own - first);
            Key of_first = this->keys[min(first, end - 1)], of_second = this->keys[min(second, end - 1)];
            UNROLLED(n, EACH) {
                const bool takes_first = second >= end || (first < middle && of_first <= of_second);
                const u32 taken = takes_first ? first : second;
                const Key next = this->keys[min(taken + 1, end - 1)];
                part.keys[n] = takes_first ? of_first : of_second;
                part.origins[n] = this->origins[min(taken, end - 1)];
                if (takes_first) ++first, of_first = next;
                else ++second, of_second = next;
            }
        }
        put(part, own, end);
    }

    INLINE void store(Key* to, u32* origins, u32 count) const {
        for (u32 i = threadIdx.x; i < count; i += THREADS) to[i] = this->keys[i], origins[i] = this->origins[i];
    }

    template <class T> static INLINE void swap(T& a, T& b) {
        const T was = a;
        a = b, b = was;
    }
};

// The keys of one block: a tile of one row, or as many whole rows as it has teams of threads.
struct Share {
    u64 row_start;
    u32 column, rows, length;

    INLINE Share(u64 all_rows, u32 row_length, u32 teams, u32 block) {
        const u32 tiles = (row_length + TILE - 1) / TILE;
        const u64 row = (u64)(block / tiles) * teams;
        row_start = row * row_length;
        column = block % tiles * TILE;
        rows = min((u64)teams, all_rows - row);
        length = min(row_length - column, (u32)TILE);
    }
};

template <class Key> INLINE void sort_tiles(const Key* from, Key* to, u32* origins, Share share, u32 teams) {
    __shared__ Tile<Key> tile;
    const u64 first = share.row_start + share.column;
    const u32 count = share.rows * share.length;
    UNROLLED(n, EACH) {
        const u32 i = n * THREADS + threadIdx.x;
        if (i < count) tile.keys[i] = from[first + i];
    }
    __syncthreads();

    const u32 team_size = THREADS / teams, row = threadIdx.x / team_size, member = threadIdx.x % team_size;
    const u32 row_start = row * share.length, own = row_start + member * EACH;
    const u32 end = row < share.rows ? row_start + share.length : 0;
    tile.sort_parts(own, end, share.column + member * EACH);
#pragma unroll 1
    for (u32 parts = 1; parts < team_size; parts *= 2) {
        const u32 start = row_start + (member & ~(2 * parts - 1)) * EACH;
        tile.merge(own, start, min(start + parts * EACH, end), min(start + 2 * parts * EACH, end));
    }
    tile.store(to + first, origins + first, count);
}

// Merges runs of `width` in pairs, in rows that are longer than a tile.
template <class Key>
INLINE void merge(const Key* from, const u32* old_origins, Key* to, u32* origins, Share share,
                  u32 length, u32 width) {
    __shared__ Tile<Key> tile;
    __shared__ u32 cuts[2];
    const u32 start = share.column - share.column % (2 * width), middle = min(start + width, length);
    const Runs<Key> runs = {from + share.row_start, start, middle, min(middle + width, length)};
    const u32 warp = threadIdx.x / WARP;
    if (warp < 2) {
        const u32 found = runs.find_together(share.column + warp * share.length);
        if (threadIdx.x % WARP == 0) cuts[warp] = found;
    }
    __syncthreads();

    const u32 first = cuts[0], of_first = cuts[1] - first, second = middle + (share.column - first);
    UNROLLED(n, EACH) {
        const u32 i = n * THREADS + threadIdx.x, place = i < of_first ? first + i : second + (i - of_first);
        if (i < share.length) tile.keys[i] = runs.keys[place], tile.origins[i] = old_origins[share.row_start + place];
    }
    __syncthreads();
    tile.merge(threadIdx.x * EACH, 0, of_first, share.length);
    tile.store(to + share.row_start + share.column, origins + share.row_start + share.column, share.length);
}

#define SORTING(Key)                                                                            \
    KERNEL sort_tiles_##Key(const Key* from, Key* to, u32* origins, u64 rows, u64 length,       \
                            u64 first_block, u64 teams) {                                       \
        const Share share(rows, length, teams, first_block + blockIdx.x);                       \
        sort_tiles(from, to, origins, share, teams);                                            \
    }                                                                                           \
    KERNEL merge_##Key(const Key* from, const u32* old_origins, Key* to, u32* origins,          \
                       u64 rows, u64 length, u64 first_block, u64 width) {                      \
        const Share share(rows, length, 1, first_block + blockIdx.x);                           \
        merge(from, old_origins, to, origins, share, length, width);                            \
    }                                                                                           \
    KERNEL search_##Key(const Key* sorted, const Key* keys, i64* places, u64 length, u64 count, \
                        u64 or_equal) {                                                         \
        const u64 i = thread_index();                                                           \
        if (i < count) places[i] = count_below(sorted, length, keys[i], or_equal);              \
    }
SORTING(i32)
SORTING(i64)
