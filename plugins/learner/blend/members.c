#include "members.h"

#include <stdio.h>
#include <toise/kit/cross_validation.h>
#include <toise/splits.h>

/* Up to so many rows the members are fitted side by side. Past it, each uses all the threads. */
enum { FEW_ROWS = 4000 };

typedef struct {
    const toise_data *data;
    uint64_t seed;
    int64_t folds;
    member *members;
} ensemble;

/* The members, and then one without a learner. */
static void release_models(void *object)
{
    for (const member *next = object; next->learner; next++) {
        toise_release(next->model);
    }
}

static toise_status fit_member(toise_context *context, const ensemble *all, member *self)
{
    toise_left_out request = {.learner = self->learner,
                              .data = all->data,
                              .seed = all->seed,
                              .folds = all->folds,
                              .predictions = self->left_out};
    TOISE_TRY(toise_fit_with_left_out(context, &request, &self->model));
    self->calibration = request.calibration;
    return TOISE_OK;
}

static toise_status try_member(void *state, toise_context *context, int64_t index)
{
    const ensemble *all = state;
    member *self = &all->members[index];
    self->status = fit_member(context, all, self);
    snprintf(self->failure, sizeof self->failure, "%s", toise_error(context));
    return self->status == TOISE_CANCELLED ? TOISE_CANCELLED : TOISE_OK;
}

static toise_status prepare(toise_context *context, const toise_list *learners, ensemble *all)
{
    const toise_data *data = all->data;
    const int64_t count = toise_list_count(learners);
    all->members = toise_object_new(context, count + 1, sizeof(member), release_models);
    if (!all->members) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, all->members));
    for (int64_t i = 0; i < count; i++) {
        all->members[i].learner = toise_list_get(learners, i).part;
        TOISE_TRY(toise_scratch_matrix(context, data->x.rows, data->targets ? 1 : data->class_count,
                                       &all->members[i].left_out));
    }
    return TOISE_OK;
}

toise_status fit_members(toise_context *context, const toise_fitting *fitting,
                         const toise_list *learners, int64_t folds, member **members)
{
    const int64_t count = toise_list_count(learners);
    ensemble all = {.data = fitting->data, .seed = fitting->seed, .folds = folds};
    TOISE_TRY(prepare(context, learners, &all));
    *members = all.members;
    const bool together = fitting->data->x.rows <= FEW_ROWS && count > 1;
    const toise_loop loop = {.size = sizeof loop,
                             .count = count,
                             .work = INFINITY,
                             .state = &all,
                             .task = try_member,
                             .name = "blend"};
    if (together) {
        TOISE_TRY(toise_run_loop(context, &loop));
    }
    bool any = false;
    for (int64_t i = 0; i < count; i++) {
        /* A member that found no room beside the others gets it alone. */
        if (!together || all.members[i].status == TOISE_NO_MEMORY) {
            TOISE_TRY(toise_progress(context, "blend", i, count));
            TOISE_TRY(try_member(&all, context, i));
        }
        any |= all.members[i].status == TOISE_OK;
    }
    if (!together) {
        TOISE_TRY(toise_progress(context, "blend", count, count));
    }
    return any ? TOISE_OK
               : TOISE_FAIL(
                     context,
                     all.members->status == TOISE_NO_MEMORY ? TOISE_NO_MEMORY : TOISE_INVALID,
                     "every learner of the blend failed; the first said: %s", all.members->failure);
}
