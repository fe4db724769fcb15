/* The passes over all the rows that come before each tree. Matrices have a row for each output, and
 * a column for each padded row of the data. */
#ifndef BOOST_LOOPS_H
#define BOOST_LOOPS_H

#include <toise/kit/trees.h>
#include <toise/simd.h>

typedef struct {
    const double *logits; /* Where the logits start, or NULL for least squares. */
    toise_floats wanted;
    toise_floats sums;
    toise_floats gradients; /* Out: what is wanted, less what is predicted. */
    toise_floats hessians;  /* Out, only for the logits of several classes. */
    float *weights;         /* Out: each row's mean Hessian. */
    float *sizes;           /* Out: the sum of the sizes of its gradients. */
} derivatives;

/* A row's chance is half by its share of the gradients' sizes, and half by that of the Hessians, so
 * rows that are predicted well and surely are seldom drawn. */
typedef struct {
    const float *weights; /* Each row's; 0 for one that is left out. */
    float count;          /* The sum of the chances, before any is cut off at 1. */
    bool takes_all;
    uint32_t seed;
} sampling;

typedef struct {
    void (*differentiate)(const toise_context *context, const derivatives *job);
    /* Multiplies the derivatives of each row that is drawn by its weight over its chance, and those
     * of the others by 0. */
    void (*sample)(const derivatives *job, sampling draw);
} boost_loops;

TOISE_SIMD_DECLARE(boost_loops, boost_loops);

#endif
