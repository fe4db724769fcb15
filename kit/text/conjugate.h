/* A panel of ridge regressions on the same sparse features, one in each lane. */
#ifndef TEXT_CONJUGATE_H
#define TEXT_CONJUGATE_H

#include "text/sparse.h"

/* Each lane solves (X^T W X + ridge I) coefficients = X^T sums, with its own diagonal W. */
typedef struct {
    const sparse_matrix *x;
    const sparse_matrix *transposed;
    panel_row *weights; /* For each row of X: its entry of W. */
    panel_row *sums;    /* For each row of X: its weight times its target. */
    panel_row ridge;
} ridge_system;

/* `coefficients` has a row for each column of X, and comes in as zeros. */
toise_status conjugate_solve(toise_context *context, const ridge_system *system,
                             panel_row *coefficients);

#endif
