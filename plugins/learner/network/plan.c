#include "plan.h"

#include <toise/learner.h>
#include <toise/loss.h>

/* Quantiles need no more rows than this. */
enum { QUANTILE_ROWS = 1024 };
/* The columns of an embedding of classes. */
enum { FEWEST_DIMS = 8, MOST_DIMS = 64 };
/* The products of a layer are quickest on multiples of these. */
enum { WIDTH_STEP = 32, BATCH_STEP = 12 };
enum { FEWEST_FOLDS = 4, MOST_FOLDS = 16 };
enum { MOST_BATCH = 384, MOST_EPOCHS = 1000 };

static double number_or(toise_value given, double usual)
{
    return given.type == TOISE_NUMBER ? given.number : usual;
}

toise_status make_map(toise_context *context, const network *options, double width,
                      const toise_part **map)
{
    toise_list *widths = NULL;
    toise_map *chosen = NULL;
    toise_part *made = NULL;
    TOISE_HOLD(context, widths, toise_list_new(context, &widths));
    TOISE_TRY(toise_list_add(context, widths, toise_number(width)));
    TOISE_TRY(toise_list_add(context, widths, toise_number(width)));
    const bool is_given = options->hidden.type == TOISE_LIST;
    TOISE_HOLD(context, chosen, toise_map_new(context, &chosen));
    TOISE_TRY(toise_map_set(context, chosen, "hidden",
                            is_given ? options->hidden : toise_list_value(widths)));
    TOISE_TRY(toise_map_set(context, chosen, "smooth", toise_boolean(true)));
    TOISE_TRY(toise_map_set(context, chosen, "scales", toise_boolean(true)));
    TOISE_TRY(toise_map_set(context, chosen, "dropout", toise_number(options->dropout)));
    TOISE_HOLD(context, made,
               toise_part_new(context, "map", "network", toise_map_value(chosen), &made));
    *map = made;
    return TOISE_OK;
}

static toise_status make_objective(toise_context *context, const network *options,
                                   training_plan *plan)
{
    toise_map *chosen = NULL;
    toise_part *made = NULL;
    plan->is_robust = !toise_part_is(options->loss, TOISE_LINEAR);
    TOISE_HOLD(context, chosen, toise_map_new(context, &chosen));
    if (plan->data->targets) {
        TOISE_TRY(toise_map_set(context, chosen, "loss", toise_part_value(options->loss)));
    } else if (plan->is_robust) {
        return TOISE_FAIL(
            context, TOISE_INVALID,
            "network's loss weighs the residuals of targets: leave it out for labels");
    }
    TOISE_HOLD(context, made,
               toise_part_new(context, "objective",
                              plan->data->targets ? "virtual_points" : "proxy",
                              toise_map_value(chosen), &made));
    plan->objective = made;
    return TOISE_OK;
}

/* How often all the networks together pass over a row. The total work then grows more slowly than
 * the root of the rows. Hundreds of classes make a pass costly, and so get fewer. */
static double usual_passes(const toise_data *data, double effort)
{
    const double on_few_rows = 400;
    const double by_rows = pow(1 + (double)data->x.rows / 2000, -0.6);
    const double by_classes = 1 / sqrt(1 + (double)data->class_count / 250);
    return on_few_rows * by_rows * by_classes * pow(effort, 0.8);
}

/* Few rows gain most from more networks, each of which also misses fewer rows; many rows gain more
 * from epochs. The count is even, to keep two threads busy. */
static int64_t usual_folds(double passes)
{
    return 2 * llround(toise_clamp(0.22 * sqrt(passes), FEWEST_FOLDS / 2.0, MOST_FOLDS / 2.0));
}

/* Wider for many rows or classes, but narrower where the first layer would be huge. */
static double ideal_width(const training_plan *plan, double effort)
{
    const double most_weights = 250e3;
    const double rows = (double)plan->data->x.rows;
    const double width = 64 * fmin(pow(1 + rows / 30000, 0.4), 2) * pow(effort, 0.15);
    return toise_clamp(width, 2 * (double)plan->dims,
                       most_weights / (double)plan->coder.codes.columns);
}

static toise_status fit_coder(toise_context *context, const network *options, training_plan *plan)
{
    const toise_data *data = plan->data;
    const int64_t count = data->x.rows < QUANTILE_ROWS ? data->x.rows : QUANTILE_ROWS;
    int64_t *sample = NULL;
    TOISE_SCRATCH(context, sample, count);
    draw_rows(context, data, &plan->folds, -1, count, sample);
    return fit_ramps(context, data, count, sample, (int64_t)number_or(options->bins, -1),
                     &plan->coder);
}

toise_status make_plan(toise_context *context, const network *options, const toise_data *data,
                       training_plan *plan)
{
    const double rows = (double)data->x.rows;
    const double effort = toise_effort(context);
    const double passes = usual_passes(data, effort);
    const int64_t folds = options->folds > 0 ? options->folds : usual_folds(passes);
    *plan = (training_plan){.data = data, .rate = options->rate, .decay = options->decay};
    TOISE_TRY(make_objective(context, options, plan));
    TOISE_TRY(draw_folds(context, data, folds, &plan->folds));
    TOISE_TRY(fit_coder(context, options, plan));
    plan->dims = data->targets
                     ? 1
                     : (int64_t)toise_clamp(2 * (double)data->class_count, FEWEST_DIMS, MOST_DIMS);

    /* The epochs make up for the rounding of the width, so that the time has no steps. */
    const double ideal = fmax(ideal_width(plan, effort), WIDTH_STEP);
    const double width = WIDTH_STEP * round(ideal / WIDTH_STEP);
    const double epochs = passes / (double)(usual_folds(passes) - 1) * ideal / width;
    plan->epochs = number_or(options->epochs, fmin(epochs, MOST_EPOCHS));

    /* A short training needs small batches, to take enough steps. */
    const double batch = toise_clamp(0.2 * sqrt(rows * plan->epochs), 2 * BATCH_STEP, MOST_BATCH);
    plan->batch = options->batch > 0 ? options->batch : BATCH_STEP * llround(batch / BATCH_STEP);
    return make_map(context, options, width, &plan->map);
}
