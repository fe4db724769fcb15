/* The contrastive objective of a batch, in single precision.
 *
 * Cosines are bounded, so their exponentials need no shift, and form a symmetric matrix. That takes
 * half a product to make, and the gradient one more, where the general way takes three. */
#include "contrastive.h"
#include "loops.h"

#include <toise/kit/floats.h>
#include <toise/parallel.h>

enum { MOST_ROWS = 4096, TILE_ROWS = 128 };

/* exp(1 / temperature), and its inverse, must stay well inside the range of floats. */
static const double least_temperature = 0.02;

typedef struct {
    const contrastive *options;
    const contrastive_loops *loops;
    toise_binding *binding;
    toise_floats unit;
    toise_floats values; /* Logits, then their exponentials, then slopes. The rows are padded. */
    int8_t *kinds;       /* One for each of `values`. */
    row_factors factors;
    double *costs; /* Each row's. */
} batch;

bool suits_single(const contrastive *self, int64_t rows)
{
    return self->single && rows <= MOST_ROWS && self->temperature >= least_temperature;
}

static void exponentiate_row(const toise_context *context, const batch *self, int64_t row)
{
    const int64_t count = self->values.stride;
    const double uniform = self->options->uniform;
    int8_t *kinds = self->kinds + row * count;
    float *values = toise_floats_row(self->values, row);
    memset(kinds, TOISE_UNKNOWN, (size_t)count);
    toise_relations_of(self->binding->state, row, kinds);
    const double logit_sum = uniform > 0 ? self->loops->sum(count, kinds, values).matching : 0;
    toise_floats_exp(context, count, values);
    const row_sums sums = self->loops->sum(count, kinds, values);
    if (sums.matches == 0) {
        return;
    }
    const double matches = sums.matches;
    const double matching = sums.matching;
    const double total = matching + sums.different;
    self->costs[row] =
        log(total) - (1 - uniform) * log(matching) - uniform * (logit_sum / matches + log(matches));
    self->factors.all[row] = (float)(1 / total);
    self->factors.matching[row] = (float)((1 - uniform) / matching);
    self->factors.each[row] = (float)(uniform / matches);
}

static toise_status exponentiate_tile(void *state, toise_context *context, int64_t index)
{
    const batch *self = state;
    const int64_t first = index * TILE_ROWS;
    for (int64_t i = 0; i < toise_floats_rows(self->values, first, TILE_ROWS).rows; i++) {
        exponentiate_row(context, self, first + i);
    }
    return TOISE_OK;
}

static toise_status differentiate_tile(void *state, toise_context *context, int64_t index)
{
    const batch *self = state;
    const int64_t first = index * TILE_ROWS;
    const toise_floats slopes = toise_floats_rows(self->values, first, TILE_ROWS);
    for (int64_t i = 0; i < slopes.rows; i++) {
        self->loops->weigh(slopes.stride, self->kinds + (first + i) * slopes.stride, self->factors,
                           first + i, toise_floats_row(slopes, i));
    }
    return TOISE_OK;
}

static toise_status make_room(toise_context *context, toise_matrix unit, batch *self)
{
    const int64_t padded = (unit.rows + ROW_MULTIPLE - 1) / ROW_MULTIPLE * ROW_MULTIPLE;
    TOISE_TRY(toise_scratch_floats(context, unit.rows, unit.columns, &self->unit));
    TOISE_TRY(toise_scratch_floats(context, unit.rows, padded, &self->values));
    self->values.columns = unit.rows;
    TOISE_SCRATCH(context, self->kinds, unit.rows * padded);
    TOISE_SCRATCH(context, self->factors.all, padded);
    TOISE_SCRATCH(context, self->factors.matching, padded);
    TOISE_SCRATCH(context, self->factors.each, padded);
    TOISE_SCRATCH(context, self->costs, unit.rows);
    return TOISE_OK;
}

toise_status evaluate_single(toise_context *context, const contrastive *self, toise_matrix unit,
                             toise_binding *binding)
{
    const double sharpness = 1 / self->temperature;
    const int64_t tiles = (unit.rows + TILE_ROWS - 1) / TILE_ROWS;
    const double work = 10 * (double)unit.rows * (double)unit.rows;
    batch job = {.options = self,
                 .loops = TOISE_SIMD_SELECT(context, contrastive_loops),
                 .binding = binding};
    toise_floats gradient;
    TOISE_TRY(make_room(context, unit, &job));
    TOISE_TRY(toise_scratch_floats(context, unit.rows, unit.columns, &gradient));
    toise_to_floats(context, unit, job.unit);
    toise_floats_gram_add(context, TOISE_ABT, sharpness, job.unit, job.values);
    toise_floats_mirror(job.values);
    TOISE_TRY(toise_parallel(context, tiles, work, exponentiate_tile, &job));
    TOISE_TRY(toise_parallel(context, tiles, work, differentiate_tile, &job));
    toise_floats_multiply_add(context, TOISE_AB, sharpness, job.values, job.unit, gradient);
    toise_from_floats(context, gradient, binding->gradient);
    binding->value = toise_sum(context, unit.rows, job.costs);
    return TOISE_OK;
}
