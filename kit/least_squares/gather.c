/* Gathering the sums of least squares. The pass takes products about an origin that a few rows put
 * near the mean, and moves them to the mean afterwards. That is as accurate as two passes, where
 * raw sums fail on shifted data. */
#include "least_squares/sums.h"

#include <math.h>
#include <toise/floats.h>
#include <toise/parallel.h>
#include <toise/vector.h>

enum {
    ORIGIN_ROWS = 64,
    BLOCK_ROWS = 192,
    /* Past this width the threads share one scatter matrix, and work on larger blocks together. */
    WIDEST_PER_THREAD = 2048,
    SHARED_BLOCK_ROWS = 1536,
    FEWEST_BLOCK_ROWS = 96,
    FLOAT_BLOCK_ROWS = 384,
    FLOAT_ROWS = 8000, /* Products in single precision move to the scatter after this many rows. */
    STRIP_COLUMNS = 512,
    CACHED_ROWS = 64,
};

/* The operations that a thread may spend on one block, which cannot be cancelled. */
static const double longest_block = 2e10;

typedef struct {
    const toise_regression_rows *rows;
    const double *target_origin;
    int64_t block_rows;
    int64_t lane_count;
    toise_sums *lanes; /* Their means hold weighted totals until the end. */
} pass;

/* The weighted mean of a few rows; exactly the value of a constant column. */
static void average(toise_matrix few, const double *weights, double *mean)
{
    double total = 0;
    for (int64_t i = 0; i < few.rows; i++) {
        total += weights[i];
        const double share = total > 0 ? weights[i] / total : 1;
        for (int64_t j = 0; j < few.columns; j++) {
            mean[j] += share * (toise_row(few, i)[j] - mean[j]);
        }
    }
}

/* The means of rows that are spread evenly through the sample. */
static toise_status find_origins(toise_context *context, const toise_regression_rows *rows,
                                 double *origin, double *target_origin)
{
    const int64_t step = (rows->x.rows + ORIGIN_ROWS - 1) / ORIGIN_ROWS;
    toise_matrix x = rows->x;
    toise_matrix targets = rows->targets;
    x.rows = targets.rows = (x.rows + step - 1) / step;
    x.stride *= step;
    targets.stride *= step;
    double weights[ORIGIN_ROWS];
    for (int64_t i = 0; i < x.rows; i++) {
        weights[i] = rows->weights ? rows->weights[i * step] : 1;
    }
    toise_matrix features = x;
    if (rows->map) {
        TOISE_TRY(toise_scratch_copy(context, x, &x));
        TOISE_TRY(toise_scratch_matrix(context, x.rows, rows->width, &features));
        TOISE_TRY(rows->map(rows->state, context, x, features));
    }
    average(features, weights, origin);
    average(targets, weights, target_origin);
    return TOISE_OK;
}

/* Row i of `to` becomes sqrt(weight i) (row i of `from` - origin), and `total` gains the weighted
 * differences. The two matrices may be the same. */
static void center_block(toise_matrix from, const double *restrict origin, const double *weights,
                         toise_matrix to, double *restrict total)
{
    for (int64_t i = 0; i < from.rows; i++) {
        const double root = weights ? sqrt(weights[i]) : 1;
        const double *row = toise_row(from, i);
        double *centered = toise_row(to, i);
#pragma omp simd
        for (int64_t j = 0; j < from.columns; j++) {
            centered[j] = root * (row[j] - origin[j]);
            total[j] += root * centered[j];
        }
    }
}

/* A lane's room for a block of rows. */
typedef struct {
    const double *origin;
    const double *weights;
    toise_matrix given; /* The features, before they are centred. */
    toise_matrix features;
    toise_matrix targets;
    toise_sums *lane;
    /* In single precision: the centred features, and their products that the lane does not have
     * yet.
     */
    toise_floats rounded;
    toise_floats products;
    int64_t product_rows;
} block;

static void add_cross(toise_context *context, toise_matrix features, toise_matrix targets,
                      toise_matrix cross)
{
    if (targets.columns > 0) {
        toise_multiply_add(context, TOISE_ATB, 1, features, targets, cross);
    }
}

/* Centres and rounds a strip of columns, and adds its products with the targets. It takes a few
 * rows at a time, which stay in the cache for all three. */
