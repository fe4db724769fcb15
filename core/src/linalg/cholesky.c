/* Cholesky's factorisation and the inverses that follow from it, in both precisions.
 *
 * Each splits its matrix in four, so that nearly all the work is in tiled products, and hands only
 * small diagonal blocks to LAPACK. Between two products it can be cancelled. */
#include "linalg/panel.h"
#include "linalg/routines.h"
#include "linalg/small.h"
#include "linalg/subnormals.h"
#include "linalg/tiles.h"

#include <float.h>
#include <toise/parallel.h>

/* A wide panel passes over the matrix less often. A narrow one leaves less to a single thread. */
enum { WIDEST_PANEL = 384, NARROW_PANEL = 48 };

/* Never used: without AVX2, BLAS knows the processor better. */
const panel_steps double_panel_reference = {0};
const panel_steps float_panel_reference = {0};

/* Takes the first quarter from `a`, which becomes the last. */
static quarters next_panel(operand *a)
{
    const quarters q =
        quarters_of(*a, a->rows > 2 * WIDEST_PANEL ? WIDEST_PANEL : half_of(a->rows));
    *a = q.second;
    return q;
}

/* An entry that is not finite, or an overflow, leaves an infinity or a NaN on the diagonal, which
 * OpenBLAS takes for a positive pivot. */
static toise_status factor_block(toise_context *context, operand a)
{
    bool definite = !a.single && is_small(context, a.rows)
                        ? TOISE_SIMD_SELECT(context, small)->cholesky(as_stored(a))
                        : blas_lower(CHOLESKY, a);
    for (int64_t i = 0; i < a.rows; i++) {
        definite = definite && isfinite(diagonal_entry(a, i));
    }
    return definite ? TOISE_OK
                    : TOISE_FAIL(context, TOISE_DOMAIN, "a matrix is not positive definite");
}

static toise_status factor_by_blas(toise_context *context, operand a)
{
    while (a.rows > 2 * SMALL_ORDER) {
        const quarters q = next_panel(&a);
        TOISE_TRY(factor_by_blas(context, q.first));
        tiled_triangular(context, SOLVE, 1, lower_of(q.first), transposed(q.below));
        tiled_symmetric(context, -1, q.below, NULL, 1, q.second);
        TOISE_TRY(toise_poll(context));
    }
    return factor_block(context, a);
}

static const panel_steps *steps_for(const toise_context *context, const panel *turn)
{
    return turn->parts.first.single ? TOISE_SIMD_SELECT(context, float_panel)
                                    : TOISE_SIMD_SELECT(context, double_panel);
}

static toise_status solve_strip(void *state, toise_context *context, int64_t index)
{
    const panel *turn = state;
    const unsigned mode = flush_subnormals(turn->parts.first.single);
    steps_for(context, turn)->solve(turn, index * PANEL_STRIP);
    restore_mode(mode);
    return TOISE_OK;
}

/* The longest strips go first, so that the threads end together. */
static toise_status update_strip(void *state, toise_context *context, int64_t index)
{
    const panel *turn = state;
    const operand below = turn->parts.below;
    void *spare = toise_scratch_raw(context, PANEL_STRIP * below.columns, entry_size(below));
    if (!spare) {
        return TOISE_NO_MEMORY;
    }
    const int64_t last = (below.rows - 1) / PANEL_STRIP;
    const unsigned mode = flush_subnormals(below.single);
    steps_for(context, turn)->update(turn, (last - index) * PANEL_STRIP, spare);
    restore_mode(mode);
    return TOISE_OK;
}

static int64_t panel_width(int64_t order)
{
    return order > 8 * WIDEST_PANEL   ? WIDEST_PANEL
           : order > 2 * WIDEST_PANEL ? 2 * NARROW_PANEL
                                      : NARROW_PANEL;
}

static toise_status factor(toise_context *context, operand a);

