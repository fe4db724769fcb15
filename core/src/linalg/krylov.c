/* A few leading eigenvectors of a large matrix, by the block method of Davidson, 1975, without a
 * preconditioner: the best vectors in a growing basis are found exactly, and what they miss by
 * joins the basis. It starts with more random vectors than are wanted, so that it finds every copy
 * of a repeated eigenvalue. */
#include "linalg/krylov.h"

#include "linalg/routines.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <toise/random.h>
#include <toise/vector.h>

enum { EXTRA_VECTORS = 8, FEWEST_BLOCKS = 8, MOST_BLOCKS = 40, PRODUCT_ROWS = 2048 };

/* Past this share of the whole space, the basis costs more than it saves. */
static const double largest_share = 0.25;

/* On a vector's residual, as a share of the largest eigenvalue in magnitude. */
static const double tolerance = 1e-13;

/* Unit vectors whose Gram matrix has an eigenvalue below this are dependent. */
static const double independence = 1e-13;

typedef struct {
    toise_matrix a;
    int64_t size;           /* Of the basis so far. */
    toise_matrix basis;     /* Orthonormal rows. */
    toise_matrix images;    /* Each of those times a. */
    toise_matrix projected; /* basis a basis^T, in the lower triangle. */
    toise_matrix block;     /* Room for the best vectors... */
    toise_matrix fresh;     /* ...and the candidates for the basis. */
} subspace;

static void normalize_rows(toise_context *context, toise_matrix a)
{
    for (int64_t i = 0; i < a.rows; i++) {
        double *row = toise_row(a, i);
        const double length = sqrt(toise_dot(context, a.columns, row, row));
        toise_scale(context, a.columns, length > 0 ? 1 / length : 0, row);
    }
}

/* Makes the candidates orthonormal, and orthogonal to the basis; drops those that add nothing. A
 * second call removes the first one's rounding. */
static toise_status orthogonalize(toise_context *context, subspace *space)
{
    const toise_matrix basis = toise_rows(space->basis, 0, space->size);
    const toise_matrix fresh = space->fresh;
    toise_matrix overlap;
    toise_matrix gram;
    double *values;
    TOISE_TRY(toise_scratch_matrix(context, fresh.rows, basis.rows, &overlap));
    TOISE_TRY(toise_scratch_matrix(context, fresh.rows, fresh.rows, &gram));
    TOISE_SCRATCH(context, values, fresh.rows);
    normalize_rows(context, fresh);
    toise_multiply(context, TOISE_ABT, fresh, basis, overlap);
    toise_multiply_add(context, TOISE_AB, -1, overlap, basis, fresh);
    toise_gram(context, TOISE_ABT, fresh, gram);
    TOISE_TRY(toise_eigen(context, gram, values, gram));
    int64_t dropped = 0;
    while (dropped < fresh.rows && values[dropped] < independence) {
        dropped++;
    }
    space->fresh.rows -= dropped;
    const toise_matrix kept = toise_rows(space->block, 0, space->fresh.rows);
    toise_multiply(context, TOISE_AB, toise_rows(gram, dropped, kept.rows), fresh, kept);
    normalize_rows(context, kept);
    toise_copy(kept, space->fresh);
    return TOISE_OK;
}

static toise_status extend(toise_context *context, subspace *space)
{
    const toise_matrix fresh = space->fresh;
    const toise_matrix images = toise_rows(space->images, space->size, fresh.rows);
    const toise_matrix projected = toise_rows(space->projected, space->size, fresh.rows);
    toise_copy(fresh, toise_rows(space->basis, space->size, fresh.rows));
    for (int64_t first = 0; first < space->a.rows; first += PRODUCT_ROWS) {
        toise_multiply(context, TOISE_ABT, fresh, toise_rows(space->a, first, PRODUCT_ROWS),
                       toise_columns(images, first, PRODUCT_ROWS));
        TOISE_TRY(toise_poll(context));
    }
    space->size += fresh.rows;
    toise_multiply(context, TOISE_ABT, images, toise_rows(space->basis, 0, space->size),
                   toise_columns(projected, 0, space->size));
    return TOISE_OK;
}

/* Writes the best vectors in the basis. Their residuals become the candidates, unless they are
 * within the tolerance. */
