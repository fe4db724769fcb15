/* BLAS would repack the panel for every product, and solves at a third of its rate for products.
 * Here the panel is packed once, into slivers: a few rows, transposed, so that vectors run across
 * them. Both the solve and the products work on slivers. */
#include "linalg/panel.h"

enum { VECTORS = 3, ROWS = SIMD_DOUBLES, SLIVER = VECTORS * SIMD_DOUBLES, CACHE_LINE = 8 };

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
#pragma GCC unroll 4
    for (int64_t k = 0; k < depth; k++) {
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

static void update_tile(const panel *turn, const double *weights, int64_t row, int64_t column)
{
    const toise_matrix rest = turn->rest;
    const int64_t depth = turn->below.columns;
    if (row + ROWS > rest.rows || column + SLIVER > row) {
        subtract_part(combine(depth, weights, 1, ROWS, sliver_at(turn, column)), rest, row, column);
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
    const tile product = combine(depth, weights, 1, ROWS, sliver_at(turn, column));
#pragma GCC unroll 8
    for (int r = 0; r < ROWS; r++) {
#pragma GCC unroll 8
        for (int v = 0; v < VECTORS; v++) {
            double *place = toise_row(rest, row + r) + column + v * SIMD_DOUBLES;
            simd_store(place, simd_load(place) - product.at[r][v]);
        }
    }
}

/* A sliver stays in the first cache while the strip's rows pass by from the second. They are packed
 * again, a tile's rows together, so that they bring nothing else with them. */
static toise_status update(toise_context *context, const panel *turn, int64_t first)
{
    const int64_t depth = turn->below.columns;
    const int64_t end = first + toise_rows(turn->rest, first, PANEL_STRIP).rows;
    double *weights = toise_scratch_raw(context, PANEL_STRIP * depth, sizeof *weights);
    if (!weights) {
        return TOISE_NO_MEMORY;
    }
    for (int64_t row = first; row < end; row += ROWS) {
        for (int64_t k = 0; k < depth; k++) {
            simd_store(weights + (row - first) * depth + k * ROWS,
                       simd_load(sliver_at(turn, row) + row % SLIVER + k * SLIVER));
        }
    }
    /* Each tile fetches its share of the next sliver. */
    const int64_t share = SLIVER * depth * ROWS / PANEL_STRIP;
    for (int64_t column = 0; column < end; column += SLIVER) {
        const double *next = sliver_at(turn, column + SLIVER);
        for (int64_t row = column > first ? column : first; row < end; row += ROWS) {
            for (int64_t i = 0; i < share; i += CACHE_LINE, next += CACHE_LINE) {
                __builtin_prefetch(next, 0, 2);
            }
            update_tile(turn, weights + (row - first) * depth, row, column);
        }
    }
    return TOISE_OK;
}

const panel_steps TOISE_SIMD_TABLE(panel) = {solve, update};
