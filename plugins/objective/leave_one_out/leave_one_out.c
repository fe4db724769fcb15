/* The leave-one-out error of kernel ridge regression on the embedded rows, in single precision.
 *
 * What is regressed is the classes' unit vectors, a generator's points, or the targets. The ridge
 * and the sharpness of the classes' soft-max are learned with the map. */
#include "costs.h"
#include "decoding.h"
#include "scale.h"

#include <toise/generator.h>
#include <toise/kit/statistics.h>
#include <toise/loss.h>
#include <toise/objective.h>

typedef struct {
    const toise_part *kernel;
    const toise_part *generator;
    const toise_part *loss;
    double ridge;
    double sharpness;
} leave_one_out;

static const toise_option options[] = {
    TOISE_SUBPART(leave_one_out, kernel, "kernel", "matern", "The similarity of embedded rows"),
    TOISE_SUBPART(
        leave_one_out, generator, "generator", NULL,
        "What gives the points to predict; by default they are the classes' unit vectors"),
    TOISE_SUBPART(leave_one_out, loss, "loss", "gaussian", "What weighs the squared residuals"),
    TOISE_RANGE(leave_one_out, ridge, 0.03, 1e-6, 1e6, "Where the ridge starts; it is learned"),
    TOISE_RANGE(leave_one_out, sharpness, 5, 1e-6, 1e6,
                "What multiplies the predictions before the soft-max, at first; it is learned"),
    {0},
};

enum { LOG_RIDGE, LOG_SHARPNESS, PARAMETERS };
static const char *const parameter_names[] = {"log_ridge", "log_sharpness"};

/* The square matrices that an evaluation holds at once, in floats. */
enum { SQUARES = 5 };

typedef struct {
    const toise_part *kernel; /* Resolved. */
    toise_matrix points;      /* Standardised; no data for the classes' unit vectors. */
    double tau;               /* See squared_error. */
    uint64_t rows_hash;       /* Of the rows that set tau. */
} bound;

static toise_status validate(const void *self, toise_context *context)
{
    return toise_check_residual_loss(context, ((const leave_one_out *)self)->loss);
}

/* A centred copy in scratch, whose rows have a mean squared length of 1. */
static toise_status standardise(toise_context *context, toise_matrix from, toise_matrix *points)
{
    toise_column_moments moments;
    TOISE_TRY(toise_measure_columns(context, from, &moments));
    TOISE_TRY(toise_scratch_matrix(context, from.rows, from.columns, points));
    toise_subtract_row(from, moments.mean, *points);
    const double variance = toise_sum(context, from.columns, moments.variance);
    if (variance > 0) {
        toise_scale(context, from.rows * from.columns, 1 / sqrt(variance), points->data);
    }
    return TOISE_OK;
}

static toise_status find_points(toise_context *context, const toise_part *generator,
                                const toise_data *data, toise_matrix *points)
{
    if (generator && (!data->targets || !toise_part_is(generator, TOISE_BY_LABEL))) {
        const uint64_t seed = toise_random_bits(toise_stream(context));
        toise_array *made = NULL;
        TOISE_HOLD(context, made, toise_generator_points(context, generator, data, seed, &made));
        return standardise(context, made->matrix, points);
    }
    if (data->targets) {
        return standardise(context, toise_view(data->targets, data->x.rows, 1), points);
    }
    return TOISE_OK;
}

static toise_status bind(const void *self, toise_context *context, toise_binding *binding)
{
    const leave_one_out *chosen = self;
    const double count = (double)binding->z.rows;
    TOISE_TRY(toise_require_memory(context, SQUARES * sizeof(float) * count * count,
                                   "leave_one_out",
                                   "use optimizer.adam, which works on batches of rows"));
    bound *state;
    TOISE_SCRATCH(context, state, 1);
    TOISE_TRY(toise_resolve_for_map(context, chosen->kernel, binding->z.columns, &state->kernel));
    TOISE_TRY(find_points(context, chosen->generator, binding->data, &state->points));
    binding->state = state;
    binding->parameter_count = binding->data->targets ? 1 : PARAMETERS;
    binding->parameter_names = parameter_names;
    TOISE_SCRATCH(context, binding->parameters, PARAMETERS);
    binding->parameters[LOG_RIDGE] = log(fmax(chosen->ridge, TOISE_LEAST_RIDGE));
    binding->parameters[LOG_SHARPNESS] = log(chosen->sharpness);
    return TOISE_OK;
}

static int64_t row_of(const toise_binding *binding, int64_t i)
{
    return binding->rows ? binding->rows[i] : i;
}

/* The classes of the rows of z, numbered among those that are present. */
typedef struct {
    int32_t *labels;
    int32_t count;
} classes;

static toise_status number_classes(toise_context *context, const toise_binding *binding,
                                   classes *present)
{
    int32_t *numbers; /* Each class's number plus one, or 0. */
    TOISE_SCRATCH(context, numbers, binding->data->class_count);
    TOISE_SCRATCH(context, present->labels, binding->float_z.rows);
    for (int64_t i = 0; i < binding->float_z.rows; i++) {
        int32_t *number = &numbers[binding->data->labels[row_of(binding, i)]];
        if (*number == 0) {
            *number = ++present->count;
        }
        present->labels[i] = *number - 1;
    }
    return TOISE_OK;
}

