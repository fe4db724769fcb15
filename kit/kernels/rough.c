#include "kernels/rough.h"

#include <toise/parallel.h>

enum { TILE_ROWS = 512, TILE_COLUMNS = 512, NARROW = 128 };

typedef struct {
    const toise_part *kernel;
    toise_kernel_tile whole;
    int64_t height; /* Of a tile. */
    int64_t across; /* Tiles in a row. */
} tiling;

static toise_status fill_tile(void *state, toise_context *context, int64_t index)
{
    const tiling *job = state;
    const int64_t row = index / job->across * job->height;
    const int64_t column = index % job->across * TILE_COLUMNS;
    toise_kernel_tile tile = job->whole;
    tile.a = toise_rows(tile.a, row, job->height);
    tile.b = toise_rows(tile.b, column, TILE_COLUMNS);
    tile.values = toise_columns(toise_rows(tile.values, row, job->height), column, TILE_COLUMNS);
    const toise_kernel *slots = (const toise_kernel *)toise_part_plugin(job->kernel);
    return slots->tile(toise_part_self(job->kernel), context, &tile);
}

toise_status fill_roughly(toise_context *context, const toise_part *kernel, toise_matrix a,
                          toise_matrix b, toise_matrix values)
{
    /* Narrow rows gain more from the cache than from large products. */
    tiling job = {kernel,
                  {.size = sizeof job.whole, .a = a, .b = b, .values = values, .rough = true},
                  a.columns < NARROW ? TILE_ROWS / 4 : TILE_ROWS,
                  (b.rows + TILE_COLUMNS - 1) / TILE_COLUMNS};
    const toise_loop loop = {.size = sizeof loop,
                             .count = (a.rows + job.height - 1) / job.height * job.across,
                             .work = (double)a.rows * (double)b.rows * (double)(a.columns + 30),
                             .state = &job,
                             .task = fill_tile,
                             .serial = toise_part_is(kernel, TOISE_SERIAL)};
    return toise_run_loop(context, &loop);
}
