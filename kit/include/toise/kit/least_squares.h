/* All that least squares needs to know of rows and their targets, gathered in one pass. */
#ifndef TOISE_KIT_LEAST_SQUARES_H
#define TOISE_KIT_LEAST_SQUARES_H

#include <toise/value.h>

/* Products are about the means. The features' mean is origin + shift: one double would round away
 * the difference between two batches that lie far from zero. */
typedef struct {
    double weight; /* Of all the rows. */
    double *origin;
    double *shift;
    double *target_mean;
    toise_matrix scatter;  /* The lower triangle of X^T X. */
    toise_matrix cross;    /* X^T V */
    double target_scatter; /* |V|^2 */
} toise_sums;

/* Writes the features of a block of rows. */
typedef toise_status (*toise_feature_map)(const void *state, toise_context *context, toise_matrix x,
                                          toise_matrix features);

typedef struct {
    size_t size;
    toise_matrix x;
    toise_matrix targets;  /* It may have no columns. */
    const double *weights; /* Optional. */

    /* Optional: the sums are then of `width` features of each row. */
    toise_feature_map map;
    const void *state;
    int64_t width;
    bool serial; /* Whether the map must stay on this thread. */

    /* The scatter may be summed in single precision, a few thousand rows at a time. The features
     * must then be well inside the range of floats. */
    bool single_precision;
} toise_regression_rows;

/* Zeros, in scratch. */
TOISE_API toise_status toise_empty_sums(toise_context *context, int64_t width, int64_t targets,
                                        toise_sums *total);

/* In scratch; in parallel, and without a copy of the rows. */
TOISE_API toise_status toise_gather_sums(toise_context *context, const toise_regression_rows *rows,
                                         toise_sums *total);

/* Adds `part` to `total` by the formula of Chan, Golub and LeVeque. The part's target j is the
 * total's target positions[j], or j for NULL; it has zeros for the others. */
TOISE_API toise_status toise_merge_sums(toise_context *context, const toise_sums *part,
                                        const int32_t *positions, toise_sums *total);

/* Takes the products about zero instead, and sets the means to zero. */
TOISE_API void toise_uncenter_sums(toise_context *context, toise_sums *total);

#endif
