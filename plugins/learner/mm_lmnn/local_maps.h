/* The stage of mm_lmnn. The distance from a query to a training row is Euclidean after both are
 * multiplied by the square map of that row's class. */
#ifndef MM_LMNN_LOCAL_MAPS_H
#define MM_LMNN_LOCAL_MAPS_H

#include <toise/kit/voting.h>

typedef struct {
    const toise_voters *voters;
    toise_matrix maps; /* One above the other. */
    const struct class_indexes *classes;
} local_maps;

static inline toise_matrix map_of_class(toise_matrix maps, int64_t label)
{
    return toise_rows(maps, label * maps.columns, maps.columns);
}

toise_status local_maps_add_stage(toise_context *context, toise_fitting *fitting, toise_matrix rows,
                                  toise_matrix maps, int64_t k);

toise_status local_maps_open(void *stage, toise_context *context, toise_opening *opening);

/* Where the second row of a pair is no training row, it has no class, and no map is applied. */
toise_status local_maps_distance(const void *stage, toise_context *context, toise_query *query);

#endif
