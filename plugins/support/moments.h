/* Means, variances and scatter matrices, accurate however far the rows lie from the origin. */
#ifndef SUPPORT_MOMENTS_H
#define SUPPORT_MOMENTS_H

#include <toise/data.h>

typedef struct {
    double *mean;     /* Exactly the value of a constant column. */
    double *variance; /* Of the population; exactly 0 for a constant column, and for no other. */
    int64_t varying_count;
    int64_t *varying; /* The columns that are not constant. */
} column_moments;

/* The arrays are in scratch. */
toise_status measure_columns(toise_context *context, toise_matrix x, column_moments *moments);

/* A row of means for each class, in scratch. */
toise_status class_means(toise_context *context, const toise_data *data, toise_matrix *means);

/* Adds the sum of (x_i - center)^T (x_i - center) to `scatter`, in parallel and without a copy of
 * x. The sum is over `count` listed rows, or over the first `count` if `rows` is NULL. */
toise_status add_scatter(toise_context *context, toise_matrix x, int64_t count, const int64_t *rows,
                         const double *center, toise_matrix scatter);

/* The rows and columns of a square matrix that belong to varying columns, in scratch. */
toise_status keep_varying(toise_context *context, const column_moments *moments,
                          toise_matrix square, toise_matrix *kept);

/* Components over the varying columns, with a row of zeros for each constant one of the `width`, in
 * scratch. */
toise_status restore_constant(toise_context *context, const column_moments *moments, int64_t width,
                              toise_matrix components, toise_matrix *restored);

#endif
