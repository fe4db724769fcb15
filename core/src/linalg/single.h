/* Cholesky's factorisation in single precision, which takes half the time. Its solutions are
 * approximate, and are there to be refined. */
#ifndef LINALG_SINGLE_H
#define LINALG_SINGLE_H

#include <math.h>
#include <toise/matrix.h>

typedef struct {
    int64_t order;
    double unit; /* The matrix is held in this unit, and so within the range of floats. */
    float *panels;
} single_factor;

static inline double largest_in_column(toise_matrix a, int64_t column)
{
    double largest = 0;
    for (int64_t i = 0; i < a.rows; i++) {
        largest = fmax(largest, fabs(toise_row(a, i)[column]));
    }
    return largest;
}

/* Factors the lower triangle of `a`, whose largest entry is about `unit`, into scratch. */
toise_status single_cholesky(toise_context *context, toise_matrix a, double unit,
                             single_factor *factor);

/* x += a^-1 b, roughly. */
toise_status single_solve_add(toise_context *context, const single_factor *factor, toise_matrix b,
                              toise_matrix x);

#endif
