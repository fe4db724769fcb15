#include "kernels/single_precision.h"

#include <toise/parallel.h>

enum { WIDE_SIDE = 768, NARROW_ROWS = 128, NARROW_COLUMNS = 256, FEW_COLUMNS = 128 };

typedef struct {
    const toise_part *kernel;
    toise_kernel_tile whole;
    int64_t height; /* Of a tile. */
    int64_t width;
    int64_t across; /* Tiles in a row. */
} tiling;

static toise_status fill_tile(void *state, toise_context *context, int64_t index)
{
    const tiling *job = state;
    const int64_t row = index / job->across * job->height;
    const int64_t column = index % job->across * job->width;
    toise_kernel_tile tile = job->whole;
    tile.a = toise_rows(tile.a, row, job->height);
    tile.b = toise_rows(tile.b, column, job->width);
    tile.values = toise_columns(toise_rows(tile.values, row, job->height), column, job->width);
    const toise_kernel *slots = (const toise_kernel *)toise_part_plugin(job->kernel);
    return slots->tile(toise_part_self(job->kernel), context, &tile);
}

toise_status fill_in_single_precision(toise_context *context, const toise_part *kernel,
                                      toise_matrix a, toise_matrix b, toise_matrix values)
{
    /* Narrow rows gain more from the cache than from large products. */
    tiling job = {.kernel = kernel,
                  .whole = {.size = sizeof job.whole,
                            .a = a,
                            .b = b,
                            .values = values,
                            .single_precision = true},
                  .height = a.columns < FEW_COLUMNS ? NARROW_ROWS : WIDE_SIDE,
                  .width = a.columns < FEW_COLUMNS ? NARROW_COLUMNS : WIDE_SIDE};
    job.across = (b.rows + job.width - 1) / job.width;
    const toise_loop loop = {.size = sizeof loop,
                             .count = (a.rows + job.height - 1) / job.height * job.across,
                             .work = (double)a.rows * (double)b.rows * (double)(a.columns + 30),
                             .state = &job,
                             .task = fill_tile,
                             .serial = toise_part_is(kernel, TOISE_SERIAL)};
    return toise_run_loop(context, &loop);
}
