/* Means, variances and principal axes, and checks of the values that a distance is made from. */
#ifndef TOISE_KIT_STATISTICS_H
#define TOISE_KIT_STATISTICS_H

#include <toise/data.h>

/* ---- Checks for the start of a fit, on rows without missing values. Each reads them once. ---- */

/* Refuses values whose squares overflow or vanish. Warns of a cell that lies a million times
 * further out than ordinary rows lie apart, such as 999999999 in place of a missing value. */
TOISE_API toise_status toise_check_cells(toise_context *context, const toise_data *data);

/* The same for a learner that takes the columns in their own units. It also warns of a column that
 * is so much wider than the others that it alone would decide. */
TOISE_API toise_status toise_check_units(toise_context *context, const toise_data *data);

/* ---- Moments, accurate however far the rows lie from the origin ---- */

/* A column is constant if its values are equal, or differ only in their last few bits. */
typedef struct {
    double *mean;     /* Exactly the value of a column whose values are equal. */
    double *variance; /* Of the population; exactly 0 for a constant column, and for no other. */
    int64_t varying_count;
    int64_t *varying; /* The columns that are not constant. */
} toise_column_moments;

/* The arrays are in scratch. */
TOISE_API toise_status toise_measure_columns(toise_context *context, toise_matrix x,
                                             toise_column_moments *moments);

/* The same with a weight for each row, or NULL. */
TOISE_API toise_status toise_measure_weighted(toise_context *context, toise_matrix x,
                                              const double *weights, toise_column_moments *moments);

/* A row of weighted means for each class, in scratch. */
TOISE_API toise_status toise_class_means(toise_context *context, const toise_data *data,
                                         toise_matrix *means);

/* Adds the sum of (x_i - center)^T (x_i - center) to `scatter`, in parallel and without a copy of
 * x. The sum is over `count` listed rows, or over the first `count` if `rows` is NULL. */
TOISE_API toise_status toise_add_scatter(toise_context *context, toise_matrix x, int64_t count,
                                         const int64_t *rows, const double *center,
                                         toise_matrix scatter);

/* Components over the varying columns, with a row of zeros for each constant one of the `width`, in
 * scratch. */
TOISE_API toise_status toise_restore_constant(toise_context *context,
                                              const toise_column_moments *moments, int64_t width,
                                              toise_matrix components, toise_matrix *restored);

/* The middle of at least one value, or the mean of the two in the middle. Reorders the values. */
TOISE_API double toise_median(int64_t count, double *values);

/* ---- Principal axes ---- */

typedef struct {
    toise_matrix vectors; /* One axis a row, with its largest entry positive. */
    double *values;       /* Their eigenvalues, falling and positive beyond rounding. */
} toise_axes;

/* At most `most` leading axes of a symmetric matrix, which is destroyed. They are in scratch. */
TOISE_API toise_status toise_leading_axes(toise_context *context, toise_matrix symmetric,
                                          int64_t most, toise_axes *found);

/* The same for the population covariance of rows whose mean is `mean`. An axis is found however
 * narrow its columns are beside the others. */
TOISE_API toise_status toise_principal_axes(toise_context *context, toise_matrix x,
                                            const double *mean, int64_t most, toise_axes *found);

/* The axes as columns, in scratch; `whiten` divides each by the root of its value. With no axis it
 * is one column of zeros. */
TOISE_API toise_status toise_axes_components(toise_context *context, const toise_axes *found,
                                             bool whiten, toise_matrix *components);

/* How much rows look like an encoder's vectors, pixels or counts of words, and not like a table.
 * Each kind is more so than the one before. */
typedef enum {
    TOISE_TABLE_ROWS,
    TOISE_DIRECTIONS,      /* They are sparse and wide, or of length 1. */
    TOISE_SHARED_UNIT,     /* The columns are many, and none is wide enough to have its own unit. */
    TOISE_SPREAD_VARIANCE, /* Also, there are no gaps, and many columns share the variance. */
} toise_row_kind;

TOISE_API toise_status toise_inspect_rows(toise_context *context, const toise_data *data,
                                          toise_row_kind *kind);

#endif
