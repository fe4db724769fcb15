/* Calling a manifold's slots. */
#ifndef MINIMIZE_SPACE_H
#define MINIMIZE_SPACE_H

#include <toise/manifold.h>

static inline const toise_manifold *slots_of(const toise_space *space)
{
    return (const toise_manifold *)toise_part_plugin(space->manifold);
}

static inline toise_matrix shaped(const toise_space *space, const double *data)
{
    return toise_view(data, space->rows, space->columns);
}

/* Slots are promised a matrix of the space's shape, without gaps. */
toise_status close_gaps(toise_context *context, const toise_space *space, toise_matrix *matrix);

/* Fills in the sizes, calls the slot, and rewinds its scratch. */
toise_status invoke(toise_context *context, const toise_space *space, toise_manifold_slot slot,
                    toise_manifold_call *call);

#endif