static toise_status round_strip(void *state, toise_context *context, int64_t strip)
{
    const block *room = state;
    const int64_t first = strip * STRIP_COLUMNS;
    const toise_matrix given = toise_columns(room->given, first, STRIP_COLUMNS);
    const toise_floats rounded = toise_floats_columns(room->rounded, first, STRIP_COLUMNS);
    toise_matrix centered;
    TOISE_TRY(toise_scratch_matrix(context, CACHED_ROWS, given.columns, &centered));
    for (int64_t i = 0; i < given.rows; i += CACHED_ROWS) {
        const toise_matrix rows = toise_rows(given, i, CACHED_ROWS);
        centered.rows = rows.rows;
        center_block(rows, room->origin + first, room->weights ? room->weights + i : NULL, centered,
                     room->lane->shift + first);
        toise_to_floats(context, centered, toise_floats_rows(rounded, i, rows.rows));
        add_cross(context, centered, toise_rows(room->targets, i, rows.rows),
                  toise_rows(room->lane->cross, first, STRIP_COLUMNS));
    }
    return TOISE_OK;
}

static toise_status move_products(void *state, toise_context *context, int64_t row)
{
    const block *room = state;
    float *products = toise_floats_row(room->products, row);
    double *scatter = toise_row(room->lane->scatter, row);
    for (int64_t j = 0; j <= row; j++) {
        scatter[j] += products[j];
        products[j] = 0;
    }
    return TOISE_OK;
}

static toise_status add_float_products(toise_context *context, block *room, bool last)
{
    const int64_t width = room->products.rows;
    toise_floats_gram_add(context, TOISE_ATB, 1,
                          toise_floats_rows(room->rounded, 0, room->features.rows), room->products);
    room->product_rows += room->features.rows;
    if (room->product_rows < FLOAT_ROWS && !last) {
        return TOISE_OK;
    }
    room->product_rows = 0;
    return toise_parallel(context, width, (double)(width * width), move_products, room);
}

/* Adds the rows from `first`, as many as the room holds. */
static toise_status add_block(toise_context *context, const pass *job, int64_t first, bool last,
                              block *room)
{
    const toise_regression_rows *rows = job->rows;
    const toise_matrix features = room->features;
    const toise_matrix targets = room->targets;
    toise_sums *lane = room->lane;
    room->weights = rows->weights ? rows->weights + first : NULL;
    room->given = toise_rows(rows->x, first, features.rows);
    if (rows->map) {
        TOISE_TRY(rows->map(rows->state, context, room->given, features));
        room->given = features;
    }
    if (targets.columns > 0) {
        center_block(toise_rows(rows->targets, first, features.rows), job->target_origin,
                     room->weights, targets, lane->target_mean);
        lane->target_scatter +=
            toise_dot(context, targets.rows * targets.columns, targets.data, targets.data);
    }
    if (room->rounded.data) {
        TOISE_TRY(toise_parallel(context, (features.columns - 1) / STRIP_COLUMNS + 1,
                                 4.0 * (double)(features.rows * features.columns), round_strip,
                                 room));
        TOISE_TRY(add_float_products(context, room, last));
    } else {
        center_block(room->given, room->origin, room->weights, features, lane->shift);
        toise_gram_add(context, TOISE_ATB, 1, features, lane->scatter);
        add_cross(context, features, targets, lane->cross);
    }
    lane->weight +=
        room->weights ? toise_sum(context, features.rows, room->weights) : (double)features.rows;
    return TOISE_OK;
}

static toise_status sum_lane(void *state, toise_context *context, int64_t index)
{
    const pass *job = state;
    const int64_t count = job->rows->x.rows;
    const int64_t end = count * (index + 1) / job->lane_count;
    const int64_t most = toise_rows(job->rows->x, 0, job->block_rows).rows;
    block room = {.origin = job->lanes[0].origin, .lane = &job->lanes[index]};
    const int64_t width = room.lane->cross.rows;
    TOISE_TRY(toise_scratch_matrix(context, most, width, &room.features));
    TOISE_TRY(toise_scratch_matrix(context, most, room.lane->cross.columns, &room.targets));
    if (job->rows->single_precision) {
        TOISE_TRY(toise_scratch_floats(context, most, width, &room.rounded));
        TOISE_TRY(toise_scratch_floats(context, width, width, &room.products));
    }
    for (int64_t first = count * index / job->lane_count; first < end; first += most) {
        room.features.rows = room.targets.rows = end - first < most ? end - first : most;
        TOISE_TRY(add_block(context, job, first, first + most >= end, &room));
        if (end > most) {
            TOISE_TRY(toise_progress(context, "summing rows", first, end));
        } else {
            TOISE_TRY(toise_poll(context));
        }
    }
    return TOISE_OK;
}

