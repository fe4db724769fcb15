/* Intervals around predicted numbers: conformal prediction with scaled errors (Papadopoulos,
 * Gammerman and Vovk, 2008).
 *
 * A second, small model predicts the size of a row's left-out error from the row and its
 * prediction. Each left-out error is divided by its own left-out size, and a new row's interval is
 * its prediction plus its size times two quantiles of those ratios. Each tail has its own quantile,
 * since errors are often skewed.
 *
 * With times, the left-out rows are one stretch, whose errors share a drift. The next stretch may
 * drift either way, so each error gets a random sign. */
#include "model/columns.h"
#include "model/validation.h"

#include <inttypes.h>
#include <toise/answers.h>
#include <toise/policy.h>

enum {
    FEWEST_SIZED_ROWS = 100, /* Fewer cannot tell where errors are large, so all get one size. */
    /* Larger data are sampled. At effort 1 chance then moves the coverage by about 0.2 %. */
    USUAL_ROWS = 20000,
    USUAL_CELLS = 1000000,
    FEWEST_SAMPLED_ROWS = 2000,
    /* The ratios that are kept lie about 1 / TAIL_STEPS of their rank apart, from either end. */
    TAIL_STEPS = 20,
};

/* The second model learns the roots of the errors, held to this quantile, so that a few wild rows
 * do not lead it. */
static const double learned_quantile = 0.99;
/* The least root that it may predict, as a share of their mean. */
static const double least_root_share = 0.1;

enum { SHARE, RATIO }; /* The rows of `quantiles`. */

struct error_model {
    const toise_map *state;
    const toise_model *sizes; /* It predicts the root of an error. NULL if all have size 1. */
    double least_root;
    toise_matrix quantiles; /* Rising ratios, and the chance that a new one lies below each. */
    double count;           /* How many rows of equal weight the left-out rows are worth. */
    double sign;            /* 1 if no target was negative, -1 if none was positive, or 0. */
};

static double size_of(double root, double least_root)
{
    return fmax(root, least_root) * fmax(root, least_root);
}

/* ---- Opening ---- */

static void destroy(void *object)
{
    const error_model *self = object;
    toise_release(self->state);
    toise_release(self->sizes);
}

static toise_status read_number(toise_context *context, const toise_map *state, const char *key,
                                double *number)
{
    toise_value value;
    TOISE_TRY(toise_expect(context, state, key, TOISE_NUMBER, &value));
    *number = value.number;
    return isfinite(*number) ? TOISE_OK
                             : TOISE_FAIL(context, TOISE_INVALID, "\"%s\" must be finite", key);
}

/* Gives the model the errors of this state, which read the output of its first `start` stages. */
static toise_status open_errors(toise_context *context, const toise_map *state, int64_t start,
                                toise_model *model)
{
    error_model *self = toise_object_new(context, 1, sizeof *self, destroy);
    if (!self) {
        return TOISE_NO_MEMORY;
    }
    toise_release(model->errors);
    model->errors = self;
    model->errors_start = start;
    self->state = toise_retain(state);
    TOISE_TRY(toise_expect_matrix(context, state, "quantiles", 2, -1, &self->quantiles));
    TOISE_TRY(read_number(context, state, "count", &self->count));
    TOISE_TRY(read_number(context, state, "sign", &self->sign));
    if (toise_map_get(state, "sizes").type == TOISE_NIL) {
        return TOISE_OK;
    }
    toise_value tree;
    toise_model *sizes = NULL;
    TOISE_TRY(read_number(context, state, "least_root", &self->least_root));
    TOISE_TRY(toise_expect(context, state, "sizes", TOISE_MAP, &tree));
    TOISE_TRY(toise_model_from_tree(context, tree.map, &sizes));
    self->sizes = sizes;
    return TOISE_OK;
}

toise_status model_read_errors(toise_context *context, const toise_map *tree, toise_model *model)
{
    toise_value state;
    int64_t start = 0;
    if (toise_map_get(tree, "errors").type == TOISE_NIL) {
        return TOISE_OK;
    }
    TOISE_TRY(toise_expect(context, tree, "errors", TOISE_MAP, &state));
    TOISE_TRY(
        toise_expect_integer(context, tree, "errors_start", 0, model->stage_count - 1, &start));
    return open_errors(context, state.map, start, model);
}

