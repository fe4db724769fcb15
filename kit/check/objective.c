/* The laws of an objective. */
#include "check.h"

#include <toise/kit/statistics.h>
#include <toise/objective.h>

enum { ROWS = 30, COLUMNS = 4, CLASSES = 3, DIRECTIONS = 3 };

/* Each parameter's test takes many evaluations, so of more than this only some are tested. */
enum { MOST_PARAMETERS = 64 };

/* Of the rows' spread: how far a kinked objective's rows are moved, and the scale of its steps. */
static const double share_between_kinks = 0.01;

/* An objective that is bound, and refreshed at z. */
typedef struct {
    toise_binding *binding;
    toise_matrix z;
    double spread; /* Of the items of a direction in z. */
    double value;
    toise_matrix gradient;
} sample;

static bool is_rounded(const toise_binding *binding)
{
    return !((const toise_objective *)toise_part_plugin(binding->objective))->evaluate;
}

static toise_status evaluate(toise_context *context, sample *at)
{
    const int64_t count = at->z.rows * at->z.columns;
    at->gradient = toise_view(NULL, at->z.rows, at->z.columns);
    TOISE_TRY(check_room(context, count, &at->gradient.data));
    toise_fill(at->gradient, 0);
    TOISE_TRY(toise_objective_evaluate(context, at->binding, at->z, &at->value, at->gradient));
    CHECK_THAT(context, isfinite(at->value), "evaluate's value is not finite");
    return check_filled(context, "evaluate's gradient", at->gradient.data, count);
}

/* Puts in place of the labels what the flag `uses` names. */
static toise_status replace_labels(toise_context *context, uint32_t uses, const toise_data **data)
{
    const int64_t count = (*data)->x.rows - CLASSES;
    const double *targets = NULL;
    int64_t(*similar)[2] = NULL;
    int64_t(*dissimilar)[2] = NULL;
    int64_t(*triplets)[3] = NULL;
    TOISE_TRY(check_targets(context, *data, &targets));
    TOISE_SCRATCH(context, similar, count);
    TOISE_SCRATCH(context, dissimilar, count);
    TOISE_SCRATCH(context, triplets, count);
    for (int64_t i = 0; i < count; i++) {
        triplets[i][0] = similar[i][0] = dissimilar[i][0] = i;
        triplets[i][1] = similar[i][1] = i + CLASSES;
        triplets[i][2] = dissimilar[i][1] = i + 1;
    }
    toise_data description = {.size = sizeof description, .array = (*data)->array};
    if (uses == TOISE_USES_TARGETS) {
        description.targets = targets;
    } else if (uses == TOISE_USES_PAIRS) {
        description.similar = (toise_pairs){count, (const int64_t *)similar};
        description.dissimilar = (toise_pairs){count, (const int64_t *)dissimilar};
    } else {
        description.triplets = (toise_triplets){count, (const int64_t *)triplets};
    }
    toise_data *made = NULL;
    TOISE_HOLD(context, made, toise_data_new(context, &description, &made));
    *data = made;
    return TOISE_OK;
}

static int64_t size_of(toise_matrix a)
{
    return a.rows * a.columns;
}

static toise_status draw_direction(toise_context *context, const sample *at,
                                   toise_matrix *direction)
{
    TOISE_TRY(check_random(context, at->z.rows, at->z.columns, direction));
    toise_scale(context, size_of(*direction), at->spread, direction->data);
    return TOISE_OK;
}

/* With `dims`, z is `narrow`: it has fewer columns than the data. */
static toise_status embed(toise_context *context, const toise_part *objective, toise_matrix x,
                          bool narrow, sample *at)
{
    toise_column_moments moments;
    toise_matrix noise;
    TOISE_TRY(
        toise_scratch_copy(context, narrow ? toise_columns(x, 0, (x.columns + 1) / 2) : x, &at->z));
    TOISE_TRY(toise_measure_columns(context, x, &moments));
    at->spread = sqrt(toise_sum(context, x.columns, moments.variance) / (double)x.columns);
    /* Real rows have ties, which lie right on a kink, where there is no gradient to test. And among
     * many rows the kinks are close together, so the steps must be short. */
    if (check_own_rows(context) && toise_part_is(objective, TOISE_KINKED)) {
        at->spread *= share_between_kinks;
        TOISE_TRY(draw_direction(context, at, &noise));
        toise_add_scaled(context, size_of(noise), 1, noise.data, at->z.data);
    }
    return TOISE_OK;
}

