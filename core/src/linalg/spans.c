#include "linalg/tiles.h"

#include <toise/spans.h>

/* An item that comes from memory takes as long as so many operations of a product. */
static const double work_of_an_item = 40;

typedef struct {
    toise_span_task task;
    const void *state;
    int64_t count;
    int64_t spans;
} span_job;

static void run_span(const void *state, toise_context *context, int64_t index)
{
    const span_job *job = state;
    job->task(job->state, context, part_start(job->count, index, job->spans),
              part_start(job->count, index + 1, job->spans));
}

void toise_run_spans(toise_context *context, int64_t count, toise_span_task task, const void *state)
{
    const int threads = tile_threads(context, work_of_an_item * (double)count);
    run_tiles(context, threads, threads, run_span, &(span_job){task, state, count, threads});
}
