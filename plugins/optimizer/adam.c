/* Adam (Kingma and Ba, 2015): the mean gradient, divided by the root of its mean square. Where a
 * manifold's tangents have no fixed coordinates, a whole block shares one mean square, and the mean
 * gradient is transported (Becigneul and Ganea, 2019). */
#include <toise/kit/stochastic.h>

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

static const double epsilon = 1e-8;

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

/* The newest term's share in a running mean, corrected for the mean's start at 0. */
static double newest_share(double decay, const toise_search *search)
{
    return (1 - decay) / (1 - pow(decay, (double)search->iteration + 1));
}

/* Updates one block's mean squares, and writes them to `result`, each at least the floor. */
static toise_status update_squares(const adam *given, toise_context *context,
                                   const toise_search *search, const toise_space *block,
                                   const double *point, int64_t first, double *result)
{
    const toise_manifold *slots = (const toise_manifold *)toise_part_plugin(block->manifold);
    const int64_t size = block->tangent_size;
    const double share = newest_share(given->smoothing, search);
    const double *gradient = search->gradient + first;
    double *square = ((const moments *)search->state)->square + first;
    const bool isotropic = search->isotropic && search->isotropic[block - search->blocks];
    if (isotropic || slots->inner || slots->transport) {
        double norm2 = 0;
        TOISE_TRY(toise_space_inner(context, block, point, gradient, gradient, &norm2));
        square[0] += share * (norm2 / (double)size - square[0]);
        toise_fill(toise_view(result, 1, size), square[0]);
        return TOISE_OK;
    }
#pragma omp simd
    for (int64_t i = 0; i < size; i++) {
        square[i] += share * (gradient[i] * gradient[i] - square[i]);
        result[i] = square[i];
    }
    if (given->floor > 0) {
        const double least = given->floor * toise_sum(context, size, square) / (double)size;
        for (int64_t i = 0; i < size; i++) {
            result[i] = fmax(result[i], least);
        }
    }
    return TOISE_OK;
}

static toise_status advance(const void *self, toise_context *context, toise_search *search)
{
    const adam *given = self;
    double *mean = ((const moments *)search->state)->mean;
    double *direction = search->direction;
    const double *gradient = search->gradient;
    const double share = newest_share(given->momentum, search);
    TOISE_TRY(toise_search_transport(context, search, mean));

    const double *point = search->point;
    int64_t first = 0;
    for (int64_t b = 0; b < search->block_count; b++) {
        const toise_space *block = &search->blocks[b];
        const int64_t end = first + block->tangent_size;
        const double entry_step = sqrt((double)block->columns / (double)block->tangent_size);
        TOISE_TRY(update_squares(given, context, search, block, point, first, direction + first));
        toise_sqrt(context, block->tangent_size, direction + first);
#pragma omp simd
        for (int64_t i = first; i < end; i++) {
            mean[i] += share * (gradient[i] - mean[i]);
            direction[i] = -entry_step * mean[i] / (direction[i] + epsilon);
        }
        point += block->point_size;
        first = end;
    }
    return toise_stochastic_step(context, search, given->batch, given->rate);
}

TOISE_OPTIMIZER(adam, .help = "Adam on batches of rows: a step costs the same for any data set",
                .options = options, .start = start, .advance = advance);
