/* The texts that a fit learns from, and the two things that it learns. */
#ifndef TEXT_SAMPLE_H
#define TEXT_SAMPLE_H

#include "text/distinct.h"
#include "text/sparse.h"

#include <toise/kit/text_codes.h>

/* A training row whose text is in the sample. */
typedef struct {
    int64_t row;
    int64_t text;
    double weight;
} sample_row;

/* Weights are in units of a typical text's, so that their scale does not matter. */
typedef struct {
    int64_t count;
    toise_text *texts; /* All distinct. */
    double *weights;   /* The sum over each text's rows. */
    int64_t row_count;
    sample_row *rows;
    sparse_matrix x; /* Each text's features. */
    sparse_matrix transposed;
} text_sample;

/* Fills all but the features, in scratch. It takes every text that has any weight, or else about
 * `bytes` of them at random, with a better chance for those of more weight. */
toise_status text_sample_draw(toise_context *context, const toise_text_problem *problem,
                              const distinct_texts *distinct, int64_t bytes, text_sample *sample);

/* How many panels of regressions ridge_fit solves. */
int64_t ridge_panels(const toise_text_problem *problem);

/* Regresses the points on the features once without each fold. `coefficients`, features by the
 * points' columns, gets the mean of those fits. `predictions` has a row for each of sample->rows,
 * which gets the prediction of the fit without its fold. */
toise_status ridge_fit(toise_context *context, const toise_text_problem *problem,
                       const text_sample *sample, toise_matrix coefficients,
                       toise_matrix predictions);

/* The leading right singular vectors of the weighted features, as the columns of `axes`, which
 * come in as zeros. */
toise_status axes_fit(toise_context *context, const text_sample *sample, toise_matrix axes);

#endif
