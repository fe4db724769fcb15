/* Cholesky's factorisation, and what follows from it.
 *
 * A large matrix is factored a panel of columns at a time, and the parallel loop shares out each
 * panel's strips. That is quicker than LAPACK's own threads, and it can be cancelled. */
#include "linalg/blas.h"
#include "linalg/panel.h"
#include "linalg/small.h"

#include <toise/parallel.h>

/* A wide panel passes over the matrix less often. A narrow one leaves less to a single thread. */
enum { PANEL = 384, NARROW_PANEL = 48 };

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

/* With narrower vectors than these, BLAS knows the processor better. */
static const panel_steps *steps_for(const toise_context *context)
{
    return toise_instruction_set(context) >= TOISE_ISA_AVX2 ? TOISE_SIMD_SELECT(context, panel)
                                                            : &panel_reference;
}

static toise_status solve_strip(void *turn, toise_context *context, int64_t index)
{
    steps_for(context)->solve(context, turn, index * PANEL_STRIP);
    return TOISE_OK;
}

/* The longest strips go first, so that the threads end together. */
static toise_status update_strip(void *turn, toise_context *context, int64_t index)
{
    const int64_t last = (((const panel *)turn)->rest.rows - 1) / PANEL_STRIP;
    return steps_for(context)->update(context, turn, (last - index) * PANEL_STRIP);
}

static int64_t panel_width(int64_t size)
{
    return size > 8 * PANEL ? PANEL : size > 2 * PANEL ? 2 * NARROW_PANEL : NARROW_PANEL;
}

static toise_status factor_by_panels(toise_context *context, toise_matrix a)
{
    double *room =
        toise_scratch_raw(context, (a.rows + 2 * PANEL_STRIP) * panel_width(a.rows), sizeof *room);
    if (!room) {
        return TOISE_NO_MEMORY;
    }
    while (a.rows > SMALL_ORDER) {
        const int64_t width = panel_width(a.rows);
        panel turn = {.corner = block_at(a, 0, 0, width),
                      .below = toise_columns(toise_rows(a, width, a.rows), 0, width),
                      .rest = block_at(a, width, width, a.rows),
                      .room = room};
        a = turn.rest;
        const int64_t strips = (a.rows + PANEL_STRIP - 1) / PANEL_STRIP;
        /* These operations run at the processor's peak, so it takes more to be worth a thread. */
        const double work = (double)(a.rows * width) / 20;
        TOISE_TRY(toise_cholesky(context, turn.corner));
        TOISE_TRY(toise_parallel(context, strips, work * (double)width, solve_strip, &turn));
        TOISE_TRY(toise_parallel(context, strips, work * (double)a.rows, update_strip, &turn));
    }
    return factor_whole(context, a);
}

toise_status toise_cholesky(toise_context *context, toise_matrix a)
{
    TOISE_TRY(require_finite_lower(context, a));
    if (a.rows <= 2 * SMALL_ORDER) {
        return factor_whole(context, a);
    }
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, factor_by_panels(context, a));
}

static toise_matrix left_of_corner(toise_matrix lower, int64_t first)
{
    return toise_columns(toise_rows(lower, first, PANEL), 0, first);
}

void toise_solve_cholesky(toise_context *context, toise_matrix lower, toise_matrix b)
{
    if (is_small(context, b.rows) && is_small(context, b.columns)) {
        TOISE_SIMD_SELECT(context, small)->solve_cholesky(lower, b);
        return;
    }
    /* BLAS's threads would share a solve by b's columns, and each read all of L. A product with a
     * panel of its rows is shared better. */
    int64_t first = 0;
    for (; first < b.rows; first += PANEL) {
        const toise_matrix part = toise_rows(b, first, PANEL);
        toise_multiply_add(context, TOISE_AB, -1, left_of_corner(lower, first),
                           toise_rows(b, 0, first), part);
        toise_solve_lower(context, TOISE_LB, block_at(lower, first, first, PANEL), part);
    }
    for (first -= PANEL; first >= 0; first -= PANEL) {
        const toise_matrix part = toise_rows(b, first, PANEL);
        toise_solve_lower(context, TOISE_LTB, block_at(lower, first, first, PANEL), part);
        toise_multiply_add(context, TOISE_ATB, -1, left_of_corner(lower, first), part,
                           toise_rows(b, 0, first));
    }
}

toise_status toise_invert_lower(toise_context *context, toise_matrix lower)
{
    TOISE_TRY(require_finite_lower(context, lower));
    const int size = (int)lower.rows;
    const int stride = blas_stride(lower);
    int info = 0;
    const int before = blas_begin(context, cube(size) / 3);
    LAPACK_dtrtri("U", "N", &size, lower.data, &stride, &info);
    blas_end(before);
    return info == 0 ? TOISE_OK : TOISE_FAIL(context, TOISE_DOMAIN, "a matrix is singular");
}