toise_status model_write_errors(toise_context *context, const toise_model *model, toise_map *tree)
{
    if (!model->errors) {
        return TOISE_OK;
    }
    TOISE_TRY(toise_map_set(context, tree, "errors", toise_map_value(model->errors->state)));
    return toise_map_set(context, tree, "errors_start", toise_number((double)model->errors_start));
}

/* ---- Fitting ---- */

/* The left-out rows that are used. */
typedef struct {
    int64_t count;
    toise_array *features; /* Each row, and last its prediction. */
    double *errors;
    double *weights; /* At most 1. */
    int32_t *groups;
    toise_keyed_row *order; /* Room to sort them. */
} error_sample;

static toise_status draw_errors(toise_context *context, const toise_data *data,
                                const toise_validation *seen, error_sample *sample)
{
    const int64_t width = seen->x.columns;
    const double affordable =
        fmin(USUAL_ROWS, USUAL_CELLS / (double)width) * sqrt(toise_effort(context));
    const int64_t count = sample->count =
        (int64_t)fmin((double)seen->predictions.rows, fmax(affordable, FEWEST_SAMPLED_ROWS));
    int64_t *drawn = NULL;
    TOISE_SCRATCH(context, drawn, count);
    TOISE_SCRATCH(context, sample->errors, count);
    TOISE_SCRATCH(context, sample->weights, count);
    TOISE_SCRATCH(context, sample->groups, count);
    TOISE_SCRATCH(context, sample->order, count);
    TOISE_HOLD(context, sample->features,
               toise_array_new(context, count, width + 1, &sample->features));
    toise_random random = toise_random_from(0);
    toise_sample(&random, seen->predictions.rows, count, drawn);
    const toise_matrix features = sample->features->matrix;
    double heaviest = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = seen->rows[drawn[i]];
        const double prediction = *toise_row(seen->predictions, drawn[i]);
        toise_copy(toise_rows(seen->x, row, 1),
                   toise_columns(toise_rows(features, i, 1), 0, width));
        toise_row(features, i)[width] = prediction;
        sample->errors[i] = data->targets[row] - prediction;
        if (data->times && toise_random_below(&random, 2) == 0) {
            sample->errors[i] = -sample->errors[i];
        }
        sample->weights[i] = toise_row_weight(data, row);
        sample->groups[i] = data->groups ? data->groups[row] : 0;
        heaviest = fmax(heaviest, sample->weights[i]);
    }
    for (int64_t i = 0; i < count; i++) {
        sample->weights[i] /= heaviest;
    }
    return TOISE_OK;
}

/* Writes what the second model learns, and returns the mean of that. */
static double take_roots(const error_sample *sample, double *roots)
{
    for (int64_t i = 0; i < sample->count; i++) {
        roots[i] = sqrt(fabs(sample->errors[i]));
        sample->order[i] = (toise_keyed_row){roots[i], i};
    }
    toise_sort_rows(sample->count, sample->order);
    const double most = sample->order[(int64_t)(learned_quantile * (double)sample->count)].key;
    double sum = 0;
    for (int64_t i = 0; i < sample->count; i++) {
        roots[i] = fmin(roots[i], most);
        sum += roots[i];
    }
    return sum / (double)sample->count;
}

