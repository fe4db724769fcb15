/* The laws of an objective. */
#include "check.h"

#include <toise/objective.h>

enum { ROWS = 30, COLUMNS = 4, CLASSES = 3, DIRECTIONS = 3 };

/* An objective that is bound, and refreshed at z. */
typedef struct {
    toise_binding *binding;
    toise_matrix z;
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
    enum { TUPLES = ROWS - CLASSES };
    double targets[ROWS];
    int64_t similar[TUPLES][2];
    int64_t dissimilar[TUPLES][2];
    int64_t triplets[TUPLES][3];
    for (int64_t i = 0; i < ROWS; i++) {
        targets[i] = toise_sum(context, COLUMNS, toise_row((*data)->x, i));
    }
    for (int64_t i = 0; i < TUPLES; i++) {
        triplets[i][0] = similar[i][0] = dissimilar[i][0] = i;
        triplets[i][1] = similar[i][1] = i + CLASSES;
        triplets[i][2] = dissimilar[i][1] = i + 1;
    }
    toise_data description = {.size = sizeof description, .array = (*data)->array};
    if (uses == TOISE_USES_TARGETS) {
        description.targets = targets;
    } else if (uses == TOISE_USES_PAIRS) {
        description.similar = (toise_pairs){TUPLES, (const int64_t *)similar};
        description.dissimilar = (toise_pairs){TUPLES, (const int64_t *)dissimilar};
    } else {
        description.triplets = (toise_triplets){TUPLES, (const int64_t *)triplets};
    }
    toise_data *made = NULL;
    TOISE_HOLD(context, made, toise_data_new(context, &description, &made));
    *data = made;
    return TOISE_OK;
}

/* Binds to the first `width` columns of some data: with labels, or with what `uses` names. */
static toise_status bind(toise_context *context, const toise_part *objective, uint32_t uses,
                         int64_t width, check_record *record, sample *at)
{
    const toise_data *data = NULL;
    double scale = 1;
    bool changed = false;
    TOISE_TRY(check_data(context, ROWS, COLUMNS, CLASSES, &data));
    if (uses) {
        TOISE_TRY(replace_labels(context, uses, &data));
    }
    TOISE_TRY(toise_scratch_copy(context, toise_columns(data->x, 0, width), &at->z));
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
    TOISE_TRY(bind(context, objective, 0, COLUMNS, record, &at));
    check_note(record, &at.value, 1);
    check_note(record, at.gradient.data, ROWS * COLUMNS);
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

static toise_status test_parameters(toise_context *context, sample *at)
{
    const toise_binding *binding = at->binding;
    for (int64_t i = 0; i < binding->parameter_count; i++) {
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

static toise_status test_gradient(toise_context *context, const toise_part *objective,
                                  uint32_t uses)
{
    /* With `dims`, z is narrower than the data. */
    for (int64_t width = COLUMNS; width > 0; width -= 2) {
        sample at;
        TOISE_TRY(bind(context, objective, uses, width, &(check_record){0}, &at));
        const double *gradient = at.gradient.data;
        for (int i = 0; i < DIRECTIONS; i++) {
            line along = {.from = &at};
            TOISE_TRY(check_random(context, ROWS, width, &along.direction));
            const check_curve curve = {
                value_along, &along,
                toise_dot(context, ROWS * width, gradient, along.direction.data),
                sqrt(toise_dot(context, ROWS * width, gradient, gradient)), is_rounded(at.binding)};
            TOISE_TRY(check_taylor(context, "the gradient is wrong", &curve));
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
    TOISE_TRY(bind(context, objective, 0, COLUMNS, &(check_record){0}, &at));
    TOISE_TRY(check_random(context, ROWS, COLUMNS, &along.direction));
    TOISE_TRY(value_along(&along, context, 0.5, &elsewhere));
    sample again = at;
    TOISE_TRY(evaluate(context, &again));
    TOISE_TRY(check_same(context, what, &again.value, &at.value, 1));
    return check_same(context, what, again.gradient.data, at.gradient.data, ROWS * COLUMNS);
}

static toise_status refresh_settles(toise_context *context, const toise_part *objective)
{
    enum { PATIENCE = 100 };
    sample at;
    bool changed = true;
    TOISE_TRY(bind(context, objective, 0, COLUMNS, &(check_record){0}, &at));
    TOISE_TRY(check_random(context, ROWS, COLUMNS, &at.z));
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
