/* Ridge systems, (gram + lambda I) solution = right, and the choice of lambda. */
#ifndef RML_RIDGE_H
#define RML_RIDGE_H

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

/* The best of `trace` times 1e-14, 1e-13 ... 1. Of the Gram matrix it keeps only what lies below
 * the diagonal. */
toise_status choose_lambda(toise_context *context, const ridge *system, double trace,
                           double *lambda);

/* A negative lambda is replaced by that choice. The solution is in scratch. */
toise_status solve_ridge(toise_context *context, const ridge *system, double *lambda,
                         toise_matrix *solution);

#endif
