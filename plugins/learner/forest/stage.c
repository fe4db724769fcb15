#include "stage.h"

/* Up to so many queries go one by one, each through all the trees at once. */
enum { FEW_QUERIES = 3 };

static toise_status save_sizes(toise_context *context, const leaf_table *table, int64_t leaf_count,
                               toise_map *state)
{
    toise_array *sizes = NULL;
    TOISE_HOLD(context, sizes, toise_array_new(context, 1, leaf_count, &sizes));
    for (int64_t leaf = 0; leaf < leaf_count; leaf++) {
        sizes->matrix.data[leaf] = (double)(table->starts[leaf + 1] - table->starts[leaf]);
    }
    return toise_map_set(context, state, "leaf_sizes", toise_array_value(sizes));
}

toise_status save_leaves(toise_context *context, const leaf_table *table, int64_t leaf_count,
                         toise_calibration calibration, toise_map *state)
{
    const int64_t count = table->starts[leaf_count];
    TOISE_TRY(toise_map_set_matrix(context, state, "values", toise_view(table->values, 1, count)));
    if (table->class_count == 0) {
        const double scale[] = {table->center, table->unit};
        return toise_map_set_matrix(context, state, "scale", toise_view(scale, 1, 2));
    }
    if (table->classes) {
        TOISE_TRY(save_sizes(context, table, leaf_count, state));
        TOISE_TRY(
            toise_map_set_matrix(context, state, "classes", toise_view(table->classes, 1, count)));
    }
    const double weights[] = {calibration.sharpness, calibration.power};
    TOISE_TRY(toise_map_set_matrix(context, state, "calibration", toise_view(weights, 1, 2)));
    return toise_map_set(context, state, "class_count", toise_number((double)table->class_count));
}

toise_status expect_whole(toise_context *context, const toise_map *state, const char *key,
                          int64_t rows, int64_t columns, double most, toise_matrix *matrix)
{
    TOISE_TRY(toise_expect_matrix(context, state, key, rows, columns, matrix));
    for (int64_t i = 0; i < matrix->rows; i++) {
        for (int64_t c = 0; c < matrix->columns; c++) {
            const double entry = toise_row(*matrix, i)[c];
            if (entry < 0 || entry > most || entry != (double)(int64_t)entry) {
                return TOISE_FAIL(context, TOISE_INVALID,
                                  "\"%s\" holds %g, which is no whole number from 0 to %g", key,
                                  entry, most);
            }
        }
    }
    return TOISE_OK;
}

static toise_status open_scale(toise_context *context, forest_stage *self, const toise_map *state)
{
    toise_matrix pair;
    if (self->class_count == 0) {
        TOISE_TRY(toise_expect_matrix(context, state, "scale", 1, 2, &pair));
        self->table.center = pair.data[0];
        self->table.unit = pair.data[1];
        return TOISE_OK;
    }
    TOISE_TRY(toise_expect_matrix(context, state, "calibration", 1, 2, &pair));
    self->calibration = (toise_calibration){pair.data[0], pair.data[1]};
    return toise_expect_integer(context, state, "class_count", 2, self->class_count,
                                &self->table.class_count);
}

static toise_status open_leaves(toise_context *context, forest_stage *self, const toise_map *state,
                                int64_t leaf_count)
{
    leaf_table *table = &self->table;
    const double classes = (double)table->class_count;
    int64_t count = leaf_count;
    toise_matrix found;
    if (classes > 2) {
        int64_t *starts = self->cache->starts;
        TOISE_TRY(expect_whole(context, state, "leaf_sizes", 1, leaf_count, classes, &found));
        for (int64_t leaf = 0; leaf < leaf_count; leaf++) {
            starts[leaf + 1] = starts[leaf] + (int64_t)found.data[leaf];
        }
        count = starts[leaf_count];
        TOISE_TRY(expect_whole(context, state, "classes", 1, count, classes - 1, &found));
        table->starts = starts;
        table->classes = found.data;
    }
    TOISE_TRY(toise_expect_matrix(context, state, "values", 1, count, &found));
    table->values = found.data;
    return TOISE_OK;
}

