/* What a solution leaves in the model. On targets, the embedding is the prediction. */
#include "rml.h"

/* From this width on, an embedding that is wider than the rows makes a model needlessly large. */
enum { NOTABLE_WIDTH = 500 };

static toise_status warn_of_width(toise_context *context, const problem *task, int64_t inputs,
                                  int64_t outputs)
{
    if (task->dims > 0 || outputs < NOTABLE_WIDTH || outputs <= inputs) {
        return TOISE_OK;
    }
    const char *advice = "";
    if (!task->basis.kernel) {
        TOISE_TRY(toise_sprintf(context, &advice, ". dims = %lld keeps every distance as it is",
                                (long long)inputs));
    }
    return toise_warn(context,
                      "rml embeds each row in %lld columns, which makes a large and slow model: "
                      "set `dims`%s",
                      (long long)outputs, advice);
}

static toise_status add_intercept(toise_context *context, toise_fitting *fitting, double intercept)
{
    toise_map *state = NULL;
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    TOISE_TRY(toise_map_set_matrix(context, state, "intercept", toise_view(&intercept, 1, 1)));
    return toise_add_stage(context, fitting, state);
}

toise_status add_solution(toise_context *context, toise_fitting *fitting, const problem *task,
                          const solution *found)
{
    static const char *const names[] = {"primal", "dual", "kernel", "nystroem"};
    const toise_matrix coefficients = found->coefficients;
    TOISE_TRY(toise_map_set(context, fitting->report, "form", toise_string(names[task->form])));
    TOISE_TRY(toise_map_set(context, fitting->report, "lambda", toise_number(found->lambda)));
    TOISE_TRY(warn_of_width(context, task,
                            task->basis.kernel ? task->basis.landmarks.columns : coefficients.rows,
                            coefficients.columns));
    if (!task->basis.kernel) {
        TOISE_TRY(toise_add_linear_stage(context, fitting, found->center, NULL, &coefficients));
        return task->has_targets
                   ? add_intercept(context, fitting, task->offset + found->intercept[0])
                   : TOISE_OK;
    }
    const double subtracted = -task->offset;
    toise_expansion map = expansion_of(task, found);
    map.offset = task->has_targets ? &subtracted : NULL;
    return toise_add_expansion_stage(context, fitting, &map);
}

toise_status open_stage(void *stage, toise_context *context, toise_opening *opening)
{
    rml_stage *self = stage;
    if (toise_map_find(opening->state, "intercept") < 0) {
        return toise_expansion_open(&self->map, context, opening);
    }
    toise_matrix intercept;
    TOISE_TRY(
        toise_expect_matrix(context, opening->state, "intercept", 1, opening->inputs, &intercept));
    self->intercept = intercept.data;
    return TOISE_OK;
}

toise_status transform_stage(const void *stage, toise_context *context, toise_query *query)
{
    const rml_stage *self = stage;
    if (!self->intercept) {
        return toise_expansion_apply(context, &self->map, query->x, query->result);
    }
    for (int64_t i = 0; i < query->x.rows; i++) {
        for (int64_t j = 0; j < query->x.columns; j++) {
            toise_row(query->result, i)[j] = toise_row(query->x, i)[j] + self->intercept[j];
        }
    }
    return TOISE_OK;
}

toise_status affine_stage(const void *stage, toise_context *context, toise_query *query)
{
    const rml_stage *self = stage;
    if (!self->intercept) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the model is not linear, because of its rml stage: use transform");
    }
    toise_set_identity(query->result);
    toise_copy(toise_view(self->intercept, 1, query->other.columns), query->other);
    return TOISE_OK;
}

toise_status predict_numbers(const void *stage, toise_context *context, toise_query *query)
{
    const rml_stage *self = stage;
    if ((self->intercept ? query->x.columns : self->map.coefficients.columns) != 1) {
        return TOISE_FAIL(context, TOISE_INVALID, "this rml stage was not fitted on targets");
    }
    return transform_stage(stage, context, query);
}
