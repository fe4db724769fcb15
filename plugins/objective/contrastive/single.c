/* The contrastive objective of a batch, in single precision.
 *
 * Cosines are bounded, so their exponentials need no shift, and form a symmetric matrix. That takes
 * half a product to make, and the gradient one more, where the general way takes three. Between
 * queries and documents the matrix has a row for each query and a column for each document. */
#include "contrastive.h"
#include "loops.h"

#include <toise/floats.h>
#include <toise/kit/cosine.h>

enum { MOST_ROWS = 4096 };

/* For narrower rows, mirroring half the logits takes longer than making them. */
enum { FEWEST_MIRRORED_COLUMNS = 64 };

/* exp(1 / temperature), and its inverse, must stay well inside the range of floats. */
static const double least_temperature = 0.02;

typedef struct {
    const contrastive *options;
    const contrastive_loops *loops;
    toise_binding *binding;
    int64_t lanes;
    int64_t documents;   /* Also the first row that has a cost. */
    toise_floats scaled; /* The rows at length 1 / sqrt(temperature): their products are logits. */
    toise_floats values; /* Logits, then their exponentials, then slopes. The rows are padded. */
    row_factors factors;
    double *costs; /* Each row's. */
} batch;

bool suits_single(const contrastive *self, int64_t rows)
{
    return self->single && rows <= MOST_ROWS && self->temperature >= least_temperature;
}

/* Where a lane's share of the rows from `first` on begins. */
static int64_t lane_start(const batch *self, int64_t first, int64_t lane)
{
    return first + (self->scaled.rows - first) * lane / self->lanes;
}

/* A row's length with its padding: an odd multiple, since rows that lie a power of two apart
 * compete for the cache. */
static int64_t pad(int64_t length)
{
    return ((length + ROW_MULTIPLE - 1) / ROW_MULTIPLE | 1) * ROW_MULTIPLE;
}

/* Writes the kind of each of a row's values, and TOISE_ROWS_UNKNOWN for its padding. */
static void read_kinds(const batch *self, int64_t row, int8_t *kinds)
{
    toise_relations_of(self->binding->state, row, kinds);
    memset(kinds + self->values.columns, TOISE_ROWS_UNKNOWN,
           (size_t)(self->values.stride - self->values.columns));
}

static toise_status scale_rows(void *state, toise_context *context, int64_t lane)
{
    const batch *self = state;
    toise_matrix row;
    double factor = 0;
    TOISE_TRY(toise_scratch_matrix(context, 1, self->scaled.columns, &row));
    for (int64_t i = lane_start(self, 0, lane); i < lane_start(self, 0, lane + 1); i++) {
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
    float *values = toise_floats_row(self->values, row - self->documents);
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

/* Whether the logits are made as one triangle and its mirror image. If not, each lane makes its
 * own. */
static bool uses_symmetry(const batch *self)
{
    return self->documents == 0 && self->scaled.columns >= FEWEST_MIRRORED_COLUMNS;
}

static toise_status exponentiate(void *state, toise_context *context, int64_t lane)
{
    const batch *self = state;
    int8_t *kinds = NULL;
    const int64_t first = lane_start(self, self->documents, lane);
    const int64_t end = lane_start(self, self->documents, lane + 1);
    TOISE_SCRATCH(context, kinds, pad(self->scaled.rows));
    if (!uses_symmetry(self)) {
        toise_floats_multiply(
            context, TOISE_ABT, toise_floats_rows(self->scaled, first, end - first),
            toise_floats_rows(self->scaled, 0, self->values.columns),
            toise_floats_rows(self->values, first - self->documents, end - first));
    }
    for (int64_t i = first; i < end; i++) {
        read_kinds(self, i, kinds);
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

/* Takes the gradient in some scaled rows, from row `first` on, back to the gradient in z. */
static toise_status write_gradient(toise_context *context, const batch *self, int64_t first,
                                   toise_floats product)
{
    toise_matrix unit;
    double factor = 0;
    TOISE_TRY(toise_scratch_matrix(context, 1, product.columns, &unit));
    for (int64_t i = 0; i < product.rows; i++) {
        const toise_matrix gradient = toise_rows(self->binding->gradient, first + i, 1);
        toise_from_floats(context, toise_floats_rows(product, i, 1), gradient);
        toise_unit_rows(context, toise_rows(self->binding->z, first + i, 1), unit, &factor);
        factor /= sqrt(self->options->temperature);
        toise_unit_rows_gradient(context, unit, &factor, gradient);
    }
    return TOISE_OK;
}

static toise_status differentiate(void *state, toise_context *context, int64_t lane)
{
    const batch *self = state;
    const int64_t first = lane_start(self, self->documents, lane);
    const toise_floats slopes = toise_floats_rows(
        self->values, first - self->documents, lane_start(self, self->documents, lane + 1) - first);
    int8_t *kinds = NULL;
    toise_floats product;
    TOISE_SCRATCH(context, kinds, pad(self->scaled.rows));
    TOISE_TRY(raw_floats(context, slopes.rows, self->scaled.columns, &product));
    for (int64_t i = 0; i < slopes.rows; i++) {
        read_kinds(self, first + i, kinds);
        self->loops->weigh(slopes.stride, kinds, self->factors, first + i,
                           toise_floats_row(slopes, i));
    }
    toise_floats_multiply(context, TOISE_AB, slopes,
                          toise_floats_rows(self->scaled, 0, slopes.columns), product);
    return write_gradient(context, self, first, product);
}

static toise_status differentiate_documents(void *state, toise_context *context, int64_t lane)
{
    const batch *self = state;
    const int64_t first = self->documents * lane / self->lanes;
    const int64_t count = self->documents * (lane + 1) / self->lanes - first;
    toise_floats product;
    TOISE_TRY(raw_floats(context, count, self->scaled.columns, &product));
    toise_floats_multiply(context, TOISE_ATB, toise_floats_columns(self->values, first, count),
                          toise_floats_rows(self->scaled, self->documents, self->values.rows),
                          product);
    return write_gradient(context, self, first, product);
}

static toise_status make_room(toise_context *context, toise_matrix z, batch *self)
{
    const int64_t padded = pad(z.rows);
    const int64_t searched = searched_rows(self->binding->data);
    TOISE_TRY(raw_floats(context, z.rows, z.columns, &self->scaled));
    TOISE_TRY(raw_floats(context, z.rows - self->documents, pad(searched), &self->values));
    self->values.columns = searched;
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
                 .documents = binding->data->document_count,
                 .lanes = toise_lanes(context, work)};
    TOISE_TRY(make_room(context, z, &job));
    TOISE_TRY(toise_parallel(context, job.lanes, work, scale_rows, &job));
    if (uses_symmetry(&job)) {
        toise_floats_gram(context, TOISE_ABT, job.scaled, job.values);
    }
    TOISE_TRY(toise_parallel(context, job.lanes, work, exponentiate, &job));
    TOISE_TRY(toise_parallel(context, job.lanes, work, differentiate, &job));
    if (job.documents > 0) {
        TOISE_TRY(toise_parallel(context, job.lanes, work, differentiate_documents, &job));
    }
    binding->value = toise_sum(context, z.rows, job.costs);
    return TOISE_OK;
}
