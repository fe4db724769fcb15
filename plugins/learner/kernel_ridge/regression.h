/* Kernel ridge regression on all the rows, with each row's left-out prediction.
 *
 * Few rows are one block, and the solution is exact. For many, the kernel is exact inside each
 * block and goes through the landmarks between blocks, as in Nystroem's method (Snelson and
 * Ghahramani, "Local and global sparse Gaussian process approximations", 2007). The work is then
 * linear in the rows, and a prediction needs only the landmarks and one block. */
#ifndef KERNEL_RIDGE_REGRESSION_H
#define KERNEL_RIDGE_REGRESSION_H

#include <toise/kit/float_kernels.h>

/* A row of this weight moves nothing, and still gets a prediction. A lighter one could have too
 * large a ridge for single precision. */
static const double lightest = 1e-6;

typedef struct {
    const toise_part *kernel; /* Resolved. */
    toise_floats z;
    toise_matrix points;
    bool of_classes;       /* Whether the points stand for classes, and not for targets. */
    double ridge;          /* In units of `diagonal`. */
    const double *weights; /* Each row's, which divides its ridge; or NULL. */
    int64_t blocks;
    const int64_t *order; /* The rows in order of block. */
    int64_t landmark_count;
    const int64_t *landmarks;

    /* Out. For each block in turn: the coefficients of the landmarks, and then of its own rows. */
    toise_matrix coefficients;
    toise_matrix left_out; /* Shaped as `points`. */
    double *intercept;     /* Optional: one for each column of `points`, if the kernel needs it. */
    double diagonal;       /* About the mean of k(z, z). */
} regression;

/* Raises the ridge if single precision needs it. */
toise_status solve_regression(toise_context *context, regression *self);

#endif
