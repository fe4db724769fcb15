/* Searching an index. Each query first scans its home leaf, which gives it a radius. Queries with
 * nearby homes then walk the tree as a batch, so that a leaf is fetched once for them all, and each
 * drops out at the boxes that lie beyond its radius. */
#include "neighbors/heap.h"
#include "neighbors/index.h"
#include <toise/parallel.h>

enum { BATCH = 32 * GROUP, POLL_LEAVES = 64 };

typedef struct {
    probe filter;      /* For the tree's images. First, so that it leads back to its query. */
    probe full_filter; /* With axes, for the full images. */
    const double *row;
    const double *projection;
    double norm; /* From index_image, as is the next. */
    double full_norm;
    int64_t home;
    int32_t tag;
    heap best;
} query;

typedef struct {
    const toise_index *index;
    const toise_lookup *lookup;
    const neighbor_loops *loops;
    bool distinct;        /* Leaves out the copies of a row. */
    row_view projections; /* Of the queries, in doubles. */
    int64_t *homes;
    int64_t *order; /* The queries, by home. */
    int64_t batch;
} search;

/* For boxes, the images of two rows d apart are at most d + 2^-24 (2 |q| + d) apart, and (a + b)^2
 * is at most (1 + 2^-11) a^2 + (1 + 2^11) b^2. */
void index_set_radius(const image_set *images, double norm, double radius2, probe *filter)
{
    const double scaled = radius2 * images->scale * images->scale;
    const double padded = scaled * (1 + images->error) + images->underflow;
    filter->limit = (float)(padded - norm);
    filter->reach = (float)(padded * (1 + 0x1p-10) + 0x1p-34 * norm / (1 - images->error));
}

/* Lets through every row as near as the worst so far. Projections are no further apart than the
 * full images, whose reach has twice the margin that it needs: enough for their rounding too. */
static void tighten(const toise_index *index, query *q)
{
    double radius2 = q->best.distances2[0];
    if (index->axes) {
        index_set_radius(&index->full, q->full_norm, radius2, &q->full_filter);
        radius2 = q->full_filter.reach;
    }
    index_set_radius(tree_images(index), q->norm, radius2, &q->filter);
}

/* Measures a row, and keeps it and its copies if they are among the best. */
static void offer(const search *job, query *q, int64_t row)
{
    const toise_index *index = job->index;
    const double distance2 = exact_distance2(index->x, row, q->row);
    const int32_t *tags = job->lookup->row_tags;
    while (row >= 0 && precedes(distance2, row, q->best.distances2[0], q->best.rows[0])) {
        if (!tags || tags[row] != q->tag) {
            replace_worst(q->best, job->lookup->k, distance2, row);
        }
        row = job->distinct || index->distinct == index->x.rows ? -1 : index->next_copy[row];
    }
    tighten(index, q);
}

/* Of the rows that passed, the one with the lowest score. */
static int most_promising(const sifting *sifted, uint64_t passed)
{
    int best = __builtin_ctzll(passed);
    float lowest = sifted->scores[best];
    for (uint64_t rest = passed & (passed - 1); rest; rest &= rest - 1) {
        const int row = __builtin_ctzll(rest);
        const float score = sifted->scores[row];
        best = score < lowest ? row : best;
        lowest = score < lowest ? score : lowest;
    }
    return best;
}

/* Of the rows that passed, those that have the query's tag and no copy. */
static uint64_t excluded(const search *job, const query *q, const int64_t *rows, uint64_t passed)
{
    uint64_t bits = 0;
    for (uint64_t rest = job->lookup->row_tags ? passed : 0; rest; rest &= rest - 1) {
        const int i = __builtin_ctzll(rest);
        bits |= (uint64_t)(job->lookup->row_tags[rows[i]] == q->tag &&
                           job->index->next_copy[rows[i]] < 0)
                << i;
    }
    return bits;
}

/* The first few rows are taken best first, which shrinks the radius soonest. */
static void confirm(const search *job, query *q, const probe *filter, int64_t leaf,
                    const sifting *sifted)
{
    enum { BEST_FIRST = 12 };
    const int64_t *rows = job->index->order + leaf * LEAF;
    uint64_t passed = sifted->passed & ~excluded(job, q, rows, sifted->passed);
    for (int taken = 0; passed; taken++) {
        const int i = taken < BEST_FIRST ? most_promising(sifted, passed) : __builtin_ctzll(passed);
        passed &= ~((uint64_t)1 << i);
        if (sifted->scores[i] < filter->limit) {
            offer(job, q, rows[i]);
        } else if (taken < BEST_FIRST) {
            return;
        }
    }
}

