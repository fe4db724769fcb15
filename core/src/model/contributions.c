/* How much each column moved one prediction: Shapley values, by sampling orders of the columns
 * (Strumbelj and Kononenko, 2014). It asks the model only for its answers, so it works for every
 * learner.
 *
 * A walk goes from a row of the background to the row in question, and changes one column at a
 * time, in a random order. Each column is credited with what its step did to the answer, so the
 * credits of a walk add up to the whole change. Every other walk reverses the order of the one
 * before, which cancels most of the sampling error. Terms of a sum have no such error at all. */
#include "data/row_names.h"
#include "model/walks.h"

#include <toise/answers.h>

enum {
    STEPS = 2500,      /* For one row. A default model takes them in under a tenth of a second. */
    MOST_ROUNDS = 4,   /* More walks than this from each row of the background change little. */
    FEWEST_STARTS = 8, /* Wide rows get more steps, to start from so many rows... */
    MOST_STEPS = 8192, /* ...but beyond this, their columns move in blocks. */
};

typedef struct {
    const double *start;
    int64_t length;  /* How many columns differ between the start and the goal. */
    int64_t *order;  /* Those columns. */
    double *answers; /* After 0, 1... `length` steps. NaN where the model was not asked. */
} walk;

typedef struct {
    const toise_model *model;
    table_columns columns;
    const double *goal;
    int32_t label; /* The class whose probability is explained, or 0 for a number. */
    toise_matrix background;
    toise_matrix logarithms; /* Of the background, if its rows are covariances. */
    int64_t rounds;          /* So many walks start from each row of it. */
    int64_t walk_count;
    walk *walks;
    /* The model is asked about many rows at once. Each has a place where its answer goes. */
    toise_matrix rows;
    toise_matrix answers;
    double **places;
    int64_t waiting;
    double *here;       /* One row, as a walk changes it. */
    bool in_logarithms; /* The starts and the goal are: see walks.h. */
} explanation;

static toise_status answer_waiting(toise_context *context, explanation *self)
{
    const toise_matrix answers = toise_rows(self->answers, 0, self->waiting);
    const toise_matrix rows = toise_rows(self->rows, 0, self->waiting);
    if (self->in_logarithms) {
        TOISE_TRY(undo_logarithms(context, self->model, rows));
    }
    TOISE_TRY(blame_mixing(context, model_answer(context, self->model, rows, answers)));
    for (int64_t i = 0; i < self->waiting; i++) {
        *self->places[i] = toise_row(answers, i)[self->label];
    }
    self->waiting = 0;
    return toise_poll(context);
}

/* The answer reaches `place` by the next call of answer_waiting. */
static toise_status ask(toise_context *context, explanation *self, const double *row, double *place)
{
    if (self->waiting == self->rows.rows) {
        TOISE_TRY(answer_waiting(context, self));
    }
    memcpy(toise_row(self->rows, self->waiting), row, (size_t)self->rows.columns * sizeof *row);
    self->places[self->waiting++] = place;
    return TOISE_OK;
}

/* Asks for the answers after `first` steps, then every `stride` steps, and after `last`. */
static toise_status follow(toise_context *context, explanation *self, const walk *path,
                           int64_t first, int64_t last, int64_t stride)
{
    memcpy(self->here, path->start, (size_t)self->rows.columns * sizeof *self->here);
    for (int64_t step = 0; step < last; step++) {
        if (step >= first && (step - first) % stride == 0) {
            TOISE_TRY(ask(context, self, self->here, &path->answers[step]));
        }
        copy_column(self->columns.items[path->order[step]], self->goal, self->here);
    }
    return ask(context, self, self->here, &path->answers[last]);
}

/* For a walk that is too long. Half of its steps move blocks of columns, and the other half go one
 * by one through the blocks that changed the answer most. */