static toise_status factor_by_panels(toise_context *context, operand a)
{
    void *room =
        toise_scratch_raw(context, (a.rows + 2 * PANEL_STRIP) * panel_width(a.rows), entry_size(a));
    if (!room) {
        return TOISE_NO_MEMORY;
    }
    while (a.rows > SMALL_ORDER) {
        const int64_t width = panel_width(a.rows);
        panel turn = {quarters_of(a, width), room};
        a = turn.parts.second;
        const int64_t strips = (a.rows + PANEL_STRIP - 1) / PANEL_STRIP;
        /* These operations run at the processor's peak, so it takes more to be worth a thread. */
        const double work = (double)(a.rows * width) / 20;
        TOISE_TRY(factor(context, turn.parts.first));
        TOISE_TRY(toise_parallel(context, strips, work * (double)width, solve_strip, &turn));
        TOISE_TRY(toise_parallel(context, strips, work * (double)a.rows, update_strip, &turn));
    }
    return factor_block(context, a);
}

static toise_status factor(toise_context *context, operand a)
{
    if (a.rows <= 2 * SMALL_ORDER || toise_instruction_set(context) < TOISE_ISA_AVX2) {
        return factor_by_blas(context, a);
    }
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, factor_by_panels(context, a));
}

toise_status toise_cholesky(toise_context *context, toise_matrix a)
{
    TOISE_TRY(require_finite_lower(context, a));
    return factor(context, of_doubles(a));
}

toise_status toise_floats_cholesky(toise_context *context, toise_floats a)
{
    return factor(context, of_floats(a));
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

/* [A 0; B C] has the inverse [A^-1 0; -C^-1 B A^-1, C^-1]. */
static toise_status nonsingular(toise_context *context, bool success)
{
    return success ? TOISE_OK : TOISE_FAIL(context, TOISE_DOMAIN, "a matrix is singular");
}

static toise_status invert(toise_context *context, operand a)
{
    if (a.rows <= SMALL_ORDER) {
        return nonsingular(context, blas_lower(INVERSE, a));
    }
    const quarters q = next_panel(&a);
    TOISE_TRY(invert(context, q.second));
    tiled_triangular(context, MULTIPLY, -1, lower_of(q.second), q.below);
    /* Solving with A leaves a smaller residual, but for floats BLAS takes five times as long over
     * it as over a product with A^-1. */
    const triangle right = flipped_if(true, lower_of(q.first));
    if (!a.single) {
        tiled_triangular(context, SOLVE, 1, right, transposed(q.below));
    }
    TOISE_TRY(invert(context, q.first));
    if (a.single) {
        tiled_triangular(context, MULTIPLY, 1, right, transposed(q.below));
    }
    return toise_poll(context);
}

toise_status toise_invert_lower(toise_context *context, toise_matrix lower)
{
    TOISE_TRY(require_finite_lower(context, lower));
    if (is_small(context, lower.rows)) {
        return nonsingular(context, TOISE_SIMD_SELECT(context, small)->invert_lower(lower));
    }
    return invert(context, of_doubles(lower));
}

toise_status toise_floats_invert_lower(toise_context *context, toise_floats lower)
{
    for (int64_t i = 0; i < lower.rows; i++) {
        int faults = 0;
        for (int64_t j = 0; j <= i; j++) {
            faults += !(fabsf(toise_floats_row(lower, i)[j]) <= FLT_MAX);
        }
        if (faults > 0) {
            return TOISE_FAIL(context, TOISE_DOMAIN, "a matrix is not finite");
        }
    }
    return invert(context, of_floats(lower));
}

/* L becomes the lower triangle of L^T L, which for [A 0; B C] is [A^T A + B^T B; C^T B, C^T C]. */
static toise_status square(toise_context *context, operand a)
{
    while (a.rows > SMALL_ORDER) {
        const quarters q = next_panel(&a);
        TOISE_TRY(square(context, q.first));
        tiled_symmetric(context, 1, transposed(q.below), NULL, 1, q.first);
        tiled_triangular(context, MULTIPLY, 1, flipped_if(true, lower_of(q.second)), q.below);
        TOISE_TRY(toise_poll(context));
    }
    blas_lower(GRAM, a);
    return TOISE_OK;
}

toise_status toise_invert_cholesky(toise_context *context, toise_matrix lower)
{
    TOISE_TRY(toise_invert_lower(context, lower));
    TOISE_TRY(square(context, of_doubles(lower)));
    toise_mirror(lower);
    return TOISE_OK;
}
