#include "members.h"

#include <stdio.h>

enum {
    FEW_ROWS = 4000,       /* A fit on so few cannot keep several threads busy. */
    MOST_CELLS = 10000000, /* Past it, several fits at once would take too much memory. */
};

/* A calibration must raise the log-likelihood by more than its two weights would by chance. */
static const double least_gain = 2;

/* The members, and then one without a learner. */
static void release_models(void *object)
{
    for (const member *next = object; next->learner; next++) {
        toise_release(next->model);
    }
}

static toise_status fit_member(toise_context *context, const ensemble *all, member *self)
{
    const judging *plan = all->plan;
    toise_left_out request = {.learner = self->learner,
                              .data = plan->coded,
                              .seed = all->seed,
                              .folds = all->folds,
                              .predictions = self->predictions,
                              .as_copies = self->as_copies};
    const bool one_fit_is_honest = plan->is_reserved && !plan->coded->groups && !self->as_copies &&
                                   toise_learner_can(self->learner, TOISE_CAN_LEAVE_OUT);
    if (plan->fold_count > 0 && !one_fit_is_honest) {
        request.given_count = plan->fold_count;
        request.given = plan->folds;
    }
    toise_release(self->model);
    self->model = NULL;
    toise_set_effort(context, self->effort);
    TOISE_TRY(toise_fit_with_left_out(context, &request, &self->model));
    self->calibration = request.calibration;
    return TOISE_OK;
}

static toise_status try_member(void *state, toise_context *context, int64_t index)
{
    const ensemble *all = state;
    member *self = &all->members[index];
    if (!self->is_due) {
        return TOISE_OK;
    }
    const double effort = toise_effort(context);
    self->status = fit_member(context, all, self);
    toise_set_effort(context, effort);
    snprintf(self->failure, sizeof self->failure, "%s", toise_error(context));
    return self->status == TOISE_CANCELLED ? TOISE_CANCELLED : TOISE_OK;
}

toise_status prepare_members(toise_context *context, const toise_list *learners, ensemble *all)
{
    const toise_data *data = all->plan->coded;
    const int64_t count = all->count = toise_list_count(learners);
    all->members = toise_object_new(context, count + 1, sizeof(member), release_models);
    if (!all->members) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, all->members));
    for (int64_t i = 0; i < count; i++) {
        all->members[i].learner = toise_list_get(learners, i).part;
        all->members[i].effort = toise_effort(context) * all->plan->effort_share;
        all->members[i].is_due = true;
        all->members[i].as_copies =
            data->weights && !toise_learner_can(all->members[i].learner, TOISE_CAN_TAKE_WEIGHTS);
        TOISE_TRY(toise_scratch_matrix(context, data->x.rows, data->targets ? 1 : data->class_count,
                                       &all->members[i].predictions));
    }
    return TOISE_OK;
}

static double log_likelihood(const toise_data *data, toise_matrix probabilities)
{
    double sum = 0;
    for (int64_t i = 0; i < data->x.rows; i++) {
        sum += toise_row_weight(data, i) * log(toise_row(probabilities, i)[data->labels[i]]);
    }
    return sum * (double)data->x.rows /
           toise_total_weight(data); /* As if the mean weight were 1. */
}

/* Keeps the predictions for the judged rows, and calibrates them there unless they are better as
 * they are. */
static toise_status judge_member(toise_context *context, const judging *plan, member *self)
{
    const toise_data *judged = plan->judged;
    self->left_out = self->predictions;
    if (plan->fold_count == 0) {
        return TOISE_OK;
    }
    TOISE_TRY(take_judged(context, plan, &self->left_out));
    if (!judged->labels || self->status != TOISE_OK) {
        return TOISE_OK;
    }
    toise_calibration calibration;
    toise_matrix calibrated;
    TOISE_TRY(toise_fit_calibration(context, self->left_out, judged, &calibration));
    TOISE_TRY(toise_scratch_copy(context, self->left_out, &calibrated));
    toise_calibrate(context, calibration, calibrated);
    if (log_likelihood(judged, calibrated) > log_likelihood(judged, self->left_out) + least_gain) {
        self->left_out = calibrated;
        self->calibration = calibration;
    }
    return TOISE_OK;
}

/* If not, each member in turn has all the threads. */
static bool fit_side_by_side(const toise_context *context, const ensemble *all)
{
    const toise_matrix x = all->plan->coded->x;
    int due = 0;
    for (int64_t i = 0; i < all->count; i++) {
        due += all->members[i].is_due;
    }
    const bool fills_threads = due >= 2 * toise_threads(context) && x.rows * x.columns < MOST_CELLS;
    return due > 1 && (x.rows <= FEW_ROWS || fills_threads);
}

toise_status fit_members(toise_context *context, ensemble *all)
{
    const judging *plan = all->plan;
    const bool together = fit_side_by_side(context, all);
    const toise_loop loop = {.size = sizeof loop,
                             .count = all->count,
                             .work = INFINITY,
                             .state = all,
                             .task = try_member,
                             .name = "blend"};
    if (together) {
        TOISE_TRY(toise_run_loop(context, &loop));
    }
    bool any = false;
    for (int64_t i = 0; i < all->count; i++) {
        member *next = &all->members[i];
        /* A member that found no room beside the others gets it alone. */
        if (!together || next->status == TOISE_NO_MEMORY) {
            TOISE_TRY(toise_progress(context, "blend", i, all->count));
            TOISE_TRY(try_member(all, context, i));
        }
        if (next->is_due) {
            TOISE_TRY(judge_member(context, plan, next));
        }
        next->is_due = false;
        any |= next->status == TOISE_OK;
    }
    if (!together) {
        TOISE_TRY(toise_progress(context, "blend", all->count, all->count));
    }
    const member *first = all->members;
    return any ? TOISE_OK
               : TOISE_FAIL(
                     context, first->status == TOISE_NO_MEMORY ? TOISE_NO_MEMORY : TOISE_INVALID,
                     "every learner of the blend failed; the first said: %s", first->failure);
}