/* Binds to some data: with labels, or with what `uses` names. */
static toise_status bind(toise_context *context, const toise_part *objective, uint32_t uses,
                         bool narrow, check_record *record, sample *at)
{
    const toise_data *data = NULL;
    double scale = 1;
    bool changed = false;
    TOISE_TRY(check_rows(context, ROWS, COLUMNS, CLASSES, &data));
    if (uses) {
        TOISE_TRY(replace_labels(context, uses, &data));
    }
    TOISE_TRY(embed(context, objective, data->x, narrow, at));
    TOISE_TRY(check_watch_data(context, record, data));
    TOISE_TRY(check_watch_matrix(context, record, "z", at->z));
    TOISE_TRY(toise_objective_bind(context, objective, data, at->z, &at->binding));
    TOISE_TRY(toise_objective_start_scale(context, at->binding, at->z, &scale));
    CHECK_THAT(context, scale > 0 && isfinite(scale), "start_scale gave %g, not a positive number",
               scale);
    check_note(record, &scale, 1);
    TOISE_TRY(toise_objective_refresh(context, at->binding, at->z, true, &changed));
    return evaluate(context, at);
}

static toise_status exercise(toise_context *context, const toise_part *objective,
                             check_record *record)
{
    sample at;
    TOISE_TRY(bind(context, objective, 0, false, record, &at));
    check_note(record, &at.value, 1);
    check_note(record, at.gradient.data, size_of(at.z));
    return TOISE_OK;
}

typedef struct {
    const sample *from;
    toise_matrix direction;
} line;

static toise_status value_along(void *state, toise_context *context, double step, double *value)
{
    const line *along = state;
    sample at = *along->from;
    TOISE_TRY(toise_scratch_copy(context, along->from->z, &at.z));
    toise_add_scaled(context, at.z.rows * at.z.columns, step, along->direction.data, at.z.data);
    TOISE_TRY(evaluate(context, &at));
    *value = at.value;
    return TOISE_OK;
}

typedef struct {
    const sample *from;
    double *parameter;
} parameter_line;

static toise_status value_at_parameter(void *state, toise_context *context, double step,
                                       double *value)
{
    const parameter_line *along = state;
    const double start = *along->parameter;
    sample at = *along->from;
    *along->parameter += step;
    const toise_status status = evaluate(context, &at);
    *along->parameter = start;
    *value = at.value;
    return status;
}

static const char *name_of_parameter(const toise_binding *binding, int64_t parameter)
{
    int64_t name = 0;
    for (; parameter >= toise_named_size(binding, name); name++) {
        parameter -= toise_named_size(binding, name);
    }
    return binding->parameter_names[name];
}

/* It skips some of many, but never the first that bears a name. */
static int64_t next_parameter(const toise_binding *binding, int64_t last)
{
    const int64_t stride = 1 + binding->parameter_count / MOST_PARAMETERS;
    int64_t next = last + 1;
    while (next < binding->parameter_count && next < last + stride &&
           (!binding->parameter_names ||
            name_of_parameter(binding, next) == name_of_parameter(binding, last))) {
        next++;
    }
    return next;
}

static toise_status test_parameters(toise_context *context, sample *at)
{
    const toise_binding *binding = at->binding;
    for (int64_t i = 0; i < binding->parameter_count; i = next_parameter(binding, i)) {
        const char *what = "the gradient in the objective's own parameters is wrong";
        if (binding->parameter_names) {
            TOISE_TRY(toise_sprintf(context, &what, "the gradient in the parameter `%s` is wrong",
                                    name_of_parameter(binding, i)));
        }
        TOISE_TRY(evaluate(context, at));
        const double *gradient = binding->parameter_gradient;
        parameter_line along = {at, binding->parameters + i};
        const check_curve curve = {
            value_at_parameter, &along, gradient[i],
            sqrt(toise_dot(context, binding->parameter_count, gradient, gradient)),
            is_rounded(at->binding)};
        TOISE_TRY(check_taylor(context, what, &curve));
    }
    return TOISE_OK;
}

