/* The contrastive objective of a batch, in single precision.
 *
 * Cosines are bounded, so their exponentials need no shift, and form a symmetric matrix. That takes
 * half a product to make, and the gradient one more, where the general way takes three. */
#include "contrastive.h"
#include "loops.h"

#include <toise/kit/cosine.h>
#include <toise/kit/floats.h>

enum { MOST_ROWS = 4096 };

/* exp(1 / temperature), and its inverse, must stay well inside the range of floats. */
static const double least_temperature = 0.02;

typedef struct {
    const contrastive *options;
    const contrastive_loops *loops;
    toise_binding *binding;
    int64_t lanes;
    toise_floats scaled; /* The rows at length 1 / sqrt(temperature): their products are logits. */
    toise_floats values; /* Logits, then their exponentials, then slopes. The rows are padded. */
    row_factors factors;
    double *costs; /* Each row's. */
} batch;

bool suits_single(const contrastive *self, int64_t rows)
{
    return self->single && rows <= MOST_ROWS && self->temperature >= least_temperature;
}

static int64_t first_row(const batch *self, int64_t lane)
{
    return self->values.rows * lane / self->lanes;
}

/* Room for a row of kinds, whose padding is TOISE_ROWS_UNKNOWN. */
static toise_status make_kinds(toise_context *context, const batch *self, int8_t **kinds)
{
    TOISE_SCRATCH(context, *kinds, self->values.stride);
    memset(*kinds, TOISE_ROWS_UNKNOWN, (size_t)self->values.stride);
    return TOISE_OK;
}

static toise_status scale_rows(void *state, toise_context *context, int64_t lane)
{
    const batch *self = state;
    toise_matrix row;
    double factor = 0;
    TOISE_TRY(toise_scratch_matrix(context, 1, self->scaled.columns, &row));
    for (int64_t i = first_row(self, lane); i < first_row(self, lane + 1); i++) {
        toise_unit_rows(context, toise_rows(self->binding->z, i, 1), row, &factor);
        toise_scale(context, row.columns, 1 / sqrt(self->options->temperature), row.data);
        toise_to_floats(context, row, toise_floats_rows(self->scaled, i, 1));
    }
    return TOISE_OK;
}

static void exponentiate_row(const toise_context *context, const batch *self, const int8_t *kinds,
                             int64_t row)
{
    const int64_t count = self->values.stride;
    const double uniform = self->options->uniform;
    float *values = toise_floats_row(self->values, row);
    memset(values + self->values.columns, 0,
           (size_t)(count - self->values.columns) * sizeof *values);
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

static toise_status exponentiate(void *state, toise_context *context, int64_t lane)
{
    const batch *self = state;
    int8_t *kinds = NULL;
    TOISE_TRY(make_kinds(context, self, &kinds));
    for (int64_t i = first_row(self, lane); i < first_row(self, lane + 1); i++) {
        toise_relations_of(self->binding->state, i, kinds);
        exponentiate_row(context, self, kinds, i);
    }
    return TOISE_OK;
}

static toise_status raw_floats(toise_context *context, int64_t rows, int64_t columns,
                               toise_floats *matrix)
{
    const float *entries = toise_scratch_raw(context, rows * columns, sizeof *entries);
    *matrix = toise_floats_view(entries, rows, columns);
    return entries ? TOISE_OK : TOISE_NO_MEMORY;
}

static toise_status differentiate(void *state, toise_context *context, int64_t lane)
{
    const batch *self = state;
    const int64_t first = first_row(self, lane);
    const toise_floats slopes =
        toise_floats_rows(self->values, first, first_row(self, lane + 1) - first);
    int8_t *kinds = NULL;
    toise_floats product;
    toise_matrix unit;
    double factor = 0;
    TOISE_TRY(make_kinds(context, self, &kinds));
    TOISE_TRY(raw_floats(context, slopes.rows, self->scaled.columns, &product));
    TOISE_TRY(toise_scratch_matrix(context, 1, self->scaled.columns, &unit));
    for (int64_t i = 0; i < slopes.rows; i++) {
        toise_relations_of(self->binding->state, first + i, kinds);
        self->loops->weigh(slopes.stride, kinds, self->factors, first + i,
                           toise_floats_row(slopes, i));
    }
    toise_floats_multiply(context, TOISE_AB, slopes, self->scaled, product);
    for (int64_t i = 0; i < slopes.rows; i++) {
        const toise_matrix gradient = toise_rows(self->binding->gradient, first + i, 1);
        toise_from_floats(context, toise_floats_rows(product, i, 1), gradient);
        toise_unit_rows(context, toise_rows(self->binding->z, first + i, 1), unit, &factor);
        factor /= sqrt(self->options->temperature);
        toise_unit_rows_gradient(context, unit, &factor, gradient);
    }
    return TOISE_OK;
}

static toise_status make_room(toise_context *context, toise_matrix z, batch *self)
{
    /* An odd multiple, since rows that lie a power of two apart compete for the cache. */
    const int64_t padded = ((z.rows + ROW_MULTIPLE - 1) / ROW_MULTIPLE | 1) * ROW_MULTIPLE;
    TOISE_TRY(raw_floats(context, z.rows, z.columns, &self->scaled));
    TOISE_TRY(raw_floats(context, z.rows, padded, &self->values));
    self->values.columns = z.rows;
    TOISE_SCRATCH(context, self->factors.all, padded);
    TOISE_SCRATCH(context, self->factors.matching, padded);
    TOISE_SCRATCH(context, self->factors.each, padded);
    TOISE_SCRATCH(context, self->costs, z.rows);
    return TOISE_OK;
}

toise_status evaluate_single(toise_context *context, const contrastive *self,
                             toise_binding *binding)
{
    const toise_matrix z = binding->z;
    const double work = (double)z.rows * (double)(z.rows * z.columns);
    batch job = {.options = self,
                 .loops = TOISE_SIMD_SELECT(context, contrastive_loops),
                 .binding = binding,
                 .lanes = toise_lanes(context, work)};
    TOISE_TRY(make_room(context, z, &job));
    TOISE_TRY(toise_parallel(context, job.lanes, work, scale_rows, &job));
    toise_floats_gram(context, TOISE_ABT, job.scaled, job.values);
    TOISE_TRY(toise_parallel(context, job.lanes, work, exponentiate, &job));
    TOISE_TRY(toise_parallel(context, job.lanes, work, differentiate, &job));
    binding->value = toise_sum(context, z.rows, job.costs);
    return TOISE_OK;
}
