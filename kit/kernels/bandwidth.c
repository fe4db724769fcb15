/* The mean distance between rows, as the width of a kernel. */
#include <toise/kit/kernels.h>

#include "neighbors/tile.h"

#include <toise/kit/float_kernels.h>
#include <toise/parallel.h>

enum { MOST_ROWS = 2000, STRIP = 128, MADE_UP_ROWS = 32 };

typedef struct {
    toise_matrix x;
    double *sums; /* One for each strip of rows. */
} pair_walk;

const toise_option toise_bandwidth_options[] = {
    {TOISE_FIELD(toise_bandwidth, sigma), .types = TOISE_NUMBER, .minimum = 1e-150,
     .maximum = 1e150, .help = "The width; by default, the mean distance between training rows"},
    {0},
};

/* Sums the distances from each row of a strip to the rows before it. */
static toise_status sum_strip(void *state, toise_context *context, int64_t index)
{
    const pair_walk *walk = state;
    const int64_t first = index * STRIP;
    const toise_matrix strip = toise_rows(walk->x, first, STRIP);
    const toise_matrix before = toise_rows(walk->x, 0, first + strip.rows);
    toise_matrix distances;
    TOISE_TRY(toise_scratch_matrix(context, strip.rows, before.rows, &distances));
    TOISE_TRY(toise_distance_tile(context, strip, before, distances));
    for (int64_t i = 0; i < strip.rows; i++) {
        toise_sqrt(context, first + i, toise_row(distances, i));
        walk->sums[index] += toise_sum(context, first + i, toise_row(distances, i));
    }
    return toise_poll(context);
}

static toise_status average_pairs(toise_context *context, toise_matrix x, double *mean)
{
    pair_walk walk = {.x = x};
    if (x.rows > MOST_ROWS) {
        int64_t *drawn;
        TOISE_SCRATCH(context, drawn, MOST_ROWS);
        toise_sample(toise_stream(context), x.rows, MOST_ROWS, drawn);
        TOISE_TRY(toise_scratch_matrix(context, MOST_ROWS, x.columns, &walk.x));
        toise_gather(x, drawn, walk.x);
    }
    const double pairs = (double)walk.x.rows * (double)(walk.x.rows - 1) / 2;
    const int64_t strips = (walk.x.rows + STRIP - 1) / STRIP;
    TOISE_SCRATCH(context, walk.sums, strips);
    TOISE_TRY(
        toise_parallel(context, strips, pairs * (double)(2 * x.columns + 20), sum_strip, &walk));
    *mean = pairs > 0 ? toise_sum(context, strips, walk.sums) / pairs : 0;
    return TOISE_OK;
}

toise_status toise_mean_distance(toise_context *context, toise_matrix x, double *mean)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, average_pairs(context, x, mean));
}

toise_status toise_resolve_bandwidth(const void *self, toise_context *context,
                                     toise_kernel_resolution *resolution)
{
    if (((const toise_bandwidth *)self)->sigma > 0) {
        return TOISE_OK;
    }
    double mean = 0;
    TOISE_TRY(toise_mean_distance(context, resolution->x, &mean));
    /* Any width suits rows that are all alike. */
    return toise_map_set(context, resolution->options, "sigma", toise_number(mean == 0 ? 1 : mean));
}

toise_status toise_require_bandwidth(toise_context *context, const toise_bandwidth *kernel)
{
    if (kernel->sigma == 0) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "this kernel has no sigma yet: give one, or resolve it on training rows");
    }
    return TOISE_OK;
}

toise_status toise_bandwidth_distances2(const toise_bandwidth *kernel, toise_context *context,
                                        const toise_kernel_tile *tile)
{
    TOISE_TRY(toise_require_bandwidth(context, kernel));
    return (tile->single_precision ? float_distance_tile
                                   : toise_distance_tile)(context, tile->a, tile->b, tile->values);
}

toise_status toise_resolve_for_map(toise_context *context, const toise_part *kernel, int64_t width,
                                   const toise_part **resolved)
{
    toise_random random = toise_random_from(1);
    toise_matrix x;
    TOISE_TRY(toise_scratch_matrix(context, MADE_UP_ROWS, width, &x));
    for (int64_t i = 0; i < x.rows * x.columns; i++) {
        x.data[i] = toise_random_normal(&random);
    }
    double mean = 0;
    TOISE_TRY(toise_mean_distance(context, x, &mean));
    toise_scale(context, x.rows * x.columns, 1 / mean, x.data);
    toise_part *made = NULL;
    TOISE_HOLD(context, made, toise_kernel_resolve(context, kernel, x, 1, &made));
    *resolved = made;
    return TOISE_OK;
}
