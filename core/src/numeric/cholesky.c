/* Cholesky's factorisation, and what follows from it.
 *
 * A large matrix is factored a panel of columns at a time. Nearly all the work is then in products,
 * which the parallel loop shares out in tiles: that is quicker than LAPACK's own threads, and it can
 * be cancelled. */
#include "numeric/blas.h"
#include "numeric/small.h"

#include <toise/parallel.h>
#include <toise/vector.h>

enum {
    PANEL = 384,        /* The depth at which BLAS packs a product. */
    NARROW_PANEL = 128, /* For a matrix of few panels, which would leave threads idle. */
    TILE_PANELS = 3,    /* The largest side of a tile. */
    STRIP = 192,        /* Rows of a panel that one task solves. */
    NARROWEST_SOLVE = 64,
};

/* One panel's turn: the matrix from its diagonal block on. */
typedef struct {
    toise_matrix corner; /* The diagonal block, already factored. */
    toise_matrix below;
    toise_matrix rest; /* The square to the right of that. */
    int64_t side;      /* Of a tile of the rest. */
    int64_t across;
} panel;

static toise_matrix block_at(toise_matrix a, int64_t row, int64_t column, int64_t side)
{
    return toise_columns(toise_rows(a, row, side), column, side);
}

static toise_status factor_whole(toise_context *context, toise_matrix a)
{
    int info = 0;
    if (is_small(context, a.rows)) {
        info = !TOISE_SIMD_SELECT(context, small)->cholesky(a);
    } else {
        const int size = (int)a.rows;
        const int stride = blas_stride(a);
        const int before = blas_begin(context, 0);
        LAPACK_dpotrf("U", &size, a.data, &stride, &info);
        blas_end(before);
    }
    /* An overflow on the way leaves a NaN, which OpenBLAS takes for a positive pivot. */
    return info == 0 && !isnan(toise_trace(a))
               ? TOISE_OK
               : TOISE_FAIL(context, TOISE_DOMAIN, "a matrix is not positive definite");
}

/* b becomes b L^-T, by halves: BLAS multiplies three times as fast as it solves. */
static void solve_by_halves(toise_context *context, toise_matrix lower, toise_matrix b)
{
    if (lower.rows <= NARROWEST_SOLVE) {
        toise_solve_lower(context, TOISE_BLT, lower, b);
        return;
    }
    const int64_t half = lower.rows / 2;
    const toise_matrix left = toise_columns(b, 0, half);
    const toise_matrix right = toise_columns(b, half, b.columns);
    solve_by_halves(context, block_at(lower, 0, 0, half), left);
    toise_multiply_add(context, TOISE_ABT, -1, left,
                       toise_columns(toise_rows(lower, half, lower.rows), 0, half), right);
    solve_by_halves(context, block_at(lower, half, half, lower.rows), right);
}

static toise_status solve_strip(void *state, toise_context *context, int64_t index)
{
    const panel *turn = state;
    solve_by_halves(context, turn->corner, toise_rows(turn->below, index * STRIP, STRIP));
    return TOISE_OK;
}

/* Tiles go by diagonals from the far corner, so that the loop ends on those of half the work. */
static toise_status update_tile(void *state, toise_context *context, int64_t index)
{
    const panel *turn = state;
    int64_t length = 1;
    for (; index >= length; length++) {
        index -= length;
    }
    const int64_t row = (index + turn->across - length) * turn->side;
    const int64_t column = index * turn->side;
    const toise_matrix tile = block_at(turn->rest, row, column, turn->side);
    const toise_matrix rows = toise_rows(turn->below, row, turn->side);
    if (row == column) {
        toise_gram_add(context, TOISE_ABT, -1, rows, tile);
    } else {
        toise_multiply_add(context, TOISE_ABT, -1, rows,
                           toise_rows(turn->below, column, turn->side), tile);
    }
    return TOISE_OK;
}

/* Factors the first `width` columns, and takes their part out of the others. */
static toise_status factor_panel(toise_context *context, toise_matrix a, int64_t width)
{
    panel turn = {.corner = block_at(a, 0, 0, width),
                  .below = toise_columns(toise_rows(a, width, a.rows), 0, width),
                  .rest = block_at(a, width, width, a.rows)};
    const int64_t rows = turn.rest.rows;
    const double entries = (double)(rows * width);
    TOISE_TRY(factor_whole(context, turn.corner));
    TOISE_TRY(toise_parallel(context, (rows + STRIP - 1) / STRIP, entries * (double)width,
                             solve_strip, &turn));

    const double work = entries * (double)rows;
    turn.side = TILE_PANELS * PANEL;
    while (turn.side > NARROW_PANEL * 2 && 2 * rows < 3 * toise_lanes(context, work) * turn.side) {
        turn.side /= 2;
    }
    turn.across = (rows + turn.side - 1) / turn.side;
    return toise_parallel(context, turn.across * (turn.across + 1) / 2, work, update_tile, &turn);
}

toise_status toise_cholesky(toise_context *context, toise_matrix a)
{
    TOISE_TRY(require_finite_lower(context, a));
    while (a.rows > 2 * NARROW_PANEL) {
        const int64_t width = a.rows > 6 * PANEL ? PANEL : NARROW_PANEL;
        TOISE_TRY(factor_panel(context, a, width));
        a = block_at(a, width, width, a.rows);
    }
    return factor_whole(context, a);
}

void toise_solve_cholesky(toise_context *context, toise_matrix lower, toise_matrix b)
{
    if (is_small(context, b.rows) && is_small(context, b.columns)) {
        TOISE_SIMD_SELECT(context, small)->solve_cholesky(lower, b);
        return;
    }
    toise_solve_lower(context, TOISE_LB, lower, b);
    toise_solve_lower(context, TOISE_LTB, lower, b);
}

static toise_status invert_whole(toise_context *context, toise_matrix lower)
{
    const int size = (int)lower.rows;
    const int stride = blas_stride(lower);
    int info = 0;
    const int before = blas_begin(context, 0);
    LAPACK_dtrtri("U", "N", &size, lower.data, &stride, &info);
    blas_end(before);
    return info == 0 ? TOISE_OK : TOISE_FAIL(context, TOISE_DOMAIN, "a matrix is singular");
}

/* From the last panel back: with W the inverse of the rest, its rows below the corner C become
 * -W below C^-1. That leaves W L the identity to rounding (Du Croz and Higham, 1992). */
toise_status toise_invert_lower(toise_context *context, toise_matrix lower)
{
    TOISE_TRY(require_finite_lower(context, lower));
    const int64_t size = lower.rows;
    for (int64_t first = (size - 1) / STRIP * STRIP; first >= 0; first -= STRIP) {
        const toise_matrix corner = block_at(lower, first, first, STRIP);
        const int64_t end = first + corner.rows;
        if (end < size) {
            const toise_matrix below = toise_columns(toise_rows(lower, end, size), first, STRIP);
            toise_multiply_lower(context, TOISE_LB, block_at(lower, end, end, size), below);
            toise_solve_lower(context, TOISE_BL, corner, below);
            for (int64_t i = 0; i < below.rows; i++) {
                toise_scale(context, STRIP, -1, toise_row(below, i));
            }
            TOISE_TRY(toise_poll(context));
        }
        TOISE_TRY(invert_whole(context, corner));
    }
    return TOISE_OK;
}
