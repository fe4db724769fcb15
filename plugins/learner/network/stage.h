/* The stage of learner.network. Its state holds the coder's `columns` and `codes`, the `map`, a row
 * of `parameters` for each network, and their `readouts`. A readout takes a network's embedding to
 * the logits of the classes, or to a standardised target: it has a row for each dimension, and
 * last one of constants. */
#ifndef NETWORK_STAGE_H
#define NETWORK_STAGE_H

#include "ramps.h"

#include <toise/kit/calibration.h>
#include <toise/kit/descent.h>
#include <toise/kit/voting.h>

/* A tile's hidden layers stay in the cache. */
enum { TILE_ROWS = 96 };

typedef struct {
    const toise_voters *voters; /* First, for toise_voters_neighbors. NULL without rows. */
    ramp_coder coder;
    const toise_flat_map *map;
    toise_floats parameters;
    toise_matrix readouts;
    int64_t dims;
    int64_t class_count;
    toise_matrix target; /* The centre and the unit of the targets. */
    toise_number_calibration calibration;
} network_stage;

/* Adds one network's scores for the coded rows, times `share`. */
toise_status add_scores(toise_context *context, const toise_flat_map *map, const float *parameters,
                        toise_matrix readout, toise_floats codes, double share,
                        toise_matrix scores);

/* Opens all but the training rows. */
toise_status open_networks(network_stage *self, toise_context *context, toise_opening *opening);

toise_status open_stage(void *stage, toise_context *context, toise_opening *opening);
toise_status transform(const void *stage, toise_context *context, toise_query *query);
toise_status predict_classes(const void *stage, toise_context *context, toise_query *query);
toise_status predict_probabilities(const void *stage, toise_context *context, toise_query *query);
toise_status predict_numbers(const void *stage, toise_context *context, toise_query *query);
toise_status find_neighbors(const void *stage, toise_context *context, toise_query *query);

#endif