static toise_status refine(toise_context *context, subspace *space, double *values,
                           toise_matrix vectors, bool *found)
{
    const int64_t size = space->size;
    const int64_t count = toise_rows(space->block, 0, size).rows;
    toise_matrix mixtures;
    double *rising;
    TOISE_TRY(toise_scratch_copy(
        context, toise_columns(toise_rows(space->projected, 0, size), 0, size), &mixtures));
    TOISE_SCRATCH(context, rising, size);
    TOISE_TRY(toise_eigen(context, mixtures, rising, mixtures));
    const double allowed = fmax(DBL_MIN, tolerance * fmax(rising[size - 1], -rising[0]));
    const toise_matrix best = toise_rows(mixtures, size - count, count);
    const toise_matrix residuals = toise_view(space->fresh.data, count, vectors.columns);
    toise_multiply(context, TOISE_AB, best, toise_rows(space->basis, 0, size),
                   toise_rows(space->block, 0, count));
    toise_multiply(context, TOISE_AB, best, toise_rows(space->images, 0, size), residuals);
    *found = count >= vectors.rows;
    space->fresh.rows = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t rank = count - 1 - i;
        const double value = rising[size - 1 - rank];
        double *residual = toise_row(residuals, i);
        toise_add_scaled(context, vectors.columns, -value, toise_row(space->block, i), residual);
        toise_scale(context, vectors.columns, 1 / allowed, residual);
        if (!(toise_dot(context, vectors.columns, residual, residual) <= 1)) {
            *found = *found && rank >= vectors.rows;
            memmove(toise_row(residuals, space->fresh.rows++), residual,
                    (size_t)vectors.columns * sizeof *residual);
        }
        if (rank < vectors.rows) {
            values[rank] = value;
            toise_copy(toise_rows(space->block, i, 1), toise_rows(vectors, rank, 1));
        }
    }
    return TOISE_OK;
}

static toise_status step(toise_context *context, subspace *space, double *values,
                         toise_matrix vectors, bool *found)
{
    for (int pass = 0; pass < 2; pass++) {
        TOISE_TRY(orthogonalize(context, space));
        if (space->fresh.rows == 0) {
            return TOISE_OK;
        }
    }
    TOISE_TRY(extend(context, space));
    return refine(context, space, values, vectors, found);
}

static toise_status search(toise_context *context, toise_matrix a, int64_t most, double *values,
                           toise_matrix vectors, bool *found)
{
    subspace space = {.a = a};
    TOISE_TRY(require_finite_lower(context, a));
    TOISE_TRY(toise_scratch_matrix(context, most, a.rows, &space.basis));
    TOISE_TRY(toise_scratch_matrix(context, most, a.rows, &space.images));
    TOISE_TRY(toise_scratch_matrix(context, most, most, &space.projected));
    TOISE_TRY(toise_scratch_matrix(context, vectors.rows + EXTRA_VECTORS, a.rows, &space.block));
    TOISE_TRY(toise_scratch_matrix(context, space.block.rows, a.rows, &space.fresh));
    toise_mirror(a);
    toise_random random = toise_random_from(0);
    for (int64_t i = 0; i < space.fresh.rows * a.rows; i++) {
        space.fresh.data[i] = toise_random_uniform(&random) - 0.5;
    }
    while (!*found && space.fresh.rows > 0 && space.size + space.fresh.rows <= most) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, step(context, &space, values, vectors, found)));
    }
    return TOISE_OK;
}

toise_status krylov_eigen(toise_context *context, toise_matrix a, double *values,
                          toise_matrix vectors, bool *found)
{
    const int64_t block = vectors.rows + EXTRA_VECTORS;
    const int64_t most = (int64_t)fmin(largest_share * (double)a.rows, MOST_BLOCKS * (double)block);
    *found = false;
    if (most < FEWEST_BLOCKS * block || toise_instruction_set(context) == TOISE_ISA_REFERENCE) {
        return TOISE_OK;
    }
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status =
        toise_rewind(context, mark, search(context, a, most, values, vectors, found));
    return status == TOISE_NO_MEMORY
               ? toise_warn(context, "memory is short, so eigenvectors are found by a slower "
                                     "method: the last digits may differ from other runs")
               : status;
}
