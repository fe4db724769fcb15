/* Principal axes, as pca, kpca, discriminant and the start of minimize choose them. */
#ifndef SUPPORT_AXES_H
#define SUPPORT_AXES_H

#include <toise/matrix.h>

typedef struct {
    toise_matrix vectors; /* One axis a row, with its largest entry positive. */
    double *values;       /* Their eigenvalues, falling and positive beyond rounding. */
} axes;

/* At most `most` leading axes of a symmetric matrix, which is destroyed. They are in scratch. */
toise_status leading_axes(toise_context *context, toise_matrix symmetric, int64_t most,
                          axes *found);

/* The same for the population covariance of rows whose mean is `mean`. */
toise_status principal_axes(toise_context *context, toise_matrix x, const double *mean,
                            int64_t most, axes *found);

/* The axes as columns, in scratch; `whiten` divides each by the root of its value. With no axis it
 * is one column of zeros. */
toise_status axes_components(toise_context *context, const axes *found, bool whiten,
                             toise_matrix *components);

#endif