/* Among many rows every step may cross a kink. The rates must then agree as they do for floats. */
static toise_status test_curve(toise_context *context, const toise_part *objective,
                               check_curve curve)
{
    const char *what = "the gradient is wrong";
    const toise_status status = check_taylor(context, what, &curve);
    if (status != TOISE_BAD_PLUGIN || !check_is_on_own_rows(context) ||
        !toise_part_is(objective, TOISE_KINKED)) {
        return status;
    }
    curve.rounded = true;
    return check_taylor(context, what, &curve);
}

static toise_status test_gradient(toise_context *context, const toise_part *objective,
                                  uint32_t uses)
{
    for (int narrow = 0; narrow < 2; narrow++) {
        sample at;
        TOISE_TRY(bind(context, objective, uses, narrow, &(check_record){0}, &at));
        const double *gradient = at.gradient.data;
        for (int i = 0; i < DIRECTIONS; i++) {
            line along = {.from = &at};
            TOISE_TRY(draw_direction(context, &at, &along.direction));
            const check_curve curve = {
                value_along, &along,
                toise_dot(context, size_of(at.z), gradient, along.direction.data),
                at.spread * sqrt(toise_dot(context, size_of(at.z), gradient, gradient)),
                is_rounded(at.binding)};
            TOISE_TRY(test_curve(context, objective, curve));
        }
        TOISE_TRY(test_parameters(context, &at));
    }
    return TOISE_OK;
}

static toise_status gradient_is_right(toise_context *context, const toise_part *objective)
{
    return test_gradient(context, objective, 0);
}

static toise_status uses_targets(toise_context *context, const toise_part *objective)
{
    return test_gradient(context, objective, TOISE_USES_TARGETS);
}

static toise_status uses_pairs(toise_context *context, const toise_part *objective)
{
    return test_gradient(context, objective, TOISE_USES_PAIRS);
}

static toise_status uses_triplets(toise_context *context, const toise_part *objective)
{
    return test_gradient(context, objective, TOISE_USES_TRIPLETS);
}

static toise_status changes_only_in_refresh(toise_context *context, const toise_part *objective)
{
    const char *what = "evaluate remembers earlier calls: change the state only in `refresh`";
    sample at;
    line along = {.from = &at};
    double elsewhere = 0;
    TOISE_TRY(bind(context, objective, 0, false, &(check_record){0}, &at));
    TOISE_TRY(draw_direction(context, &at, &along.direction));
    TOISE_TRY(value_along(&along, context, 0.5, &elsewhere));
    sample again = at;
    TOISE_TRY(evaluate(context, &again));
    TOISE_TRY(check_same(context, what, &again.value, &at.value, 1));
    return check_same(context, what, again.gradient.data, at.gradient.data, size_of(at.z));
}

static toise_status refresh_settles(toise_context *context, const toise_part *objective)
{
    enum { PATIENCE = 100 };
    sample at;
    bool changed = true;
    TOISE_TRY(bind(context, objective, 0, false, &(check_record){0}, &at));
    TOISE_TRY(draw_direction(context, &at, &at.z));
    for (int i = 0; changed && i < PATIENCE; i++) {
        TOISE_TRY(evaluate(context, &at));
        TOISE_TRY(toise_objective_refresh(context, at.binding, at.z, true, &changed));
    }
    CHECK_THAT(context, !changed,
               "refresh always reports a change, so the minimiser never converges: set `changed` "
               "only if `evaluate` is now another function");
    const double before = at.value;
    TOISE_TRY(evaluate(context, &at));
    return check_same(context, "refresh changed the value, and did not set `changed`", &at.value,
                      &before, 1);
}

static const check_law laws[] = {
    {.name = "its gradient is that of its value", .run = gradient_is_right},
    {"its gradient is right on targets too", uses_targets, .flag = TOISE_USES_TARGETS},
    {"its gradient is right on pairs too", uses_pairs, .flag = TOISE_USES_PAIRS},
    {"its gradient is right on triplets too", uses_triplets, .flag = TOISE_USES_TRIPLETS},
    {.name = "evaluate does not depend on earlier calls", .run = changes_only_in_refresh},
    {.name = "refresh says when it changes something, and settles",
     .run = refresh_settles,
     .slot = offsetof(toise_objective, refresh)},
    {0},
};

const check_suite check_objective = {"objective", exercise, laws};
