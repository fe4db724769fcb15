#include "linalg/loops.h"

enum { ROWS = 4 };

/* The last few items go through the same code, so that position changes no bit. */
static void tuned_exp(int64_t count, float *x)
{
    simd_float v = {0};
    int64_t i = 0;
    for (; i + SIMD_FLOATS <= count; i += SIMD_FLOATS) {
        memcpy(&v, x + i, sizeof v);
        v = simd_float_exp(v);
        memcpy(x + i, &v, sizeof v);
    }
    if (i < count) {
        const size_t bytes = (size_t)(count - i) * sizeof *x;
        simd_float rest = {0};
        memcpy(&rest, x + i, bytes);
        rest = simd_float_exp(rest);
        memcpy(x + i, &rest, bytes);
    }
}

/* ROWS rows from `row`, in the columns from `first` up to `end`, which are clear of the diagonal.
 */
static void add_rectangle(toise_matrix a, int64_t row, int64_t first, int64_t end, const double *x,
                          double *y)
{
    simd_double sums[ROWS] = {{0}};
    double weights[ROWS];
    memcpy(weights, x + row, sizeof weights);
    for (int64_t j = first; j < end; j += SIMD_DOUBLES) {
        const simd_double from = simd_load(x + j);
        simd_double to = simd_load(y + j);
        for (int r = 0; r < ROWS; r++) {
            const simd_double entries = simd_load(toise_row(a, row + r) + j);
            sums[r] += entries * from;
            to += entries * weights[r];
        }
        simd_store(y + j, to);
    }
    for (int r = 0; r < ROWS; r++) {
        y[row + r] += simd_sum(sums[r]);
    }
}

static void add_symmetric_rows(toise_matrix a, bool upper, int64_t first, int64_t count,
                               const double *x, double *y)
{
    const int64_t order = a.rows;
    for (int64_t row = first; row < first + count; row += ROWS) {
        /* Whole vectors from the matrix's edge, and single entries from there to the diagonal. */
        int64_t width = 0;
        if (row + ROWS <= first + count) {
            width = (upper ? order - row - ROWS : row) / SIMD_DOUBLES * SIMD_DOUBLES;
            add_rectangle(a, row, upper ? order - width : 0, upper ? order : width, x, y);
        }
        for (int64_t i = row; i < row + ROWS && i < first + count; i++) {
            add_symmetric_entries(a, i, upper ? i : width, upper ? order - width : i + 1, x, y);
        }
    }
}

const linalg_loop_table TOISE_SIMD_TABLE(linalg_loops) = {
    .narrow = narrow_each,
    .widen = widen_each,
    .exp = tuned_exp,
    .add_symmetric_rows = add_symmetric_rows,
};
