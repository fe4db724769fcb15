/* Calls an objective's slots, and holds both sides to the contract in objective.h. */
#include "base/context.h"
#include "data/deferred.h"

#include <inttypes.h>
#include <string.h>
#include <toise/objective.h>

static const toise_objective *slots_of(const toise_binding *binding)
{
    return (const toise_objective *)toise_part_plugin(binding->objective);
}

static toise_status expect_shape(toise_context *context, const toise_binding *binding, int64_t rows,
                                 int64_t columns)
{
    if ((binding->rows || rows == binding->z.rows) && columns == binding->z.columns) {
        return TOISE_OK;
    }
    return TOISE_FAIL(context, TOISE_INVALID,
                      "objective.%s is bound to %" PRId64 " x %" PRId64
                      " matrices, but got one of %" PRId64 " x %" PRId64,
                      slots_of(binding)->name, binding->z.rows, binding->z.columns, rows, columns);
}

/* Calls a slot at `z`, unless the objective lacks it. */
static toise_status call(toise_context *context, toise_objective_slot slot, toise_binding *binding,
                         toise_matrix z)
{
    TOISE_TRY(expect_shape(context, binding, z.rows, z.columns));
    if (!slot) {
        return TOISE_OK;
    }
    binding->z = z;
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, slot(toise_part_self(binding->objective), context, binding));
}

static bool is_supervised(const toise_part *objective, const toise_data *data)
{
    return data->class_count >= 2 ||
           (toise_part_is(objective, TOISE_USES_PAIRS) && data->similar.count > 0) ||
           (toise_part_is(objective, TOISE_USES_TARGETS) && data->targets) ||
           (toise_part_is(objective, TOISE_USES_TRIPLETS) && data->triplets.count > 0);
}

static toise_status find_width(toise_context *context, toise_binding *binding)
{
    TOISE_TRY(hold_dense(context, &binding->data));
    TOISE_TRY(slots_of(binding)->width(toise_part_self(binding->objective), context, binding));
    if (binding->width < 0 || binding->width > INT32_MAX) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN, "objective.%s: width must give a count",
                          slots_of(binding)->name);
    }
    return TOISE_OK;
}

/* Data that the objective cannot use are left for `bind` to refuse. */
toise_status toise_objective_width(toise_context *context, const toise_part *objective,
                                   const toise_data *data, int64_t *width)
{
    TOISE_TRY(toise_part_expect(context, objective, "objective"));
    toise_binding binding = {.size = sizeof binding, .objective = objective, .data = data};
    if (slots_of(&binding)->width && is_supervised(objective, data)) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, find_width(context, &binding)));
    }
    *width = binding.width;
    return TOISE_OK;
}

static toise_status bind(toise_context *context, const toise_part *objective,
                         const toise_data *data, toise_matrix z, bool is_batch, const int64_t *rows,
                         toise_binding **binding)
{
    TOISE_TRY(toise_part_expect(context, objective, "objective"));
    const toise_objective *slots = (const toise_objective *)toise_part_plugin(objective);
    if (!is_supervised(objective, data)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "objective.%s needs labels of at least two classes%s%s%s%s", slots->name,
                          slots->flags & TOISE_USES_TARGETS ? ", or targets" : "",
                          slots->flags & TOISE_USES_PAIRS ? ", or similar pairs" : "",
                          slots->flags & TOISE_USES_TRIPLETS ? ", or triplets" : "",
                          data->class_count == 1 ? ", but the data have one class" : "");
    }
    if ((!rows && z.rows != data->x.rows) || z.columns < 1) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "objective.%s needs an embedded row for each of the %" PRId64 " rows",
                          slots->name, data->x.rows);
    }
    if (data->has_missing || !toise_is_finite(z)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "objective.%s needs finite rows: fill missing values with impute",
                          slots->name);
    }
    TOISE_TRY(hold_dense(context, &data));
    toise_binding *made;
    TOISE_SCRATCH(context, made, 1);
    *made = (toise_binding){.size = sizeof *made,
                            .objective = objective,
                            .data = data,
                            .z = z,
                            .is_batch = is_batch,
                            .rows = rows};
    if (slots->bind) {
        TOISE_TRY(slots->bind(toise_part_self(objective), context, made));
    }
    if (made->parameter_count != 0) {
        if (made->parameter_count < 0 || !made->parameters) {
            return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                              "objective.%s: its parameters need starting values", slots->name);
        }
        TOISE_SCRATCH(context, made->parameter_gradient, made->parameter_count);
    }
    *binding = made;
    return TOISE_OK;
}

toise_status toise_objective_bind(toise_context *context, const toise_part *objective,
                                  const toise_data *data, toise_matrix z, toise_binding **binding)
{
    return bind(context, objective, data, z, false, NULL, binding);
}

toise_status toise_objective_bind_rows(toise_context *context, const toise_part *objective,
                                       const toise_data *data, const int64_t *rows, toise_matrix z,
                                       toise_binding **binding)
{
    TOISE_TRY(toise_part_expect(context, objective, "objective"));
    if (!toise_part_is(objective, TOISE_BINDS_ONCE)) {
        return TOISE_FAIL(context, TOISE_INVALID, "objective.%s lacks the flag binds_once",
                          toise_part_plugin(objective)->name);
    }
    return bind(context, objective, data, z, false, rows, binding);
}