/* Fits the second model, and divides each error by the size that it predicts without that row. */
static toise_status learn_sizes(toise_context *context, const toise_fitting *fitting,
                                const error_sample *sample, toise_map *state)
{
    const toise_data *given = fitting->data;
    double *roots = NULL;
    TOISE_SCRATCH(context, roots, sample->count);
    const double least_root = least_root_share * take_roots(sample, roots);
    if (size_of(0, least_root) == 0) {
        return TOISE_OK;
    }
    const toise_data description = {.size = sizeof description,
                                    .array = sample->features,
                                    .targets = roots,
                                    .weights = given->weights ? sample->weights : NULL,
                                    .groups = given->groups ? sample->groups : NULL,
                                    .group_names = given->group_names};
    toise_data *data = NULL;
    TOISE_HOLD(context, data, toise_data_new(context, &description, &data));
    if (data->group_count == 1) { /* No row can be left out. */
        return TOISE_OK;
    }
    const toise_part *learner = NULL;
    toise_model *sizes = NULL;
    toise_map *tree = NULL;
    TOISE_TRY(toise_default_part(context, TOISE_DEFAULT_ERROR_SIZES, data, &learner));
    TOISE_HOLD(context, sizes,
               toise_fit_leaving_out(context, learner, data, fitting->seed,
                                     toise_view(roots, sample->count, 1), &sizes));
    for (int64_t i = 0; i < sample->count; i++) {
        sample->errors[i] /= size_of(roots[i], least_root);
    }
    TOISE_HOLD(context, tree, toise_model_to_tree(context, sizes, &tree));
    TOISE_TRY(toise_map_set(context, state, "sizes", toise_map_value(tree)));
    return toise_map_set(context, state, "least_root", toise_number(least_root));
}

/* A new ratio lies below the i-th of n with the chance i / (n + 1). With weights, the new row
 * counts as much as a row drawn by weight does. */
static toise_status save_quantiles(toise_context *context, const error_sample *sample,
                                   toise_map *state)
{
    const int64_t count = sample->count;
    double total = 0;
    double squares = 0;
    for (int64_t i = 0; i < count; i++) {
        sample->order[i] = (toise_keyed_row){sample->errors[i], i};
        total += sample->weights[i];
        squares += sample->weights[i] * sample->weights[i];
    }
    toise_sort_rows(count, sample->order);
    toise_matrix quantiles;
    TOISE_TRY(toise_scratch_matrix(context, 2, count, &quantiles));
    const double newcomer = squares / total;
    double below = 0;
    int64_t kept = 0;
    for (int64_t i = 0, next = 0; i < count; i++) {
        const double weight = sample->weights[sample->order[i].row];
        if (i == next) {
            toise_row(quantiles, SHARE)[kept] =
                (below + (weight + newcomer) / 2) / (total + newcomer);
            toise_row(quantiles, RATIO)[kept++] = sample->order[i].key;
            next += 1 + (i < count - i ? i : count - i) / TAIL_STEPS;
        }
        below += weight;
    }
    TOISE_TRY(toise_map_set(context, state, "count", toise_number(total / newcomer)));
    return toise_map_set_matrix(context, state, "quantiles", toise_columns(quantiles, 0, kept));
}

static double sign_of_targets(const toise_data *data)
{
    bool positive = false;
    bool negative = false;
    for (int64_t i = 0; i < data->x.rows; i++) {
        positive |= data->targets[i] > 0;
        negative |= data->targets[i] < 0;
    }
    return (double)positive - (double)negative;
}

static bool has_finite_errors(const error_sample *sample)
{
    return toise_is_finite(toise_view(sample->errors, 1, sample->count));
}

toise_status model_keep_errors(toise_context *context, toise_model *model,
                               const toise_fitting *fitting, const toise_validation *seen)
{
    error_sample sample;
    toise_map *state = NULL;
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    TOISE_TRY(draw_errors(context, fitting->data, seen, &sample));
    if (sample.count >= FEWEST_SIZED_ROWS && has_finite_errors(&sample)) {
        TOISE_TRY(learn_sizes(context, fitting, &sample, state));
    }
    if (!has_finite_errors(&sample)) { /* The targets are near the largest double. */
        return TOISE_OK;
    }
    TOISE_TRY(save_quantiles(context, &sample, state));
    TOISE_TRY(toise_map_set(context, state, "sign", toise_number(sign_of_targets(fitting->data))));
    return open_errors(context, state, model->stage_count, model);
}

/* ---- Answering ---- */

static double quantile(toise_matrix quantiles, double share)
{
    const double *shares = toise_row(quantiles, SHARE);
    const double *ratios = toise_row(quantiles, RATIO);
    int64_t above = 0;
    while (above < quantiles.columns - 1 && shares[above] < share) {
        above++;
    }
    if (above == 0 || shares[above] <= share) {
        return ratios[above];
    }
    const double part = (share - shares[above - 1]) / (shares[above] - shares[above - 1]);
    return (1 - part) * ratios[above - 1] + part * ratios[above];
}

