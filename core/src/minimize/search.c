/* What an optimizer may ask of the minimiser. */
#include "minimizer.h"

/* The length of the step over which gradients are differenced. */
static const double difference_step = 1e-6;

toise_status minimizer_record(toise_context *context, minimizer *run)
{
    if (!run->history) {
        return TOISE_OK;
    }
    toise_map *entry = NULL;
    TOISE_HOLD(context, entry, toise_map_new(context, &entry));
    TOISE_TRY(toise_map_set(context, entry, "cost", toise_number(run->current.cost)));
    TOISE_TRY(toise_map_set(context, entry, "gradient", toise_number(run->current.gradient_norm)));
    return toise_list_add(context, run->history, toise_map_value(entry));
}

toise_status toise_search_inner(toise_context *context, const toise_search *search, const double *a,
                                const double *b, double *inner)
{
    const minimizer *run = (const minimizer *)search;
    return product_inner(context, &run->space, run->current.point, a, b, inner);
}

toise_status toise_search_transport(toise_context *context, const toise_search *search,
                                    double *tangent)
{
    const minimizer *run = (const minimizer *)search;
    if (search->iteration == 0) {
        return TOISE_OK;
    }
    return product_transport(context, &run->space, run->other.point, run->current.point, tangent);
}

toise_status toise_search_try(toise_context *context, toise_search *search, const double *tangent,
                              double length, double *cost)
{
    minimizer *run = (minimizer *)search;
    run->has_trial = false;
    TOISE_TRY(product_retract(context, &run->space, run->current.point, tangent, length,
                              run->other.point));
    TOISE_TRY(product_evaluate(context, &run->space, &run->other));
    run->has_trial = true;
    *cost = run->other.cost;
    return TOISE_OK;
}

toise_status toise_search_accept(toise_context *context, toise_search *search)
{
    minimizer *run = (minimizer *)search;
    if (!run->has_trial) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                          "optimizer.%s accepted a point that it had not just tried",
                          toise_part_plugin(run->optimizer)->name);
    }
    TOISE_TRY(minimizer_record(context, run));
    const iterate last = run->current;
    run->current = run->other;
    run->other = last;
    run->has_trial = false;
    run->recent_costs[search->steps_done++ % WINDOW] = last.cost;
    search->iteration++;
    search->last_cost = last.cost;
    search->point = run->current.point;
    search->cost = run->current.cost;
    search->gradient = run->current.gradient;
    return TOISE_OK;
}

toise_status toise_search_draw(toise_context *context, toise_search *search, int64_t count)
{
    minimizer *run = (minimizer *)search;
    if (!run->problem.draw || count < 1 || (count >= run->problem.row_count && !run->on_batches)) {
        return TOISE_OK;
    }
    run->on_batches = true;
    count = count < run->problem.row_count ? count : run->problem.row_count;
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, run->problem.draw(run->problem.state, context, count));
}

toise_status toise_search_hessian(toise_context *context, toise_search *search,
                                  const double *tangent, double *result)
{
    minimizer *run = (minimizer *)search;
    if (run->problem.hessian) {
        const toise_mark mark = toise_scratch_mark(context);
        return toise_rewind(context, mark,
                            product_hessian(context, &run->space, search->point, tangent, result));
    }
    double norm2 = 0;
    double cost = 0;
    TOISE_TRY(toise_search_inner(context, search, tangent, tangent, &norm2));
    const double length = norm2 > 0 ? difference_step / sqrt(norm2) : 1;
    TOISE_TRY(toise_search_try(context, search, tangent, length, &cost));
    run->has_trial = false;
    double *moved = run->other.gradient;
    TOISE_TRY(product_transport(context, &run->space, run->other.point, search->point, moved));
    for (int64_t i = 0; i < search->dimension; i++) {
        result[i] = (moved[i] - search->gradient[i]) / length;
    }
    return TOISE_OK;
}
