/* The stage of boost. Beside the trees, its state holds `leaves`, with a row for each output and a
 * column for each leaf of each tree; the `center` and `unit` of the scores; a decoder, if the
 * scores are points; and a calibration, unless they are plain logits. */
#ifndef BOOST_STAGE_H
#define BOOST_STAGE_H

#include "outcomes.h"

#include <toise/kit/calibration.h>
#include <toise/kit/trees.h>
#include <toise/learner.h>

typedef struct {
    meaning scores;
    const toise_tree_sum *sum;
    bool is_calibrated;
    toise_calibration calibration;
    toise_number_calibration number_calibration;
} boost_stage;

/* Completes a state that has the trees. It calibrates the left-out predictions in place, as the
 * stage will its own. */
toise_status save_meaning(toise_context *context, const meaning *scores, const toise_data *data,
                          bool robust, toise_matrix left_out, toise_map *state);

/* The learner's slots. */
toise_status open_stage(void *stage, toise_context *context, toise_opening *opening);
toise_status predict_rows(const void *stage, toise_context *context, toise_query *query);
toise_status predict_classes(const void *stage, toise_context *context, toise_query *query);

#endif