toise_status toise_objective_bind_batch(toise_context *context, const toise_part *objective,
                                        const toise_data *batch, toise_matrix z,
                                        toise_binding **binding)
{
    toise_list *const kept = context->scope.warnings;
    toise_list *dropped = NULL;
    TOISE_HOLD(context, dropped, toise_list_new(context, &dropped));
    context->scope.warnings = dropped;
    const toise_status status = bind(context, objective, batch, z, true, NULL, binding);
    context->scope.warnings = kept;
    return status;
}

static toise_status evaluate(toise_context *context, toise_objective_slot slot,
                             toise_binding *binding, toise_matrix z, double *value)
{
    for (int64_t i = 0; i < binding->parameter_count; i++) {
        binding->parameter_gradient[i] = 0;
    }
    binding->value = 0;
    TOISE_TRY(call(context, slot, binding, z));
    *value = binding->value;
    return TOISE_OK;
}

static toise_status evaluate_doubles(toise_context *context, toise_binding *binding, toise_matrix z,
                                     double *value, toise_matrix gradient)
{
    toise_fill(gradient, 0);
    binding->gradient = gradient;
    return evaluate(context, slots_of(binding)->evaluate, binding, z, value);
}

static toise_status evaluate_floats(toise_context *context, toise_binding *binding, toise_floats z,
                                    double *value, toise_floats gradient)
{
    for (int64_t i = 0; i < gradient.rows; i++) {
        memset(toise_floats_row(gradient, i), 0, (size_t)gradient.columns * sizeof(float));
    }
    binding->float_z = z;
    binding->float_gradient = gradient;
    return evaluate(context, slots_of(binding)->evaluate_floats, binding,
                    toise_view(NULL, z.rows, z.columns), value);
}

static toise_status evaluate_rounded(toise_context *context, toise_binding *binding, toise_matrix z,
                                     double *value, toise_matrix gradient)
{
    const int64_t count = z.rows * z.columns;
    float *room = NULL;
    TOISE_SCRATCH(context, room, 2 * count);
    const toise_floats rounded = toise_floats_view(room, z.rows, z.columns);
    const toise_floats slopes = toise_floats_view(room + count, z.rows, z.columns);
    toise_to_floats(context, z, rounded);
    TOISE_TRY(evaluate_floats(context, binding, rounded, value, slopes));
    toise_from_floats(context, slopes, gradient);
    return TOISE_OK;
}

static toise_status evaluate_widened(toise_context *context, toise_binding *binding, toise_floats z,
                                     double *value, toise_floats gradient)
{
    const int64_t count = z.rows * z.columns;
    double *room = toise_scratch_raw(context, 2 * count, sizeof *room);
    if (!room) {
        return TOISE_NO_MEMORY;
    }
    const toise_matrix widened = toise_view(room, z.rows, z.columns);
    const toise_matrix slopes = toise_view(room + count, z.rows, z.columns);
    toise_from_floats(context, z, widened);
    TOISE_TRY(evaluate_doubles(context, binding, widened, value, slopes));
    toise_to_floats(context, slopes, gradient);
    return TOISE_OK;
}

toise_status toise_objective_evaluate(toise_context *context, toise_binding *binding,
                                      toise_matrix z, double *value, toise_matrix gradient)
{
    TOISE_TRY(expect_shape(context, binding, gradient.rows, gradient.columns));
    TOISE_TRY(expect_shape(context, binding, z.rows, z.columns));
    if (slots_of(binding)->evaluate) {
        return evaluate_doubles(context, binding, z, value, gradient);
    }
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, evaluate_rounded(context, binding, z, value, gradient));
}

toise_status toise_objective_evaluate_floats(toise_context *context, toise_binding *binding,
                                             toise_floats z, double *value, toise_floats gradient)
{
    TOISE_TRY(expect_shape(context, binding, gradient.rows, gradient.columns));
    TOISE_TRY(expect_shape(context, binding, z.rows, z.columns));
    if (slots_of(binding)->evaluate_floats) {
        return evaluate_floats(context, binding, z, value, gradient);
    }
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, evaluate_widened(context, binding, z, value, gradient));
}

toise_status toise_objective_start_scale(toise_context *context, toise_binding *binding,
                                         toise_matrix z, double *scale)
{
    binding->scale = 1;
    TOISE_TRY(call(context, slots_of(binding)->start_scale, binding, z));
    if (!(binding->scale > 0 && isfinite(binding->scale))) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                          "objective.%s: start_scale must give a finite number above 0, not %g",
                          slots_of(binding)->name, binding->scale);
    }
    *scale = binding->scale;
    return TOISE_OK;
}

toise_status toise_objective_refresh(toise_context *context, toise_binding *binding, toise_matrix z,
                                     bool last, bool *changed)
{
    binding->last = last;
    binding->changed = false;
    TOISE_TRY(call(context, slots_of(binding)->refresh, binding, z));
    *changed = binding->changed;
    return TOISE_OK;
}
