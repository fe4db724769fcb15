#include "plan.h"

#include <toise/learner.h>
#include <toise/loss.h>

/* Quantiles need no more rows than this. */
enum { QUANTILE_ROWS = 1024 };

static double number_or(toise_value given, double usual)
{
    return given.type == TOISE_NUMBER ? given.number : usual;
}

static double clamp(double value, double least, double most)
{
    return fmax(least, fmin(value, most));
}

toise_status make_map(toise_context *context, const network *options, double width,
                      const toise_part **map)
{
    toise_list *widths = NULL;
    toise_map *chosen = NULL;
    toise_part *made = NULL;
    TOISE_HOLD(context, widths, toise_list_new(context, &widths));
    for (int layer = 0; layer < 2; layer++) {
        TOISE_TRY(toise_list_add(context, widths, toise_number(layer ? width * 1 : width)));
    }
    const bool is_given = options->hidden.type == TOISE_LIST;
    TOISE_HOLD(context, chosen, toise_map_new(context, &chosen));
    TOISE_TRY(toise_map_set(context, chosen, "hidden",
                            is_given ? options->hidden : toise_list_value(widths)));
    TOISE_TRY(toise_map_set(context, chosen, "smooth", toise_boolean(1)));
    TOISE_TRY(toise_map_set(context, chosen, "scales", toise_boolean(1)));
    TOISE_TRY(toise_map_set(context, chosen, "skip", toise_boolean(0)));
    TOISE_TRY(toise_map_set(context, chosen, "last", toise_number(0.1)));
    TOISE_TRY(toise_map_set(context, chosen, "dropout",
                            toise_number(number_or(options->dropout, 0.1))));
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
        return TOISE_FAIL(context, TOISE_INVALID,
                          "network's loss weighs the residuals of targets: leave it out for labels");
    }
    TOISE_HOLD(context, made,
               toise_part_new(context, "objective", plan->data->targets ? "virtual_points" : "proxy",
                              toise_map_value(chosen), &made));
    plan->objective = made;
    return TOISE_OK;
}

toise_status make_plan(toise_context *context, const network *options, const toise_data *data,
                       training_plan *plan)
{
    const double rows = (double)data->x.rows;
    const double effort = toise_effort(context);
    const int64_t sampled = data->x.rows < QUANTILE_ROWS ? data->x.rows : QUANTILE_ROWS;
    int64_t *sample = NULL;
    *plan = (training_plan){.data = data};
    TOISE_TRY(make_objective(context, options, plan));
    TOISE_TRY(draw_folds(context, data, options->folds > 0 ? options->folds : (int64_t)6, &plan->folds));
    TOISE_SCRATCH(context, sample, sampled);
    draw_rows(context, data, &plan->folds, -1, sampled, sample);
    TOISE_TRY(fit_ramps(context, data, sampled, sample, (int64_t)number_or(options->bins, -1),
                        &plan->coder));
    plan->dims = data->targets ? 1 : (int64_t)clamp(2 * (double)data->class_count, 8, 64);
    plan->batch = options->batch > 0 ? options->batch : (int64_t)clamp(1 * 2 * sqrt(rows), 24, 384) / 6 * 6;
    plan->epochs = number_or(options->epochs, effort * 40 * pow(1 + rows / 2000, -0.35));
    plan->rate = number_or(options->rate, 0.05);
    plan->decay = number_or(options->decay, 0.1);
    return make_map(context, options, 64, &plan->map);
}
