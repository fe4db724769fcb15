/* Every lambda costs a Cholesky factorisation, and its score the inverse of the factor. Fifteen of
 * them take about as long as one eigendecomposition; unlike that, they need no second matrix, can
 * be cancelled, and keep their accuracy when the columns' units differ widely. */
#include "ridge.h"

#include <float.h>
#include <math.h>
#include <toise/linalg.h>
#include <toise/vector.h>

enum { LEAST_EXPONENT = -14, BLOCK = 32 };

/* A lambda above this share of the trace outweighs rounding. */
static const double safe_share = 1e-11;

/* A residual below this share of |V|^2 cannot be told from rounding. */
static const double residual_floor = 1e-12;

/* The Gram matrix survives its factorisation in its own upper triangle. */
typedef struct {
    const ridge *system;
    double *diagonal;
    toise_matrix solution;
    bool spent; /* The lower triangle no longer holds the Gram matrix. */
} solver;

static void copy_upper_to_lower(toise_matrix a)
{
    for (int64_t first = 0; first < a.rows; first += BLOCK) {
        for (int64_t i = first + 1; i < a.rows; i++) {
            const int64_t end = i < first + BLOCK ? i : first + BLOCK;
            for (int64_t j = first; j < end; j++) {
                toise_row(a, i)[j] = toise_row(a, j)[i];
            }
        }
    }
}

/* Solves with the diagonal raised by lambda, and by the share `jitter` of itself. */
static toise_status attempt(toise_context *context, solver *work, double lambda, double jitter)
{
    const toise_matrix gram = work->system->gram;
    if (work->spent) {
        copy_upper_to_lower(gram);
    }
    work->spent = true;
    for (int64_t j = 0; j < gram.rows; j++) {
        toise_row(gram, j)[j] = work->diagonal[j] * (1 + jitter) + lambda;
    }
    TOISE_TRY(toise_cholesky(context, gram));
    toise_copy(work->system->right, work->solution);
    toise_solve_cholesky(context, gram, work->solution);
    return toise_is_finite(work->solution) ? TOISE_OK : TOISE_DOMAIN;
}

/* |X L - V|^2 at the last solution. */
static double training_error(toise_context *context, const solver *work, double lambda)
{
    const ridge *system = work->system;
    const int64_t width = system->right.columns;
    double length2 = 0;
    double explained = 0;
    for (int64_t j = 0; j < system->right.rows; j++) {
        const double *row = toise_row(work->solution, j);
        length2 += lambda * toise_dot(context, width, row, row);
        explained += toise_dot(context, width, row, toise_row(system->right, j));
    }
    return system->kind == RIDGE_FEATURES ? fmax(0, system->total - explained - length2)
                                          : lambda * length2;
}

/* The diagonal of (gram + lambda I)^-1, from its factor, which it destroys. */
static toise_status inverse_diagonal(toise_context *context, toise_matrix factor, double *diagonal)
{
    TOISE_TRY(toise_invert_lower(context, factor));
    toise_fill(toise_view(diagonal, 1, factor.rows), 0);
    for (int64_t i = 0; i < factor.rows; i++) {
        const double *row = toise_row(factor, i);
        for (int64_t j = 0; j <= i; j++) {
            diagonal[j] += row[j] * row[j];
        }
    }
    return TOISE_OK;
}

static double leave_one_out(toise_context *context, const solver *work, const double *inverse)
{
    double error = 0;
    for (int64_t i = 0; i < work->solution.rows; i++) {
        const double *row = toise_row(work->solution, i);
        error += toise_dot(context, work->solution.columns, row, row) / (inverse[i] * inverse[i]);
    }
    return error;
}

/* Golub, Heath and Wahba, 1979. With more columns than rows, the error and the degrees of freedom
 * left both vanish with lambda. Rounding is counted against each, so that noise cannot win. */
static double cross_validation(const solver *work, double lambda, double error,
                               const double *inverse)
{
    const ridge *system = work->system;
    double left = system->freedom;
    for (int64_t j = 0; j < system->gram.rows; j++) {
        left -= 1 - (lambda - 4 * DBL_EPSILON * work->diagonal[j]) * inverse[j];
    }
    const double growth = system->freedom / left;
    return left > 0 ? (error + residual_floor * system->total) * growth * growth : INFINITY;
}

static toise_status choose_lambda(toise_context *context, solver *work, double trace,
                                  double *chosen)
{
    const ridge *system = work->system;
    double *inverse;
    TOISE_SCRATCH(context, inverse, system->gram.rows);
    double best = INFINITY;
    *chosen = trace;
    for (int exponent = LEAST_EXPONENT; exponent <= 0; exponent++) {
        const double lambda = trace * pow(10, exponent);
        const toise_status status = attempt(context, work, lambda, 0);
        if (status == TOISE_DOMAIN) {
            continue;
        }
        TOISE_TRY(status);
        /* The training error grows with lambda, and neither score is ever below it. */
        const double error = training_error(context, work, lambda);
        if (error >= best) {
            break;
        }
        TOISE_TRY(inverse_diagonal(context, system->gram, inverse));
        const double score = system->kind == RIDGE_KERNEL
                                 ? leave_one_out(context, work, inverse)
                                 : cross_validation(work, lambda, error, inverse);
        if (score < best) {
            best = score;
            *chosen = lambda;
        }
    }
    return TOISE_OK;
}

/* For a lambda that rounding may outweigh. */
static toise_status solve_with_care(toise_context *context, solver *work, double lambda)
{
    static const double jitters[] = {1e-14, 1e-12, 1e-10};
    toise_status status = attempt(context, work, lambda, 0);
    for (int i = 0; i < 3 && status == TOISE_DOMAIN && lambda > 0; i++) {
        status = attempt(context, work, lambda, jitters[i]);
        if (status == TOISE_OK) {
            return toise_warn(context,
                              "rml: lambda = %g is lost in rounding, so the Gram matrix's diagonal "
                              "was raised by %g of itself",
                              lambda, jitters[i]);
        }
    }
    return status;
}

toise_status solve_ridge(toise_context *context, const ridge *system, double *lambda,
                         toise_matrix *solution)
{
    const toise_matrix gram = system->gram;
    solver work = {.system = system};
    TOISE_SCRATCH(context, work.diagonal, gram.rows);
    TOISE_TRY(toise_scratch_matrix(context, gram.rows, system->right.columns, &work.solution));
    *solution = work.solution;
    for (int64_t j = 0; j < gram.rows; j++) {
        work.diagonal[j] = toise_row(gram, j)[j];
    }
    const double trace = toise_trace(gram) > 0 ? toise_trace(gram) : 1;
    toise_status status = TOISE_OK;
    if (*lambda > safe_share * trace) {
        /* One attempt settles it, so the upper triangle's memory is never touched. */
        status = attempt(context, &work, *lambda, 0);
    } else {
        toise_mirror(gram);
        if (*lambda < 0) {
            TOISE_TRY(choose_lambda(context, &work, trace, lambda));
        }
        status = solve_with_care(context, &work, *lambda);
    }
    if (status != TOISE_DOMAIN) {
        return status;
    }
    return TOISE_FAIL(context, TOISE_INVALID,
                      "rml: the Gram matrix plus lambda = %g is not positive definite: raise "
                      "lambda%s, or leave it \"auto\"",
                      *lambda, system->kind == RIDGE_KERNEL ? ", check the kernel" : "");
}
