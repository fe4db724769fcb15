#include "products.h"

#include <toise/parallel.h>

/* A deeper panel would not stay in the cache. */
enum { MOST_DEPTH = 1024 };

const product_loop_table product_loops_reference = {0};

typedef struct {
    const product_loop_table *loops;
    factor a;
    factor b;
    int64_t depth;
    toise_floats c;
    int64_t strips; /* Of rows, so that few panels still occupy every thread. */
} product_job;

static factor factor_of(toise_floats a, bool transposed)
{
    return transposed ? (factor){a.data, 1, a.stride} : (factor){a.data, a.stride, 1};
}

static toise_status multiply_tile(void *state, toise_context *context, int64_t index)
{
    const product_job *job = state;
    const int64_t width = job->loops->panel_width;
    const int64_t left = index / job->strips * width;
    const int64_t top = job->c.rows * (index % job->strips) / job->strips;
    const int64_t bottom = job->c.rows * (index % job->strips + 1) / job->strips;
    float *room = toise_scratch_raw(context, job->depth * width, sizeof *room);
    if (!room) {
        return TOISE_NO_MEMORY;
    }
    factor a = job->a;
    factor b = job->b;
    a.data += top * a.row_step;
    b.data += left * b.column_step;
    job->loops->multiply_panel(
        a, b, job->depth, room,
        toise_floats_columns(toise_floats_rows(job->c, top, bottom - top), left, width));
    return TOISE_OK;
}

toise_status multiply(toise_context *context, toise_product product, toise_floats a, toise_floats b,
                      toise_floats c)
{
    product_job job = {.loops = TOISE_SIMD_SELECT(context, product_loops),
                       .a = factor_of(a, product == TOISE_ATB),
                       .b = factor_of(b, product == TOISE_ABT),
                       .depth = product == TOISE_ATB ? a.rows : a.columns,
                       .c = c};
    if (!job.loops->multiply_panel || job.depth > MOST_DEPTH) {
        toise_floats_multiply(context, product, a, b, c);
        return TOISE_OK;
    }
    const double work = 2 * (double)(c.rows * c.columns) * (double)job.depth;
    const int64_t panels = (c.columns - 1) / job.loops->panel_width + 1;
    job.strips = (toise_lanes(context, work) - 1) / panels + 1;
    return toise_parallel(context, panels * job.strips, work, multiply_tile, &job);
}
