#include "members.h"

#include "stage.h"

#include <stdio.h>
#include <toise/kit/cross_validation.h>
#include <toise/splits.h>

/* Up to so many rows the members are fitted side by side. Past it, each uses all the threads. */
enum { FEW_ROWS = 4000 };

typedef struct {
    const toise_data *data; /* Each row's source is its own position, so folds can be traced. */
    uint64_t seed;
    int64_t folds;
    const toise_part *classifier;
    member *members;
} ensemble;

/* The members, and then one without a learner. */
static void release_models(void *object)
{
    for (const member *next = object; next->learner; next++) {
        toise_release(next->model);
    }
}

/* A fold's model may lack classes. It keeps the others in order. */
static void spread_classes(const toise_data *data, const toise_model *model, toise_matrix from,
                           const int64_t *rows, toise_matrix to)
{
    const toise_list *known = toise_model_classes(model);
    for (int64_t k = 0, column = 0; k < to.columns && column < from.columns; k++) {
        if (data->class_count > 0 && !toise_is_word(toise_list_get(known, column),
                                                    toise_list_get(data->classes, k).string)) {
            continue;
        }
        for (int64_t i = 0; i < from.rows; i++) {
            toise_row(to, rows ? rows[i] : i)[k] = toise_row(from, i)[column];
        }
        column++;
    }
}

static toise_status predict_fold(toise_context *context, const ensemble *all, const member *self,
                                 int64_t fold)
{
    const toise_data *data = all->data;
    toise_data *training = NULL;
    toise_data *test = NULL;
    TOISE_TRY(toise_data_fold(context, data, all->folds, fold, all->seed, &training, &test));
    const toise_status held = toise_hold(context, training);
    TOISE_TRY(toise_hold(context, test));
    TOISE_TRY(held);
    if (test->x.rows == 0) {
        return TOISE_OK;
    }
    const int64_t *rows = test->source_rows;
    if (training->class_count == 1) {
        const int64_t *sources = training->source_rows;
        for (int64_t i = 0; i < test->x.rows; i++) {
            toise_row(self->left_out, rows ? rows[i] : i)[data->labels[sources ? *sources : 0]] = 1;
        }
        return TOISE_OK;
    }
    toise_model *model = NULL;
    toise_matrix predicted;
    TOISE_HOLD(
        context, model,
        toise_fit_classifier(context, self->learner, all->classifier, training, all->seed, &model));
    const int64_t classes = toise_list_count(toise_model_classes(model));
    TOISE_TRY(toise_scratch_matrix(context, test->x.rows, classes > 0 ? classes : 1, &predicted));
    TOISE_TRY(predict_member(context, model, test->x, predicted));
    spread_classes(data, model, predicted, rows, self->left_out);
    return TOISE_OK;
}

static toise_status cross_validate(toise_context *context, const ensemble *all, member *self)
{
    if (all->folds < 2) {
        return TOISE_FAIL(context, TOISE_INVALID, "blend cannot make folds: %s",
                          all->data->groups ? "all the rows are in one group" : "there is one row");
    }
    toise_fill(self->left_out, 0);
    for (int64_t fold = 0; fold < all->folds; fold++) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, predict_fold(context, all, self, fold)));
    }
    if (all->data->class_count > 0) {
        TOISE_TRY(
            toise_fit_calibration(context, self->left_out, all->data->labels, &self->calibration));
        toise_calibrate(context, self->calibration, self->left_out);
    }
    return TOISE_OK;
}

