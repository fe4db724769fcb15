/* The hash of a row. It is plain C, compiled once for each instruction set. */
#ifndef DATA_ROW_HASH_H
#define DATA_ROW_HASH_H

#include <string.h>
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

static inline uint64_t hash_cells(int64_t count, const double *cells)
{
    uint64_t hash = 0;
    for (int64_t j = 0; j < count; j++) {
        hash += hash_cell(j, cells[j]);
    }
    return hash;
}

typedef struct {
    __typeof__(hash_cells) *hash_cells;
} hash_loop_table;

TOISE_SIMD_DECLARE(hash_loop_table, hash_loops);

#endif
