/* Kernel ridge regression, on a generator's points or on the targets, under a map that is learned
 * by its own leave-one-out error. It is kernel RML joined to metric learning.
 *
 * The map is learned on batches, so that its cost does not grow with the rows. The regression is
 * then solved on all of them. */
#include "fitter.h"
#include "stage.h"

#include <toise/generator.h>
#include <toise/kit/weights.h>
#include <toise/kit/wild_targets.h>
#include <toise/loss.h>
#include <toise/validation.h>

static const toise_option options[] = {
    TOISE_SUBPART(kernel_ridge, kernel, "kernel", "matern", "The similarity of embedded rows"),
    TOISE_SUBPART(kernel_ridge, map, "map", "diagonal", "What embeds the coded rows"),
    TOISE_SUBPART(kernel_ridge, optimizer, "optimizer", NULL,
                  "What learns the map and the ridge; by default adam, with settings that suit it"),
    TOISE_SUBPART(kernel_ridge, generator, "generator", "classes",
                  "What gives the points to predict, for labels"),
    TOISE_SUBPART(kernel_ridge, loss, "loss", "gaussian", "What weighs the squared residuals"),
    TOISE_SUBPART(kernel_ridge, codes, "learner", "expand", "What codes the columns first"),
    TOISE_OPTIONAL_COUNT(kernel_ridge, batch,
                         "The rows of each step; by default more for more rows and effort"),
    TOISE_OPTIONAL_COUNT(kernel_ridge, max_iterations,
                         "The optimizer's steps; by default more for more rows and effort"),
    TOISE_RANGE(kernel_ridge, prior, 3, 0, 1e9, "How strongly the weights are held together"),
    TOISE_OPTIONAL_COUNT(kernel_ridge, block,
                         "The most rows that are solved exactly together; by default about 1700 "
                         "in one block, or 900 in each of several, and more for more effort"),
    TOISE_OPTIONAL_COUNT(kernel_ridge, landmarks,
                         "The rows through which blocks are joined; by default `block`, or else "
                         "about a third of a block"),
    TOISE_SWITCH(kernel_ridge, left_out, false,
                 "Whether the report keeps each training row's left-out prediction"),
    {0},
};

static toise_status validate(const void *self, toise_context *context)
{
    return toise_check_residual_loss(context, ((const kernel_ridge *)self)->loss);
}

/* The coder needs standardised targets, and a generator may need coded rows. */
static toise_status prepare(toise_context *context, fitter *self, const double *targets,
                            uint64_t seed)
{
    const toise_part *generator = self->options->generator;
    if (!targets) {
        TOISE_TRY(code_sample(context, self, NULL, seed));
        return outcomes_of_classes(context, self->data, generator, self->coder, &self->copies,
                                   &self->wanted);
    }
    if (!toise_part_is(generator, TOISE_BY_LABEL)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "generator %s needs labels: on targets, kernel_ridge takes those as its "
                          "points",
                          toise_part_plugin(generator)->name);
    }
    TOISE_TRY(outcomes_of_targets(context, self->data, targets, &self->copies, &self->wanted));
    return code_sample(context, self, self->wanted.points.data, seed);
}

/* `targets` stands in for the data's, and is NULL for classes. */
static toise_status regress(toise_context *context, fitter *self, const double *targets,
                            uint64_t seed)
{
    TOISE_TRY(plan_solution(context, self));
    TOISE_TRY(prepare(context, self, targets, seed));
    TOISE_TRY(learn_map(context, self));
    TOISE_TRY(solve_all(context, self));
    TOISE_TRY(restore_outcomes(context, &self->wanted, self->data, &self->copies, self->left_out,
                               &self->predicted));
    /* The left-out predictions have their own intercepts. The model's goes into its centre. */
    const toise_matrix center = self->wanted.center;
    toise_add_scaled(context, center.columns, self->wanted.unit, self->solution.intercept,
                     center.data);
    return TOISE_OK;
}

/* Replaces a regression by one on tamed targets, if that predicts the true ones better. */
static toise_status try_taming(toise_context *context, fitter *self, uint64_t seed)
{
    toise_tamed_targets tamed;
    TOISE_TRY(toise_tame_targets(context, self->data, &tamed));
    if (tamed.count == 0) {
        return TOISE_OK;
    }
    fitter other = *self;
    TOISE_TRY(regress(context, &other, tamed.targets, seed));
    if (toise_predicts_better(self->data, self->predicted.data, other.predicted.data)) {
        return TOISE_OK;
    }
    *self = other;
    return toise_warn_of_wild_targets(context, &tamed);
}

static toise_status write_report(toise_context *context, const fitter *self, toise_map *report)
{
    const regression *plan = &self->solution;
    TOISE_TRY(toise_map_set(context, report, "ridge", toise_number(plan->ridge * plan->diagonal)));
    TOISE_TRY(toise_map_set(context, report, "blocks", toise_number((double)plan->blocks)));
    TOISE_TRY(
        toise_map_set(context, report, "landmarks", toise_number((double)plan->landmark_count)));
    if (self->options->left_out) {
        return toise_map_set_matrix(context, report, "left_out", self->predicted);
    }
    return TOISE_OK;
}

static toise_status find_originals(toise_context *context, fitter *self)
{
    TOISE_TRY(toise_find_copies(context, self->data, &self->copies));
    TOISE_TRY(toise_without_copies(context, self->data, &self->copies, &self->originals));
    if (self->originals == self->data && !self->data->weights) {
        return TOISE_OK;
    }
    double *weights = NULL;
    double typical = 0;
    TOISE_TRY(toise_weigh_copies(context, self->data, &self->copies, &weights));
    TOISE_TRY(toise_typical_weight(context, self->copies.count, weights, &typical));
    for (int64_t set = 0; set < self->copies.count; set++) {
        weights[set] /= typical;
    }
    self->weights = weights;
    return TOISE_OK;
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const double *targets = fitting->data->targets;
    fitter work = {.options = self, .data = fitting->data};
    TOISE_TRY(find_originals(context, &work));
    TOISE_TRY(regress(context, &work, targets, fitting->seed));
    if (targets) {
        TOISE_TRY(try_taming(context, &work, fitting->seed));
    }
    TOISE_TRY(save_outcomes(context, &work.wanted, work.data, work.predicted, work.state));
    const toise_validation seen = {.size = sizeof seen, .predictions = work.predicted};
    TOISE_TRY(toise_keep_validation(context, fitting, &seen));
    TOISE_TRY(toise_add_model(context, fitting, work.coder));
    TOISE_TRY(toise_add_trained_stage(context, fitting, work.map));
    TOISE_TRY(toise_add_stage(context, fitting, work.state));
    fitting->fixed_distance = toise_part_is(work.options->map, TOISE_ISOTROPIC);
    if (fitting->left_out.data) {
        toise_copy(work.predicted, fitting->left_out);
    }
    return write_report(context, &work, fitting->report);
}

TOISE_LEARNER(kernel_ridge,
              .help = "Kernel ridge regression under a distance learned by its leave-one-out error",
              .flags = TOISE_TAKES_WEIGHTS | TOISE_NEEDS_LABELS | TOISE_TAKES_TARGETS |
                       TOISE_TAKES_MISSING | TOISE_LEAVES_OUT | TOISE_TAKES_EFFORT,
              .options = options, .validate = validate, .arrange = toise_merge_relative, .fit = fit,
              .stage_size = sizeof(ridge_stage), .open = open_stage, .predict = predict_classes,
              .predict_numbers = predict_numbers, .probabilities = predict_probabilities,
              .neighbors = find_neighbors);
