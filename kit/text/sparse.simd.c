#include "text/sparse.h"

enum {
    ROW_VECTORS = LANES / SIMD_FLOATS,
    CHAINS = 4 / ROW_VECTORS, /* Four separate vectors of sums hide the latency of an addition. */
};

static inline void add_entry(sparse_entry entry, const panel_row *panel, simd_float *sums)
{
#pragma GCC unroll 4
    for (int64_t v = 0; v < ROW_VECTORS; v++) {
        simd_float part;
        memcpy(&part, &panel[entry.column].lane[v * SIMD_FLOATS], sizeof part);
        sums[v] += entry.value * part;
    }
}

static void multiply_row(sparse_row row, const panel_row *panel, panel_row *product)
{
    simd_float sums[CHAINS][ROW_VECTORS] = {0};
    int64_t i = 0;
    for (; i + CHAINS <= row.count; i += CHAINS) {
#pragma GCC unroll 4
        for (int c = 0; c < CHAINS; c++) {
            add_entry(row.entries[i + c], panel, sums[c]);
        }
    }
    for (; i < row.count; i++) {
        add_entry(row.entries[i], panel, sums[0]);
    }
#pragma GCC unroll 4
    for (int64_t v = 0; v < ROW_VECTORS; v++) {
        simd_float total = sums[0][v];
#pragma GCC unroll 4
        for (int c = 1; c < CHAINS; c++) {
            total += sums[c][v];
        }
        memcpy(&product->lane[v * SIMD_FLOATS], &total, sizeof total);
    }
}

const sparse_loops TOISE_SIMD_TABLE(sparse_loops) = {.multiply_row = multiply_row};