static toise_status follow_by_blocks(toise_context *context, explanation *self, const walk *path,
                                     int64_t steps)
{
    const int64_t size = 1 + path->length / (steps / 2);
    const int64_t count = path->length / size;
    TOISE_TRY(follow(context, self, path, 0, count * size, size));
    TOISE_TRY(follow(context, self, path, count * size, path->length, 1));
    TOISE_TRY(answer_waiting(context, self));
    toise_keyed_row *blocks = NULL;
    TOISE_SCRATCH(context, blocks, count);
    for (int64_t i = 0; i < count; i++) {
        const double change = path->answers[(i + 1) * size] - path->answers[i * size];
        blocks[i] = (toise_keyed_row){-fabs(change), i * size};
    }
    toise_sort_rows(count, blocks);
    for (int64_t i = 0; i < count && i * size < steps / 2; i++) {
        TOISE_TRY(follow(context, self, path, blocks[i].row, blocks[i].row + size, 1));
    }
    return TOISE_OK;
}

/* The orders are the same for every row, so that its result does not depend on its batch. */
static toise_status plan_walks(toise_context *context, explanation *self)
{
    const int64_t count = self->columns.count;
    int64_t *order = NULL;
    TOISE_TRY(toise_scratch_range(context, count, &order));
    toise_random random = toise_random_from(0);
    for (int64_t i = 0; i < self->walk_count; i++) {
        const bool reversed = i % 2 == 1;
        if (!reversed) {
            toise_shuffle(&random, count, order);
        }
        walk *path = &self->walks[i];
        path->length = 0;
        for (int64_t j = 0; j < count; j++) {
            const int64_t column = order[reversed ? count - 1 - j : j];
            if (column_differs(self->columns.items[column], path->start, self->goal)) {
                path->order[path->length++] = column;
            }
        }
        toise_fill(toise_view(path->answers, 1, path->length + 1), NAN);
    }
    return TOISE_OK;
}

/* Columns that moved as a block share its change evenly. */
static void credit_columns(const walk *path, double weight, double *credits)
{
    for (int64_t first = 0, end = 1; end <= path->length; end++) {
        if (isnan(path->answers[end])) {
            continue;
        }
        const double share = (path->answers[end] - path->answers[first]) / (double)(end - first);
        for (; first < end; first++) {
            credits[path->order[first]] += weight * share;
        }
    }
}

static toise_status explain_row(toise_context *context, explanation *self, toise_matrix row,
                                double *credits)
{
    if (toise_list_count(toise_model_classes(self->model)) > 0) {
        TOISE_TRY(toise_predict(context, self->model, row, &self->label));
    }
    TOISE_TRY(model_answer(context, self->model, row, toise_rows(self->answers, 0, 1)));
    double baseline = self->answers.data[self->label];
    toise_matrix starts = self->background;
    self->in_logarithms = false;
    if (self->logarithms.data) {
        TOISE_TRY(take_logarithms(context, self->model, &row, &self->in_logarithms));
        starts = self->in_logarithms ? self->logarithms : starts;
    }
    for (int64_t i = 0; i < self->walk_count; i++) {
        self->walks[i].start = toise_row(starts, i / self->rounds);
    }
    self->goal = row.data;
    TOISE_TRY(plan_walks(context, self));
    const int64_t steps = MOST_STEPS / self->walk_count;
    for (int64_t i = 0; i < self->walk_count; i++) {
        const walk *path = &self->walks[i];
        if (path->length > steps) {
            TOISE_TRY(follow_by_blocks(context, self, path, steps));
        } else {
            TOISE_TRY(follow(context, self, path, 0, path->length, 1));
        }
    }
    TOISE_TRY(answer_waiting(context, self));
    for (int64_t i = 0; i < self->walk_count; i++) {
        credit_columns(&self->walks[i], 1 / (double)self->walk_count, credits);
    }
    /* This is the mean answer at the starts, but it also takes up the model's rounding errors. */
    for (int64_t j = 0; j < self->columns.count; j++) {
        baseline -= credits[j];
    }
    credits[self->columns.count] = baseline;
    return TOISE_OK;
}

