/* Finds the leaves of many rows by making each cut once, on a set of rows that is a line of bits.
 * It is plain C, compiled once for each instruction set. */
#ifndef TREES_SIFT_H
#define TREES_SIFT_H

#include <toise/kit/trees.h>
#include <toise/simd.h>

enum {
    SET_WORDS = 16,
    SET_ROWS = 32 * SET_WORDS,
    MOST_LEAF_BITS = 12, /* The sets of more leaves would not stay in the cache. */
};

typedef struct toise_linked_cut {
    int32_t next[2]; /* For rows that stay, and that move: a later cut, or -1 - a leaf. */
    int32_t column;
    uint8_t last_bin;
    bool gaps_move;
    uint16_t leaf; /* The leaf that it cuts, if the tree is small enough to be sifted. */
} linked_cut;

/* Row i is bit i / SET_WORDS of word i % SET_WORDS, so one shift reaches a vector of rows. */
typedef struct {
    uint32_t words[SET_WORDS];
} row_set;

/* A table has some sets for each column: first that of its gaps, and then for each bin the rows in
 * higher ones. This is where a column's sets start. */
static inline int64_t first_set(toise_edges edges, int64_t column)
{
    return edges.starts[column] + 2 * column;
}

/* Fills a set for each leaf. */
static inline void cut_sets(toise_edges edges, const row_set *table, int64_t cut_count,
                            const linked_cut *cuts, row_set *sets)
{
    memset(sets, UINT8_MAX, sizeof *sets);
    for (int64_t k = 0; k < cut_count; k++) {
        const linked_cut cut = cuts[k];
        const int64_t first = first_set(edges, cut.column);
        const int64_t last = first_set(edges, cut.column + 1) - 1;
        const int64_t higher = first + cut.last_bin < last ? first + cut.last_bin : last;
        const int64_t gaps = higher - (higher - first) * cut.gaps_move;
#pragma omp simd
        for (int w = 0; w < SET_WORDS; w++) {
            const uint32_t moves = table[higher].words[w] | table[gaps].words[w];
            const uint32_t rows = sets[cut.leaf].words[w];
            sets[cut.leaf].words[w] = rows & ~moves;
            sets[k + 1].words[w] = rows & moves;
        }
    }
}

/* Writes the leaves of SET_ROWS rows. `sets` is room for one for each leaf. */
static inline void sift(toise_edges edges, const row_set *table, int64_t cut_count,
                        const linked_cut *cuts, row_set *sets, int32_t *leaves)
{
    cut_sets(edges, table, cut_count, cuts, sets);
    memset(leaves, 0, SET_ROWS * sizeof *leaves);
    /* The rows in the upper half of the leaves have the highest bit. Folding that half onto the
     * lower one leaves the same task for the next bit. */
    int64_t count = cut_count + 1;
    for (int bit = MOST_LEAF_BITS - 1; bit >= 0; bit--) {
        const int64_t half = (int64_t)1 << bit;
        if (count <= half) {
            continue;
        }
        row_set upper = {{0}};
        for (int64_t leaf = half; leaf < count; leaf++) {
#pragma omp simd
            for (int w = 0; w < SET_WORDS; w++) {
                upper.words[w] |= sets[leaf].words[w];
                sets[leaf - half].words[w] |= sets[leaf].words[w];
            }
        }
        for (int shift = 0; shift < SET_ROWS / SET_WORDS; shift++) {
#pragma omp simd
            for (int w = 0; w < SET_WORDS; w++) {
                leaves[shift * SET_WORDS + w] |= (int32_t)((upper.words[w] >> shift & 1) << bit);
            }
        }
        count = half;
    }
}

typedef struct {
    __typeof__(sift) *sift;
} sift_loop_table;

TOISE_SIMD_DECLARE(sift_loop_table, sift_loops);

#endif
