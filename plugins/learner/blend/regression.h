/* A linear regression of targets on all the columns, over an even sample of the rows. */
#ifndef BLEND_REGRESSION_H
#define BLEND_REGRESSION_H

#include <toise/learner.h>

/* All are standardised, with 0 for a gap, and multiplied by the root of the row's weight. */
typedef struct {
    int64_t *rows;      /* The sample's, among the data's rows. */
    double *roots;      /* Of the weights, which have a mean of 1. */
    toise_matrix x;     /* A row for each of the data's columns. */
    double *deviations; /* Of those columns. */
    double *
        time_correlations; /* Each column's correlation with the rows' times, or 0 without those. */
    int64_t clock;         /* The column that follows the times best, or -1. */
    double *residuals;
    double target_deviation;
    double noise; /* The variance of the residuals. */
    toise_matrix slopes;
    toise_matrix inverse; /* Of the regression's matrix. */
} regression;

/* Everything is in scratch. There must be more rows than columns. */
toise_status regress(toise_context *context, const toise_data *data, const double *targets,
                     regression *self);

/* Whether a column's slope is far beyond chance. */
bool is_significant(const toise_context *context, const regression *self, int64_t column);

#endif
