#include "plan.h"

#include <toise/learner.h>

int64_t plan_bins(const boost *options, const toise_data *data)
{
    return options->bins
               ? options->bins
               : (int64_t)fmin(255, fmax(32, 2 * sqrt((double)data->x.rows)));
}

plan plan_trees(const toise_context *context, const boost *options, const toise_bins *bins,
                int64_t outputs, bool of_logits)
{
    const double rows = (double)bins->rows;
    const double effort = toise_effort(context);
    plan self = {
        .rules = {.outputs = outputs,
                  .searched_outputs = (int64_t)3,
                  .leaves = options->leaves ? options->leaves
                                            : (int64_t)fmax(2, fmin(64, 1.5 * cbrt(rows))),
                  .depth = (int64_t)0,
                  .least_weight =
                      of_logits ? 0.5 / (outputs > 1 ? outputs / 2. : 1) : 3,
                  .ridge = of_logits ? 3 / (outputs > 1 ? outputs : 1) : 3,
                  .column_share = 0.4,
                  .tried_cuts = (int64_t)0,
                  .noise = 0}};
    self.trees = options->trees ? options->trees : (int64_t)(500 * effort);
    self.step = 8;
    self.first_rate = options->rate ? options->rate : fmin(0.4, 0.05 / effort);
    self.rate_rise = options->rate ? 0 : self.first_rate * 2 / (double)self.trees;
    self.last_rate = options->rate ? options->rate : 0.5;
    self.row_share = 0.6;
    return self;
}
