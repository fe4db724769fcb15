/* The step of the optimizers that learn from batches. */
#include <toise/kit/stochastic.h>

enum { MOST_HALVINGS = 40 };

toise_status toise_stochastic_step(toise_context *context, toise_search *search, int64_t batch,
                                   double rate)
{
    const double done = (double)(search->steps_done + 1) / (double)(search->max_iterations + 1);
    const double length = rate * fmin(1, 2 * (1 - done));
    toise_status status = TOISE_DOMAIN;
    for (int halvings = 0; status == TOISE_DOMAIN && halvings < MOST_HALVINGS; halvings++) {
        double cost = 0;
        TOISE_TRY(toise_search_draw(context, search, batch));
        status =
            toise_search_try(context, search, search->direction, ldexp(length, -halvings), &cost);
    }
    TOISE_TRY(status);
    return toise_search_accept(context, search);
}
