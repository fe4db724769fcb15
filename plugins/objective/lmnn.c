/* Large-margin nearest neighbours (Weinberger and Saul, 2009). See support/margins/margins.h for
 * the loss, and support/sweep/shortlists.h for the active set. */
#include "support/margins/margins.h"
#include "support/sweep/shortlists.h"

#include <toise/objective.h>

typedef struct {
    int64_t k;
    double push;
} lmnn;

static const toise_option options[] = {MARGIN_OPTIONS(lmnn), {0}};

static toise_status bind(const void *self, toise_context *context, toise_binding *binding)
{
    const lmnn *given = self;
    margins *loss;
    TOISE_SCRATCH(context, loss, 1);
    binding->state = loss;
    return margins_new(context, binding->data, binding->z, given->k, given->push, loss);
}

static toise_status add_loss(toise_context *context, margins *loss, toise_matrix z, double *value,
                             toise_matrix gradient)
{
    TOISE_TRY(sweep_load(context, &loss->sweep, z));
    *value = margins_start(context, loss, z);
    TOISE_TRY(sweep_run(context, &loss->sweep, margins_weigh, loss, value, gradient));
    margins_finish(loss, z, gradient);
    return TOISE_OK;
}

static toise_status evaluate(const void *self, toise_context *context, toise_binding *binding)
{
    return add_loss(context, binding->state, binding->z, &binding->value, binding->gradient);
}

/* Puts a typical target one margin away. */
static toise_status start_scale(const void *self, toise_context *context, toise_binding *binding)
{
    const double target2 = margins_mean_target(context, binding->state, binding->z);
    binding->scale = target2 > 1e-24 ? 1 / sqrt(target2) : 1;
    return TOISE_OK;
}

/* The active set's bound leaves only rounding to doubt. A full search settles that too. */
static toise_status refresh(const void *self, toise_context *context, toise_binding *binding)
{
    margins *loss = binding->state;
    if (!binding->last || !loss->sweep.shortlists) {
        return TOISE_OK;
    }
    double active;
    double full;
    toise_matrix unused;
    TOISE_TRY(toise_scratch_matrix(context, binding->z.rows, binding->z.columns, &unused));
    TOISE_TRY(add_loss(context, loss, binding->z, &active, unused));
    shortlists_forget(loss->sweep.shortlists);
    TOISE_TRY(add_loss(context, loss, binding->z, &full, unused));
    binding->changed = full > active;
    return TOISE_OK;
}

TOISE_OBJECTIVE(lmnn, .help = "Pulls each row's nearest classmates in, and other classes out",
                .options = options, .bind = bind, .evaluate = evaluate, .start_scale = start_scale,
                .refresh = refresh);
