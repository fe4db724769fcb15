/* The laws of a measure. */
#include "check.h"

#include <toise/measure.h>
#include <toise/policy.h>

enum { ROWS = 30, COLUMNS = 3, CLASSES = 3 };

/* Rows with what the measure scores: their labels, or targets. */
static toise_status draw(toise_context *context, const toise_part *measure, const toise_data **data)
{
    TOISE_TRY(check_rows(context, ROWS, COLUMNS, CLASSES, data));
    if (!toise_part_is(measure, TOISE_OF_TARGETS)) {
        return TOISE_OK;
    }
    const double *targets = NULL;
    TOISE_TRY(check_targets(context, *data, &targets));
    const toise_data description = {
        .size = sizeof description, .array = (*data)->array, .targets = targets};
    toise_data *made = NULL;
    TOISE_HOLD(context, made, toise_data_new(context, &description, &made));
    *data = made;
    return TOISE_OK;
}

/* The author's rows are the same at each draw. Trained on half, a model gets some of them wrong. */
static toise_status draw_half(toise_context *context, const toise_part *measure,
                              const toise_data **data)
{
    int64_t *rows = NULL;
    toise_data *half = NULL;
    TOISE_TRY(draw(context, measure, data));
    const int64_t count = (*data)->x.rows / 2;
    TOISE_TRY(toise_scratch_range(context, count, &rows));
    TOISE_HOLD(context, half, toise_data_rows(context, *data, count, rows, &half));
    *data = half;
    return TOISE_OK;
}

/* The value on the test rows of the nearest training row's answers. */
static toise_status score(toise_context *context, const toise_part *measure,
                          const toise_data *training, const toise_data *test, double *value)
{
    const toise_part *nearest = NULL;
    toise_model *model = NULL;
    TOISE_TRY(toise_default_part(context, TOISE_DEFAULT_NEAREST_ROW, NULL, &nearest));
    TOISE_HOLD(context, model, toise_fit(context, nearest, training, 1, &model));
    return toise_measure_score(context, measure, model, test, value);
}

static toise_status exercise(toise_context *context, const toise_part *measure,
                             check_record *record)
{
    const toise_data *training = NULL;
    const toise_data *test = NULL;
    double value = 0;
    TOISE_TRY(draw_half(context, measure, &training));
    TOISE_TRY(draw(context, measure, &test));
    TOISE_TRY(check_watch_matrix(context, record, "the test rows", test->x));
    TOISE_TRY(score(context, measure, training, test, &value));
    check_note(record, &value, 1);
    return TOISE_OK;
}

static toise_status prefers_right_answers(toise_context *context, const toise_part *measure)
{
    const toise_data *data = NULL;
    TOISE_TRY(draw(context, measure, &data));
    /* With each row moved up by one, every answer is wrong, since row i is in class i % CLASSES.
     * The author's rows are shuffled, so their answers are then left to chance. */
    const int64_t count = data->x.rows;
    int64_t *next = NULL;
    TOISE_SCRATCH(context, next, count);
    for (int64_t i = 0; i < count; i++) {
        next[i] = (i + 1) % count;
    }
    toise_data *moved = NULL;
    toise_data *wrong = NULL;
    TOISE_HOLD(context, moved, toise_data_rows(context, data, count, next, &moved));
    TOISE_HOLD(context, wrong, toise_data_embed(context, data, moved->array, &wrong));
    double of_right = 0;
    double of_wrong = 0;
    TOISE_TRY(score(context, measure, data, data, &of_right));
    TOISE_TRY(score(context, measure, wrong, data, &of_wrong));
    const bool is_loss = toise_part_is(measure, TOISE_LOWER_IS_BETTER);
    CHECK_THAT(context, is_loss ? of_right < of_wrong : of_right > of_wrong,
               "right answers score %g, and wrong ones %g: mend the formula, or %s the flag "
               "lower_is_better",
               of_right, of_wrong, is_loss ? "drop" : "set");
    return TOISE_OK;
}

static toise_status counts_weights(toise_context *context, const toise_part *measure)
{
    const toise_data *training = NULL;
    const toise_data *test = NULL;
    const toise_data *weighted = NULL;
    const toise_data *repeated = NULL;
    toise_matrix noise;
    toise_array *rows = NULL;
    toise_data *unrelated = NULL;
    TOISE_TRY(draw(context, measure, &training));
    TOISE_TRY(draw(context, measure, &test));
    /* On rows of noise, some answers are right and some wrong. */
    TOISE_TRY(check_random(context, test->x.rows, test->x.columns, &noise));
    TOISE_HOLD(context, rows, toise_array_copy(context, noise, &rows));
    TOISE_HOLD(context, unrelated, toise_data_embed(context, test, rows, &unrelated));
    TOISE_TRY(check_weigh_and_repeat(context, unrelated, &weighted, &repeated));
    double of_weights = 0;
    double of_copies = 0;
    TOISE_TRY(score(context, measure, training, weighted, &of_weights));
    TOISE_TRY(score(context, measure, training, repeated, &of_copies));
    return check_same(context, "weights give another value than copies of the rows", &of_weights,
                      &of_copies, 1);
}

static const check_law laws[] = {
    {.name = "it prefers right answers to wrong ones", .run = prefers_right_answers},
    {.name = "a weight of 2 counts as two copies",
     .run = counts_weights,
     .flag = TOISE_TAKES_WEIGHTS},
    {0},
};

const check_suite check_measure = {"measure", exercise, laws};
