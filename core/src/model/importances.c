/* How much each column counts in a model. It asks the model only for its answers, so it works for
 * every learner.
 *
 * A walk goes from one row of the model's background to the next, and changes one column at a time,
 * in a random order. A column's effect is the root of the summed squares of what its steps did to
 * the prediction, or to the embedded row. Where columns act independently, the shares of the
 * squared effects are those of the variance. Columns that repeat each other share their effect. */
#include "model/walks.h"

enum {
    STEPS = 16384,    /* The walk's length, which makes a share exact to about a hundredth... */
    FEWEST_LEGS = 16, /* ...but it changes even the widest row so many times... */
    MOST_LEGS = 2048, /* ...and a narrow one no more than this. */
    COLUMNS_AT_ONCE = 64,
};

typedef struct {
    const toise_model *model;
    toise_matrix rows; /* Where the walk stood, and where it stands after each step. */
    int64_t *changed;  /* The column of each step. */
    int64_t steps;
    toise_matrix answers;
    double *effects;
    bool in_logarithms; /* See walks.h. */
} walk;

/* Credits the steps so far to their columns, and starts afresh from the last row. */
static toise_status measure_steps(toise_context *context, walk *self)
{
    toise_matrix rows = toise_rows(self->rows, 0, self->steps + 1);
    const toise_mark mark = toise_scratch_mark(context);
    if (self->in_logarithms) {
        TOISE_TRY(toise_scratch_copy(context, rows, &rows));
        TOISE_TRY(undo_logarithms(context, self->model, rows));
    }
    const toise_matrix answers = toise_rows(self->answers, 0, rows.rows);
    const bool predicts = toise_model_predicts(self->model);
    if (!predicts) {
        TOISE_TRY(toise_distance(context, self->model, toise_rows(rows, 0, self->steps),
                                 toise_rows(rows, 1, self->steps), answers.data));
    } else {
        TOISE_TRY(model_answer(context, self->model, rows, answers));
    }
    for (int64_t i = 0; i < self->steps; i++) {
        double *effect = &self->effects[self->changed[i]];
        for (int64_t k = 0; k < answers.columns; k++) {
            const double answer = toise_row(answers, i)[k];
            *effect = hypot(*effect, predicts ? toise_row(answers, i + 1)[k] - answer : answer);
        }
    }
    toise_copy(toise_rows(self->rows, self->steps, 1), toise_rows(self->rows, 0, 1));
    self->steps = 0;
    return toise_rewind(context, mark, toise_poll(context));
}

/* Gives one column its value in the row `goal`, unless it has that already. */
static toise_status take_step(toise_context *context, walk *self, const table_columns *columns,
                              int64_t index, const double *goal)
{
    const table_column column = columns->items[index];
    const toise_matrix here = toise_rows(self->rows, self->steps, 1);
    if (!column_differs(column, here.data, goal)) {
        return TOISE_OK;
    }
    const toise_matrix next = toise_rows(self->rows, self->steps + 1, 1);
    toise_copy(here, next);
    copy_column(column, goal, next.data);
    self->changed[self->steps++] = index;
    return self->steps + 1 == self->rows.rows ? measure_steps(context, self) : TOISE_OK;
}

static toise_status walk_background(toise_context *context, const toise_model *model,
                                    const table_columns *columns, double *effects)
{
    toise_matrix background = model->background->matrix;
    const int64_t legs =
        (int64_t)toise_clamp(STEPS / (double)columns->count, FEWEST_LEGS, MOST_LEGS);
    walk self = {.model = model, .effects = effects};
    int64_t *goals = NULL;
    int64_t *order = NULL;
    TOISE_TRY(take_logarithms(context, model, &background, &self.in_logarithms));
    TOISE_TRY(make_batch(context, model, &self.rows, &self.answers));
    TOISE_SCRATCH(context, self.changed, self.rows.rows);
    TOISE_TRY(toise_scratch_range(context, background.rows, &goals));
    TOISE_TRY(toise_scratch_range(context, columns->count, &order));
    toise_random random = toise_random_from(0);
    toise_copy(toise_rows(background, 0, 1), toise_rows(self.rows, 0, 1));
    for (int64_t leg = 0; leg < legs; leg++) {
        if (leg % background.rows == 0) {
            toise_shuffle(&random, background.rows, goals);
        }
        toise_shuffle(&random, columns->count, order);
        const double *goal = toise_row(background, goals[leg % background.rows]);
        for (int64_t j = 0; j < columns->count; j++) {
            TOISE_TRY(take_step(context, &self, columns, order[j], goal));
        }
    }
    return self.steps > 0 ? measure_steps(context, &self) : TOISE_OK;
}

/* How far the mean row moves when each of some inputs changes by its standard
 * deviation. The change is measured within the column's range, where the model is known to hold. */
