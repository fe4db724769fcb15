/* Parts from which to build a manifold, and its derivatives of the second order. */
#ifndef TOISE_KIT_GEOMETRY_H
#define TOISE_KIT_GEOMETRY_H

#include <toise/linalg.h>
#include <toise/manifold.h>

/* A view of `data` in the shape of the call's matrices. */
static inline toise_matrix toise_shaped(const toise_manifold_call *call, const double *data)
{
    return toise_view(data, call->rows, call->columns);
}

/* ---- Slots for a manifold that is flat in some coordinates: a point starts with them, and a
 * tangent is a change in them. ---- */

TOISE_API toise_status toise_flat_retract(const void *self, toise_context *context,
                                          toise_manifold_call *call);
TOISE_API toise_status toise_flat_distance2(const void *self, toise_context *context,
                                            toise_manifold_call *call);
TOISE_API toise_status toise_flat_distances2(const void *self, toise_context *context,
                                             toise_manifold_call *call);
/* It asks `retract` to make a point from the mean coordinates, as a step from zeros. */
TOISE_API toise_status toise_flat_mean(const void *self, toise_context *context,
                                       toise_manifold_call *call);

/* For any manifold whose tangents are changes in its matrix. */
TOISE_API toise_status toise_flat_velocity(const void *self, toise_context *context,
                                           toise_manifold_call *call);

/* ---- Matrices with orthonormal columns ---- */

/* In place: a, which has no more columns than rows, becomes the nearest such matrix. */
TOISE_API toise_status toise_orthonormalize(toise_context *context, toise_matrix a);

/* In place: the columns of a lose their parts along the orthonormal columns of `basis`. */
TOISE_API toise_status toise_remove_span(toise_context *context, toise_matrix basis,
                                         toise_matrix a);

/* The slots that stiefel and grassmann share. Points and tangents are the matrices themselves. */
TOISE_API toise_status toise_orthonormal_sizes(const void *self, toise_context *context,
                                               toise_manifold_call *call);
TOISE_API toise_status toise_orthonormal_project(const void *self, toise_context *context,
                                                 toise_manifold_call *call);
TOISE_API toise_status toise_orthonormal_retract(const void *self, toise_context *context,
                                                 toise_manifold_call *call);

/* ---- Symmetric matrices as points and tangents ---- */

/* A packed matrix is its diagonal, and then the entries below it times sqrt(2): half the room, and
 * the dot product of two is their Frobenius product. */
static inline int64_t toise_packed_size(int64_t order)
{
    return order * (order + 1) / 2;
}

/* Packs the symmetric part of a square matrix. */
TOISE_API void toise_pack_symmetric(toise_matrix a, double *packed);

/* a = factor times the packed matrix */
TOISE_API void toise_unpack_symmetric(const double *packed, double factor, toise_matrix a);

/* In place, for square matrices: a becomes b^T a b (TOISE_ATB) or b a b^T (TOISE_ABT). */
TOISE_API toise_status toise_congruence(toise_context *context, toise_product product,
                                        toise_matrix b, toise_matrix a);

/* to = (from + from^T) / 2. They may be the same matrix. */
TOISE_API void toise_symmetrize(toise_matrix from, toise_matrix to);

/* Fails with TOISE_DOMAIN, and the advice to shrink, unless the symmetric part of `a` is positive
 * definite by more than rounding. The units of its columns do not count. Call it on a user's matrix
 * before toise_space_project, which moves any matrix to the manifold. */
TOISE_API toise_status toise_require_definite(toise_context *context, toise_matrix a);

/* The nearest positive definite matrix is singular, unless it is the matrix itself. This stops just
 * short of it: every value rises to at least a tiny share of the largest. */
TOISE_API void toise_make_positive(int64_t count, double *values);

/* The symmetric part of `a`, with its eigenvalues made positive, and its Cholesky factor with zeros
 * above the diagonal. */
TOISE_API toise_status toise_nearest_positive(toise_context *context, toise_matrix a,
                                              toise_matrix nearest, toise_matrix lower);

/* As toise_eigen, for that same matrix. Each eigenvalue is accurate to its own size. */
TOISE_API toise_status toise_positive_eigen(toise_context *context, toise_matrix a, double *values,
                                            toise_matrix vectors);

/* The slots of the positive definite matrices under the affine-invariant metric, which the
 * manifolds spd and spd_unit share (Pennec, Fillard and Ayache, 2006).
 *
 * A point A = F F^T keeps F^T, F^-1 and log det A. A tangent V is the packed matrix F^-1 V F^-T. A
 * step multiplies F by a function of that matrix, so that this frame moves in parallel. */

TOISE_API toise_status toise_spd_sizes(const void *self, toise_context *context,
                                       toise_manifold_call *call);
TOISE_API toise_status toise_spd_project(const void *self, toise_context *context,
                                         toise_manifold_call *call);
TOISE_API toise_status toise_spd_retract(const void *self, toise_context *context,
                                         toise_manifold_call *call);
TOISE_API toise_status toise_spd_gradient(const void *self, toise_context *context,
                                          toise_manifold_call *call);
TOISE_API toise_status toise_spd_matrix(const void *self, toise_context *context,
                                        toise_manifold_call *call);
TOISE_API toise_status toise_spd_factor(const void *self, toise_context *context,
                                        toise_manifold_call *call);
TOISE_API toise_status toise_spd_whitened_gradient(const void *self, toise_context *context,
                                                   toise_manifold_call *call);
TOISE_API toise_status toise_spd_distance2(const void *self, toise_context *context,
                                           toise_manifold_call *call);
TOISE_API toise_status toise_spd_velocity(const void *self, toise_context *context,
                                          toise_manifold_call *call);
TOISE_API toise_status toise_spd_log(const void *self, toise_context *context,
                                     toise_manifold_call *call);
TOISE_API toise_status toise_spd_exp(const void *self, toise_context *context,
                                     toise_manifold_call *call);
TOISE_API toise_status toise_spd_mean(const void *self, toise_context *context,
                                      toise_manifold_call *call);
TOISE_API toise_status toise_spd_distances2(const void *self, toise_context *context,
                                            toise_manifold_call *call);

/* Scales a point to determinant 1. */
TOISE_API void toise_spd_normalize(const toise_context *context, int64_t order, double *point);

#endif
