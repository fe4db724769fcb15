/* The stage that weighs its members' predictions. Its state holds:
 *
 * - `members`, a list of models as trees, and their `weights`;
 * - `leader`, the position from 1 of the member that gives the distance and the neighbours;
 * - for classes, each member's `calibrations` (zeros for none), the `sharpness` of pooling.h, and
 *   the `emphasis` that multiplies each class's probability in the vote. Without a sharpness, as in
 *   models of format 2, the probabilities themselves are averaged;
 * - for targets, any `trends` and `trend_level` of trend.h, and the result's `number_calibration`;
 * - what added.h and repeats.h describe. */
#ifndef BLEND_STAGE_H
#define BLEND_STAGE_H

#include "repeats.h"

#include <toise/kit/calibration.h>
#include <toise/learner.h>
#include <toise/neighbors.h>

typedef struct {
    int64_t count;
    toise_model *const *members;
    const toise_model *leader;
    int64_t class_count;       /* With those of added rows, which the members lack. */
    const toise_list *classes; /* A member may have its own in another order. */
    toise_matrix weights;
    toise_matrix calibrations;
    toise_matrix emphasis; /* A column for each of the members' classes. */
    double sharpness;
    toise_matrix trends;
    double trend_level;
    repeats repeats;
    toise_number_calibration number_calibration;
    int64_t row_count;
    const toise_array *added;
    toise_index **added_index; /* From the first search on. */
    toise_matrix added_labels;
} blend_stage;

toise_status open_stage(void *stage, toise_context *context, toise_opening *opening);
toise_status transform(const void *stage, toise_context *context, toise_query *query);
toise_status measure_distance(const void *stage, toise_context *context, toise_query *query);
/* Numbers, or probabilities. */
toise_status predict_blend(const void *stage, toise_context *context, toise_query *query);
toise_status predict_classes(const void *stage, toise_context *context, toise_query *query);

/* Turns probabilities into shares of the vote, in place, and gives each row's winner. */
void cast_votes(toise_context *context, toise_matrix emphasis, toise_matrix votes, int32_t *labels);

#endif
