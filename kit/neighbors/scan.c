/* A quick estimate rules most rows out, and the others are measured as the index measures them. */
#include "neighbors/scan.h"

#include "neighbors/heap.h"
#include "neighbors/index.h"

#include <float.h>
#include <toise/parallel.h>
#include <toise/vector.h>

enum {
    BATCH = 1024,          /* Queries that meet the rows together. */
    TILE_ROWS = 256,       /* Rows whose products with them stay in the cache. */
    CACHED_CELLS = 1 << 13 /* Cells that a few queries read in turn, from the nearest cache. */
};

typedef struct {
    int64_t count;
    const numbered_rows *blocks;
    const toise_lookup *lookup;
    int64_t batch;
    image_set frame; /* Only for batches of many queries. */
} scan;

/* Room for the products of a batch's images with those of a tile of rows. */
typedef struct {
    toise_floats weights; /* -2 times the image of each query. */
    double *query_norms;
    toise_floats images;
    float *norms;
    toise_floats products;
    double *row;
} workspace;

static void offer(const toise_lookup *lookup, int64_t query, numbered_rows tile, int64_t row)
{
    const double distance2 = exact_distance2(tile.x, row, toise_row(lookup->queries, query));
    keep_if_nearer(heap_of(lookup, query), lookup->k, distance2, tile.first + row);
}

/* The estimate is the distance summed in another order, so it is off only by its rounding. */
static void scan_by_distances(toise_context *context, numbered_rows tile,
                              const toise_lookup *lookup)
{
    const neighbor_loops *loops = TOISE_SIMD_SELECT(context, neighbor_loops);
    const int64_t columns = tile.x.columns;
    const double margin = 1 + 2 * (double)(columns + 2) * DBL_EPSILON;
    for (int64_t query = 0; query < lookup->queries.rows; query++) {
        const double *values = toise_row(lookup->queries, query);
        const double *worst = heap_of(lookup, query).distances2;
        for (int64_t i = 0; i < tile.x.rows; i++) {
            const void *row = row_start(tile.x, i);
            const double estimate = tile.x.in_floats
                                        ? loops->float_distance2(columns, values, row)
                                        : toise_distance2(context, columns, values, row);
            if (estimate <= *worst * margin + DBL_MIN) {
                offer(lookup, query, tile, i);
            }
        }
    }
}

static bool any_below(int64_t count, const float *products, const float *norms, float limit)
{
    int any = 0;
#pragma omp simd reduction(| : any)
    for (int64_t i = 0; i < count; i++) {
        any |= products[i] + norms[i] < limit;
    }
    return any;
}

/* The estimate is the score of the index's images, and has the same bound. */
static void scan_by_products(toise_context *context, const image_set *frame, numbered_rows tile,
                             const toise_lookup *lookup, const workspace *room)
{
    const int64_t count = tile.x.rows;
    for (int64_t i = 0; i < count; i++) {
        const double *row = row_in_doubles(context, tile.x, i, room->row);
        room->norms[i] = (float)index_image(context, frame, row, toise_floats_row(room->images, i));
    }
    toise_floats_multiply(context, TOISE_ABT, room->weights,
                          toise_floats_rows(room->images, 0, count),
                          toise_floats_columns(room->products, 0, count));
    for (int64_t query = 0; query < lookup->queries.rows; query++) {
        const float *products = toise_floats_row(room->products, query);
        const double *worst = heap_of(lookup, query).distances2;
        probe filter;
        index_set_radius(frame, room->query_norms[query], *worst, &filter);
        if (!any_below(count, products, room->norms, filter.limit)) {
            continue;
        }
        for (int64_t i = 0; i < count; i++) {
            if (products[i] + room->norms[i] < filter.limit) {
                offer(lookup, query, tile, i);
                index_set_radius(frame, room->query_norms[query], *worst, &filter);
            }
        }
    }
}

static toise_status make_room(toise_context *context, const image_set *frame, toise_matrix queries,
                              workspace *room)
{
    TOISE_TRY(toise_scratch_floats(context, queries.rows, queries.columns, &room->weights));
    TOISE_TRY(toise_scratch_floats(context, TILE_ROWS, queries.columns, &room->images));
    TOISE_TRY(toise_scratch_floats(context, queries.rows, TILE_ROWS, &room->products));
    TOISE_SCRATCH(context, room->query_norms, queries.rows);
    TOISE_SCRATCH(context, room->norms, TILE_ROWS);
    TOISE_SCRATCH(context, room->row, queries.columns);
    for (int64_t i = 0; i < queries.rows; i++) {
        probe filter;
        room->query_norms[i] = index_aim(context, frame, toise_row(queries, i),
                                         toise_floats_row(room->weights, i), &filter);
    }
    return TOISE_OK;
}

static toise_status scan_batch(void *state, toise_context *context, int64_t batch)
{
    const scan *job = state;
    toise_lookup own = *job->lookup;
    own.queries = toise_rows(own.queries, batch * job->batch, job->batch);
    own.rows += batch * job->batch * own.k;
    own.distances2 += batch * job->batch * own.k;
    const bool by_products = own.queries.rows >= MANY_QUERIES;
    const int64_t step = by_products ? TILE_ROWS : 1 + CACHED_CELLS / own.queries.columns;
    workspace room = {0};
    if (by_products) {
        TOISE_TRY(make_room(context, &job->frame, own.queries, &room));
    }
    for (const numbered_rows *block = job->blocks; block < job->blocks + job->count; block++) {
        for (int64_t first = 0; first < block->x.rows; first += step) {
            const numbered_rows tile = {some_rows(block->x, first, step), block->first + first};
            if (by_products) {
                scan_by_products(context, &job->frame, tile, &own, &room);
            } else {
                scan_by_distances(context, tile, &own);
            }
            TOISE_TRY(toise_poll(context));
        }
    }
    return TOISE_OK;
}

toise_status scan_blocks(toise_context *context, int64_t count, const numbered_rows *blocks,
                         const toise_lookup *lookup)
{
    const toise_matrix queries = lookup->queries;
    double work = 0;
    for (int64_t i = 0; i < count; i++) {
        work += (double)queries.rows * (double)blocks[i].x.rows * (double)queries.columns;
    }
    const int64_t share = 1 + (queries.rows - 1) / toise_lanes(context, work);
    scan job = {count, blocks, lookup, share < BATCH ? share : BATCH, {.columns = queries.columns}};
    if (job.batch >= MANY_QUERIES) {
        TOISE_SCRATCH(context, job.frame.center, queries.columns);
        TOISE_TRY(index_choose_frame(context, NULL, blocks[0].x, &job.frame));
    }
    const toise_loop loop = {.size = sizeof loop,
                             .count = (queries.rows + job.batch - 1) / job.batch,
                             .work = work,
                             .state = &job,
                             .task = scan_batch,
                             .name = "finding neighbors"};
    return loop.count == 1 ? scan_batch(&job, context, 0) : toise_run_loop(context, &loop);
}
