/* The rows that a stage searches, as points of the manifold in its state. */
#ifndef VOTING_POINT_SET_H
#define VOTING_POINT_SET_H

#include <toise/kit/spaces.h>
#include <toise/neighbors.h>

/* An object, which borrows its manifold from the state. */
typedef struct {
    toise_space space;
    toise_matrix points;
    /* Only for many points, under curvature that is nowhere positive: a point amid the others, and
     * the tangent from it to each. No two points are nearer than their tangents are. */
    double *base;
    toise_matrix tangents;
} point_set;

static inline bool has_space(const toise_opening *opening)
{
    return toise_map_find(opening->state, TOISE_SPACE) >= 0;
}

/* `x` may have no rows. `earlier` is NULL, or the set of its first rows. The caller releases the
 * set, even after a failure. */
toise_status point_set_new(toise_context *context, const toise_opening *opening, toise_matrix x,
                           const point_set *earlier, point_set **set);

/* As toise_index_search, but without tags. */
toise_status point_set_search(toise_context *context, const point_set *self,
                              const toise_lookup *lookup);

/* What the slot `distance` does. */
toise_status point_set_distance(toise_context *context, const point_set *self, toise_query *query);

/* Appends the new rows to the state's "rows", unless one is not a point. */
toise_status point_set_add(toise_context *context, const point_set *self, toise_addition *addition);

#endif
