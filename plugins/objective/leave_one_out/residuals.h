/* The left-out residuals of kernel ridge regression, and the way back from a gradient in them. */
#ifndef LEAVE_ONE_OUT_RESIDUALS_H
#define LEAVE_ONE_OUT_RESIDUALS_H

#include <toise/kit/float_kernels.h>

/* With P = (K + ridge I)^-1 and A = P V, the left-out residual of row i is R_i = A_i / P_ii. */
typedef struct {
    toise_float_gram gram;
    double ridge;              /* In units of the kernel's diagonal. */
    toise_floats inverse;      /* P */
    toise_floats solved;       /* A */
    toise_matrix residuals;    /* R */
    toise_matrix by_residuals; /* Zeros, for the caller to write the cost's gradient in R. */
    toise_floats spare;        /* A padded square. */
} left_out_fit;

/* In scratch. It raises the ridge if single precision needs it. */
toise_status find_residuals(toise_context *context, const toise_part *kernel, toise_floats z,
                            toise_floats points, double ridge, left_out_fit *fit);

/* Turns `by_residuals`, which it overwrites, into the gradients in z and in the ridge's logarithm.
 */
toise_status differentiate_residuals(toise_context *context, const left_out_fit *fit,
                                     toise_floats by_z, double *by_log_ridge);

#endif