/* Adds the other lanes to the first, and moves its products from the origins to the means. */
static void join_lanes(toise_context *context, const pass *job)
{
    toise_sums *total = &job->lanes[0];
    const int64_t width = total->cross.rows;
    const int64_t targets = total->cross.columns;
    for (const toise_sums *lane = total + 1; lane < total + job->lane_count; lane++) {
        total->weight += lane->weight;
        total->target_scatter += lane->target_scatter;
        toise_add_scaled(context, width, 1, lane->shift, total->shift);
        toise_add_scaled(context, targets, 1, lane->target_mean, total->target_mean);
        toise_add_scaled(context, width * width, 1, lane->scatter.data, total->scatter.data);
        toise_add_scaled(context, width * targets, 1, lane->cross.data, total->cross.data);
    }
    toise_scale(context, width, 1 / total->weight, total->shift);
    toise_scale(context, targets, 1 / total->weight, total->target_mean);
    add_outer_products(context, -total->weight, total->shift, total->target_mean, total);
    total->target_scatter -=
        total->weight * toise_dot(context, targets, total->target_mean, total->target_mean);
    toise_add_scaled(context, targets, 1, job->target_origin, total->target_mean);
}

static int64_t shared_block_rows(const toise_context *context, int64_t width)
{
    const double rows = longest_block * toise_threads(context) / ((double)width * (double)width);
    return (int64_t)toise_clamp(rows, FEWEST_BLOCK_ROWS, SHARED_BLOCK_ROWS);
}

static toise_status run_pass(toise_context *context, const toise_regression_rows *rows,
                             toise_sums *total)
{
    const int64_t width = total->cross.rows;
    const int64_t targets = total->cross.columns;
    double *target_origin;
    TOISE_SCRATCH(context, target_origin, targets);
    TOISE_TRY(find_origins(context, rows, total->origin, target_origin));

    const double work = (double)rows->x.rows * (double)width *
                        (double)(width + 2 * targets + (rows->map ? 2 * rows->x.columns : 0) + 4);
    const bool shared = width > WIDEST_PER_THREAD || rows->serial;
    pass job = {.rows = rows,
                .target_origin = target_origin,
                .block_rows = shared                   ? shared_block_rows(context, width)
                              : rows->single_precision ? FLOAT_BLOCK_ROWS
                                                       : BLOCK_ROWS,
                .lane_count = shared ? 1 : toise_lanes(context, work)};
    TOISE_SCRATCH(context, job.lanes, job.lane_count);
    job.lanes[0] = *total;
    for (int64_t lane = 1; lane < job.lane_count; lane++) {
        TOISE_TRY(toise_empty_sums(context, width, targets, &job.lanes[lane]));
    }
    TOISE_TRY(toise_parallel(context, job.lane_count, work, sum_lane, &job));
    join_lanes(context, &job);
    *total = job.lanes[0];
    if (!isfinite(toise_trace(total->scatter) + total->target_scatter)) {
        return TOISE_FAIL(
            context, TOISE_INVALID,
            "these rows are too large, and their squares overflow: change their unit");
    }
    return TOISE_OK;
}

toise_status toise_gather_sums(toise_context *context, const toise_regression_rows *given,
                               toise_sums *total)
{
    toise_regression_rows rows;
    toise_copy_sized(&rows, sizeof rows, given);
    if (rows.x.rows < 1) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the rows to sum need their `size`, and at least a row");
    }
    const int64_t width = rows.map ? rows.width : rows.x.columns;
    TOISE_TRY(toise_empty_sums(context, width, rows.targets.columns, total));
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, run_pass(context, &rows, total));
}