/* Scores a leaf's full images, and measures the rows that pass. The filters lie this many bytes
 * into their queries. */
static void scan_full_images(const search *job, int64_t leaf, int count, probe *const *filters,
                             size_t offset)
{
    const image_set *images = &job->index->full;
    sifting sifted[GROUP];
    for (int first = 0; first < count; first += GROUP) {
        const int size = count - first < GROUP ? count - first : GROUP;
        job->loops->sift(leaf_at(images, leaf), images->columns, size, filters + first, sifted);
        for (int i = 0; i < size; i++) {
            probe *filter = filters[first + i];
            if (sifted[i].passed) {
                confirm(job, (query *)((char *)filter - offset), filter, leaf, &sifted[i]);
            }
        }
    }
}

/* Not inlined, so that its arrays take no room on the stack at each level of the walk. */
__attribute__((noinline)) static void scan_leaf(const search *job, int64_t leaf, int count,
                                                probe *const *probes)
{
    if (!job->index->axes) {
        scan_full_images(job, leaf, count, probes, offsetof(query, filter));
        return;
    }
    const image_set *images = &job->index->projected;
    sifting sifted[GROUP];
    probe *left[BATCH];
    int left_count = 0;
    for (int first = 0; first < count; first += GROUP) {
        const int size = count - first < GROUP ? count - first : GROUP;
        job->loops->sift(leaf_at(images, leaf), images->columns, size, probes + first, sifted);
        for (int i = 0; i < size; i++) {
            left[left_count] = &((query *)probes[first + i])->full_filter;
            left_count += sifted[i].passed != 0;
        }
    }
    scan_full_images(job, leaf, left_count, left, offsetof(query, full_filter));
}

static toise_status walk(toise_context *context, const search *job, toise_branch at, int count,
                         probe *const *probes)
{
    probe *kept[BATCH];
    count = job->loops->reach(&job->index->nodes[at.node].bounds, count, probes, kept);
    if (count == 0) {
        return TOISE_OK;
    }
    if (is_leaf(at)) {
        int visitors = 0;
        for (int i = 0; i < count; i++) {
            kept[visitors] = kept[i];
            visitors += ((query *)kept[i])->home != at.first;
        }
        scan_leaf(job, at.first, visitors, kept);
        return TOISE_OK;
    }
    if (at.end - at.first >= POLL_LEAVES) {
        TOISE_TRY(toise_poll(context));
    }
    const bool nearer = side_of(job->index, at, ((query *)kept[count / 2])->projection);
    TOISE_TRY(walk(context, job, toise_branch_child(at, nearer), count, kept));
    return walk(context, job, toise_branch_child(at, !nearer), count, kept);
}

double index_aim(toise_context *context, const image_set *images, const double *row, float *weights,
                 probe *filter)
{
    const double norm = index_image(context, images, row, weights);
    for (int64_t j = 0; j < images->columns; j++) {
        weights[j] *= -2;
    }
    filter->weights = weights;
    return norm;
}

static void start_query(toise_context *context, const search *job, int64_t number, float *weights,
                        query *q)
{
    const toise_index *index = job->index;
    const toise_lookup *lookup = job->lookup;
    q->row = toise_row(lookup->queries, number);
    q->projection = row_start(job->projections, number);
    q->home = job->homes[number];
    q->tag = lookup->query_tags ? lookup->query_tags[number] : 0;
    q->best = heap_of(lookup, number);
    empty_heap(q->best, lookup->k);
    q->norm = index_aim(context, tree_images(index), q->projection, weights, &q->filter);
    for (int key = 0; key < index->key_count; key++) {
        q->filter.key[key] = weights[index->keys[key]] / -2;
    }
    if (index->axes) {
        q->full_norm = index_aim(context, &index->full, q->row, weights + index->projected.columns,
                                 &q->full_filter);
    }
    tighten(index, q);
}

