/* The cost that the trainer minimises: the objective's mean over a batch of embedded rows, so that
 * neither the steps nor the tolerance depend on the number of rows. */
#ifndef TRAINER_COST_H
#define TRAINER_COST_H

#include "trainer/batches.h"
#include "trainer/parameters.h"

typedef struct {
    const toise_part *objective;
    toise_pass *pass;
    batches batch;
    parameters parameters;
    /* To the first batch. If each batch is bound afresh, it only holds the parameters. */
    toise_binding *binding;
    bool rebinds;
    bool batch_is_unused; /* It has chosen no scale, so the optimizer's first step can have it. */
    toise_matrix z;       /* The embedded rows, as the objective sees them... */
    toise_floats float_z; /* ...or these. */
    double *embedded_at;  /* For `refresh`: the point at which Z was last computed. */
} training_cost;

/* Binds the objective to the first batch, in scratch. With `rescale`, the pass's gain becomes the
 * objective's `start_scale`. */
toise_status cost_bind(toise_context *context, training_cost *self, bool rescale);

/* For an objective that is bound once, at the values that the blocks and the binding hold: finds
 * its sum over the batch. The blocks get the gradient of its mean, and the binding that of the sum.
 */
toise_status cost_in_place(toise_context *context, training_cost *self, double *sum);

/* The problem for the minimiser, once the parameters are open. */
toise_status cost_problem(toise_context *context, training_cost *self, toise_problem *problem);

#endif
