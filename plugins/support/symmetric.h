/* Symmetric matrices as the points and tangents of manifolds. */
#ifndef SUPPORT_SYMMETRIC_H
#define SUPPORT_SYMMETRIC_H

#include <toise/linalg.h>

/* A packed matrix is its diagonal, and then the entries below it times sqrt(2): half the room, and
 * the dot product of two is their Frobenius product. */
static inline int64_t packed_size(int64_t order)
{
    return order * (order + 1) / 2;
}

/* Packs the symmetric part of a square matrix. */
void pack_symmetric(toise_matrix a, double *packed);

/* a = factor times the packed matrix */
void unpack_symmetric(const double *packed, double factor, toise_matrix a);

/* to = (from + from^T) / 2. They may be the same matrix. */
void symmetrize(toise_matrix from, toise_matrix to);

/* The nearest positive definite matrix is singular, unless it is the matrix itself. This stops just
 * short of it: every value rises to at least a tiny share of the largest. */
void make_positive(int64_t count, double *values);

/* The symmetric part of `a`, with its eigenvalues made positive, and its Cholesky factor with zeros
 * above the diagonal. */
toise_status nearest_positive(toise_context *context, toise_matrix a, toise_matrix nearest,
                              toise_matrix lower);

#endif
