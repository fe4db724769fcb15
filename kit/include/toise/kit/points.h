/* Rows of data as points of a manifold, and its tangents as plain vectors. Distances, logarithms
 * and means are in <toise/manifold.h>. */
#ifndef TOISE_KIT_POINTS_H
#define TOISE_KIT_POINTS_H

#include <toise/manifold.h>

/* Writes the point whose matrix has these rows x columns `entries`. Fails with TOISE_DOMAIN if
 * there is none, where toise_space_project would take the nearest. The message gives the cause and
 * the way out, and is made to follow "row 7 is not a point of manifold.spd: ". */
TOISE_API toise_status toise_space_point(toise_context *context, const toise_space *space,
                                         const double *entries, double *point);

/* A matrix in scratch, with `tangent_size` columns, that takes a tangent at `point` to coordinates
 * whose dot product is the manifold's inner product. It has no data if the manifold has no `inner`,
 * since tangents are then such coordinates already. */
TOISE_API toise_status toise_space_frame(toise_context *context, const toise_space *space,
                                         const double *point, toise_matrix *frame);

#endif
