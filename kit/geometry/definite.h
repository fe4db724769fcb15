/* Eigenvalues that lie many orders of magnitude apart, as those of columns in unlike units do. */
#ifndef GEOMETRY_DEFINITE_H
#define GEOMETRY_DEFINITE_H

#include <toise/kit/geometry.h>

/* Whether the least of toise_eigen's values is too small beside the largest to be trusted. */
bool has_lost_digits(int64_t order, const double *values);

/* As toise_eigen for F F^T, given the square factor F. It is slower, but each value is accurate to
 * its own size. */
toise_status graded_eigen(toise_context *context, toise_matrix factor, double *values,
                          toise_matrix vectors);

#endif
