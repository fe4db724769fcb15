/* A learner's quality on new rows depends neither on copies among its training rows, nor on their
 * order.
 *
 * The first column counts the rows, and its thirds are the classes; the others are noise. Many of
 * the training labels are wrong, so a good model averages over many rows. A learner that judges
 * itself on copies finds that one row is enough, and learns the wrong labels too. */
#include "models.h"
#include <toise/policy.h>
#include <toise/splits.h>

enum { TRAINING_ROWS = 300, TEST_ROWS = 600, MOST_DRAWS = 6 };

/* With so much noise, the vote of the nearest row is right for 65 % of new rows, that of five for
 * 80 %, and that of many for over 90 %. Targets are the classes' numbers, plus normal noise. */
static const double wrong_labels = 0.35;
static const double target_noise = 0.7;

/* The loss of accuracy that breaks a law. With each row twice, a plain vote's k nearest are rightly
 * the nearest k / 2, which costs up to 0.12 here. A learner that copies mislead loses 0.2 or more.
 */
static const double most_loss = 0.15;

typedef struct {
    bool with_targets;
    toise_data *training; /* In order of the first column. */
    toise_matrix test;
    double *targets;
} problem;

/* Which of the training rows a fit is given, in which order. */
typedef struct {
    int64_t count;
    int64_t *rows;
} arrangement;

static int32_t class_of(const double *row)
{
    return (int32_t)((row[0] - 1) * CLASSES / TRAINING_ROWS);
}

static toise_status draw_rows(toise_context *context, int64_t count, toise_matrix *x)
{
    TOISE_TRY(toise_scratch_matrix(context, count, COLUMNS, x));
    for (int64_t i = 0; i < count * COLUMNS; i++) {
        x->data[i] =
            (double)(1 + toise_random_below(toise_stream(context), TRAINING_ROWS / CLASSES));
    }
    for (int64_t i = 0; i < count; i++) {
        toise_row(*x, i)[0] = (double)(1 + i % TRAINING_ROWS);
    }
    return TOISE_OK;
}

/* Each class is named by its number. */
static toise_status draw_problem(toise_context *context, problem *made)
{
    static const char *const names[CLASSES] = {"0", "1", "2"};
    toise_random *random = toise_stream(context);
    const char *labels[TRAINING_ROWS];
    toise_matrix x;
    TOISE_TRY(check_needs_built_in(context));
    TOISE_TRY(draw_rows(context, TRAINING_ROWS, &x));
    TOISE_TRY(draw_rows(context, TEST_ROWS, &made->test));
    TOISE_SCRATCH(context, made->targets, TRAINING_ROWS);
    for (int64_t i = 0; i < TRAINING_ROWS; i++) {
        int64_t label = class_of(toise_row(x, i));
        made->targets[i] = (double)label + target_noise * toise_random_normal(random);
        if (toise_random_uniform(random) < wrong_labels) {
            label += 1 + toise_random_below(random, CLASSES - 1);
        }
        labels[i] = names[label % CLASSES];
    }
    TOISE_HOLD(context, made->training, toise_data_from(context, x, labels, NULL, &made->training));
    return TOISE_OK;
}

/* The rows are copied, so that nothing but their values tells which are the same. */
static toise_status fit_arranged(toise_context *context, const toise_part *learner,
                                 const problem *given, arrangement order, sample *at)
{
    const toise_data *all = given->training;
    toise_matrix x;
    const char **labels = NULL;
    double *targets = NULL;
    toise_data *data = NULL;
    TOISE_TRY(toise_scratch_matrix(context, order.count, COLUMNS, &x));
    TOISE_SCRATCH(context, labels, order.count);
    TOISE_SCRATCH(context, targets, order.count);
    toise_gather(all->x, order.rows, x);
    for (int64_t i = 0; i < order.count; i++) {
        labels[i] = toise_list_get(all->classes, all->labels[order.rows[i]]).string;
        targets[i] = given->targets[order.rows[i]];
    }
    TOISE_HOLD(context, data, toise_data_from(context, x, labels, NULL, &data));
    at->data = data;
    return given->with_targets ? sample_fit_targets(context, learner, targets, at)
                               : sample_fit(context, learner, at);
}

/* Replaces a model that only embeds by the vote of the embedded training rows, each once, and the
 * test rows by their embedding. */
static toise_status add_vote(toise_context *context, const problem *given, sample *at)
{
    const toise_part *knn = NULL;
    toise_data *embedded = NULL;
    TOISE_TRY(toise_default_part(context, TOISE_DEFAULT_CLASSIFIER, NULL, &knn));
    TOISE_TRY(sample_ask(context, at, EMBEDDING, at->queries, &at->queries));
    TOISE_HOLD(context, embedded,
               toise_transform_data(context, at->model, given->training, &embedded));
    at->data = embedded;
    return given->with_targets ? sample_fit_targets(context, knn, given->targets, at)
                               : sample_fit(context, knn, at);
}

