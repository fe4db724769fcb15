/* The options of learner.network, and what it chooses for those that are left out. */
#ifndef NETWORK_PLAN_H
#define NETWORK_PLAN_H

#include "training.h"

typedef struct {
    toise_value hidden;
    toise_value epochs;
    int64_t batch;
    double rate;
    double decay;
    double dropout;
    toise_value bins;
    int64_t folds;
    const toise_part *loss;
    bool keep_rows;
    bool left_out;
} network;

/* map.network with these options, held in scratch. `width` serves if `hidden` is left out. */
toise_status make_map(toise_context *context, const network *options, double width,
                      const toise_part **map);

/* Draws the folds, fits the coder and makes the parts, in scratch. */
toise_status make_plan(toise_context *context, const network *options, const toise_data *data,
                       training_plan *plan);

#endif