/* Rows that are too wide for a background are compared with the mean row. */
static toise_status find_background(toise_context *context, const toise_model *model,
                                    toise_matrix *background)
{
    if (!toise_model_predicts(model)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "contributions are those to a prediction, and the model's last stage, "
                          "%s, does not predict: end the pipeline with knn",
                          last_stage(model)->plugin->name);
    }
    if (model->background) {
        *background = model->background->matrix;
        return TOISE_OK;
    }
    if (model->columns && model->origin.inputs > MOST_BACKGROUND_INPUTS) {
        *background = toise_rows(model->columns->matrix, COLUMN_MEAN, 1);
        return TOISE_OK;
    }
    return TOISE_FAIL(context, TOISE_INVALID,
                      "the model lacks the background of typical rows that contributions need, as "
                      "it is from toise 1.1 or earlier, or was fitted online or on under 4 rows: "
                      "fit it again");
}

/* As many walks start from each row of the background, or from each of its first rows. */
static toise_status make_walks(toise_context *context, toise_matrix background, explanation *self)
{
    const int64_t count = self->columns.count;
    const int64_t affordable = STEPS / (count + 1);
    const int64_t starts =
        (int64_t)fmin((double)background.rows, fmax(FEWEST_STARTS, (double)affordable));
    /* Rounds come in pairs, of an order and its reverse. Failing that, two starts share a pair. */
    int64_t rounds = affordable / starts / 2 * 2;
    if (rounds == 0) {
        rounds = starts < FEWEST_STARTS ? 2 : 1;
    } else if (rounds > MOST_ROUNDS) {
        rounds = MOST_ROUNDS;
    }
    self->rounds = rounds;
    self->walk_count = starts * rounds;
    TOISE_SCRATCH(context, self->walks, self->walk_count);
    for (int64_t i = 0; i < self->walk_count; i++) {
        TOISE_SCRATCH(context, self->walks[i].order, count);
        TOISE_SCRATCH(context, self->walks[i].answers, count + 1);
    }
    return TOISE_OK;
}

static toise_status explain(toise_context *context, const toise_model *model, toise_matrix x,
                            toise_matrix result)
{
    toise_matrix background = {0};
    explanation self = {.model = model};
    TOISE_TRY(find_background(context, model, &background));
    TOISE_TRY(origin_check_width(context, &model->origin, x.columns));
    TOISE_TRY(find_columns(context, &model->origin, &self.columns));
    TOISE_TRY(check_result(context, result, x.rows, self.columns.count + 1));
    bool are_covariances = false;
    self.background = background;
    TOISE_TRY(take_logarithms(context, model, &background, &are_covariances));
    self.logarithms = are_covariances ? background : (toise_matrix){0};
    TOISE_TRY(make_walks(context, background, &self));
    TOISE_TRY(make_batch(context, model, &self.rows, &self.answers));
    TOISE_SCRATCH(context, self.places, self.rows.rows);
    TOISE_SCRATCH(context, self.here, x.columns);
    toise_fill(result, 0);
    for (int64_t i = 0; i < x.rows; i++) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(
            context, mark, explain_row(context, &self, toise_rows(x, i, 1), toise_row(result, i))));
    }
    return TOISE_OK;
}

toise_status toise_contributions(toise_context *context, const toise_model *model, toise_matrix x,
                                 toise_matrix contributions)
{
    const toise_mark mark = toise_scratch_mark(context);
    row_names names = {.x = x, .origin = x}; /* The model gets these rows one at a time. */
    push_row_names(context, &names);
    return pop_row_names(context,
                         toise_rewind(context, mark, explain(context, model, x, contributions)));
}

static toise_status list_columns(toise_context *context, const toise_model *model,
                                 toise_list **names)
{
    table_columns columns;
    toise_list *list = NULL;
    TOISE_TRY(find_columns(context, &model->origin, &columns));
    TOISE_HOLD(context, list, toise_list_new(context, &list));
    for (int64_t j = 0; j < columns.count; j++) {
        const char *name = NULL;
        TOISE_TRY(column_name(context, columns.items[j], &name));
        TOISE_TRY(toise_list_add(context, list, toise_string(name)));
    }
    *names = toise_retain(list);
    return TOISE_OK;
}

toise_status toise_model_columns(toise_context *context, const toise_model *model,
                                 toise_list **names)
{
    *names = NULL;
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, list_columns(context, model, names));
}
