/* The settings of a fit: the options, and for those that are not given, what suits the data and the
 * effort.
 *
 * By default the trees start as stumps with a low rate, and both their size and the rate rise. So
 * one fit suits two kinds of table. A noisy one stops early, with each column's own effect learned
 * in small steps. A clean one goes on to large trees, which find how the columns interact. */
#ifndef BOOST_PLAN_H
#define BOOST_PLAN_H

#include <toise/data.h>
#include <toise/kit/trees.h>

typedef struct {
    const toise_part *loss;
    const toise_part *generator;
    int64_t trees;
    double rate;
    int64_t leaves;
    int64_t depth;
    double ridge;
    double row_share;
    double column_share;
    int64_t bins;
    int64_t cuts;
    int64_t folds;
    bool left_out;
} boost;

/* A setting that rises with each tree, up to a limit. */
typedef struct {
    double first;
    double rise;
    double last;
} ramp;

static inline double value_at(ramp self, int64_t tree)
{
    const double value = self.first + self.rise * (double)tree;
    return value < self.last ? value : self.last;
}

typedef struct {
    toise_tree_rules rules;
    int64_t trees;        /* The most, in each fold. */
    int64_t fewest_trees; /* No fit gives up before. */
    int64_t step;         /* The trees between two looks at the left-out error. */
    ramp rate;
    ramp leaves;
    double row_share;
} plan;

int64_t plan_bins(const boost *options, toise_matrix x);

int64_t plan_folds(const toise_context *context, const boost *options);

plan plan_trees(const toise_context *context, const boost *options, toise_matrix x, int64_t outputs,
                bool of_logits);

#endif
