/* The stage that predicts from embedded rows. Its state holds:
 *
 * - `kernel`, a resolved part, and `rows`, the embedded training rows;
 * - `order`, those rows but for copies, in order of block;
 * - with several blocks, their `splits` and `landmarks`;
 * - `coefficients`, as regression.h lays them out, and `center`, which is added to a prediction;
 * - for classes, the rows' `labels` and the `calibration`, and what decoder.h needs if the points
 *   are not unit vectors;
 * - for targets, their `unit` and the `number_calibration`. */
#ifndef KERNEL_RIDGE_STAGE_H
#define KERNEL_RIDGE_STAGE_H

#include <toise/kit/calibration.h>
#include <toise/kit/decoder.h>
#include <toise/kit/float_kernels.h>
#include <toise/learner.h>
#include <toise/neighbors.h>

/* A product of matrices with so few columns leaves most of a vector idle. */
enum { FEW_OUTPUTS = 3 };

typedef struct {
    const toise_part *kernel;
    int64_t row_count; /* Of training rows... */
    int64_t count;     /* ...and of those in `order`. */
    const toise_array *rows;
    toise_index **index; /* Of the rows, from the first search for neighbours on. */
    const double *labels;
    toise_matrix splits;
    toise_floats landmarks; /* Transposed and padded. */
    toise_floats blocks;    /* The same for each block, one below the other. */
    toise_matrix coefficients;
    toise_matrix by_output; /* Their transpose, if the outputs are few. */
    toise_matrix center;
    double unit;
    int64_t class_count;
    toise_decoder classes;
    toise_calibration calibration;
    toise_number_calibration number_calibration;
} ridge_stage;

static inline float narrow(double coordinate)
{
    /* Farther out, a coordinate is as good as infinite, and its square still fits in a float. */
    const double farthest = 1e15;
    return (float)(fabs(coordinate) < farthest ? coordinate : copysign(farthest, coordinate));
}

/* One block's training rows, transposed and padded. */
toise_floats block_columns(const ridge_stage *self, int64_t block);

toise_status open_stage(void *stage, toise_context *context, toise_opening *opening);
toise_status predict_numbers(const void *stage, toise_context *context, toise_query *query);
toise_status predict_probabilities(const void *stage, toise_context *context, toise_query *query);
toise_status predict_classes(const void *stage, toise_context *context, toise_query *query);
toise_status find_neighbors(const void *stage, toise_context *context, toise_query *query);

#endif
