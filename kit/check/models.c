#include "models.h"

#include <string.h>
#include <toise/random.h>

static const char *const names[QUESTIONS] = {
    [EMBEDDING] = "the result of transform",
    [VOTES] = "the result of predict",
    [PROBABILITIES] = "the result of probabilities",
    [NUMBERS] = "the result of predict_numbers",
    [DISTANCE] = "the result of distance",
    [NEIGHBOR_ROWS] = "the list of neighbors",
    [NEIGHBOR_DISTANCES] = "the list of the neighbors' distances",
};

toise_status sample_draw(toise_context *context, sample *at)
{
    TOISE_TRY(check_rows_with_gaps(context, QUERIES, COLUMNS, &at->queries));
    return check_rows(context, ROWS, COLUMNS, CLASSES, &at->data);
}

toise_status sample_fit(toise_context *context, const toise_part *learner, sample *at)
{
    TOISE_HOLD(context, at->model, toise_fit(context, learner, at->data, 1, &at->model));
    return TOISE_OK;
}

static toise_status give_targets(toise_context *context, const double *targets,
                                 const toise_data **data)
{
    const toise_data rows = {.size = sizeof rows,
                             .array = (*data)->array,
                             .targets = targets,
                             .row_shape = (*data)->row_shape};
    toise_data *made = NULL;
    TOISE_HOLD(context, made, toise_data_new(context, &rows, &made));
    *data = made;
    return TOISE_OK;
}

toise_status sample_fit_either(toise_context *context, const toise_part *learner, sample *at)
{
    toise_status status = sample_fit(context, learner, at);
    if (status != TOISE_INVALID || !toise_part_is(learner, TOISE_TAKES_TARGETS)) {
        return status;
    }
    const char *refusal = NULL;
    const double *targets = NULL;
    TOISE_TRY(toise_sprintf(context, &refusal, "%s", toise_error(context)));
    TOISE_TRY(check_targets(context, at->data, &targets));
    TOISE_TRY(give_targets(context, targets, &at->data));
    status = sample_fit(context, learner, at);
    if (status == TOISE_OK || check_interrupted(status) ||
        strcmp(refusal, toise_error(context)) == 0) {
        return status;
    }
    return TOISE_FAIL(context, status, "with targets: %s; and with labels: %s",
                      toise_error(context), refusal);
}

toise_status check_refuses_labels(toise_context *context, const toise_part *learner, bool *refuses)
{
    *refuses = false;
    if (!toise_part_is(learner, TOISE_TAKES_TARGETS)) {
        return TOISE_OK;
    }
    sample at;
    const toise_random stream = *toise_stream(context);
    TOISE_TRY(sample_draw(context, &at));
    TOISE_TRY(sample_fit_either(context, learner, &at));
    *toise_stream(context) = stream;
    *refuses = !at.data->labels;
    return TOISE_OK;
}

toise_status check_suit_rows(toise_context *context, const toise_part *learner,
                             const toise_data **data)
{
    bool refuses = false;
    const double *targets = NULL;
    TOISE_TRY(check_refuses_labels(context, learner, &refuses));
    TOISE_TRY(check_targets(context, *data, &targets));
    return refuses ? give_targets(context, targets, data) : TOISE_OK;
}

toise_status sample_fit_targets(toise_context *context, const toise_part *learner,
                                const double *targets, sample *at)
{
    TOISE_TRY(give_targets(context, targets, &at->data));
    at->model = NULL;
    if (!toise_part_is(learner, TOISE_TAKES_TARGETS)) {
        return TOISE_OK;
    }
    const toise_status status = sample_fit(context, learner, at);
    return status == TOISE_INVALID ? TOISE_OK : status;
}

static int64_t width_of(const toise_model *model, question asked)
{
    const bool predicts = toise_model_predicts(model);
    const int64_t classes = toise_list_count(toise_model_classes(model));
    switch (asked) {
    case EMBEDDING:
        return toise_model_outputs(model);
    case VOTES:
    case PROBABILITIES:
        return predicts ? classes : 0;
    case NUMBERS:
        return predicts && classes == 0 ? 1 : 0;
    case DISTANCE:
        return 1;
    default:
        return NEIGHBORS;
    }
}

static toise_status ask_distance(toise_context *context, const sample *at, toise_matrix x,
                                 toise_matrix answers)
{
    int64_t *zeros = NULL;
    toise_matrix first;
    TOISE_SCRATCH(context, zeros, x.rows);
    TOISE_TRY(toise_scratch_matrix(context, x.rows, x.columns, &first));
    toise_gather(at->data->x, zeros, first);
    return toise_distance(context, at->model, x, first, answers.data);
}

static toise_status ask_neighbors(toise_context *context, const toise_model *model, question asked,
                                  toise_matrix x, toise_matrix answers)
{
    int64_t *rows = NULL;
    TOISE_SCRATCH(context, rows, x.rows * NEIGHBORS);
    TOISE_TRY(toise_neighbors(context, model, x, NEIGHBORS, rows, answers.data));
    for (int64_t i = 0; asked == NEIGHBOR_ROWS && i < x.rows * NEIGHBORS; i++) {
        answers.data[i] = (double)rows[i];
    }
    return TOISE_OK;
}

static toise_status ask(toise_context *context, const sample *at, question asked, toise_matrix x,
                        toise_matrix answers)
{
    switch (asked) {
    case EMBEDDING:
        return toise_transform(context, at->model, x, answers);
    case VOTES:
        return toise_votes(context, at->model, x, answers);
    case PROBABILITIES:
        return toise_probabilities(context, at->model, x, answers);
    case NUMBERS:
        return toise_predict_numbers(context, at->model, x, answers.data);
    case DISTANCE:
        return ask_distance(context, at, x, answers);
    default:
        return ask_neighbors(context, at->model, asked, x, answers);
    }
}

toise_status sample_ask(toise_context *context, const sample *at, question asked, toise_matrix x,
                        toise_matrix *answers)
{
    *answers = toise_view(NULL, x.rows, width_of(at->model, asked));
    TOISE_TRY(check_room(context, x.rows * answers->columns, &answers->data));
    if (answers->columns == 0) {
        return TOISE_OK;
    }
    const toise_status status = ask(context, at, asked, x, *answers);
    /* Only by refusing does a model say that it has no distance, or no neighbors. */
    if (status == TOISE_INVALID && asked >= DISTANCE) {
        answers->columns = 0;
        return TOISE_OK;
    }
    TOISE_TRY(status);
    return check_filled(context, names[asked], answers->data, x.rows * answers->columns);
}

toise_status sample_compare(toise_context *context, const char *what, const sample *at,
                            toise_model *model)
{
    const sample other = {at->data, at->queries, model};
    for (question asked = 0; asked < QUESTIONS; asked++) {
        toise_matrix actual;
        toise_matrix expected;
        const char *message = NULL;
        TOISE_TRY(sample_ask(context, &other, asked, at->queries, &actual));
        TOISE_TRY(sample_ask(context, at, asked, at->queries, &expected));
        TOISE_TRY(toise_sprintf(context, &message, "%s. It shows in %s", what, names[asked]));
        CHECK_THAT(context, actual.columns == expected.columns, "%s (the widths differ)", message);
        TOISE_TRY(
            check_same(context, message, actual.data, expected.data, actual.rows * actual.columns));
    }
    return TOISE_OK;
}
