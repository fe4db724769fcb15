/* Lets a query that equals training rows use their outcomes. The members are judged on rows that
 * repeat none, so their weights cannot tell how much such rows are worth.
 *
 * With n equal rows, the prediction is (the sum of their outcomes + a times the blend's) / (n + a).
 * The state holds a as `prior_count`, and as `repeats` a row for each training row, in order of the
 * first column: its fingerprint, its count, and its label or target. */
#ifndef BLEND_REPEATS_H
#define BLEND_REPEATS_H

#include <toise/learner.h>

typedef struct {
    toise_matrix rows; /* It has none if repeats are not used. */
    double prior_count;
} repeats;

/* Adds them to the state, if equal training rows clearly predict each other better than the blend's
 * `left_out` predictions do. */
toise_status learn_repeats(toise_context *context, const toise_data *data, toise_matrix left_out,
                           toise_map *state);

/* `classes` is 0 for targets. */
toise_status open_repeats(toise_context *context, const toise_map *state, int64_t classes,
                          repeats *self);

/* In place, on probabilities or on one column of numbers. */
void apply_repeats(const toise_context *context, const repeats *self, toise_matrix x,
                   toise_matrix predicted);

#endif