/* A learner that has the option `left_out` needs no folds. But a row's group would give it away. */
static toise_status fit_member(toise_context *context, const ensemble *all, member *self)
{
    const toise_map *options = toise_part_options(self->learner);
    const bool leaves_out =
        !all->data->groups && toise_map_get(options, "left_out").type == TOISE_BOOLEAN;
    toise_part *asked = NULL;
    toise_model *model = NULL;
    if (leaves_out) {
        toise_map *changed = NULL;
        TOISE_HOLD(context, changed, toise_map_copy(context, options, &changed));
        TOISE_TRY(toise_map_set(context, changed, "left_out", toise_boolean(true)));
        TOISE_HOLD(context, asked,
                   toise_part_of(context, toise_part_plugin(self->learner),
                                 toise_map_value(changed), &asked));
    }
    TOISE_HOLD(context, model,
               toise_fit_classifier(context, leaves_out ? asked : self->learner, all->classifier,
                                    all->data, all->seed, &model));
    if (toise_list_count(toise_model_classes(model)) != all->data->class_count) {
        return TOISE_FAIL(context, TOISE_INVALID, "%s does not predict the data's classes",
                          toise_part_plugin(self->learner)->name);
    }
    if (leaves_out) {
        toise_matrix given;
        TOISE_TRY(toise_expect_matrix(context, toise_model_report(model), "left_out",
                                      self->left_out.rows, self->left_out.columns, &given));
        toise_copy(given, self->left_out);
    } else {
        TOISE_TRY(cross_validate(context, all, self));
    }
    self->model = toise_retain(model);
    return TOISE_OK;
}

static toise_status try_member(void *state, toise_context *context, int64_t index)
{
    const ensemble *all = state;
    member *self = &all->members[index];
    const toise_mark mark = toise_scratch_mark(context);
    self->status = toise_rewind(context, mark, fit_member(context, all, self));
    snprintf(self->failure, sizeof self->failure, "%s", toise_error(context));
    return self->status == TOISE_CANCELLED ? TOISE_CANCELLED : TOISE_OK;
}

static toise_status prepare(toise_context *context, const toise_fitting *fitting,
                            const toise_list *learners, ensemble *all)
{
    const toise_data *data = fitting->data;
    const int64_t count = toise_list_count(learners);
    /* Each row becomes its own source, so that a fold says where its predictions belong. */
    toise_data description = *data;
    description.source_rows = NULL;
    description.ids = NULL;
    description.triplets = (toise_triplets){0};
    toise_data *traced = NULL;
    toise_part *classifier = NULL;
    TOISE_HOLD(context, traced, toise_data_new(context, &description, &traced));
    TOISE_HOLD(context, classifier, toise_part_parse(context, "knn", &classifier));
    all->data = traced;
    all->classifier = classifier;
    all->members = toise_object_new(context, count + 1, sizeof(member), release_models);
    TOISE_TRY(all->members ? toise_hold(context, all->members) : TOISE_NO_MEMORY);
    for (int64_t i = 0; i < count; i++) {
        all->members[i].learner = toise_list_get(learners, i).part;
        TOISE_TRY(toise_scratch_matrix(context, data->x.rows,
                                       description.targets ? 1 : data->class_count,
                                       &all->members[i].left_out));
    }
    return TOISE_OK;
}

toise_status fit_members(toise_context *context, const toise_fitting *fitting,
                         const toise_list *learners, int64_t folds, member **members)
{
    const int64_t count = toise_list_count(learners);
    const int64_t most_folds = toise_most_folds(fitting->data);
    ensemble all = {.seed = fitting->seed, .folds = folds < most_folds ? folds : most_folds};
    TOISE_TRY(prepare(context, fitting, learners, &all));
    *members = all.members;
    const bool together = fitting->data->x.rows <= FEW_ROWS && count > 1;
    const toise_loop loop = {.size = sizeof loop,
                             .count = count,
                             .work = INFINITY,
                             .state = &all,
                             .task = try_member,
                             .name = "blend"};
    TOISE_TRY(together ? toise_run_loop(context, &loop) : TOISE_OK);
    bool any = false;
    for (int64_t i = 0; i < count; i++) {
        TOISE_TRY(together ? TOISE_OK : toise_progress(context, "blend", i, count));
        /* A member that found no room beside the others gets it alone. */
        if (!together || all.members[i].status == TOISE_NO_MEMORY) {
            TOISE_TRY(try_member(&all, context, i));
        }
        any |= all.members[i].status == TOISE_OK;
    }
    TOISE_TRY(together ? TOISE_OK : toise_progress(context, "blend", count, count));
    return any ? TOISE_OK
               : TOISE_FAIL(
                     context,
                     all.members->status == TOISE_NO_MEMORY ? TOISE_NO_MEMORY : TOISE_INVALID,
                     "every learner of the blend failed; the first said: %s", all.members->failure);
}