static toise_status search_batch(void *state, toise_context *context, int64_t batch)
{
    const search *job = state;
    const int64_t columns = job->index->full.columns + job->index->projected.columns;
    const int64_t first = batch * job->batch;
    const int count = (int)toise_rows(job->lookup->queries, first, job->batch).rows;
    query *queries;
    float *weights;
    probe *probes[BATCH];
    TOISE_SCRATCH(context, queries, count);
    TOISE_SCRATCH(context, weights, count * columns);
    for (int i = 0; i < count; i++) {
        if (i + GROUP < count) {
            fetch_row(view_of(job->lookup->queries), job->order[first + i + GROUP]);
        }
        start_query(context, job, job->order[first + i], weights + i * columns, &queries[i]);
        probes[i] = &queries[i].filter;
    }
    for (int start = 0, end = 1; start < count; end++) {
        if (end == count || queries[end].home != queries[start].home) {
            scan_leaf(job, queries[start].home, end - start, probes + start);
            start = end;
        }
    }
    TOISE_TRY(walk(context, job, root_of(job->index), count, probes));
    for (int i = 0; i < count; i++) {
        sort_heap(queries[i].best, job->lookup->k);
    }
    return TOISE_OK;
}

/* A counting sort. With few queries, neighbouring leaves share a bucket. */
static toise_status sort_by_home(toise_context *context, search *job)
{
    const row_view queries = job->projections;
    const int64_t width = 1 + job->index->leaf_count / (4 * queries.rows);
    const int64_t buckets = job->index->leaf_count / width + 1;
    int64_t *starts;
    TOISE_SCRATCH(context, job->homes, queries.rows);
    TOISE_SCRATCH(context, job->order, queries.rows);
    TOISE_SCRATCH(context, starts, buckets + 1);
    for (int64_t i = 0; i < queries.rows; i++) {
        toise_branch at = root_of(job->index);
        while (!is_leaf(at)) {
            at = toise_branch_child(at, side_of(job->index, at, row_start(queries, i)));
        }
        job->homes[i] = at.first;
        starts[at.first / width + 1]++;
    }
    for (int64_t bucket = 0; bucket < buckets; bucket++) {
        starts[bucket + 1] += starts[bucket];
    }
    for (int64_t i = 0; i < queries.rows; i++) {
        job->order[starts[job->homes[i] / width]++] = i;
    }
    return TOISE_OK;
}

static toise_status search_all(toise_context *context, search *job)
{
    const int64_t count = job->lookup->queries.rows;
    const row_view x = job->index->x;
    const double work = (double)count * (double)x.rows * (double)(x.columns + job->lookup->k);
    const int64_t share = GROUP * (1 + (count - 1) / (GROUP * toise_lanes(context, work)));
    job->batch = share < BATCH ? share : BATCH;
    TOISE_TRY(index_project(context, job->index, view_of(job->lookup->queries), &job->projections));
    TOISE_TRY(sort_by_home(context, job));
    if (count <= job->batch) {
        return search_batch(job, context, 0);
    }
    const toise_loop loop = {.size = sizeof loop,
                             .count = (count + job->batch - 1) / job->batch,
                             .work = work,
                             .state = job,
                             .task = search_batch,
                             .name = "finding neighbors"};
    return toise_run_loop(context, &loop);
}

static toise_status check_and_search(toise_context *context, const toise_index *index,
                                     const toise_lookup *lookup, bool distinct)
{
    if (lookup->k < 1 || !lookup->query_tags != !lookup->row_tags) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "a search needs k of at least 1, and both kinds of tag or neither");
    }
    if (lookup->queries.columns != index->x.columns || !toise_is_finite(lookup->queries)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "each query must be %lld finite numbers, as the rows searched are",
                          (long long)index->x.columns);
    }
    if (lookup->queries.rows == 0) {
        return TOISE_OK;
    }
    search job = {.index = index,
                  .lookup = lookup,
                  .distinct = distinct,
                  .loops = TOISE_SIMD_SELECT(context, neighbor_loops)};
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, search_all(context, &job));
}

toise_status toise_index_search(toise_context *context, const toise_index *index,
                                const toise_lookup *lookup)
{
    return check_and_search(context, index, lookup, false);
}

toise_status index_search_distinct(toise_context *context, const toise_index *index,
                                   const toise_lookup *lookup)
{
    return check_and_search(context, index, lookup, true);
}
