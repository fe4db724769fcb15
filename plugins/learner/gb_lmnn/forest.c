#include "forest.h"

#include <float.h>

enum { BLOCK = 128 }; /* Rows that pass through a tree while it is in the cache. */

void forest_set_tree(const forest *self, int64_t number, toise_edges edges, toise_tree tree,
                     int64_t *places)
{
    /* A node without a cut sends every row to its first child. */
    const int64_t nodes = self->columns.columns;
    toise_fill(toise_rows(self->thresholds, number, 1), DBL_MAX);
    places[0] = 0;
    for (int64_t k = 0; k < tree.cut_count; k++) {
        const toise_cut cut = tree.cuts[k];
        const int64_t node = places[cut.leaf];
        toise_row(self->columns, number)[node] = cut.column;
        toise_row(self->thresholds, number)[node] =
            edges.values[edges.starts[cut.column] + cut.last_bin - 1];
        places[cut.leaf] = 2 * node + 1;
        places[k + 1] = 2 * node + 2;
    }
    for (int64_t leaf = 0; leaf <= tree.cut_count; leaf++) {
        while (places[leaf] < nodes) {
            places[leaf] = 2 * places[leaf] + 1;
        }
        places[leaf] += (number << self->depth) - nodes;
    }
}

toise_status forest_add_stage(toise_context *context, toise_fitting *fitting, const forest *self)
{
    toise_map *state;
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    TOISE_TRY(toise_map_set(context, state, "depth", toise_number((double)self->depth)));
    TOISE_TRY(toise_map_set_matrix(context, state, "mean", self->mean));
    TOISE_TRY(toise_map_set_matrix(context, state, "components", self->components));
    TOISE_TRY(toise_map_set_matrix(context, state, "columns", self->columns));
    TOISE_TRY(toise_map_set_matrix(context, state, "thresholds", self->thresholds));
    TOISE_TRY(toise_map_set_matrix(context, state, "leaves", self->leaves));
    return toise_add_stage(context, fitting, state);
}

toise_status forest_open(void *stage, toise_context *context, toise_opening *opening)
{
    forest *self = stage;
    const toise_map *state = opening->state;
    const int64_t inputs = opening->inputs;
    TOISE_TRY(toise_expect_integer(context, state, "depth", 1, MAX_DEPTH, &self->depth));
    const int64_t leaves = (int64_t)1 << self->depth;
    TOISE_TRY(toise_expect_matrix(context, state, "mean", 1, inputs, &self->mean));
    TOISE_TRY(toise_expect_matrix(context, state, "components", inputs, -1, &self->components));
    opening->outputs = self->components.columns;
    TOISE_TRY(toise_expect_matrix(context, state, "columns", -1, leaves - 1, &self->columns));
    const int64_t trees = self->columns.rows;
    TOISE_TRY(
        toise_expect_matrix(context, state, "thresholds", trees, leaves - 1, &self->thresholds));
    TOISE_TRY(toise_expect_matrix(context, state, "leaves", trees * leaves, opening->outputs,
                                  &self->leaves));
    for (int64_t tree = 0; tree < trees; tree++) {
        for (int64_t node = 0; node < leaves - 1; node++) {
            const double column = toise_row(self->columns, tree)[node];
            if (column < 0 || column >= (double)inputs || column != floor(column)) {
                return TOISE_FAIL(context, TOISE_INVALID,
                                  "\"columns\" holds %g, which is no column of the data", column);
            }
        }
    }
    return TOISE_OK;
}

static const double *find_leaf(const forest *self, int64_t tree, const double *row)
{
    const double *columns = toise_row(self->columns, tree);
    const double *thresholds = toise_row(self->thresholds, tree);
    int64_t node = 0;
    for (int64_t level = 0; level < self->depth; level++) {
        node = 2 * node + 1 + (row[(int64_t)columns[node]] > thresholds[node]);
    }
    return toise_row(self->leaves, (tree << self->depth) + node - self->columns.columns);
}

typedef struct {
    const forest *self;
    const toise_query *query;
} transform_job;

static toise_status transform_block(void *state, toise_context *context, int64_t block)
{
    const transform_job *job = state;
    const forest *self = job->self;
    const toise_matrix x = toise_rows(job->query->x, block * BLOCK, BLOCK);
    const toise_matrix z = toise_rows(job->query->result, block * BLOCK, BLOCK);
    toise_matrix centered;
    TOISE_TRY(toise_scratch_matrix(context, x.rows, x.columns, &centered));
    toise_subtract_row(x, self->mean.data, centered);
    toise_multiply(context, TOISE_AB, centered, self->components, z);
    for (int64_t tree = 0; tree < self->columns.rows; tree++) {
        for (int64_t i = 0; i < x.rows; i++) {
            const double *leaf = find_leaf(self, tree, toise_row(x, i));
            toise_add_scaled(context, z.columns, 1, leaf, toise_row(z, i));
        }
    }
    return toise_poll(context);
}

toise_status forest_transform(const void *stage, toise_context *context, toise_query *query)
{
    const forest *self = stage;
    transform_job job = {self, query};
    const int64_t row_work = (self->columns.rows + query->x.columns) * (query->result.columns + 16);
    return toise_parallel(context, (query->x.rows + BLOCK - 1) / BLOCK,
                          (double)query->x.rows * (double)row_work, transform_block, &job);
}
