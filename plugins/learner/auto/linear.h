/* The linear route: linear.c chooses among the maps that maps.c lists. */
#ifndef AUTO_LINEAR_H
#define AUTO_LINEAR_H

#include "auto.h"

#include <string.h>

typedef struct {
    const toise_data *data;
    int64_t dims; /* Or 0. */
    bool is_vectors;
    bool has_tuples;
    bool is_huge; /* There is time for one fit alone. */
} map_problem;

static inline bool has_tuples(const toise_data *data)
{
    return data->similar.count > 0 || data->triplets.count > 0;
}

static inline bool is_retrieval(const toise_part *measure)
{
    const char *name = toise_part_plugin(measure)->name;
    return strcmp(name, "map") == 0 || strcmp(name, "recall") == 0;
}

/* Whether the rows look like an encoder's vectors or counts of words, and not like a table: they
 * are sparse, or of length 1, or have many columns of which none has a unit of its own. */
toise_status look_like_vectors(toise_context *context, const toise_data *data, bool *vectors);

/* Adds the stages of each candidate as text, in order of preference. The first learns nothing,
 * unless it is the only one. */
toise_status list_maps(toise_context *context, const map_problem *problem, toise_list *maps);

#endif
