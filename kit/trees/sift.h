/* Finds the leaves of many rows by making each cut once, on a set of rows that is a line of bits.
 * It is compiled once for each instruction set. */
#ifndef TREES_SIFT_H
#define TREES_SIFT_H

#include <toise/kit/trees.h>
#include <toise/simd.h>

enum {
    BYTE_BITS = 8,
    SET_BYTES = 64,
    SET_ROWS = BYTE_BITS * SET_BYTES,
    SET_PARTS = SET_BYTES / SIMD_BYTES,
    MOST_LEAF_BITS = 12, /* The sets of more leaves would not stay in the cache. */
    FOLDED_BITS = 3,     /* Of the leaves' numbers, that one pass over their sets finds. */
    FOLDED_SETS = 1 << FOLDED_BITS,
};

typedef struct toise_linked_cut {
    int32_t next[2]; /* For rows that stay, and that move: a later cut, or -1 - a leaf. */
    int32_t column;
    uint8_t last_bin; /* At most the highest bin of its column. */
    bool gaps_move;
    uint16_t leaf; /* The leaf that it cuts, if the tree is small enough to be sifted. */
} linked_cut;

typedef uint32_t set_part __attribute__((vector_size(SIMD_BYTES)));

/* Row i is bit i / SET_BYTES of byte i % SET_BYTES. */
typedef union {
    uint8_t bytes[SET_BYTES];
    set_part parts[SET_PARTS];
} row_set;

/* A byte of each row's leaf. */
typedef union {
    uint8_t of_row[SET_ROWS];
    row_set sets[BYTE_BITS]; /* The same memory, for writing it in vectors. */
} leaf_bytes;

/* In scratch, which is aligned for every instruction set. */
typedef struct {
    /* For each column, the set of its gaps, and then for each bin the rows in higher ones. */
    row_set **columns;
    bool has_gaps;
    row_set *sets;      /* Room for one for each leaf, and FOLDED_SETS more. */
    leaf_bytes *leaves; /* Out: the low bytes, and for a tree that is not small the high ones. */
} sieve;

/* Fills a set for each leaf. */
static inline void cut_sets(sieve job, bool has_gaps, int64_t cut_count, const linked_cut *cuts)
{
    memset(job.sets, UINT8_MAX, sizeof *job.sets);
    for (int64_t k = 0; k < cut_count; k++) {
        const linked_cut cut = cuts[k];
        const row_set *column = job.columns[cut.column];
        const row_set *higher = column + cut.last_bin;
        const row_set *gaps = column + (cut.last_bin & (cut.gaps_move - 1)); /* Or `higher`. */
        for (int p = 0; p < SET_PARTS; p++) {
            const set_part moves = has_gaps ? higher->parts[p] | gaps->parts[p] : higher->parts[p];
            const set_part rows = job.sets[cut.leaf].parts[p];
            job.sets[cut.leaf].parts[p] = rows & ~moves;
            job.sets[k + 1].parts[p] = rows & moves;
        }
    }
}

/* Finds the rows that have each of the lowest FOLDED_BITS bits in their set's number. It then joins
 * the sets whose numbers differ only in those, which leaves the same task for the next bits. */
static inline void fold_sets(int64_t count, row_set *sets, row_set *with_bit)
{
    for (int p = 0; p < SET_PARTS; p++) {
        set_part ones = {0};
        set_part twos = {0};
        set_part fours = {0};
        for (int i = 0; i < FOLDED_SETS - 1; i++) {
            sets[count + i].parts[p] = (set_part){0};
        }
        for (int64_t first = 0; first < count; first += FOLDED_SETS) {
            const row_set *s = sets + first;
            const set_part upper = s[4].parts[p] | s[5].parts[p] | s[6].parts[p] | s[7].parts[p];
            const set_part lower = s[0].parts[p] | s[1].parts[p] | s[2].parts[p] | s[3].parts[p];
            ones |= s[1].parts[p] | s[3].parts[p] | s[5].parts[p] | s[7].parts[p];
            twos |= s[2].parts[p] | s[3].parts[p] | s[6].parts[p] | s[7].parts[p];
            fours |= upper;
            sets[first / FOLDED_SETS].parts[p] = lower | upper;
        }
        with_bit[0].parts[p] = ones;
        with_bit[1].parts[p] = twos;
        with_bit[2].parts[p] = fours;
    }
}

/* The bytes at one place of eight sets are a square of bits. This transposes all those squares, by
 * swapping ever smaller blocks (Warren, Hacker's Delight, section 7-3). */
static inline void transpose_bits(const row_set *with_bit, leaf_bytes *leaves)
{
    const uint32_t low_blocks[] = {0x0F0F0F0F, 0x33333333, 0x55555555};
    for (int p = 0; p < SET_PARTS; p++) {
        set_part lines[BYTE_BITS];
#pragma GCC unroll 8
        for (int i = 0; i < BYTE_BITS; i++) {
            lines[i] = with_bit[i].parts[p];
        }
#pragma GCC unroll 3
        for (int step = 0; step < 3; step++) {
            const int size = BYTE_BITS / 2 >> step;
#pragma GCC unroll 4
            for (int pair = 0; pair < BYTE_BITS / 2; pair++) {
                const int i = pair + pair / size * size;
                const set_part swapped = (lines[i] >> size ^ lines[i + size]) & low_blocks[step];
                lines[i] ^= swapped << size;
                lines[i + size] ^= swapped;
            }
        }
#pragma GCC unroll 8
        for (int i = 0; i < BYTE_BITS; i++) {
            leaves->sets[i].parts[p] = lines[i];
        }
    }
}

/* Writes the leaves that the sieve's rows reach in one tree. */
static inline void sift(const sieve *job, int64_t cut_count, const linked_cut *cuts)
{
    row_set with_bit[2 * BYTE_BITS];
    const int bytes = cut_count < TOISE_SMALL_TREE ? 1 : 2;
    if (job->has_gaps) { /* With a constant, the compiler makes a shorter loop for the other case.
                          */
        cut_sets(*job, true, cut_count, cuts);
    } else {
        cut_sets(*job, false, cut_count, cuts);
    }
    for (int bit = 0; bit < bytes * BYTE_BITS; bit++) {
        with_bit[bit] = (row_set){{0}};
    }
    for (int bit = 0; cut_count >> bit > 0; bit += FOLDED_BITS) {
        fold_sets((cut_count >> bit) + 1, job->sets, with_bit + bit);
    }
    for (int byte = 0; byte < bytes; byte++) {
        transpose_bits(with_bit + byte * BYTE_BITS, &job->leaves[byte]);
    }
}

typedef struct {
    __typeof__(sift) *sift;
} sift_loop_table;

TOISE_SIMD_DECLARE(sift_loop_table, sift_loops);

/* In scratch, for trees of at most so many leaves, and for the SET_ROWS rows from `first`. */
toise_status make_sieve(toise_context *context, const toise_bins *bins, int64_t first,
                        int64_t most_leaves, sieve *made);

#endif
