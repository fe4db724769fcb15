#ifndef LINALG_KRYLOV_H
#define LINALG_KRYLOV_H

#include <toise/matrix.h>

/* toise_leading_eigen in about n^2 operations for each vector, where the matrix is large beside
 * their number. It keeps the lower triangle. If it is not worth trying, or does not converge in
 * less time than reducing the matrix would take, it leaves `found` false. */
toise_status krylov_eigen(toise_context *context, toise_matrix a, double *values,
                          toise_matrix vectors, bool *found);

#endif
