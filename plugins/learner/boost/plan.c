#include "plan.h"

#include <toise/learner.h>

/* At effort 1, on a small table. */
static const double usual_trees = 1000;
static const double usual_rate = 0.025;
static const double usual_folds = 5;
static const double usual_row_share = 0.7;

/* Past about so many additions for a tree, the count of trees falls with the root of that work. */
static const double large_work = 8e6;

/* Likewise past about so many outputs, since each has a number in every leaf of the model. */
static const double many_outputs = 25;

/* Trying only a few cuts of a column, at random, smooths the model. More rows need that less. */
static const double fewest_cuts = 3;
static const double most_cuts = 24;
static const double rows_for_a_cut = 600;

/* Past about so many rows, a tree draws a falling share of them. */
static const double many_rows = 1e4;

static const double highest_first_rate = 0.3;
static const double highest_rate = 0.5;
static const double rate_growth = 4;   /* From the first tree to the last. */
static const double size_growth = 0.6; /* The share of the trees after which they have full size. */

/* Stumps cannot learn a pure interaction, so a fit tries at least this share of its trees. */
static const double tried_share = 0.15;

/* The rates of a step's trees add up to about this. */
static const double step_length = 0.3;

enum {
    MOST_LEAVES = 64, /* Their values are looked up in registers. */
    FEWEST_BINS = 16,
    ALL_BINS = 100000,    /* Of all columns. Wider histograms would not fit in the cache. */
    SEARCHED_OUTPUTS = 3, /* More cost time, and gave no better cuts. */
    LONGEST_STEP = 16,
};

int64_t plan_bins(const boost *options, toise_matrix x)
{
    const double suited = fmin(8 * sqrt((double)x.rows), ALL_BINS / (double)x.columns);
    return options->bins ? options->bins
                         : (int64_t)toise_clamp(suited, FEWEST_BINS, TOISE_MOST_BINS);
}

/* Some of a high effort goes to more folds, each of which then learns from more of the rows. */
static double fold_factor(const toise_context *context)
{
    return pow(fmax(toise_effort(context), 1), 0.3);
}

int64_t plan_folds(const toise_context *context, const boost *options)
{
    return options->folds ? options->folds : (int64_t)round(usual_folds * fold_factor(context));
}

/* The count of trees that the effort pays for. */
static double afford_trees(const toise_context *context, const boost *options, toise_matrix x,
                           const toise_tree_rules *rules)
{
    const double rows = (double)x.rows;
    const double histograms = (double)(rules->leaves * plan_bins(options, x)) / 2;
    const double work =
        (double)x.columns * (rows + histograms) + rows * (double)(7 + 3 * rules->outputs);
    const double effort = toise_effort(context) / fold_factor(context);
    return ceil(usual_trees * effort /
                sqrt(1 + work / large_work + (double)(rules->outputs - 1) / many_outputs));
}

plan plan_trees(const toise_context *context, const boost *options, toise_matrix x, int64_t outputs,
                bool of_logits)
{
    const double rows = (double)x.rows;
    const double leaves =
        options->leaves ? (double)options->leaves : floor(fmin(3 * cbrt(rows), MOST_LEAVES));
    /* The Hessians of a row's logits add up to less than 1, however many they are. */
    const double hessian = of_logits ? 1 / (double)outputs : 1;
    plan self = {.rules = {.outputs = outputs,
                           .searched_outputs = SEARCHED_OUTPUTS,
                           .leaves = (int64_t)leaves,
                           .depth = options->depth,
                           .least_weight = of_logits ? 0.1 * hessian : 0.5,
                           .ridge = options->ridge * hessian,
                           .column_share = options->column_share}};
    const double afforded = afford_trees(context, options, x, &self.rules);
    self.trees = options->trees ? options->trees : (int64_t)afforded;

    /* Fewer trees must each do more: with a higher rate, and better cuts. */
    const double pace = fmin((double)self.trees, afforded);
    const double haste = usual_trees / pace;
    const double rate = fmin(usual_rate * pow(haste, 0.8), highest_first_rate);
    const double cuts = fmin(fewest_cuts + rows / rows_for_a_cut, most_cuts) * sqrt(fmax(haste, 1));
    self.rules.tried_cuts = options->cuts ? options->cuts : (int64_t)round(cuts);
    self.rate =
        (ramp){rate, rate * (rate_growth - 1) / pace, fmin(rate * rate_growth, highest_rate)};
    if (options->rate > 0) {
        self.rate = (ramp){options->rate, 0, options->rate};
    }
    self.leaves = (ramp){leaves, 0, leaves};
    if (!options->leaves) {
        self.leaves = (ramp){2, (leaves - 2) / (size_growth * pace), leaves};
        self.fewest_trees = (int64_t)(tried_share * pace);
    }
    self.step = (int64_t)toise_clamp(step_length / self.rate.first, 2, LONGEST_STEP);
    self.row_share = options->row_share > 0 ? options->row_share
                                            : usual_row_share / pow(1 + rows / many_rows, 0.25);
    return self;
}
