/* Calling a manifold's slots. */
#ifndef MINIMIZE_SPACE_H
#define MINIMIZE_SPACE_H

#include <string.h>
#include <toise/manifold.h>

static inline const toise_manifold *slots_of(const toise_space *space)
{
    return (const toise_manifold *)toise_part_plugin(space->manifold);
}

static inline toise_matrix shaped(const toise_space *space, const double *data)
{
    return toise_view(data, space->rows, space->columns);
}

static inline void copy_point(const toise_space *space, const double *from, double *to)
{
    memcpy(to, from, (size_t)space->point_size * sizeof(double));
}

/* For a default that is written as a slot. */
static inline toise_space space_of_call(const void *self, const toise_manifold_call *call)
{
    return (toise_space){toise_self_part(self), call->rows, call->columns, call->point_size,
                         call->tangent_size};
}

/* Slots are promised a matrix of the space's shape, without gaps. */
toise_status close_gaps(toise_context *context, const toise_space *space, toise_matrix *matrix);

/* Fills in the sizes, calls the slot, and rewinds its scratch. */
toise_status invoke(toise_context *context, const toise_space *space, toise_manifold_slot slot,
                    toise_manifold_call *call);

/* Refuses a manifold that has neither `distance2` nor `log`, from which to derive `wanted`. */
toise_status require_distance(toise_context *context, const toise_space *space, const char *wanted);

#endif
