/* Reduced-rank ridge regression (Mukherjee and Zhu, 2011): the best solution of a given rank is the
 * whole one, projected on the leading axes of M = fitted^T V. */
#include "ridge.h"

#include <toise/kit/statistics.h>
#include <toise/linalg.h>
#include <toise/vector.h>

/* a = a basis^T, in new scratch. */
static toise_status project(toise_context *context, toise_matrix basis, toise_matrix *a)
{
    const toise_matrix before = *a;
    TOISE_TRY(toise_scratch_matrix(context, before.rows, basis.rows > 0 ? basis.rows : 1, a));
    toise_multiply(context, TOISE_ABT, before, basis, toise_columns(*a, 0, basis.rows));
    return TOISE_OK;
}

toise_status limit_rank(toise_context *context, const ridge *system, double lambda, int64_t dims,
                        toise_matrix *solution)
{
    if (dims == 0 || solution->columns <= dims) {
        return TOISE_OK;
    }
    toise_matrix right = system->right;
    toise_axes axes;
    /* With very many classes, first move to the small space that the right side's rows span. */
    if (right.columns > right.rows) {
        double *zeros = NULL;
        TOISE_SCRATCH(context, zeros, right.columns);
        TOISE_TRY(toise_principal_axes(context, right, zeros, right.rows, &axes));
        TOISE_TRY(project(context, axes.vectors, &right));
        TOISE_TRY(project(context, axes.vectors, solution));
    }
    if (solution->columns <= dims) {
        return TOISE_OK;
    }
    toise_matrix moments;
    TOISE_TRY(toise_scratch_matrix(context, right.columns, right.columns, &moments));
    if (system->kind == RIDGE_FEATURES) {
        toise_multiply(context, TOISE_ATB, *solution, right, moments);
    } else {
        /* In a system of rows, the fitted points are V - lambda solution. */
        toise_gram(context, TOISE_ATB, right, moments);
        toise_multiply_add(context, TOISE_ATB, -lambda, *solution, right, moments);
    }
    TOISE_TRY(toise_leading_axes(context, moments, dims, &axes));
    return project(context, axes.vectors, solution);
}
