/* Products of sparse rows. A centre is applied to the product, never to the rows. */
#include "rows/lent.h"

#include <toise/parallel.h>
#include <toise/vector.h>

enum { TILE_ROWS = 256 };

typedef struct {
    const toise_array *array;
    const double *center;
    toise_matrix b;
    toise_matrix c;
    double *shift; /* center b, or the sum of b's rows. */
    int64_t lanes;
} product_job;

static toise_status multiply_tile(void *state, toise_context *context, int64_t index)
{
    const product_job *job = state;
    const toise_matrix tile = toise_rows(job->c, index * TILE_ROWS, TILE_ROWS);
    toise_fill(tile, 0);
    toise_subtract_row(tile, job->shift, tile);
    for (int64_t i = 0; i < tile.rows; i++) {
        const toise_sparse_row row = toise_array_sparse_row(job->array, index * TILE_ROWS + i);
        for (int64_t k = 0; k < row.count; k++) {
            toise_add_scaled(context, tile.columns, toise_sparse_value(row, k),
                             toise_row(job->b, row.indices[k]), toise_row(tile, i));
        }
    }
    return TOISE_OK;
}

/* A lane owns the rows of c whose number leaves its remainder, so no two write the same. */
static toise_status multiply_transposed_lane(void *state, toise_context *context, int64_t lane)
{
    const product_job *job = state;
    const int64_t width = job->c.columns;
    for (int64_t j = lane; j < job->c.rows; j += job->lanes) {
        const double factor = job->center ? -job->center[j] : 0;
        for (int64_t k = 0; k < width; k++) {
            toise_row(job->c, j)[k] = factor * job->shift[k];
        }
    }
    for (int64_t i = 0; i < job->b.rows; i++) {
        const toise_sparse_row row = toise_array_sparse_row(job->array, i);
        for (int64_t k = 0; k < row.count; k++) {
            if (row.indices[k] % (int32_t)job->lanes == lane) {
                toise_add_scaled(context, width, toise_sparse_value(row, k), toise_row(job->b, i),
                                 toise_row(job->c, row.indices[k]));
            }
        }
        if (i % TILE_ROWS == 0) {
            TOISE_TRY(toise_poll(context));
        }
    }
    return TOISE_OK;
}

toise_status sparse_multiply(toise_context *context, toise_product product,
                             const toise_array *array, const double *center, toise_matrix b,
                             toise_matrix c)
{
    double work = 0;
    for (int64_t i = 0; i < array->matrix.rows; i++) {
        work += 8 * (double)(toise_array_sparse_row(array, i).count * c.columns);
    }
    product_job job = {array, center, b, c, .lanes = toise_lanes(context, work)};
    TOISE_SCRATCH(context, job.shift, c.columns);
    for (int64_t i = 0; center && i < b.rows; i++) {
        toise_add_scaled(context, c.columns, product == TOISE_AB ? center[i] : 1, toise_row(b, i),
                         job.shift);
    }
    if (product == TOISE_AB) {
        return toise_parallel(context, (c.rows + TILE_ROWS - 1) / TILE_ROWS, work, multiply_tile,
                              &job);
    }
    return toise_parallel(context, job.lanes, work, multiply_transposed_lane, &job);
}
