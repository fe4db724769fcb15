/* Adam (Kingma and Ba, 2015): the mean gradient, divided by the root of its mean square. Where a
 * manifold's tangents have no fixed coordinates, a whole block shares one mean square, and the mean
 * gradient is transported (Becigneul and Ganea, 2019). */
#include "update.h"

#include <toise/kit/stochastic.h>
#include <toise/spans.h>

typedef struct {
    int64_t batch;
    double momentum;
    double rate;
    double smoothing;
    double floor;
} adam;

static const toise_option options[] = {
    TOISE_STOCHASTIC_OPTIONS(adam),
    TOISE_POSITIVE(
        adam, rate, 0.1,
        "About how far a step moves each column; it falls to 0 in the run's second half"),
    {TOISE_FIELD(adam, smoothing), .types = TOISE_NUMBER, TOISE_DEFAULT_NUMBER(0.99),
     .rules = TOISE_BELOW_MAXIMUM, .maximum = 1,
     .help = "The share of the mean squared gradient that is kept from step to step"},
    TOISE_RANGE(adam, floor, 0, 0, 1,
                "The least mean square of an entry, as a share of the average in its matrix"),
    {0},
};

const adam_loop_table adam_loops_reference = {.update = update_entries};

/* The running means of the gradient and of its square. */
typedef struct {
    double *mean;
    double *square;
} moments;

static toise_status start(const void *self, toise_context *context, toise_search *search)
{
    moments *kept = NULL;
    TOISE_SCRATCH(context, kept, 1);
    TOISE_SCRATCH(context, kept->mean, search->dimension);
    TOISE_SCRATCH(context, kept->square, search->dimension);
    search->state = kept;
    return TOISE_OK;
}

/* Writes the direction, from the mean squares that it holds. */
static void divide_by_roots(const toise_context *context, int64_t size, block_update block)
{
    toise_sqrt(context, size, block.direction);
#pragma omp simd
    for (int64_t i = 0; i < size; i++) {
        block.mean[i] += block.mean_share * (block.gradient[i] - block.mean[i]);
        block.direction[i] =
            -block.entry_step * block.mean[i] / (block.direction[i] + TOISE_ADAM_EPSILON);
    }
}

static toise_status update_together(toise_context *context, const toise_space *space,
                                    const double *point, block_update block)
{
    const int64_t size = space->tangent_size;
    double norm2 = 0;
    TOISE_TRY(toise_space_inner(context, space, point, block.gradient, block.gradient, &norm2));
    block.square[0] += block.square_share * (norm2 / (double)size - block.square[0]);
    toise_fill(toise_view(block.direction, 1, size), block.square[0]);
    divide_by_roots(context, size, block);
    return TOISE_OK;
}

static void update_with_floor(const toise_context *context, double floor, int64_t size,
                              block_update block)
{
#pragma omp simd
    for (int64_t i = 0; i < size; i++) {
        block.square[i] +=
            block.square_share * (block.gradient[i] * block.gradient[i] - block.square[i]);
    }
    const double least = floor * toise_sum(context, size, block.square) / (double)size;
#pragma omp simd
    for (int64_t i = 0; i < size; i++) {
        block.direction[i] = block.square[i] < least ? least : block.square[i];
    }
    divide_by_roots(context, size, block);
}

static toise_status advance(const void *self, toise_context *context, toise_search *search)
{
    const adam *given = self;
    const moments *kept = search->state;
    TOISE_TRY(toise_search_transport(context, search, kept->mean));
    const int64_t steps = search->iteration + 1;
    const double *point = search->point;
    int64_t first = 0;
    for (int64_t b = 0; b < search->block_count; b++) {
        const toise_space *space = &search->blocks[b];
        const toise_manifold *slots = (const toise_manifold *)toise_part_plugin(space->manifold);
        const int64_t size = space->tangent_size;
        const block_update block = {.gradient = search->gradient + first,
                                    .mean = kept->mean + first,
                                    .square = kept->square + first,
                                    .direction = search->direction + first,
                                    .mean_share = toise_adam_share(given->momentum, steps),
                                    .square_share = toise_adam_share(given->smoothing, steps),
                                    .entry_step = sqrt((double)space->columns / (double)size)};
        if ((search->isotropic && search->isotropic[b]) || slots->inner || slots->transport) {
            TOISE_TRY(update_together(context, space, point, block));
        } else if (given->floor > 0) {
            update_with_floor(context, given->floor, size, block);
        } else {
            toise_run_spans(context, size, TOISE_SIMD_SELECT(context, adam_loops)->update, &block);
        }
        point += space->point_size;
        first += size;
    }
    return toise_stochastic_step(context, search, given->batch, given->rate);
}

TOISE_OPTIMIZER(adam, .help = "Adam on batches of rows: a step costs the same for any data set",
                .options = options, .start = start, .advance = advance);
