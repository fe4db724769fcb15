/* The forest as a distance: the share of its trees that part two rows. A search meets only the rows
 * that share a leaf with the query. */
#include "stage.h"

#include <stdatomic.h>
#include <toise/kit/voting.h>
#include <toise/row_source.h>

enum {
    PACKED_BINS = 6, /* In the 53 bits of one number of the state. */
    BIN_BITS = 8,
    SEARCH_BLOCK = 64, /* Queries in a task. */
};

static int64_t packed_width(toise_edges edges)
{
    return (edges.columns + PACKED_BINS - 1) / PACKED_BINS;
}

/* A row is kept as its bins, which is all that the trees ask of it. */
static toise_status pack_rows(toise_context *context, toise_edges edges, toise_matrix x,
                              toise_matrix *packed)
{
    toise_bins bins;
    TOISE_TRY(toise_bin_rows(context, edges, x, &bins));
    TOISE_TRY(toise_scratch_matrix(context, x.rows, packed_width(edges), packed));
    for (int64_t c = 0; c < x.columns; c++) {
        const double place = (double)((int64_t)1 << c % PACKED_BINS * BIN_BITS);
        for (int64_t i = 0; i < x.rows; i++) {
            toise_row(*packed, i)[c / PACKED_BINS] += place * bins.bins[c * bins.stride + i];
        }
    }
    return TOISE_OK;
}

static toise_status unpack_rows(toise_context *context, toise_edges edges, toise_matrix packed,
                                toise_bins *bins)
{
    *bins = (toise_bins){.edges = edges, .rows = packed.rows, .stride = packed.rows};
    TOISE_SCRATCH(context, bins->bins, edges.columns * packed.rows);
    for (int64_t c = 0; c < edges.columns; c++) {
        for (int64_t i = 0; i < packed.rows; i++) {
            const int64_t bits = (int64_t)toise_row(packed, i)[c / PACKED_BINS];
            bins->bins[c * bins->stride + i] = (uint8_t)(bits >> c % PACKED_BINS * BIN_BITS);
        }
    }
    return TOISE_OK;
}

static toise_status column_of_labels(toise_context *context, int64_t count, const int32_t *labels,
                                     toise_matrix *column)
{
    TOISE_TRY(toise_scratch_matrix(context, count, 1, column));
    for (int64_t i = 0; i < count; i++) {
        column->data[i] = labels[i];
    }
    return TOISE_OK;
}

toise_status save_rows(toise_context *context, const toise_data *data, toise_map *state)
{
    toise_trees *saved = NULL; /* They have fewer edges than those that were grown. */
    toise_matrix kept;
    TOISE_HOLD(context, saved,
               toise_open_trees(context, state, data->x.columns, TOISE_MOST_LEAVES, &saved));
    TOISE_TRY(pack_rows(context, saved->edges, data->x, &kept));
    TOISE_TRY(toise_map_set_matrix(context, state, "rows", kept));
    if (!data->labels) {
        return TOISE_OK;
    }
    TOISE_TRY(column_of_labels(context, data->x.rows, data->labels, &kept));
    return toise_map_set_matrix(context, state, "labels", kept);
}

toise_status open_rows(toise_context *context, forest_stage *self, toise_opening *opening)
{
    const toise_map *state = opening->state;
    opening->holds_rows = toise_map_find(state, "rows") >= 0;
    if (!opening->holds_rows) {
        return TOISE_OK;
    }
    TOISE_TRY(expect_whole(context, state, "rows", -1, packed_width(self->trees->edges),
                           ldexp(1, PACKED_BINS * BIN_BITS) - 1, &self->rows));
    if (self->class_count == 0) {
        return TOISE_OK;
    }
    return expect_whole(context, state, "labels", self->rows.rows, 1, (double)self->class_count - 1,
                        &self->labels);
}

static toise_status require_rows(toise_context *context, const forest_stage *self)
{
    if (self->rows.rows == 0) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the forest was fitted with keep_rows = false, so it has no neighbors");
    }
    return TOISE_OK;
}

