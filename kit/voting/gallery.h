/* The inside of a gallery: gallery.c keeps its rows, and gallery_search.c searches them. */
#ifndef VOTING_GALLERY_H
#define VOTING_GALLERY_H

#include "neighbors/rows.h"
#include "voting/point_set.h"

#include <float.h>
#include <math.h>
#include <stdatomic.h>
#include <toise/kit/gallery.h>
#include <toise/neighbors.h>

/* An object, which the galleries that have these rows share. */
typedef struct {
    const toise_array *array;
    row_view x;
    _Atomic(toise_index *) tree; /* NULL until it is built. */
    _Atomic int64_t queries;     /* Those that a tree would have served. */
} gallery_block;

struct toise_gallery {
    int64_t count;
    int64_t columns;
    bool rounds;       /* Queries and new rows are rounded to floats. */
    point_set *points; /* On a manifold, in place of the blocks. */
    /* If set, the search is by this distance of the stage before: see toise_opening. */
    const void *given_stage;
    toise_stage_slot given_distance;
    int64_t block_count;
    gallery_block *blocks[];
};

/* The nearest float, or the value itself if floats are too small or too large to hold it well. */
static inline double rounded(double value)
{
    return fabs(value) >= FLT_MIN && fabs(value) <= FLT_MAX ? (float)value : value;
}

void round_rows(toise_matrix x);

/* Opens the gallery of a state, and shares the blocks that it has in common with `earlier`, unless
 * that is NULL. The caller releases it, even after a failure. */
toise_status gallery_new(toise_context *context, const toise_map *state, int64_t columns,
                         const toise_gallery *earlier, toise_gallery **gallery);

/* Makes a new gallery search by the opening's given distance, if it has one. */
void gallery_take_distance(toise_gallery *self, toise_opening *opening);

/* Changes the gallery's state, to have these rows too. */
toise_status gallery_add(toise_context *context, const toise_gallery *self, toise_matrix x,
                         toise_map *state);

/* As toise_index_search, but without tags. It leaves scratch for the caller to rewind. */
toise_status gallery_search(toise_context *context, const toise_gallery *self,
                            const toise_lookup *lookup);

#endif
