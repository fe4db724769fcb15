#include "sweep.h"

enum { GROUP = 4 };

/* The pass is bound by memory. So one loop totals a group of rows as they arrive, and adds the
 * group before it, which is still in the nearest cache. Past either end a row stands in with a
 * weight of zero. */
static void sweep(toise_matrix kernel, const double *scales, double *totals, double *columns)
{
    const double *before[GROUP] = {kernel.data, kernel.data, kernel.data, kernel.data};
    simd_double weights[GROUP] = {0};
    for (int64_t first = 0; first < kernel.rows + GROUP; first += GROUP) {
        const double *rows[GROUP];
        simd_double sums[GROUP] = {0};
        for (int r = 0; r < GROUP; r++) {
            rows[r] = toise_row(kernel, first + r < kernel.rows ? first + r : kernel.rows - 1);
        }
        for (int64_t j = 0; j < kernel.columns; j += SIMD_DOUBLES) {
            const simd_double scale = simd_load(scales + j);
            simd_double column = simd_load(columns + j);
            for (int r = 0; r < GROUP; r++) {
                sums[r] += simd_load(rows[r] + j) * scale;
                column += simd_load(before[r] + j) * weights[r];
            }
            simd_store(columns + j, column);
        }
        for (int r = 0; r < GROUP; r++) {
            const double total = simd_sum(sums[r]);
            const bool real = first + r < kernel.rows;
            if (real) {
                totals[first + r] = total;
            }
            weights[r] = simd_broadcast(real ? 1 / total : 0);
            before[r] = rows[r];
        }
    }
}

const sweep_loops TOISE_SIMD_TABLE(sweep) = {sweep};
