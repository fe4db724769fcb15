#include "training.h"

#include <toise/parallel.h>
#include <toise/vector.h>

/* The left-out error has fallen if it lost this share. */
static const double least_progress = 1e-4;

/* The mean of the folds gains from more trees than one fold does, so the last count is kept whose
 * error is within this share of the least. */
static const double slack = 1e-3;

/* A fit ends once the error has not fallen for one over the rate trees, and this share more. */
static const double patience_share = 0.15;

/* The left-out sums and errors after one step. */
typedef struct {
    toise_floats sums;
    double *errors; /* Of each fold. */
} verdict;

/* A turn is one step of one fold: turn t is step t / fold_count of fold t % fold_count. */
typedef struct {
    const problem *shared;
    fold *folds;
    int64_t first_turn;  /* Of those that are running. */
    verdict verdicts[2]; /* Of even and of odd steps, as a fold may be one step ahead. */

    double least_error;
    int64_t best_trees; /* The count at which the error last fell. */
    int64_t kept_trees;
    toise_floats kept_sums;
} training;

static toise_status take_turn(void *state, toise_context *context, int64_t index)
{
    const training *self = state;
    const int64_t turn = self->first_turn + index;
    fold *next = &self->folds[turn % self->shared->fold_count];
    const verdict *after = &self->verdicts[turn / self->shared->fold_count % 2];
    TOISE_TRY(advance_fold(context, next));
    return judge_fold(context, next, after->sums, &after->errors[next->index]);
}

/* Looks at a step that all folds have taken. Returns whether to go on. */
static bool weigh_step(const toise_context *context, training *self, int64_t step)
{
    const plan *settings = &self->shared->settings;
    const verdict *after = &self->verdicts[step % 2];
    const double error = toise_sum(context, self->shared->fold_count, after->errors);
    const int64_t reached = (step + 1) * settings->step;
    const int64_t trees = reached < settings->trees ? reached : settings->trees;
    if (step == 0 || error < self->least_error * (1 - least_progress)) {
        self->least_error = error;
        self->best_trees = trees;
    }
    if (step == 0 || error < self->least_error * (1 + slack)) {
        self->kept_trees = trees;
        memcpy(self->kept_sums.data, after->sums.data,
               (size_t)(after->sums.rows * after->sums.stride) * sizeof(float));
    }
    const double patience =
        1 / value_at(settings->rate, trees) + patience_share * (double)self->best_trees;
    const bool has_hope =
        trees < settings->fewest_trees || (double)(trees - self->best_trees) < patience;
    return has_hope && trees < settings->trees;
}

/* Runs as many turns at a time as keep every thread busy: with 5 folds on 2 threads, 4. */
static toise_status run_turns(toise_context *context, training *self)
{
    const problem *shared = self->shared;
    const plan *settings = &shared->settings;
    const int64_t folds = shared->fold_count;
    const double turn_work = 5 * (double)settings->step * (double)shared->bins->edges.columns *
                             (double)(shared->bins->rows + 50 * settings->rules.leaves);
    const int64_t threads = toise_lanes(context, (double)folds * turn_work);
    const int64_t together = threads < folds ? folds / threads * threads : folds;
    const toise_loop loop = {.size = sizeof loop,
                             .count = together,
                             .work = (double)together * turn_work,
                             .state = self,
                             .task = take_turn,
                             .serial = shared->robust_loss &&
                                       toise_part_is(shared->robust_loss, TOISE_SERIAL)};
    for (int64_t step = 0;; step++) {
        for (; self->first_turn < (step + 1) * folds; self->first_turn += together) {
            TOISE_TRY(toise_run_loop(context, &loop));
        }
        if (!weigh_step(context, self, step)) {
            return toise_progress(context, "boost", settings->trees, settings->trees);
        }
        TOISE_TRY(toise_progress(context, "boost", (step + 1) * settings->step, settings->trees));
    }
}

/* The model is the mean of the folds': all their trees, with values divided by their count. A
 * fold's first tree takes in its start. */
static toise_status save_folds(toise_context *context, const training *self, toise_map *state)
{
    const int64_t folds = self->shared->fold_count;
    toise_trees all = {.edges = self->shared->bins->edges, .count = folds * self->kept_trees};
    TOISE_SCRATCH(context, all.trees, all.count);
    int64_t leaf_count = 0;
    for (int64_t t = 0; t < all.count; t++) {
        all.trees[t] = self->folds[t % folds].trees[t / folds];
        leaf_count += all.trees[t].cut_count + 1;
    }
    toise_array *leaves = NULL;
    TOISE_HOLD(context, leaves,
               toise_array_new(context, self->kept_sums.rows, leaf_count, &leaves));
    for (int64_t t = 0, first = 0; t < all.count; first += all.trees[t++].cut_count + 1) {
        const toise_floats values = leaf_values(&self->folds[t % folds], t / folds);
        for (int64_t k = 0; k < values.rows; k++) {
            const float start = t < folds ? self->folds[t].starts[k] : 0;
            for (int64_t l = 0; l < values.columns; l++) {
                toise_row(leaves->matrix, k)[first + l] =
                    (start + toise_floats_row(values, k)[l]) / (float)folds;
            }
        }
    }
    TOISE_TRY(toise_map_set(context, state, "leaves", toise_array_value(leaves)));
    return toise_save_trees(context, &all, state);
}

static toise_status train(toise_context *context, const problem *shared, trained *result)
{
    const toise_floats wanted = shared->goal->wanted;
    training self = {.shared = shared};
    TOISE_SCRATCH(context, self.folds, shared->fold_count);
    for (int64_t f = 0; f < shared->fold_count; f++) {
        TOISE_TRY(start_fold(context, shared, f, &self.folds[f]));
    }
    for (verdict *next = self.verdicts; next < self.verdicts + 2; next++) {
        TOISE_TRY(toise_scratch_floats(context, wanted.rows, wanted.columns, &next->sums));
        TOISE_SCRATCH(context, next->errors, shared->fold_count);
    }
    TOISE_TRY(toise_scratch_floats(context, wanted.rows, wanted.columns, &self.kept_sums));
    TOISE_TRY(run_turns(context, &self));
    result->trees = self.kept_trees;
    TOISE_TRY(save_folds(context, &self, result->state));
    return interpret_sums(context, &shared->goal->scores, self.kept_sums, shared->goal->sets,
                          result->left_out);
}

toise_status train_folds(toise_context *context, const problem *shared, trained *result)
{
    const int64_t classes = shared->goal->scores.class_count;
    TOISE_HOLD(context, result->state, toise_map_new(context, &result->state));
    TOISE_TRY(toise_scratch_matrix(context, shared->bins->rows, classes > 0 ? classes : 1,
                                   &result->left_out));
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, train(context, shared, result));
}
