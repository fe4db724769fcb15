/* The slots of the positive definite matrices under the affine-invariant metric, which the
 * manifolds spd and spd_unit share (Pennec, Fillard and Ayache, 2006).
 *
 * A point A = F F^T keeps F^T, F^-1 and log det A. A tangent V is the packed matrix F^-1 V F^-T. A
 * step multiplies F by a function of that matrix, so that this frame moves in parallel. */
#ifndef SUPPORT_SPD_H
#define SUPPORT_SPD_H

#include <toise/manifold.h>

toise_status spd_sizes(const void *self, toise_context *context, toise_manifold_call *call);
toise_status spd_project(const void *self, toise_context *context, toise_manifold_call *call);
toise_status spd_retract(const void *self, toise_context *context, toise_manifold_call *call);
toise_status spd_gradient(const void *self, toise_context *context, toise_manifold_call *call);
toise_status spd_matrix(const void *self, toise_context *context, toise_manifold_call *call);
toise_status spd_factor(const void *self, toise_context *context, toise_manifold_call *call);
toise_status spd_whitened_gradient(const void *self, toise_context *context,
                                   toise_manifold_call *call);
toise_status spd_distance2(const void *self, toise_context *context, toise_manifold_call *call);

/* Scales a point to determinant 1. */
void spd_normalize(const toise_context *context, int64_t order, double *point);

#endif
