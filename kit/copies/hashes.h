/* The hashes of rows. It is plain C, compiled once for each instruction set. */
#ifndef COPIES_HASHES_H
#define COPIES_HASHES_H

#include <toise/matrix.h>
#include <toise/simd.h>

/* A row's hash is the sum of these, so the zeros that a sparse row leaves out add nothing. The
 * mixing is that of SplitMix64. */
static inline uint64_t hash_cell(int64_t column, double value)
{
    const uint64_t infinity = 0x7ff0000000000000U;
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t magnitude = bits & INT64_MAX; /* Integers let a loop of these be vectorised. */
    bits = (magnitude > infinity ? 1 : bits) + (uint64_t)column * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return (bits ^ (bits >> 31)) & -(uint64_t)(magnitude != 0);
}

static inline void add_hashes(toise_matrix x, uint64_t *hashes)
{
    for (int64_t i = 0; i < x.rows; i++) {
        const double *row = toise_row(x, i);
        uint64_t hash = 0;
        for (int64_t j = 0; j < x.columns; j++) {
            hash += hash_cell(j, row[j]);
        }
        hashes[i] += hash;
    }
}

typedef struct {
    __typeof__(add_hashes) *add_hashes;
} hash_loop_table;

TOISE_SIMD_DECLARE(hash_loop_table, hash_loops);

#endif
