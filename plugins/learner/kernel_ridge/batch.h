/* The objective `leave_one_out` on a batch of rows, in single precision. */
#ifndef KERNEL_RIDGE_BATCH_H
#define KERNEL_RIDGE_BATCH_H

#include "tiles.h"

typedef struct {
    kernel_shape shape;
    toise_floats z;        /* The embedded rows. */
    toise_floats points;   /* Their centred virtual points, or standardised targets. */
    const int32_t *labels; /* NULL for targets. */
    double ridge;
    double sharpness; /* What multiplies the left-out predictions before the soft-max. */

    /* Out: the mean log-loss, or the logarithm of the squared error, and its gradients. */
    double value;
    toise_floats by_z;
    double by_log_ridge;
    double by_log_sharpness;
} batch;

/* Fails with TOISE_DOMAIN if rounding leaves the ridged kernel matrix indefinite. */
toise_status evaluate_batch(toise_context *context, batch *self);

#endif