toise_status add_rows(const void *stage, toise_context *context, toise_addition *addition)
{
    const forest_stage *self = stage;
    toise_matrix added;
    TOISE_TRY(require_rows(context, self));
    addition->earlier_rows = self->rows.rows;
    TOISE_TRY(pack_rows(context, self->trees->edges, addition->x, &added));
    TOISE_TRY(toise_append_rows(context, addition->state, "rows", added));
    if (self->class_count == 0) {
        return TOISE_OK;
    }
    TOISE_TRY(column_of_labels(context, addition->x.rows, addition->labels, &added));
    return toise_append_rows(context, addition->state, "labels", added);
}

/* ---- The index. For each tree it has where each leaf's rows start, where the last one's end, and
 * then the rows. ---- */

typedef struct {
    int32_t *starts;
    int32_t *rows;
} tree_index;

static tree_index index_of_tree(const forest_stage *self, int32_t *index, int64_t tree)
{
    const int64_t *first_leaves = self->trees->first_leaves;
    index += tree * (self->rows.rows + 1);
    return (tree_index){index + first_leaves[tree], index + first_leaves[tree + 1] + 1};
}

typedef struct {
    const forest_stage *stage;
    toise_bins bins;
    int32_t *index;
} indexing;

static toise_status index_tree(void *state, toise_context *context, int64_t tree)
{
    const indexing *job = state;
    const tree_index own = index_of_tree(job->stage, job->index, tree);
    int32_t *leaves;
    TOISE_SCRATCH(context, leaves, job->bins.rows);
    toise_find_leaves(job->stage->trees, tree, &job->bins, leaves);
    for (int64_t i = 0; i < job->bins.rows; i++) {
        own.starts[leaves[i]]++;
    }
    for (int32_t *start = own.starts + 1; start < own.rows; start++) {
        start[0] += start[-1];
    }
    for (int32_t i = 0; i < job->bins.rows; i++) {
        own.rows[--own.starts[leaves[i]]] = i;
    }
    return toise_poll(context);
}

/* Threads that search at once may each make an index. The cache keeps the first. */
static toise_status get_index(toise_context *context, const forest_stage *self, int32_t **index)
{
    *index = atomic_load(&self->cache->index);
    if (*index) {
        return TOISE_OK;
    }
    const toise_linked_trees *trees = self->trees;
    const int64_t size = trees->count * (self->rows.rows + 1) + trees->first_leaves[trees->count];
    indexing job = {.stage = self, .index = toise_object_new(context, size, sizeof(int32_t), NULL)};
    if (!job.index) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, job.index));
    TOISE_TRY(unpack_rows(context, trees->edges, self->rows, &job.bins));
    TOISE_TRY(
        toise_parallel(context, trees->count, walk_work(self, job.bins.rows), index_tree, &job));
    if (atomic_compare_exchange_strong(&self->cache->index, index, job.index)) {
        *index = toise_retain(job.index);
    }
    return TOISE_OK;
}

/* ---- Searching ---- */

typedef struct {
    const forest_stage *stage;
    int32_t *index;
    toise_lookup best; /* It holds the distances themselves, not their squares. */
} searching;

typedef struct {
    int32_t *shared; /* For each kept row, its leaves in common with the query; left as zeros. */
    int32_t *met;    /* The rows that have any. */
} tally;

