/* Learns the map and the ridge: the trainer, on the objective leave_one_out. */
#include "fitter.h"
#include "work.h"

enum {
    FEW_ROWS = 1000,  /* Even a weight for each column overfits fewer rows than this. */
    FEWEST_ROWS = 12, /* With fewer, the map stays as it starts. */
    /* An optimizer without batches inverts the kernel matrix of all its rows at each step. */
    ROWS_WITHOUT_BATCHES = 1000,
    JUDGED_BATCHES = 3, /* The pilot is judged on the rows of so many of its batches. */
};

enum { LOG_RIDGE }; /* Its place among the objective's parameters. */

static const char usual_optimizer[] =
    "optimizer.adam{ momentum = 0.8, smoothing = 0.95, floor = 0.1, tolerance = 0 }";

double ridge_of(const toise_trained *map)
{
    return fmax(exp(map->parameters[LOG_RIDGE]), TOISE_LEAST_RIDGE);
}

static bool takes_batches(const toise_part *optimizer)
{
    return toise_map_find(toise_part_options(optimizer), "batch") >= 0;
}

static toise_status make_adam(toise_context *context, schedule plan, const toise_part **optimizer)
{
    toise_part *adam = NULL;
    TOISE_HOLD(context, adam, toise_part_parse(context, usual_optimizer, &adam));
    *optimizer = adam;
    TOISE_TRY(toise_change_option(context, "rate", toise_number(plan.rate), optimizer));
    TOISE_TRY(toise_change_option(context, "batch", toise_number((double)plan.batch), optimizer));
    return toise_change_option(context, "max_iterations", toise_number((double)plan.steps),
                               optimizer);
}

/* Any optimizer keeps its own batch and steps, unless kernel_ridge was given others. */
static toise_status apply_options(toise_context *context, const fitter *self,
                                  const toise_part **optimizer)
{
    const kernel_ridge *chosen = self->options;
    if (chosen->batch > 0 && takes_batches(*optimizer)) {
        TOISE_TRY(
            toise_change_option(context, "batch", toise_number((double)chosen->batch), optimizer));
    }
    if (self->copies.count < FEWEST_ROWS) {
        return toise_change_option(context, "max_iterations", toise_number(0), optimizer);
    }
    if (chosen->max_iterations > 0) {
        return toise_change_option(context, "max_iterations",
                                   toise_number((double)chosen->max_iterations), optimizer);
    }
    return TOISE_OK;
}

static toise_status make_objective(toise_context *context, const fitter *self,
                                   const toise_part **objective)
{
    const kernel_ridge *chosen = self->options;
    toise_map *options = NULL;
    toise_part *made = NULL;
    TOISE_HOLD(context, options, toise_map_new(context, &options));
    TOISE_TRY(toise_map_set(context, options, "kernel", toise_part_value(chosen->kernel)));
    TOISE_TRY(toise_map_set(context, options, "loss", toise_part_value(chosen->loss)));
    if (toise_has_prototypes(&self->wanted.classes)) {
        TOISE_TRY(
            toise_map_set(context, options, "generator", toise_part_value(chosen->generator)));
    }
    TOISE_HOLD(
        context, made,
        toise_part_new(context, "objective", "leave_one_out", toise_map_value(options), &made));
    *objective = made;
    return TOISE_OK;
}

/* The rows in order of class, and in a random order within each. */
static toise_status shuffle_by_class(toise_context *context, const toise_data *data,
                                     int64_t **order)
{
    TOISE_SCRATCH(context, *order, data->x.rows);
    for (int64_t i = 0; i < data->x.rows; i++) {
        (*order)[i] = data->labels ? data->class_rows[i] : i;
    }
    for (int64_t k = 0; k < data->class_count; k++) {
        toise_shuffle(toise_stream(context), data->class_sizes[k], *order + data->class_start[k]);
    }
    return TOISE_OK;
}

static toise_status draw_folds(toise_context *context, fitter *self)
{
    int64_t *order;
    TOISE_TRY(shuffle_by_class(context, self->originals, &order));
    TOISE_SCRATCH(context, self->folds, self->copies.count);
    for (int64_t i = 0; i < self->copies.count; i++) {
        self->folds[order[i]] = (int)(i % FOLDS);
    }
    return TOISE_OK;
}

/* Most of what a batch teaches comes from its rare rows. So a class that outnumbers all the others
 * together by q to 1 is thinned to sqrt(q) to 1, as far as that leaves enough rows.
 *
 * Returns the factor by which all the rows need a larger ridge. For the share p of that class, the
 * noise's variance grows as p (1 - p), and the signal's as the square of that. */
static double thin_majority(const toise_data *sample, int64_t *count, int64_t *rows)
{
    if (!sample->labels) {
        return 1;
    }
    /* The rows are in order of class, so a majority holds the middle. */
    const int32_t label = sample->labels[rows[*count / 2]];
    double most = 0;
    for (int64_t i = 0; i < *count; i++) {
        most += sample->labels[rows[i]] == label;
    }
    const double rest = (double)*count - most;
    const double wanted = ceil(fmax(sqrt(most * rest), FEW_ROWS - rest));
    if (wanted >= most) {
        return 1;
    }
    int64_t kept = 0;
    for (int64_t i = 0, seen = 0; i < *count; i++) {
        seen += sample->labels[rows[i]] == label;
        if (sample->labels[rows[i]] != label || (double)seen <= wanted) {
            rows[kept++] = rows[i];
        }
    }
    *count = kept;
    return wanted / most * pow((most + rest) / (wanted + rest), 2);
}

