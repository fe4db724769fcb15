/* Steepest descent. It first tries the step of Barzilai and Borwein (1988), <s, y> / <y, y> for the
 * last step s and the change y in the gradient. */
#include <toise/optimizer.h>

static const toise_option options[] = {TOISE_STOPPING_OPTIONS, {0}};

static toise_status step(const void *self, toise_context *context, toise_search *search)
{
    if (search->iteration > 0) {
        double *change = search->direction;
        for (int64_t i = 0; i < search->dimension; i++) {
            change[i] = search->gradient[i] - search->last_gradient[i];
        }
        double along = 0;
        double norm2 = 0;
        TOISE_TRY(toise_search_inner(context, search, search->last_direction, change, &along));
        TOISE_TRY(toise_search_inner(context, search, change, change, &norm2));
        search->length = search->last_length * (along > 0 ? along / norm2 : 2);
    }
    for (int64_t i = 0; i < search->dimension; i++) {
        search->direction[i] = -search->gradient[i];
    }
    return TOISE_OK;
}

TOISE_OPTIMIZER(gradient_descent, .help = "Steepest descent, with Barzilai-Borwein steps",
                .options = options, .step = step);
