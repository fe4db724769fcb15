/* BLAS would repack the panel for every product, and solves at a third of its rate for products.
 * Here the panel is packed once, into slivers: a few rows, transposed, so that vectors run across
 * them. The solve works on slivers, and both factors of every product are read from them. */
#include "numeric/panel.h"

enum { VECTORS = 3, ROWS = SIMD_DOUBLES, SLIVER = VECTORS * SIMD_DOUBLES };

/* The slivers that stay in the second cache while the others pass by. */
enum { RESIDENT = 8 * SLIVER };

/* It lives in registers. */
typedef struct {
    simd_double at[ROWS][VECTORS];
} tile;

static inline double *sliver_at(const panel *turn, int64_t row)
{
    return turn->room + row / SLIVER * SLIVER * turn->below.columns;
}

/* Row r is the sum over k of weights[r row_step + k depth_step] times line k of the sliver. */
static inline __attribute__((always_inline)) tile combine(int64_t depth, const double *weights,
                                                          int64_t row_step, int64_t depth_step,
                                                          const double *sliver)
{
    tile sums = {0};
    for (int64_t k = 0; k < depth; k++) {
        /* The weights that follow these, into the second cache. */
        __builtin_prefetch(weights + (depth + k) * depth_step, 0, 2);
#pragma GCC unroll 8
        for (int r = 0; r < ROWS; r++) {
#pragma GCC unroll 8
            for (int v = 0; v < VECTORS; v++) {
                sums.at[r][v] += weights[r * row_step + k * depth_step] *
                                 simd_load(sliver + k * SLIVER + v * SIMD_DOUBLES);
            }
        }
    }
    return sums;
}

static void solve_sliver(toise_matrix lower, double *sliver)
{
    for (int64_t first = 0; first < lower.rows; first += ROWS) {
        tile known = combine(first, toise_row(lower, first), lower.stride, 1, sliver);
#pragma GCC unroll 8
        for (int r = 0; r < ROWS; r++) {
            const double inverse = 1 / toise_row(lower, first + r)[first + r];
#pragma GCC unroll 8
            for (int v = 0; v < VECTORS; v++) {
                double *place = sliver + (first + r) * SLIVER + v * SIMD_DOUBLES;
                const simd_double found = (simd_load(place) - known.at[r][v]) * inverse;
                simd_store(place, found);
#pragma GCC unroll 8
                for (int later = r + 1; later < ROWS; later++) {
                    known.at[later][v] += toise_row(lower, first + later)[first + r] * found;
                }
            }
        }
    }
}

static void solve(toise_context *context, const panel *turn, int64_t first)
{
    const toise_matrix strip = toise_rows(turn->below, first, PANEL_STRIP);
    for (int64_t row = 0; row < strip.rows; row += SLIVER) {
        const toise_matrix rows = toise_rows(strip, row, SLIVER);
        const toise_matrix sliver = toise_view(sliver_at(turn, first + row), rows.columns, SLIVER);
        if (rows.rows < SLIVER) {
            toise_fill(sliver, 0);
        }
        toise_transpose(rows, toise_columns(sliver, 0, rows.rows));
        solve_sliver(turn->corner, sliver.data);
        toise_transpose(toise_columns(sliver, 0, rows.rows), rows);
    }
}

/* For a tile that crosses the diagonal or the last row. */
static void subtract_part(tile product, toise_matrix rest, int64_t row, int64_t column)
{
    for (int64_t r = 0; r < ROWS && row + r < rest.rows; r++) {
        for (int64_t j = 0; j < SLIVER && column + j <= row + r; j++) {
            toise_row(rest, row + r)[column + j] -=
                product.at[r][j / SIMD_DOUBLES][j % SIMD_DOUBLES];
        }
    }
}

static void update_tile(const panel *turn, int64_t row, int64_t column)
{
    const toise_matrix rest = turn->rest;
    const double *weights = sliver_at(turn, row) + row % SLIVER;
    const int64_t depth = turn->below.columns;
    if (row + ROWS > rest.rows || column + SLIVER > row) {
        subtract_part(combine(depth, weights, 1, SLIVER, sliver_at(turn, column)), rest, row,
                      column);
        return;
    }
    /* The tile comes from memory while the product is made. */
#pragma GCC unroll 8
    for (int r = 0; r < ROWS; r++) {
#pragma GCC unroll 8
        for (int v = 0; v <= VECTORS; v++) {
            __builtin_prefetch(toise_row(rest, row + r) + column + v * SIMD_DOUBLES);
        }
    }
    const tile product = combine(depth, weights, 1, SLIVER, sliver_at(turn, column));
#pragma GCC unroll 8
    for (int r = 0; r < ROWS; r++) {
#pragma GCC unroll 8
        for (int v = 0; v < VECTORS; v++) {
            double *place = toise_row(rest, row + r) + column + v * SIMD_DOUBLES;
            simd_store(place, simd_load(place) - product.at[r][v]);
        }
    }
}

static void update(toise_context *context, const panel *turn, int64_t first)
{
    for (int64_t left = first; left < first + PANEL_STRIP; left += RESIDENT) {
        for (int64_t row = left; row < turn->rest.rows; row += ROWS) {
            for (int64_t column = left; column < left + RESIDENT && column <= row;
                 column += SLIVER) {
                update_tile(turn, row, column);
            }
        }
    }
}

const panel_steps TOISE_SIMD_TABLE(panel) = {solve, update};
