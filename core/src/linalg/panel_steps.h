/* The steps of panel.h, for the types `number` and `numbers` (a vector of them) that the including
 * file has defined.
 *
 * BLAS would repack the panel for every product, and solves at a third of its rate for products.
 * Here the panel is packed once, into slivers: a few rows, transposed, so that vectors run across
 * them. Both the solve and the products work on slivers. */
#include "linalg/panel.h"

enum {
    LANES = sizeof(numbers) / sizeof(number),
    VECTORS = 3,
    ROWS = SIMD_DOUBLES,
    SLIVER = VECTORS * LANES,
    CACHE_LINE = 64 / sizeof(number)
};

static inline numbers load(const number *from)
{
    numbers v;
    memcpy(&v, from, sizeof v);
    return v;
}

static inline void store(number *to, numbers v)
{
    memcpy(to, &v, sizeof v);
}

static inline number *row_at(operand a, int64_t row)
{
    return (number *)a.data + row * a.stride;
}

static inline int64_t at_most(int64_t limit, int64_t value)
{
    return value < limit ? value : limit;
}

/* It lives in registers. */
typedef struct {
    numbers at[ROWS][VECTORS];
} tile;

static inline number *sliver_at(const panel *turn, int64_t row)
{
    return (number *)turn->room + row / SLIVER * SLIVER * turn->parts.below.columns;
}

/* Row r is the sum over k of weights[r row_step + k depth_step] times line k of the sliver. */
static inline __attribute__((always_inline)) tile combine(int64_t depth, const number *weights,
                                                          int64_t row_step, int64_t depth_step,
                                                          const number *sliver)
{
    tile sums = {0};
#pragma GCC unroll 4
    for (int64_t k = 0; k < depth; k++) {
#pragma GCC unroll 8
        for (int r = 0; r < ROWS; r++) {
#pragma GCC unroll 8
            for (int v = 0; v < VECTORS; v++) {
                sums.at[r][v] +=
                    weights[r * row_step + k * depth_step] * load(sliver + k * SLIVER + v * LANES);
            }
        }
    }
    return sums;
}

static void solve_sliver(operand lower, number *sliver)
{
    for (int64_t first = 0; first < lower.rows; first += ROWS) {
        tile known = combine(first, row_at(lower, first), lower.stride, 1, sliver);
#pragma GCC unroll 8
        for (int r = 0; r < ROWS; r++) {
            const number inverse = 1 / row_at(lower, first + r)[first + r];
#pragma GCC unroll 8
            for (int v = 0; v < VECTORS; v++) {
                number *place = sliver + (first + r) * SLIVER + v * LANES;
                const numbers found = (load(place) - known.at[r][v]) * inverse;
                store(place, found);
#pragma GCC unroll 8
                for (int later = r + 1; later < ROWS; later++) {
                    known.at[later][v] += row_at(lower, first + later)[first + r] * found;
                }
            }
        }
    }
}

static void solve(const panel *turn, int64_t first)
{
    const operand below = turn->parts.below;
    for (int64_t row = first; row < at_most(below.rows, first + PANEL_STRIP); row += SLIVER) {
        const int64_t count = at_most(SLIVER, below.rows - row);
        number *rows = row_at(below, row);
        number *sliver = sliver_at(turn, row);
        if (count < SLIVER) {
            memset(sliver, 0, (size_t)below.columns * SLIVER * sizeof *sliver);
        }
        for (int64_t i = 0; i < count; i++) {
            for (int64_t k = 0; k < below.columns; k++) {
                sliver[k * SLIVER + i] = rows[i * below.stride + k];
            }
        }
        solve_sliver(turn->parts.first, sliver);
        for (int64_t i = 0; i < count; i++) {
            for (int64_t k = 0; k < below.columns; k++) {
                rows[i * below.stride + k] = sliver[k * SLIVER + i];
            }
        }
    }
}

/* For a tile that crosses the diagonal or the last row. */
static void subtract_part(tile product, operand rest, int64_t row, int64_t column)
{
    for (int64_t r = 0; r < ROWS && row + r < rest.rows; r++) {
        for (int64_t j = 0; j < SLIVER && column + j <= row + r; j++) {
            row_at(rest, row + r)[column + j] -= product.at[r][j / LANES][j % LANES];
        }
    }
}

static void update_tile(const panel *turn, const number *weights, int64_t row, int64_t column)
{
    const operand rest = turn->parts.second;
    const int64_t depth = turn->parts.below.columns;
    if (row + ROWS > rest.rows || column + SLIVER > row) {
        subtract_part(combine(depth, weights, 1, ROWS, sliver_at(turn, column)), rest, row, column);
        return;
    }
    /* The tile comes from memory while the product is made. */
#pragma GCC unroll 8
    for (int r = 0; r < ROWS; r++) {
#pragma GCC unroll 8
        for (int v = 0; v <= VECTORS; v++) {
            __builtin_prefetch(row_at(rest, row + r) + column + v * LANES);
        }
    }
    const tile product = combine(depth, weights, 1, ROWS, sliver_at(turn, column));
#pragma GCC unroll 8
    for (int r = 0; r < ROWS; r++) {
#pragma GCC unroll 8
        for (int v = 0; v < VECTORS; v++) {
            number *place = row_at(rest, row + r) + column + v * LANES;
            store(place, load(place) - product.at[r][v]);
        }
    }
}

/* A sliver stays in the first cache while the strip's rows pass by from the second. They are packed
 * again, a tile's rows together, so that they bring nothing else with them. */
static void update(const panel *turn, int64_t first, void *spare)
{
    const int64_t depth = turn->parts.below.columns;
    const int64_t end = at_most(turn->parts.second.rows, first + PANEL_STRIP);
    number *weights = spare;
    for (int64_t row = first; row < end; row += ROWS) {
        for (int64_t k = 0; k < depth; k++) {
            memcpy(weights + (row - first) * depth + k * ROWS,
                   sliver_at(turn, row) + row % SLIVER + k * SLIVER, ROWS * sizeof *weights);
        }
    }
    /* Each tile fetches its share of the next sliver. */
    const int64_t share = SLIVER * depth * ROWS / PANEL_STRIP;
    for (int64_t column = 0; column < end; column += SLIVER) {
        const number *next = sliver_at(turn, column + SLIVER);
        for (int64_t row = column > first ? column : first; row < end; row += ROWS) {
            for (int64_t i = 0; i < share; i += CACHE_LINE, next += CACHE_LINE) {
                __builtin_prefetch(next, 0, 2);
            }
            update_tile(turn, weights + (row - first) * depth, row, column);
        }
    }
}
