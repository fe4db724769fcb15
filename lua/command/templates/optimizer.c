/* PLUGIN_NAME: an optimizer for toise. Its contract is in <toise/optimizer.h>.
 *
 * An optimizer proposes a direction and a length; toise searches along it, and decides when to
 * stop. This one goes against the gradient, by Barzilai and Borwein's length <s, y> / <y, y>, where
 * s is the last step and y the change of gradient: put your own rule in `step`.
 *
 * To let `toise fit` try it: --also 'kernel_ridge{ optimizer = "PLUGIN_NAME" }' */
#include <toise/optimizer.h>

/* toise checks the options against the schema below, and fills this struct with them. */
typedef struct {
    double first_step;
} settings;

static const toise_option options[] = {
    TOISE_STOPPING_OPTIONS, /* tolerance and max_iterations: every optimizer has them. */
    TOISE_POSITIVE(settings, first_step, 1, "How far to go when nothing better is known"),
    {0},
};

/* Called once. Scratch taken here lasts until the minimisation ends: here, room for y. */
static toise_status start(const void *self, toise_context *context, toise_search *search)
{
    double *change = NULL;
    TOISE_SCRATCH(context, change, search->dimension);
    search->state = change;
    return TOISE_OK;
}

/* Tangents can be added and scaled, but only toise_search_inner knows their products. Those in
 * `search` are all at the current point; move one that you kept with toise_search_transport. */
static toise_status step(const void *self, toise_context *context, toise_search *search)
{
    for (int64_t i = 0; i < search->dimension; i++) {
        search->direction[i] = -search->gradient[i];
    }
    double norm2 = 0;
    TOISE_TRY(toise_search_inner(context, search, search->gradient, search->gradient, &norm2));
    search->length = ((const settings *)self)->first_step / sqrt(norm2);
    if (search->iteration == 0) {
        return TOISE_OK; /* There is no last step. */
    }

    double *change = search->state;
    for (int64_t i = 0; i < search->dimension; i++) {
        change[i] = search->gradient[i] - search->last_gradient[i];
    }
    double curvature = 0;
    TOISE_TRY(toise_search_inner(context, search, search->last_direction, change, &curvature));
    TOISE_TRY(toise_search_inner(context, search, change, change, &norm2));
    if (curvature > 0) {
        search->length = search->last_length * curvature / norm2;
    }
    return TOISE_OK;
}

TOISE_OPTIMIZER(PLUGIN_NAME, .help = "Gradient descent with Barzilai and Borwein's step",
                .options = options, .start = start, .step = step);
