/* Solving a ridge system by Cholesky's factorisation, in place. */
#include "ridge.h"

#include <toise/linalg.h>

enum { BLOCK = 32, MANY_ROWS = 2000 };

/* A lambda above this share of the trace outweighs rounding. */
static const double safe_share = 1e-11;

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
    toise_copy(work->system->right, work->solution);
    const double least = work->system->wants_factor ? 0 : lambda;
    TOISE_TRY(toise_solve_definite(context, gram, least, work->solution));
    return toise_is_finite(work->solution) ? TOISE_OK : TOISE_DOMAIN;
}

/* For a lambda that rounding may outweigh. */
static toise_status solve_with_care(toise_context *context, solver *work, double lambda)
{
    static const double jitters[] = {1e-14, 1e-12, 1e-10};
    toise_mirror(work->system->gram);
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
    if (*lambda < 0 && system->kind == RIDGE_KERNEL && gram.rows > MANY_ROWS) {
        const toise_status status = descend_to_lambda(context, system, trace, lambda, *solution);
        if (status != TOISE_DOMAIN) {
            return status;
        }
        *lambda = trace;
    } else if (*lambda < 0) {
        TOISE_TRY(choose_lambda(context, system, trace, 0, lambda));
    }
    toise_status status = TOISE_OK;
    if (*lambda > safe_share * trace) {
        /* One attempt settles it, so the upper triangle's memory is never touched. */
        status = attempt(context, &work, *lambda, 0);
    } else {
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
