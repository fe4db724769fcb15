/* Gradient-boosted trees (Friedman, 2001), with Newton's steps. It is RML with sums of trees in
 * place of a linear map: the same generators give the points, and the same losses weigh the rows.
 *
 * A model is trained for each fold, and all stop when the rows that they leave out gain no more.
 * Their mean predicts. */
#include "stage.h"
#include "training.h"

#include <toise/generator.h>
#include <toise/kit/weights.h>
#include <toise/kit/wild_targets.h>
#include <toise/loss.h>
#include <toise/splits.h>
#include <toise/validation.h>

/* A row counts as at most so many typical ones. The sums of a tree have nine digits, and a heavier
 * row would take them all. */
static const double heaviest = 1e6;

static const toise_option options[] = {
    TOISE_SUBPART(boost, loss, "loss", "gaussian",
                  "What weighs the rows by their squared residuals"),
    TOISE_SUBPART(boost, generator, "generator", "classes",
                  "What gives the points to predict, for labels"),
    TOISE_OPTIONAL_COUNT(boost, trees,
                         "The most trees of each fold; by default up to 1000, times the effort"),
    {TOISE_FIELD(boost, rate), .types = TOISE_NUMBER, .rules = TOISE_ABOVE_MINIMUM, .maximum = 1,
     .help = "The share of each tree's step that is taken; by default it starts low and rises"},
    {TOISE_FIELD(boost, leaves), .types = TOISE_NUMBER, .minimum = 2, .maximum = TOISE_SMALL_TREE,
     .help = "The most leaves of a tree; by default they rise from 2, to at most 64"},
    TOISE_OPTIONAL_COUNT(boost, depth, "The most cuts on the way to a leaf; by default any number"),
    TOISE_RANGE(boost, ridge, 0.7, 0, 1e9,
                "What is added to a leaf's Hessian, to shrink its value"),
    {TOISE_FIELD(boost, row_share), .types = TOISE_NUMBER, .rules = TOISE_ABOVE_MINIMUM,
     .maximum = 1,
     .help = "About what share of the rows a tree draws; by default 0.7, and less of many"},
    {TOISE_FIELD(boost, column_share), .types = TOISE_NUMBER, TOISE_DEFAULT_NUMBER(0.7),
     .rules = TOISE_ABOVE_MINIMUM, .maximum = 1,
     .help = "The share of the columns that is drawn for each cut"},
    {TOISE_FIELD(boost, bins), .types = TOISE_NUMBER, .minimum = 2, .maximum = TOISE_MOST_BINS,
     .help = "The most ranges into which a column is divided; by default from the data's size"},
    TOISE_OPTIONAL_COUNT(
        boost, cuts,
        "About how many cuts of a column are tried in a leaf; by default from the rows"),
    {TOISE_FIELD(boost, folds), .types = TOISE_NUMBER, .minimum = 2, .maximum = 100,
     .help = "The models, each of which leaves out a share of the rows; by default 5, and more at "
             "a high effort"},
    TOISE_SWITCH(boost, left_out, false,
                 "Whether the report keeps each training row's left-out prediction"),
    {0},
};

static toise_status validate(const void *self, toise_context *context)
{
    return toise_check_residual_loss(context, ((const boost *)self)->loss);
}

static toise_status weigh_rows(toise_context *context, const toise_data *data, problem *shared)
{
    double typical = 1;
    float *weights;
    TOISE_SCRATCH(context, weights, toise_padded_rows(data->x.rows));
    if (data->weights) {
        TOISE_TRY(toise_typical_weight(context, data->x.rows, data->weights, &typical));
    }
    for (int64_t i = 0; i < data->x.rows; i++) {
        weights[i] = (float)fmin(toise_row_weight(data, i) / typical, heaviest);
    }
    shared->weights = weights;
    return TOISE_OK;
}

