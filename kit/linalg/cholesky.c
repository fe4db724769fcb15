/* Cholesky's factorisation and the inverses that follow from it, in both precisions.
 *
 * Each splits its matrix in four, so that nearly all the work is in tiled products, and hands only
 * small diagonal blocks to LAPACK. Between two products it can be cancelled. */
#include "linalg/routines.h"
#include "linalg/small.h"
#include "linalg/tiles.h"

#include <float.h>

enum { WIDEST_PANEL = 384 };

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

static toise_status factor(toise_context *context, operand a)
{
    while (a.rows > SMALL_ORDER) {
        const quarters q = next_panel(&a);
        TOISE_TRY(factor(context, q.first));
        tiled_triangular(context, SOLVE, 1, lower_of(q.first), transposed(q.below));
        tiled_symmetric(context, -1, q.below, NULL, 1, q.second);
        TOISE_TRY(toise_poll(context));
    }
    return factor_block(context, a);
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
static toise_status invert(toise_context *context, operand a)
{
    if (a.rows <= SMALL_ORDER) {
        return blas_lower(INVERSE, a) ? TOISE_OK
                                      : TOISE_FAIL(context, TOISE_DOMAIN, "a matrix is singular");
    }
    const quarters q = next_panel(&a);
    TOISE_TRY(invert(context, q.second));
    tiled_triangular(context, MULTIPLY, -1, lower_of(q.second), q.below);
    tiled_triangular(context, SOLVE, 1, flipped_if(true, lower_of(q.first)), transposed(q.below));
    TOISE_TRY(toise_poll(context));
    return invert(context, q.first);
}

toise_status toise_invert_lower(toise_context *context, toise_matrix lower)
{
    TOISE_TRY(require_finite_lower(context, lower));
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

toise_status toise_floats_invert_cholesky(toise_context *context, toise_floats lower)
{
    TOISE_TRY(toise_floats_invert_lower(context, lower));
    TOISE_TRY(square(context, of_floats(lower)));
    toise_floats_mirror(lower);
    return TOISE_OK;
}
