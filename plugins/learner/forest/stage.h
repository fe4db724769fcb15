/* The stage of a forest: its trees, their leaves, and the bins of the rows that it keeps. */
#ifndef FOREST_STAGE_H
#define FOREST_STAGE_H

#include "leaves.h"

#include <toise/kit/calibration.h>
#include <toise/kit/trees.h>
#include <toise/learner.h>

/* Rows that pass through a tree while it is in the cache. */
enum { QUERY_BLOCK = 1024 };

typedef struct {
    toise_linked_trees *trees;
    /* The kept rows by leaf. The first search makes it, since most models are never searched. */
    _Atomic(int32_t *) index;
    int64_t starts[]; /* Of the leaf table. */
} forest_cache;

typedef struct {
    forest_cache *cache;
    const toise_linked_trees *trees;
    leaf_table table; /* Classes that came with added rows are not among its own. */
    int64_t class_count;
    toise_calibration calibration;
    toise_matrix rows; /* Packed bins; empty without keep_rows. */
    toise_matrix labels;
} forest_stage;

/* The work of sending so many rows down all the trees. */
static inline double walk_work(const forest_stage *self, int64_t rows)
{
    return 100 * (double)rows * (double)(self->trees->count + self->trees->edges.columns);
}

/* ---- stage.c ---- */

toise_status save_leaves(toise_context *context, const leaf_table *table, int64_t leaf_count,
                         toise_calibration calibration, toise_map *state);

/* A finite matrix, as toise_expect_matrix reads it, of whole numbers from 0 to `most`. */
toise_status expect_whole(toise_context *context, const toise_map *state, const char *key,
                          int64_t rows, int64_t columns, double most, toise_matrix *matrix);

toise_status open_stage(void *stage, toise_context *context, toise_opening *opening);
toise_status predict_scores(const void *stage, toise_context *context, toise_query *query);
toise_status predict_classes(const void *stage, toise_context *context, toise_query *query);

/* ---- neighbors.c ---- */

/* For a state that has its trees already. */
toise_status save_rows(toise_context *context, const toise_data *data, toise_map *state);
toise_status open_rows(toise_context *context, forest_stage *self, toise_opening *opening);

toise_status add_rows(const void *stage, toise_context *context, toise_addition *addition);
toise_status find_neighbors(const void *stage, toise_context *context, toise_query *query);
toise_status measure_distance(const void *stage, toise_context *context, toise_query *query);

#endif