/* Learns from the sample without one fold, or from all of it for -1. */
static toise_status train(toise_context *context, const fitter *self, toise_training training,
                          int fold, toise_trained **trained)
{
    int64_t *rows;
    int64_t count = 0;
    TOISE_TRY(shuffle_by_class(context, self->sample, &rows));
    for (int64_t i = 0; i < self->sample->x.rows; i++) {
        if (fold < 0 || self->folds[rows[i]] != fold) {
            rows[count++] = rows[i];
        }
    }
    TOISE_TRY(thin_rows(context, self->sample, &count, rows));
    const double ridge_factor = thin_majority(self->sample, &count, rows);
    const int64_t most = self->options->batch > 0 ? self->options->batch : ROWS_WITHOUT_BATCHES;
    if (!takes_batches(training.optimizer) && count > most) {
        for (int64_t i = 0; i < most; i++) {
            rows[i] = rows[i * count / most];
        }
        count = most;
    }
    training.rows = rows;
    training.row_count = count;
    TOISE_TRY(toise_train(context, &training, trained));
    (*trained)->parameters[LOG_RIDGE] += log(ridge_factor);
    return TOISE_OK;
}

/* Learns a rough map, and finds the share of the outcome's variance that it explains. */
static toise_status run_pilot(toise_context *context, const fitter *self, toise_training training,
                              double effort, double *explained)
{
    const schedule plan = plan_pilot(effort);
    toise_trained *rough;
    TOISE_TRY(make_adam(context, plan, &training.optimizer));
    TOISE_TRY(train(context, self, training, -1, &rough));
    return measure_map(context, self, rough, JUDGED_BATCHES * plan.batch, explained);
}

static toise_status choose_schedule(toise_context *context, const fitter *self,
                                    toise_training training, bool by_folds, schedule *plan)
{
    const kernel_ridge *chosen = self->options;
    const int64_t rows = self->copies.count;
    double effort = effort_for_width(self->sample->x.columns, toise_effort(context));
    if (toise_part_is(chosen->map, TOISE_ISOTROPIC)) {
        *plan = plan_scaling(rows, effort);
        return TOISE_OK;
    }
    /* Other maps, such as a network, learn too slowly for a pilot or for a share of the steps. */
    const bool averages = toise_part_is(chosen->map, TOISE_AVERAGES);
    if (averages && rows >= FEWEST_ROWS && chosen->max_iterations == 0) {
        double explained = 0;
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(
            toise_rewind(context, mark, run_pilot(context, self, training, effort, &explained)));
        effort *= worth_of_training(explained);
    }
    *plan = plan_training(rows, averages && by_folds ? FOLDS : 1, effort);
    if (chosen->max_iterations > 0) {
        plan->rate = rate_for(chosen->max_iterations);
    }
    return TOISE_OK;
}

/* The model's map is the mean of the folds' maps, which all start from the same place. */
static toise_status average_folds(toise_context *context, fitter *self, toise_training training)
{
    toise_training start = training;
    toise_trained *mean;
    TOISE_TRY(toise_change_option(context, "max_iterations", toise_number(0), &start.optimizer));
    TOISE_TRY(train(context, self, start, -1, &mean));
    mean->pass.unit *= mean->pass.gain;
    mean->pass.gain = 1;
    training.center = mean->pass.center;
    training.unit = mean->pass.unit;
    for (int fold = 0; fold < FOLDS; fold++) {
        toise_trained *own;
        TOISE_TRY(train(context, self, training, fold, &own));
        toise_trained_average(mean, own, 1.0 / (fold + 1));
        self->fold_maps[fold] = own;
    }
    self->map = mean;
    return TOISE_OK;
}

/* Folds need every original in the sample, and are not worth their time on more rows. */
static bool needs_folds(const fitter *self)
{
    const toise_part *map = self->options->map;
    const int64_t rows = self->copies.count;
    if (toise_part_is(map, TOISE_ISOTROPIC) || rows < FEWEST_ROWS || rows > self->sample->x.rows) {
        return false;
    }
    return rows < FEW_ROWS || !toise_part_is(map, TOISE_AVERAGES);
}

toise_status learn_map(toise_context *context, fitter *self)
{
    const kernel_ridge *chosen = self->options;
    const toise_data *sample = self->sample;
    toise_training training = {.size = sizeof training,
                               .map = chosen->map,
                               .data = sample,
                               .prior = chosen->prior,
                               .code_columns = sample->code_columns,
                               .code_axes = sample->code_axes};
    TOISE_TRY(make_objective(context, self, &training.objective));
    TOISE_TRY(draw_folds(context, self));
    const bool by_folds = needs_folds(self);
    training.optimizer = chosen->optimizer;
    if (!chosen->optimizer) {
        schedule plan;
        TOISE_TRY(choose_schedule(context, self, training, by_folds, &plan));
        TOISE_TRY(make_adam(context, plan, &training.optimizer));
    }
    TOISE_TRY(apply_options(context, self, &training.optimizer));
    if (by_folds && toise_part_is(chosen->map, TOISE_AVERAGES)) {
        return average_folds(context, self, training);
    }
    toise_trained *trained;
    for (int fold = 0; by_folds && fold < FOLDS; fold++) {
        TOISE_TRY(train(context, self, training, fold, &trained));
        self->fold_maps[fold] = trained;
    }
    TOISE_TRY(train(context, self, training, -1, &trained));
    self->map = trained;
    return TOISE_OK;
}