/* Centred unit vectors. */
static toise_status mark_classes(toise_context *context, int64_t count, classes present,
                                 toise_floats *points)
{
    float *shares;
    TOISE_SCRATCH(context, shares, present.count);
    for (int64_t i = 0; i < count; i++) {
        shares[present.labels[i]] += 1 / (float)count;
    }
    TOISE_TRY(toise_scratch_floats(context, count, present.count, points));
    for (int64_t i = 0; i < count; i++) {
        for (int64_t k = 0; k < present.count; k++) {
            toise_floats_row(*points, i)[k] = (float)(k == present.labels[i]) - shares[k];
        }
    }
    return TOISE_OK;
}

/* The points of the rows of z, in both precisions. Those of classes are centred again, as unit
 * vectors are. */
static toise_status gather_points(toise_context *context, const toise_binding *binding,
                                  toise_matrix all, toise_matrix *gathered, toise_floats *points)
{
    TOISE_TRY(toise_scratch_matrix(context, binding->float_z.rows, all.columns, gathered));
    for (int64_t i = 0; i < gathered->rows; i++) {
        toise_copy(toise_rows(all, row_of(binding, i), 1), toise_rows(*gathered, i, 1));
    }
    if (!binding->data->targets) {
        TOISE_TRY(standardise(context, *gathered, gathered));
    }
    TOISE_TRY(toise_scratch_floats(context, gathered->rows, all.columns, points));
    toise_to_floats(context, *gathered, *points);
    return TOISE_OK;
}

/* Each batch has its own tau. On the same rows it stays, as a line search needs one function. */
static void forget_tau_of_other_rows(const toise_binding *binding, bound *state)
{
    uint64_t rows_hash = 0;
    for (int64_t i = 0; i < binding->float_z.rows; i++) {
        rows_hash = toise_mix(rows_hash, (uint64_t)row_of(binding, i));
    }
    if (rows_hash != state->rows_hash) {
        state->rows_hash = rows_hash;
        state->tau = 0;
    }
}

/* `generated` has no data if the points are unit vectors, whose residuals need no decoding. */
static toise_status cost_of_classes(toise_context *context, const toise_part *loss,
                                    const left_out_fit *fit, toise_matrix generated,
                                    classes present, toise_binding *binding)
{
    decoded_fit decoded = {.residuals = fit->residuals, .by_residuals = fit->by_residuals};
    if (generated.data) {
        TOISE_TRY(
            decode_residuals(context, fit, generated, present.labels, present.count, &decoded));
    }
    TOISE_TRY(log_loss(context, decoded.residuals, decoded.by_residuals, loss, present.labels,
                       exp(binding->parameters[LOG_SHARPNESS]), &binding->value,
                       &binding->parameter_gradient[LOG_SHARPNESS]));
    if (generated.data) {
        differentiate_decoding(context, &decoded, fit);
    }
    return TOISE_OK;
}

static toise_status evaluate(const void *self, toise_context *context, toise_binding *binding)
{
    bound *state = binding->state;
    classes present = {0};
    toise_matrix gathered = {0};
    toise_floats points;
    const bool of_classes = !binding->data->targets;
    if (of_classes) {
        TOISE_TRY(number_classes(context, binding, &present));
    }
    if (of_classes && !state->points.data) {
        TOISE_TRY(mark_classes(context, binding->float_z.rows, present, &points));
    } else {
        TOISE_TRY(gather_points(context, binding, state->points, &gathered, &points));
    }

    left_out_fit fit;
    const double ridge = exp(binding->parameters[LOG_RIDGE]);
    TOISE_TRY(find_residuals(context, state->kernel, binding->float_z, points,
                             fmax(ridge, TOISE_LEAST_RIDGE), &fit));
    const toise_part *loss = ((const leave_one_out *)self)->loss;
    if (!of_classes) {
        forget_tau_of_other_rows(binding, state);
        TOISE_TRY(squared_error(context, &fit, loss, &state->tau, &binding->value));
    } else {
        TOISE_TRY(cost_of_classes(context, loss, &fit, gathered, present, binding));
    }
    double by_log_ridge = 0;
    TOISE_TRY(differentiate_residuals(context, &fit, binding->float_gradient, &by_log_ridge));
    /* Below the least ridge, the parameter may still be led back up. */
    if (ridge > TOISE_LEAST_RIDGE || by_log_ridge < 0) {
        binding->parameter_gradient[LOG_RIDGE] = by_log_ridge;
    }
    return TOISE_OK;
}

static toise_status start_scale(const void *self, toise_context *context, toise_binding *binding)
{
    return find_scale(context, ((const bound *)binding->state)->kernel, binding->z,
                      &binding->scale);
}

TOISE_OBJECTIVE(leave_one_out, .help = "The leave-one-out error of kernel ridge regression",
                .flags = TOISE_USES_TARGETS | TOISE_BINDS_ONCE, .options = options,
                .validate = validate, .bind = bind, .evaluate_floats = evaluate,
                .start_scale = start_scale);