static void destroy_cache(void *object)
{
    forest_cache *cache = object;
    toise_release(cache->trees);
    toise_release(cache->index);
}

toise_status open_stage(void *stage, toise_context *context, toise_opening *opening)
{
    forest_stage *self = stage;
    const toise_map *state = opening->state;
    toise_trees *trees = NULL;
    toise_linked_trees *linked = NULL;
    self->class_count = opening->class_count;
    TOISE_TRY(open_scale(context, self, state));
    TOISE_HOLD(context, trees,
               toise_open_trees(context, state, opening->inputs, TOISE_MOST_LEAVES, &trees));
    if (trees->count == 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "the forest has no trees");
    }
    TOISE_HOLD(context, linked, toise_link_trees(context, trees, &linked));
    const int64_t leaf_count = linked->first_leaves[linked->count];
    const size_t starts = self->table.class_count > 2 ? (size_t)leaf_count + 1 : 0;
    self->cache = toise_object_new(context, 1, sizeof(forest_cache) + starts * sizeof(int64_t),
                                   destroy_cache);
    if (!self->cache) {
        return TOISE_NO_MEMORY;
    }
    opening->cache = self->cache;
    self->trees = self->cache->trees = toise_retain(linked);
    TOISE_TRY(open_leaves(context, self, state, leaf_count));
    return open_rows(context, self, opening);
}

typedef struct {
    const forest_stage *stage;
    const toise_query *query;
} predicting;

typedef struct {
    const toise_linked_trees *trees;
    leaf_table table;
    toise_matrix sums;
} summing;

static void add_tree(void *state, int64_t tree, const int32_t *leaves)
{
    const summing job = *(const summing *)state;
    const int64_t first = job.trees->first_leaves[tree];
#pragma GCC unroll 4
    for (int64_t i = 0; i < job.sums.rows; i++) {
        add_leaf(&job.table, first + leaves[i], toise_row(job.sums, i));
    }
}

/* Both ways add a row's leaves in the same order, and so give the same bits. */
static toise_status add_leaves(toise_context *context, const toise_linked_trees *trees,
                               leaf_table table, const toise_bins *bins, toise_matrix sums)
{
    if (bins->rows > FEW_QUERIES) {
        return toise_visit_leaves(context, trees, bins, add_tree, &(summing){trees, table, sums});
    }
    int32_t *leaves;
    TOISE_SCRATCH(context, leaves, trees->count);
    for (int64_t i = 0; i < bins->rows; i++) {
        toise_find_row_leaves(trees, bins, i, leaves);
        for (int64_t t = 0; t < trees->count; t++) {
            add_leaf(&table, trees->first_leaves[t] + leaves[t], toise_row(sums, i));
        }
    }
    return TOISE_OK;
}

static toise_status predict_block(void *state, toise_context *context, int64_t block)
{
    const predicting *job = state;
    const toise_linked_trees *trees = job->stage->trees;
    const leaf_table table = job->stage->table;
    const toise_matrix x = toise_rows(job->query->x, block * QUERY_BLOCK, QUERY_BLOCK);
    const toise_matrix result = toise_rows(job->query->result, block * QUERY_BLOCK, QUERY_BLOCK);
    toise_bins bins;
    TOISE_TRY(toise_bin_rows(context, trees->edges, x, &bins));
    toise_fill(result, 0);
    TOISE_TRY(add_leaves(context, trees, table, &bins, result));
    for (int64_t i = 0; i < x.rows; i++) {
        finish_scores(&table, trees->count, toise_row(result, i));
    }
    if (table.class_count > 0) {
        toise_calibrate(context, job->stage->calibration,
                        toise_columns(result, 0, table.class_count));
    }
    return toise_poll(context);
}

toise_status predict_scores(const void *stage, toise_context *context, toise_query *query)
{
    return toise_parallel(context, (query->x.rows + QUERY_BLOCK - 1) / QUERY_BLOCK,
                          walk_work(stage, query->x.rows), predict_block,
                          &(predicting){stage, query});
}

toise_status predict_classes(const void *stage, toise_context *context, toise_query *query)
{
    const int64_t classes = ((const forest_stage *)stage)->class_count;
    return toise_predict_most_probable(stage, context, query, classes, predict_scores);
}
