/* Trains a network on each fold. They learn side by side, in rounds, and stop together. */
#ifndef NETWORK_TRAINING_H
#define NETWORK_TRAINING_H

#include "folds.h"
#include "ramps.h"

#include <toise/part.h>

typedef struct {
    const toise_data *data;
    ramp_coder coder;
    fold_rows folds;
    const toise_part *map;
    const toise_part *objective; /* proxy, or for targets virtual_points. */
    bool is_robust;              /* Targets are judged by the absolute error, not its square. */
    int64_t dims;
    int64_t batch;
    double epochs;
    double rate;
    double decay;
} training_plan;

/* The networks after their best round, as the stage holds them. */
typedef struct {
    toise_matrix parameters;
    toise_matrix readouts;
    /* The caller's room, if it wants each row's scores from the network that never saw it. */
    toise_matrix left_out;
    double epochs;
} networks;

/* In scratch. `targets` stand in for the data's, and have the mean 0 and the variance 1. */
toise_status train_networks(toise_context *context, const training_plan *plan,
                            const double *targets, networks *best);

#endif