static toise_status measure_shifts(toise_context *context, const toise_model *model, int64_t first,
                                   int64_t count, double *shifts)
{
    const toise_matrix summaries = model->columns->matrix;
    const double *mean = toise_row(summaries, COLUMN_MEAN);
    const double *deviation = toise_row(summaries, COLUMN_DEVIATION);
    toise_matrix below;
    toise_matrix above;
    TOISE_TRY(toise_scratch_matrix(context, count, summaries.columns, &below));
    TOISE_TRY(toise_scratch_matrix(context, count, summaries.columns, &above));
    for (int64_t i = 0, j = first; i < count; i++, j++) {
        toise_copy(toise_rows(summaries, COLUMN_MEAN, 1), toise_rows(below, i, 1));
        toise_copy(toise_rows(summaries, COLUMN_MEAN, 1), toise_rows(above, i, 1));
        toise_row(below, i)[j] =
            fmax(mean[j] - deviation[j], toise_row(summaries, COLUMN_LEAST)[j]);
        toise_row(above, i)[j] =
            fmin(mean[j] + deviation[j], toise_row(summaries, COLUMN_GREATEST)[j]);
    }
    TOISE_TRY(toise_distance(context, model, below, above, shifts + first));
    for (int64_t i = 0, j = first; i < count; i++, j++) {
        const double change = toise_row(above, i)[j] - toise_row(below, i)[j];
        shifts[j] = change > 0 ? shifts[j] * (deviation[j] / change) : 0;
    }
    return TOISE_OK;
}

/* The effects on the distance, without a background. For a linear map of numbers they are exact:
 * each column's deviation times the length of its row of L. */
static toise_status shift_mean_row(toise_context *context, const toise_model *model,
                                   const table_columns *columns, double *effects)
{
    if (!model->columns) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the model does not know how its columns vary, as when it was fitted "
                          "online, inside another learner or by toise 1.0: fit it by itself");
    }
    const int64_t inputs = model->origin.inputs;
    double *shifts = NULL;
    TOISE_SCRATCH(context, shifts, inputs);
    for (int64_t first = 0; first < inputs; first += COLUMNS_AT_ONCE) {
        const int64_t count = inputs - first < COLUMNS_AT_ONCE ? inputs - first : COLUMNS_AT_ONCE;
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(
            toise_rewind(context, mark, measure_shifts(context, model, first, count, shifts)));
        TOISE_TRY(toise_poll(context));
    }
    for (int64_t j = 0; j < columns->count; j++) {
        for (int64_t k = 0; k < columns->items[j].width; k++) {
            effects[j] = hypot(effects[j], shifts[columns->items[j].first + k]);
        }
    }
    if (!toise_model_predicts(model)) {
        return TOISE_OK;
    }
    return toise_warn(context, "these importances are shares of the model's distance, not of the "
                               "effect on its predictions. It lacks the background for that, as it "
                               "is from toise 1.1, or its data were tiny or very wide");
}

/* Columns of one name share an entry. If no column has any effect, the shares are even. */
static toise_status name_shares(toise_context *context, const table_columns *columns,
                                const double *effects, toise_map *shares)
{
    double total = 0;
    for (int64_t j = 0; j < columns->count; j++) {
        total = hypot(total, effects[j]);
    }
    for (int64_t j = 0; j < columns->count; j++) {
        const char *name = NULL;
        TOISE_TRY(column_name(context, columns->items[j], &name));
        const toise_value earlier = toise_map_get(shares, name);
        const double share =
            total > 0 && isfinite(total) ? pow(effects[j] / total, 2) : 1 / (double)columns->count;
        TOISE_TRY(toise_map_set(context, shares, name,
                                toise_number(share + (earlier.type ? earlier.number : 0))));
    }
    return TOISE_OK;
}

static toise_status find_importances(toise_context *context, const toise_model *model,
                                     toise_map **importances)
{
    table_columns columns;
    double *effects = NULL;
    toise_map *shares = NULL;
    TOISE_TRY(find_columns(context, &model->origin, &columns));
    TOISE_SCRATCH(context, effects, columns.count);
    if (model->background && model_needs_background(model)) {
        TOISE_TRY(blame_mixing(context, walk_background(context, model, &columns, effects)));
    } else {
        TOISE_TRY(blame_mixing(context, shift_mean_row(context, model, &columns, effects)));
    }
    TOISE_HOLD(context, shares, toise_map_new(context, &shares));
    TOISE_TRY(name_shares(context, &columns, effects, shares));
    *importances = toise_retain(shares);
    return TOISE_OK;
}

toise_status toise_model_importances(toise_context *context, const toise_model *model,
                                     toise_map **importances)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, find_importances(context, model, importances));
}
