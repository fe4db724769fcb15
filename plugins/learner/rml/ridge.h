/* Ridge systems, (gram + lambda I) solution = right, and the choice of lambda. */
#ifndef RML_RIDGE_H
#define RML_RIDGE_H

#include <math.h>
#include <toise/matrix.h>

/* What the system is, which decides how a lambda is judged. */
typedef enum {
    RIDGE_FEATURES, /* X^T X and X^T V: generalised cross-validation. */
    RIDGE_ROWS,     /* X X^T and V: the same. */
    RIDGE_KERNEL,   /* K and V: leave-one-out. */
} ridge_kind;

typedef struct {
    ridge_kind kind;
    toise_matrix gram; /* Its lower triangle, which is destroyed. */
    bool wants_factor; /* That triangle must become the factor of gram + lambda I. */
    toise_matrix right;
    double freedom; /* The number of rows, less 1 if they are centred. */
    double total;   /* |V|^2 */
} ridge;

enum { CANDIDATES = 15 };

/* The candidates are the Gram matrix's trace times 1e-14, 1e-13 ... 1. */
static inline double lambda_at(double trace, int64_t index)
{
    return trace * pow(10, (double)(index + 1 - CANDIDATES));
}

/* The largest candidate whose error is less than 1 + `slack` times the least, or else the best. Of
 * the Gram matrix it keeps only what lies below the diagonal. */
toise_status choose_lambda(toise_context *context, const ridge *system, double trace, double slack,
                           double *lambda);

/* For a kernel of many rows, where a few factorisations cost less than that search: the best lambda
 * of the same grid, and its solution. Leaves the Gram matrix as it is. TOISE_DOMAIN,
 * if no lambda gives a solution. */
toise_status descend_to_lambda(toise_context *context, const ridge *system, double trace,
                               double *lambda, toise_matrix solution);

/* If the solution has more columns than `dims`, and that is not 0, replaces it by the best one of
 * that rank, in the coordinates of its own axes. It does not read the Gram matrix. */
toise_status limit_rank(toise_context *context, const ridge *system, double lambda, int64_t dims,
                        toise_matrix *solution);

/* A negative lambda is replaced by that choice. The solution is in scratch. */
toise_status solve_ridge(toise_context *context, const ridge *system, double *lambda,
                         toise_matrix *solution);

#endif