static toise_status pose_problem(toise_context *context, const boost *self,
                                 const toise_fitting *fitting, problem *shared)
{
    const toise_data *data = fitting->data;
    toise_edges edges;
    toise_bins *bins;
    int64_t *fold_of_row = NULL;
    TOISE_SCRATCH(context, bins, 1);
    TOISE_TRY(toise_find_edges(context, data->x, plan_bins(self, data->x), &edges));
    TOISE_TRY(toise_bin_rows(context, edges, data->x, bins));
    TOISE_TRY(toise_lay_out_bins(context, bins, &shared->layout));
    TOISE_TRY(
        toise_assign_folds(context, data, plan_folds(context, self), fitting->seed, &fold_of_row));
    shared->bins = bins;
    shared->fold_of_row = fold_of_row;
    for (int64_t i = 0; i < data->x.rows; i++) {
        if (fold_of_row[i] >= shared->fold_count) {
            shared->fold_count = fold_of_row[i] + 1;
        }
    }
    if (shared->fold_count < 2 && data->groups) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "cannot make folds: all the rows are in one group");
    }
    shared->settings = plan_trees(context, self, data->x, shared->goal->wanted.rows,
                                  has_logits(&shared->goal->scores));
    return weigh_rows(context, data, shared);
}

/* Replaces a fit by one on tamed targets, if that predicts the true ones better. */
static toise_status try_taming(toise_context *context, const toise_data *data, problem shared,
                               outcomes *goal, trained *result)
{
    toise_tamed_targets tamed;
    TOISE_TRY(toise_tame_targets(context, data, &tamed));
    if (tamed.count == 0) {
        return TOISE_OK;
    }
    outcomes other_goal;
    trained other;
    TOISE_TRY(outcomes_of_targets(context, data, tamed.targets, false, &other_goal));
    shared.goal = &other_goal;
    TOISE_TRY(train_folds(context, &shared, &other));
    if (toise_predicts_better(data, result->left_out.data, other.left_out.data)) {
        return TOISE_OK;
    }
    *goal = other_goal;
    *result = other;
    return toise_warn_of_wild_targets(context, &tamed);
}

static toise_status find_outcomes(toise_context *context, const boost *self, const toise_data *data,
                                  bool robust, outcomes *goal)
{
    if (!data->targets) {
        return outcomes_of_classes(context, data, self->generator, goal);
    }
    if (!toise_part_is(self->generator, TOISE_BY_LABEL)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "generator %s needs labels: on targets, boost takes those as its points",
                          toise_part_plugin(self->generator)->name);
    }
    return outcomes_of_targets(context, data, data->targets, robust, goal);
}

static toise_status fit(const void *state, toise_context *context, toise_fitting *fitting)
{
    const boost *self = state;
    const toise_data *data = fitting->data;
    const bool robust = !toise_part_is(self->loss, TOISE_LINEAR);
    outcomes goal;
    trained result;
    problem shared = {.goal = &goal, .robust_loss = robust ? self->loss : NULL};
    TOISE_TRY(find_outcomes(context, self, data, robust, &goal));
    TOISE_TRY(pose_problem(context, self, fitting, &shared));
    TOISE_TRY(train_folds(context, &shared, &result));
    if (data->targets && !robust) {
        TOISE_TRY(try_taming(context, data, shared, &goal, &result));
    }
    TOISE_TRY(save_meaning(context, &goal.scores, data, robust, result.left_out, result.state));
    const toise_validation seen = {.size = sizeof seen, .predictions = result.left_out};
    TOISE_TRY(toise_keep_validation(context, fitting, &seen));
    TOISE_TRY(toise_add_stage(context, fitting, result.state));
    fitting->fixed_distance = true;
    if (fitting->left_out.data) {
        toise_copy(result.left_out, fitting->left_out);
    }
    if (self->left_out) {
        TOISE_TRY(toise_map_set_matrix(context, fitting->report, "left_out", result.left_out));
    }
    return toise_map_set(context, fitting->report, "trees", toise_number((double)result.trees));
}

TOISE_LEARNER(boost, .help = "Gradient-boosted trees, stopped by the error of left-out rows",
              .flags = TOISE_TAKES_WEIGHTS | TOISE_NEEDS_LABELS | TOISE_TAKES_TARGETS |
                       TOISE_TAKES_MISSING | TOISE_LEAVES_OUT | TOISE_TAKES_EFFORT,
              .options = options, .validate = validate, .arrange = toise_merge_relative, .fit = fit,
              .stage_size = sizeof(boost_stage), .open = open_stage, .transform = predict_rows,
              .predict = predict_classes, .predict_numbers = predict_rows,
              .probabilities = predict_rows);
