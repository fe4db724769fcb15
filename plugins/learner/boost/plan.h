/* The settings of a fit: the options, and for those that are not given, what suits the data and the
 * effort. */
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
    int64_t folds;
    bool left_out;
} boost;

typedef struct {
    toise_tree_rules rules;
    int64_t trees; /* The most, in each fold. */
    int64_t step;  /* The trees between two looks at the left-out error. */
    double first_rate;
    double rate_rise; /* For each tree. */
    double last_rate;
    double row_share;
} plan;

int64_t plan_bins(const boost *options, const toise_data *data);

plan plan_trees(const toise_context *context, const boost *options, const toise_bins *bins,
                int64_t outputs, bool of_logits);

static inline double rate_of(const plan *self, int64_t tree)
{
    const double rate = self->first_rate + self->rate_rise * (double)tree;
    return rate < self->last_rate ? rate : self->last_rate;
}

#endif