static toise_status predict_numbers(toise_context *context, const sample *at, double *numbers)
{
    const toise_list *classes = toise_model_classes(at->model);
    int32_t *labels = NULL;
    if (toise_list_count(classes) == 0) {
        return toise_predict_numbers(context, at->model, at->queries, numbers);
    }
    TOISE_SCRATCH(context, labels, TEST_ROWS);
    TOISE_TRY(toise_predict(context, at->model, at->queries, labels));
    for (int64_t i = 0; i < TEST_ROWS; i++) {
        numbers[i] = toise_list_get(classes, labels[i]).string[0] - '0';
    }
    return TOISE_OK;
}

/* Adds the share of the test rows whose prediction is nearest to their true class. */
static toise_status add_accuracy(toise_context *context, const toise_part *learner,
                                 const problem *given, arrangement order, double *sum)
{
    sample at = {.queries = given->test};
    double *numbers = NULL;
    TOISE_TRY(fit_arranged(context, learner, given, order, &at));
    if (!at.model) {
        return TOISE_OK;
    }
    if (!toise_model_predicts(at.model)) {
        TOISE_TRY(add_vote(context, given, &at));
    }
    TOISE_SCRATCH(context, numbers, TEST_ROWS);
    TOISE_TRY(predict_numbers(context, &at, numbers));
    for (int64_t i = 0; i < TEST_ROWS; i++) {
        const double nearest = toise_clamp(round(numbers[i]), 0, CLASSES - 1);
        *sum += nearest == class_of(toise_row(given->test, i)) ? 1.0 / TEST_ROWS : 0;
    }
    return TOISE_OK;
}

static toise_status arrange(toise_context *context, int copies, bool shuffled, arrangement *made)
{
    made->count = (int64_t)copies * TRAINING_ROWS;
    TOISE_SCRATCH(context, made->rows, made->count);
    for (int64_t i = 0; i < made->count; i++) {
        made->rows[i] = i % TRAINING_ROWS;
    }
    if (shuffled) {
        toise_shuffle(toise_stream(context), made->count, made->rows);
    }
    return TOISE_OK;
}

/* A change to shuffled rows that each come once. */
typedef struct {
    int copies;
    bool shuffled;
    bool gain_is_fault;
    const char *name;
    const char *advice;
} change;

/* One draw may be unlucky, so more are drawn for as long as their mean leaves a doubt. */
static toise_status try_change(toise_context *context, const toise_part *learner,
                               const change *tried, bool with_targets)
{
    double before = 0;
    double after = 0;
    double loss = most_loss;
    int draws = 0;
    const toise_mark mark = toise_scratch_mark(context);
    while (draws < MOST_DRAWS && loss > most_loss / 2) {
        problem given = {.with_targets = with_targets};
        arrangement plain;
        arrangement changed;
        TOISE_TRY(draw_problem(context, &given));
        TOISE_TRY(arrange(context, 1, true, &plain));
        TOISE_TRY(arrange(context, tried->copies, tried->shuffled, &changed));
        TOISE_TRY(add_accuracy(context, learner, &given, plain, &before));
        TOISE_TRY(add_accuracy(context, learner, &given, changed, &after));
        TOISE_TRY(toise_rewind(context, mark, TOISE_OK));
        draws++;
        loss = (tried->gain_is_fault ? fabs(before - after) : before - after) / draws;
    }
    CHECK_THAT(context, loss <= most_loss,
               "with %s, its accuracy on new rows goes from %.0f %% to %.0f %% when %s: %s",
               with_targets ? "targets" : "labels", 100 * before / draws, 100 * after / draws,
               tried->name, tried->advice);
    return TOISE_OK;
}

static toise_status withstands(toise_context *context, const toise_part *learner,
                               const change *tried)
{
    bool refuses_labels = false;
    TOISE_TRY(check_needs_built_in(context));
    TOISE_TRY(check_refuses_labels(context, learner, &refuses_labels));
    if (!refuses_labels) {
        TOISE_TRY(try_change(context, learner, tried, false));
    }
    return try_change(context, learner, tried, true);
}

toise_status check_repeated_rows(toise_context *context, const toise_part *learner)
{
    static const change repeating = {
        .copies = 2,
        .shuffled = true,
        .name = "each training row comes twice",
        .advice = "leave a row out together with its copies, as toise_data_fold does"};
    return withstands(context, learner, &repeating);
}

toise_status check_shuffled_rows(toise_context *context, const toise_part *learner)
{
    static const change sorting = {
        .copies = 1,
        .gain_is_fault = true,
        .name = "the training rows are sorted",
        .advice = "take rows at random and not by position, and judge a column by its values "
                  "and not by their order"};
    return withstands(context, learner, &sorting);
}