static toise_status check_request(toise_context *context, const toise_model *model, double level)
{
    if (!(level > 0 && level < 1)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the level must lie between 0 and 1, as 0.9 does, and not be %g", level);
    }
    if (!toise_model_predicts(model) || toise_list_count(model->origin.classes) > 0) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "an interval is for a predicted number, and this model %s",
                          toise_model_predicts(model) ? "predicts classes: ask for probabilities"
                                                      : "does not predict");
    }
    if (!model->errors) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the model has no left-out errors to make an interval from: it is from "
                          "an older release, or its learner could not leave rows out. Fit it again "
                          "with auto, or as blend{ LEARNER }");
    }
    /* Each tail must hold a row. The margin is for the rounding of a level such as 0.9. */
    const double needed = ceil(2 / (1 - level) * (1 - 1e-9)) - 1;
    if (round(model->errors->count) < needed) {
        return TOISE_FAIL(
            context, TOISE_INVALID,
            "an interval of level %.10g needs %.0f left-out rows, and the model's "
            "count as %.0f: lower the level, or fit it on more rows, or with more even weights",
            level, needed, model->errors->count);
    }
    return TOISE_OK;
}

static toise_status predict_sizes(toise_context *context, const toise_model *model, toise_matrix x,
                                  const double *predictions, double *sizes)
{
    const error_model *self = model->errors;
    if (!self->sizes) {
        toise_fill(toise_view(sizes, x.rows, 1), 1);
        return TOISE_OK;
    }
    toise_model front = *model;
    front.stage_count = model->errors_start;
    const int64_t width = toise_model_outputs(&front);
    toise_matrix codes;
    toise_matrix features;
    TOISE_TRY(toise_scratch_matrix(context, x.rows, width, &codes));
    TOISE_TRY(toise_scratch_matrix(context, x.rows, width + 1, &features));
    TOISE_TRY(toise_transform(context, &front, x, codes));
    toise_copy(codes, toise_columns(features, 0, width));
    toise_copy(toise_view(predictions, x.rows, 1), toise_columns(features, width, 1));
    TOISE_TRY(toise_predict_numbers(context, self->sizes, features, sizes));
    for (int64_t i = 0; i < x.rows; i++) {
        sizes[i] = size_of(sizes[i], self->least_root);
    }
    return TOISE_OK;
}

/* A bound stops at 0 if no target lay beyond that. */
static double keep_sign(const error_model *self, double bound)
{
    return self->sign * bound < 0 ? 0 : bound;
}

static toise_status find_bounds(toise_context *context, const toise_model *model, toise_matrix x,
                                double level, toise_matrix bounds)
{
    TOISE_TRY(check_request(context, model, level));
    if (bounds.rows != x.rows || bounds.columns != 2) {
        return TOISE_FAIL(context, TOISE_INVALID, "the bounds need a matrix of %" PRId64 " x 2",
                          x.rows);
    }
    const error_model *self = model->errors;
    double *predictions = NULL;
    double *sizes = NULL;
    TOISE_SCRATCH(context, predictions, x.rows);
    TOISE_SCRATCH(context, sizes, x.rows);
    TOISE_TRY(toise_predict_numbers(context, model, x, predictions));
    TOISE_TRY(predict_sizes(context, model, x, predictions, sizes));
    const double below = quantile(self->quantiles, (1 - level) / 2);
    const double above = quantile(self->quantiles, (1 + level) / 2);
    for (int64_t i = 0; i < x.rows; i++) {
        /* An interval holds its prediction, even one of a sign that no target had. */
        const double lower = keep_sign(self, predictions[i] + sizes[i] * below);
        const double upper = keep_sign(self, predictions[i] + sizes[i] * above);
        toise_row(bounds, i)[0] = fmin(lower, predictions[i]);
        toise_row(bounds, i)[1] = fmax(upper, predictions[i]);
    }
    return TOISE_OK;
}

toise_status toise_interval(toise_context *context, const toise_model *model, toise_matrix x,
                            double level, toise_matrix bounds)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, find_bounds(context, model, x, level, bounds));
}
