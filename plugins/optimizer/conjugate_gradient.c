/* Nonlinear conjugate gradients, with the coefficient of Polak and Ribiere cut off at 0 (Gilbert
 * and Nocedal, 1992). */
#include <toise/optimizer.h>

static const toise_option options[] = {TOISE_STOPPING_OPTIONS, {0}};

static toise_status step(const void *self, toise_context *context, toise_search *search)
{
    const double *gradient = search->gradient;
    for (int64_t i = 0; i < search->dimension; i++) {
        search->direction[i] = -gradient[i];
    }
    /* Directions stay conjugate only if each search ends near its line's minimum. */
    search->curvature = 0.1;
    if (search->iteration == 0) {
        return TOISE_OK;
    }

    const double *last = search->last_gradient;
    double norm2 = 0;
    double overlap = 0;
    double last_norm2 = 0;
    TOISE_TRY(toise_search_inner(context, search, gradient, gradient, &norm2));
    TOISE_TRY(toise_search_inner(context, search, gradient, last, &overlap));
    TOISE_TRY(toise_search_inner(context, search, last, last, &last_norm2));
    const double beta = fmax(0, (norm2 - overlap) / last_norm2);
    toise_add_scaled(context, search->dimension, beta, search->last_direction, search->direction);
    search->length = search->last_length;
    return TOISE_OK;
}

TOISE_OPTIMIZER(conjugate_gradient, .help = "Conjugate gradients: little memory, more steps",
                .options = options, .step = step);
