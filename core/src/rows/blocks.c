/* Visiting and multiplying an array by blocks of rows. */
#include "rows/lent.h"

#include <math.h>
#include <toise/parallel.h>
#include <toise/vector.h>

enum { BLOCK_ROWS = 512 };

int64_t toise_rows_at_once(const toise_context *context, int64_t columns)
{
    const double bytes = fmin(32e6, (double)toise_memory_limit(context) / 16);
    return 2 + (int64_t)(bytes / sizeof(double)) / (columns + 1);
}

typedef struct {
    const toise_array *array;
    int64_t lanes;
    toise_block_visitor visitor;
    void *state;
} visit_job;

static toise_status visit_lane(void *state, toise_context *context, int64_t lane)
{
    const visit_job *job = state;
    const toise_matrix shape = job->array->matrix;
    const int64_t start = shape.rows * lane / job->lanes;
    const int64_t end = shape.rows * (lane + 1) / job->lanes;
    int64_t step = toise_rows_at_once(context, shape.columns);
    step = step < BLOCK_ROWS ? step : BLOCK_ROWS;
    toise_matrix room;
    TOISE_TRY(toise_scratch_matrix(context, end - start < step ? end - start : step, shape.columns,
                                   &room));
    for (int64_t first = start; first < end; first += step) {
        const toise_matrix block = toise_rows(room, 0, end - first);
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_array_read(context, job->array, first, block));
        TOISE_TRY(
            toise_rewind(context, mark, job->visitor(job->state, context, lane, first, block)));
        TOISE_TRY(toise_poll(context));
    }
    return TOISE_OK;
}

toise_status toise_array_visit(toise_context *context, const toise_array *array, int64_t lanes,
                               toise_block_visitor visitor, void *state)
{
    return toise_parallel(context, lanes, INFINITY, visit_lane,
                          &(visit_job){array, lanes, visitor, state});
}

typedef struct {
    toise_product product;
    const double *center;
    toise_matrix b;
    toise_matrix *results; /* c; and for TOISE_ATB, a partial sum for each further lane. */
} product_job;

static toise_status multiply_block(void *state, toise_context *context, int64_t lane, int64_t first,
                                   toise_matrix block)
{
    const product_job *job = state;
    if (job->center) {
        toise_subtract_row(block, job->center, block);
    }
    if (job->product == TOISE_AB) {
        toise_multiply(context, TOISE_AB, block, job->b,
                       toise_rows(job->results[0], first, block.rows));
    } else {
        toise_multiply_add(context, TOISE_ATB, 1, block, toise_rows(job->b, first, block.rows),
                           job->results[lane]);
    }
    return TOISE_OK;
}

static toise_status multiply_blocks(toise_context *context, const toise_array *array,
                                    product_job job, toise_matrix c)
{
    const toise_matrix shape = array->matrix;
    const int64_t lanes =
        toise_lanes(context, (double)shape.rows * (double)shape.columns * (double)c.columns);
    const int64_t sums = job.product == TOISE_AB ? 1 : lanes;
    TOISE_SCRATCH(context, job.results, sums);
    job.results[0] = c;
    toise_fill(c, 0);
    for (int64_t lane = 1; lane < sums; lane++) {
        TOISE_TRY(toise_scratch_matrix(context, c.rows, c.columns, &job.results[lane]));
    }
    TOISE_TRY(toise_array_visit(context, array, lanes, multiply_block, &job));
    for (int64_t lane = 1; lane < sums; lane++) {
        for (int64_t i = 0; i < c.rows; i++) {
            toise_add_scaled(context, c.columns, 1, toise_row(job.results[lane], i),
                             toise_row(c, i));
        }
    }
    return TOISE_OK;
}

toise_status toise_array_multiply(toise_context *context, toise_product product,
                                  const toise_array *array, const double *center, toise_matrix b,
                                  toise_matrix c)
{
    const toise_mark mark = toise_scratch_mark(context);
    const product_job job = {.product = product, .center = center, .b = b};
    return toise_rewind(context, mark,
                        toise_array_is_sparse(array)
                            ? sparse_multiply(context, product, array, center, b, c)
                            : multiply_blocks(context, array, job, c));
}

toise_status toise_append_rows(toise_context *context, toise_map *state, const char *key,
                               toise_matrix rows)
{
    toise_value earlier;
    toise_array *all = NULL;
    TOISE_TRY(toise_expect(context, state, key, TOISE_ARRAY, &earlier));
    const int64_t count = earlier.array->matrix.rows;
    TOISE_HOLD(context, all, toise_array_new(context, count + rows.rows, rows.columns, &all));
    TOISE_TRY(toise_array_read(context, earlier.array, 0, toise_rows(all->matrix, 0, count)));
    toise_copy(rows, toise_rows(all->matrix, count, rows.rows));
    return toise_map_set(context, state, key, toise_array_value(all));
}
