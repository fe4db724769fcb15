/* The stage that predicts from embedded rows. Its state holds:
 *
 * - `kernel`, a name, and `rows`, the embedded training rows;
 * - `order`, those rows but for copies, in order of block;
 * - with several blocks, their `splits` and `landmarks`;
 * - `coefficients`, as regression.h lays them out, and `center`, which is added to a prediction;
 * - for classes, the rows' `labels` and the `calibration`; for targets, their `unit` and the
 *   `number_calibration`. */
#ifndef KERNEL_RIDGE_STAGE_H
#define KERNEL_RIDGE_STAGE_H

#include "tiles.h"

#include <toise/kit/calibration.h>
#include <toise/learner.h>
#include <toise/neighbors.h>

typedef struct {
    kernel_shape shape;
    int64_t row_count; /* Of training rows... */
    int64_t count;     /* ...and of those in `order`. */
    toise_index *index;
    const double *labels;
    toise_matrix splits;
    toise_floats landmarks; /* Transposed and padded. */
    toise_floats blocks;    /* The same for each block, one below the other. */
    toise_matrix coefficients;
    toise_matrix center;
    double unit;
    toise_calibration calibration;
    toise_number_calibration number_calibration;
} ridge_stage;

toise_status open_stage(void *stage, toise_context *context, toise_opening *opening);
toise_status predict_numbers(const void *stage, toise_context *context, toise_query *query);
toise_status predict_probabilities(const void *stage, toise_context *context, toise_query *query);
toise_status predict_classes(const void *stage, toise_context *context, toise_query *query);
toise_status find_neighbors(const void *stage, toise_context *context, toise_query *query);

#endif