/* The query's leaf in tree t is leaves[t * SEARCH_BLOCK]. */
static void search_row(const searching *job, int64_t query, const int32_t *leaves, tally counts)
{
    const int64_t trees = job->stage->trees->count;
    int64_t met = 0;
    for (int64_t t = 0; t < trees; t++) {
        const tree_index own = index_of_tree(job->stage, job->index, t);
        const int32_t *bounds = own.starts + leaves[t * SEARCH_BLOCK];
        for (int32_t at = bounds[0], end = bounds[1]; at < end; at++) {
            counts.met[met] = own.rows[at];
            met += counts.shared[own.rows[at]]++ == 0;
        }
    }
    /* If those are too few, the first of the others follow them, at the distance 1. */
    for (int32_t row = 0; met < job->best.k; row++) {
        counts.met[met] = row;
        met += counts.shared[row] == 0;
    }
    for (int64_t i = 0; i < job->best.k; i++) {
        job->best.rows[query * job->best.k + i] = -1;
    }
    for (const int32_t *row = counts.met; row < counts.met + met; row++) {
        toise_lookup_offer(&job->best, query, *row,
                           (double)(trees - counts.shared[*row]) / (double)trees);
        counts.shared[*row] = 0;
    }
}

static toise_status search_block(void *state, toise_context *context, int64_t block)
{
    const searching *job = state;
    const toise_linked_trees *trees = job->stage->trees;
    const toise_matrix x = toise_rows(job->best.queries, block * SEARCH_BLOCK, SEARCH_BLOCK);
    toise_bins bins;
    int32_t *leaves;
    tally counts;
    TOISE_TRY(toise_bin_rows(context, trees->edges, x, &bins));
    TOISE_SCRATCH(context, leaves, trees->count * SEARCH_BLOCK);
    TOISE_SCRATCH(context, counts.shared, job->stage->rows.rows);
    TOISE_SCRATCH(context, counts.met, job->stage->rows.rows + 1);
    for (int64_t t = 0; t < trees->count; t++) {
        toise_find_leaves(trees, t, &bins, leaves + t * SEARCH_BLOCK);
    }
    for (int64_t i = 0; i < x.rows; i++) {
        search_row(job, block * SEARCH_BLOCK + i, leaves + i, counts);
        TOISE_TRY(toise_poll(context));
    }
    return TOISE_OK;
}

toise_status find_neighbors(const void *stage, toise_context *context, toise_query *query)
{
    const forest_stage *self = stage;
    const int64_t k = query->k;
    searching job = {.stage = self,
                     .best = {.size = sizeof job.best,
                              .queries = query->x,
                              .k = k,
                              .rows = query->rows,
                              .distances2 = query->distances}};
    TOISE_TRY(require_rows(context, self));
    query->k = k < self->rows.rows ? k : self->rows.rows;
    TOISE_TRY(toise_require_voters(context, k, self->rows.rows));
    TOISE_TRY(get_index(context, self, &job.index));
    TOISE_TRY(toise_parallel(context, (query->x.rows + SEARCH_BLOCK - 1) / SEARCH_BLOCK,
                             walk_work(self, query->x.rows), search_block, &job));
    for (int64_t i = 0; query->labels && i < query->x.rows * k; i++) {
        query->labels[i] =
            self->labels.data ? (int32_t)*toise_row(self->labels, query->rows[i]) : -1;
    }
    return TOISE_OK;
}

toise_status measure_distance(const void *stage, toise_context *context, toise_query *query)
{
    const toise_linked_trees *trees = ((const forest_stage *)stage)->trees;
    const toise_matrix sides[] = {query->x, query->other};
    const int64_t count = query->x.rows;
    toise_bins bins[2];
    int32_t *leaves;
    int32_t *parted;
    TOISE_SCRATCH(context, leaves, 2 * count);
    TOISE_SCRATCH(context, parted, count);
    for (int side = 0; side < 2; side++) {
        TOISE_TRY(toise_bin_rows(context, trees->edges, sides[side], &bins[side]));
    }
    for (int64_t t = 0; t < trees->count; t++) {
        toise_find_leaves(trees, t, &bins[0], leaves);
        toise_find_leaves(trees, t, &bins[1], leaves + count);
        for (int64_t i = 0; i < count; i++) {
            parted[i] += leaves[i] != leaves[count + i];
        }
        TOISE_TRY(toise_poll(context));
    }
    for (int64_t i = 0; i < count; i++) {
        query->distances[i] = (double)parted[i] / (double)trees->count;
    }
    return TOISE_OK;
}
