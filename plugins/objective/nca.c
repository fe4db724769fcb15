/* Neighbourhood components analysis (Goldberger, Roweis, Hinton and Salakhutdinov, 2004): minus the
 * expected number of rows that get their own class from a neighbour drawn by the soft-max. */
#include <toise/kit/softmax.h>

static toise_softmax_term rule(toise_softmax_row row)
{
    const double share = row.classmate_share;
    return (toise_softmax_term){
        .value = -share, .classmate_slope = 1 - share, .other_slope = -share};
}

static toise_status evaluate(const void *self, toise_context *context, toise_binding *binding)
{
    return toise_softmax_add(context, binding, rule);
}

TOISE_OBJECTIVE(nca, .help = "The chance that a row's soft nearest neighbour is a classmate",
                .bind = toise_softmax_bind, .evaluate = evaluate,
                .start_scale = toise_softmax_start_scale);
