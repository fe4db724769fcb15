/* NCA's other objective (Goldberger and others, 2004, equation 6): minus the sum over rows of the
 * logarithm of the chance that a soft nearest neighbour is a classmate. */
#include <toise/kit/softmax.h>

/* It keeps the logarithm finite for a row that is far from all its classmates. */
static const double least_share = 1e-3;

static toise_softmax_term rule(toise_softmax_row row)
{
    const double share = row.classmate_share;
    const double weight = 1 / (share + least_share);
    return (toise_softmax_term){.value = log(weight),
                                .classmate_slope = weight * (1 - share),
                                .other_slope = -weight * share};
}

static toise_status evaluate(const void *self, toise_context *context, toise_binding *binding)
{
    return toise_softmax_add(context, binding, rule);
}

TOISE_OBJECTIVE(log_nca,
                .help = "The log-chance that a row's soft nearest neighbour is a classmate",
                .bind = toise_softmax_bind, .evaluate = evaluate,
                .start_scale = toise_softmax_start_scale);
