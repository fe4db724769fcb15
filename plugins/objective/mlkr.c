/* Metric learning for kernel regression (Weinberger and Tesauro, 2007): the squared error of
 * predicting each row's standardised target as sum_j p_ij y_j, where p_ij is the soft-max of
 * -|z_i - z_j|^2 over the other rows. With labels, the target is to be a classmate: 1 or 0. */
#include <toise/kit/softmax.h>
#include <toise/kit/statistics.h>

enum { GROUP = TOISE_PAIR_GROUP };

/* A term this much farther than the nearest, in squared distance, is 2e-16 of it. */
static const double range = 36;

/* The arrays are by position in the sum. */
typedef struct {
    toise_pair_sum *pairs;
    double *targets;
    int64_t *nearest; /* When last seen. It is still near, which bounds the row's reach. */
} regression;

static toise_status bind(const void *self, toise_context *context, toise_binding *binding)
{
    const double *targets = binding->data->targets;
    if (!targets) {
        return toise_softmax_bind(self, context, binding);
    }
    const int64_t count = binding->z.rows;
    if (count < 2) {
        return TOISE_FAIL(context, TOISE_INVALID, "objective.mlkr needs at least two rows");
    }
    regression *made = NULL;
    toise_column_moments moments;
    TOISE_SCRATCH(context, made, 1);
    TOISE_TRY(
        toise_pair_sum_new(context, binding->data, binding->z, TOISE_OTHER_ROWS, &made->pairs));
    const toise_status status =
        toise_measure_columns(context, toise_view(targets, count, 1), &moments);
    if (status == TOISE_INVALID) {
        return TOISE_FAIL(context, status,
                          "the targets are too large or too small to square: change their unit");
    }
    TOISE_TRY(status);
    TOISE_SCRATCH(context, made->targets, count);
    TOISE_SCRATCH(context, made->nearest, count);
    const double unit = moments.variance[0] > 0 ? 1 / sqrt(moments.variance[0]) : 0;
    for (int64_t i = 0; i < count; i++) {
        made->targets[i] = (targets[made->pairs->rows[i]] - moments.mean[0]) * unit;
        made->nearest[i] = i > 0 ? i - 1 : 1;
    }
    binding->state = made;
    return TOISE_OK;
}

/* Turns each squared distance d into exp(the row's least - d), and notes the nearest. */
static void exponentiate(regression *self, const toise_context *context, toise_pair_tile *tile,
                         int64_t rows)
{
    double least[GROUP];
    toise_fill(toise_view(least, 1, GROUP), 1e300);
    for (int64_t j = 0; j < tile->count; j++) {
        for (int64_t g = 0; g < rows; g++) {
            if (tile->values[j * GROUP + g] < least[g]) {
                least[g] = tile->values[j * GROUP + g];
                self->nearest[tile->first + g] = tile->partners[j];
            }
        }
    }
    for (int64_t j = 0; j < tile->count; j++) {
#pragma omp simd
        for (int64_t g = 0; g < GROUP; g++) {
            const double exponent = least[g] - tile->values[j * GROUP + g];
            tile->values[j * GROUP + g] = exponent > -100 ? exponent : -100;
        }
    }
    toise_exp(context, tile->count * GROUP, tile->values);
}

/* The prediction's derivative in d_ij^2 is p_ij (prediction - y_j). */
static void weigh(void *state, const toise_context *context, toise_pair_tile *tile)
{
    regression *self = state;
    const int64_t left = self->pairs->count - tile->first;
    const int64_t rows = left < GROUP ? left : GROUP;
    double totals[GROUP] = {0};
    double predictions[GROUP] = {0};
    double factors[GROUP] = {0};
    exponentiate(self, context, tile, rows);
    for (int64_t j = 0; j < tile->count; j++) {
        const double target = self->targets[tile->partners[j]];
#pragma omp simd
        for (int64_t g = 0; g < GROUP; g++) {
            totals[g] += tile->values[j * GROUP + g];
            predictions[g] += tile->values[j * GROUP + g] * target;
        }
    }
    for (int64_t g = 0; g < rows; g++) {
        predictions[g] /= totals[g];
        const double error = predictions[g] - self->targets[tile->first + g];
        tile->value += error * error;
        factors[g] = 2 * error / totals[g];
    }
    for (int64_t j = 0; j < tile->count; j++) {
        const double target = self->targets[tile->partners[j]];
#pragma omp simd
        for (int64_t g = 0; g < GROUP; g++) {
            tile->values[j * GROUP + g] *= factors[g] * (predictions[g] - target);
        }
    }
}

static toise_softmax_term classmate_error(toise_softmax_row row)
{
    const double error = 1 - row.classmate_share;
    return (toise_softmax_term){.value = error * error,
                                .classmate_slope = 2 * error * error,
                                .other_slope = -2 * error * row.classmate_share};
}

static toise_status evaluate(const void *self, toise_context *context, toise_binding *binding)
{
    if (!binding->data->targets) {
        return toise_softmax_add(context, binding, classmate_error);
    }
    regression *state = binding->state;
    toise_pair_sum *pairs = state->pairs;
    TOISE_TRY(toise_pair_sum_load(context, pairs, binding->z));
    for (int64_t i = 0; i < pairs->count; i++) {
        const double near2 = toise_distance2(context, pairs->z.columns, toise_row(pairs->z, i),
                                             toise_row(pairs->z, state->nearest[i]));
        pairs->reach2[i] = near2 * (1 + TOISE_PAIR_ERROR) + range;
    }
    return toise_pair_sum_run(context, pairs, weigh, state, &binding->value, binding->gradient);
}

TOISE_OBJECTIVE(mlkr, .help = "The leave-one-out error of Gaussian kernel regression",
                .flags = TOISE_USES_TARGETS, .bind = bind, .evaluate = evaluate,
                .start_scale = toise_softmax_start_scale);
