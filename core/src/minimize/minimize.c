/* The minimiser's loop: takes the optimizer's steps, and decides when to stop. */
#include <string.h>

#include "minimizer.h"

/* The most that the first step moves any coordinate. A step of exactly 1 from the identity could
 * zero an axis, and there a cost of squared distances has no gradient to lead back. */
static const double first_step = 0.75;

/* A gradient whose norm changes by a smaller share than this is taken to be the same. */
static const double same_gradient = 1e-6;

static const toise_optimizer *slots_of(const minimizer *run)
{
    return (const toise_optimizer *)toise_part_plugin(run->optimizer);
}

/* Evaluates the current point, where there is no step to back off from. */
static toise_status start_afresh(toise_context *context, minimizer *run)
{
    run->search.iteration = 0;
    run->outcome = LINE_MOVED;
    const toise_status status = product_evaluate(context, &run->space, &run->current);
    if (status == TOISE_DOMAIN) {
        return TOISE_FAIL(context, status, "the minimiser cannot start: %s", toise_error(context));
    }
    run->search.cost = run->current.cost;
    return status;
}

static toise_status prepare(toise_context *context, minimizer *run)
{
    const toise_map *options = toise_part_options(run->optimizer);
    const toise_value tolerance = toise_map_get(options, "tolerance");
    const toise_value most = toise_map_get(options, "max_iterations");
    if (tolerance.type != TOISE_NUMBER || most.type != TOISE_NUMBER) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                          "optimizer.%s lacks the options `tolerance` and `max_iterations`: start "
                          "its schema with TOISE_STOPPING_OPTIONS",
                          slots_of(run)->name);
    }
    run->tolerance = tolerance.number;
    run->search.max_iterations = (int64_t)toise_clamp(most.number, 0, INT32_MAX);

    TOISE_TRY(product_open(context, &run->problem, &run->space));
    const int64_t dimension = run->space.tangent_size;
    TOISE_SCRATCH(context, run->other.point, run->space.point_size);
    TOISE_SCRATCH(context, run->other.gradient, dimension);
    TOISE_SCRATCH(context, run->current.gradient, dimension);
    TOISE_SCRATCH(context, run->carried, dimension);
    TOISE_SCRATCH(context, run->search.direction, dimension);
    run->search.size = sizeof run->search;
    run->search.dimension = dimension;
    run->search.block_count = run->problem.block_count;
    run->search.blocks = run->problem.blocks;
    run->search.isotropic = run->problem.isotropic;
    run->search.point = run->current.point;
    run->search.gradient = run->current.gradient;
    const toise_value batch = toise_map_get(options, "batch");
    run->stochastic = batch.type == TOISE_NUMBER && slots_of(run)->advance;
    if (run->stochastic) {
        TOISE_TRY(toise_search_draw(context, &run->search, (int64_t)fmin(batch.number, INT32_MAX)));
    }
    TOISE_TRY(start_afresh(context, run));
    const toise_optimizer *slots = slots_of(run);
    return slots->start ? slots->start(toise_part_self(run->optimizer), context, &run->search)
                        : TOISE_OK;
}

/* For an optimizer that knows nothing of the scale yet: as far along the gradient as the last step
 * went, or a cautious first step. */
static toise_status guess_length(toise_context *context, const minimizer *run, double *length)
{
    const double *gradient = run->current.gradient;
    if (run->last_distance == 0) {
        *length = fmin(1, first_step / product_largest_entry(&run->space, gradient));
        return TOISE_OK;
    }
    double norm2 = 0;
    TOISE_TRY(toise_search_inner(context, &run->search, gradient, gradient, &norm2));
    *length = run->last_distance / sqrt(norm2);
    return TOISE_OK;
}

static toise_status propose(toise_context *context, minimizer *run, double *slope)
{
    toise_search *search = &run->search;
    search->length = 1;
    search->curvature = 0;
    if (search->iteration == 0) {
        TOISE_TRY(guess_length(context, run, &search->length));
    }
    TOISE_TRY(slots_of(run)->step(toise_part_self(run->optimizer), context, search));
    if (!(search->length > 0 && isfinite(search->length))) {
        search->length = 1;
    }
    return toise_search_inner(context, search, search->gradient, search->direction, slope);
}

static toise_status end_line_search(toise_context *context, minimizer *run, double length)
{
    toise_search *search = &run->search;
    run->has_trial = true;
    TOISE_TRY(toise_search_accept(context, search));
    search->last_direction = run->carried;
    search->last_length = length;
    search->last_gradient = run->other.gradient;
    TOISE_TRY(toise_search_transport(context, search, run->other.gradient));

    double norm2 = 0;
    TOISE_TRY(toise_search_inner(context, search, run->carried, run->carried, &norm2));
    run->last_distance = length * sqrt(norm2);
    return TOISE_OK;
}

static toise_status let_advance(toise_context *context, minimizer *run)
{
    const int64_t before = run->search.steps_done;
    const toise_status status =
        slots_of(run)->advance(toise_part_self(run->optimizer), context, &run->search);
    if (status == TOISE_DOMAIN) {
        run->outcome = LINE_UNDEFINED;
        return TOISE_OK;
    }
    if (run->search.steps_done == before) {
        /* The gradient is suspect if the cost rose at a trial so near that it was still the same.
         */
        const bool rose = run->has_trial && run->other.cost > run->current.cost;
        const double change = fabs(run->other.gradient_norm / run->current.gradient_norm - 1);
        run->outcome = rose && change < same_gradient ? LINE_MISMATCHED : LINE_NO_GAIN;
    }
    return status;
}

/* Takes a step. Failing that, it resets the optimizer, or stalls if that was fresh already. */
static toise_status take_step(toise_context *context, minimizer *run)
{
    if (slots_of(run)->advance) {
        return let_advance(context, run);
    }
    toise_search *search = &run->search;
    line along = {.space = &run->space,
                  .from = &run->current,
                  .direction = search->direction,
                  .to = &run->other,
                  .carried = run->carried,
                  .outcome = LINE_NO_GAIN};
    TOISE_TRY(propose(context, run, &along.slope));
    if (along.slope < 0 && isfinite(along.slope)) {
        along.length = search->length;
        along.curvature = search->curvature;
        TOISE_TRY(line_search(context, &along));
    } else if (search->iteration == 0 && along.slope == -INFINITY) {
        return TOISE_FAIL(context, TOISE_DOMAIN,
                          "the cost's slope overflows: the cost may have no minimum");
    } else if (search->iteration == 0) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                          "optimizer.%s gave a first direction that does not point downhill",
                          slots_of(run)->name);
    }
    if (along.outcome == LINE_MOVED) {
        return end_line_search(context, run, along.length);
    }
    if (search->iteration == 0) {
        run->outcome = along.outcome;
    }
    search->iteration = 0;
    return TOISE_OK;
}

static bool has_levelled_off(const minimizer *run)
{
    const double gain = run->recent_costs[run->search.steps_done % WINDOW] - run->current.cost;
    return run->search.iteration >= WINDOW && gain <= run->tolerance * fabs(run->current.cost);
}

/* Why the run should stop, or NULL. */
static const char *verdict(const minimizer *run)
{
    /* A stochastic optimizer's cost may pause on its way down, and one batch cannot show
     * convergence. */
    const bool levelled = run->problem.kinked && !run->stochastic && has_levelled_off(run);
    if (!run->on_batches && (run->current.gradient_norm <= run->tolerance || levelled)) {
        return "converged";
    }
    if (run->stopped) {
        return "callback";
    }
    if (run->outcome != LINE_MOVED) {
        return "stalled";
    }
    return run->search.steps_done >= run->search.max_iterations ? "max_iterations" : NULL;
}

static toise_status refresh(toise_context *context, minimizer *run, bool last)
{
    const toise_problem *problem = &run->problem;
    bool changed = false;
    if (problem->refresh) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(
            context, mark,
            problem->refresh(problem->state, context, run->current.point, last, &changed)));
    }
    return changed ? start_afresh(context, run) : TOISE_OK;
}

static toise_status call_back(toise_context *context, minimizer *run)
{
    const toise_problem *problem = &run->problem;
    if (!problem->callback) {
        return TOISE_OK;
    }
    toise_step step = {.iteration = run->search.steps_done,
                       .point = run->current.point,
                       .cost = run->current.cost,
                       .gradient_norm = run->current.gradient_norm};
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, problem->callback(problem->state, context, &step)));
    run->stopped = step.stop;
    return TOISE_OK;
}

static toise_status descend(toise_context *context, minimizer *run)
{
    /* Each point gets at most one last refresh, so that a problem that always changes cannot keep
     * the run going. */
    int64_t confirmed = -1;
    while (!verdict(run) || confirmed != run->search.steps_done) {
        const int64_t before = run->search.steps_done;
        if (verdict(run)) {
            confirmed = before;
            TOISE_TRY(refresh(context, run, true));
            continue;
        }
        TOISE_TRY(toise_progress(context, "minimize", before, run->search.max_iterations));
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, take_step(context, run)));
        if (run->search.steps_done == before) {
            continue;
        }
        TOISE_TRY(call_back(context, run));
        if (!verdict(run)) {
            TOISE_TRY(refresh(context, run, false));
        }
    }
    return TOISE_OK;
}

/* A stall that suggests a fault in the problem is also reported as a warning. */
static toise_status explain_stall(toise_context *context, const minimizer *run, const char **reason)
{
    const bool is_inexact = run->problem.kinked || run->problem.rounded;
    if (run->outcome == LINE_NO_GAIN || (is_inexact && run->outcome == LINE_MISMATCHED)) {
        *reason = "no step lowers the cost by more than rounding";
        return TOISE_OK;
    }
    *reason = "the cost rises where its gradient says that it falls: check the gradient's formula "
              "and sign, unless rounding swamps the cost";
    if (run->outcome == LINE_UNDEFINED) {
        TOISE_TRY(toise_sprintf(context, reason, "even the shortest step fails: %s",
                                toise_error(context)));
    }
    return toise_warn(context, "the minimiser stalled: %s", *reason);
}

static toise_status run_and_report(toise_context *context, minimizer *run, toise_map *report)
{
    if (report) {
        TOISE_HOLD(context, run->history, toise_list_new(context, &run->history));
    }
    TOISE_TRY(prepare(context, run));
    TOISE_TRY(descend(context, run));
    const char *reason = NULL;
    if (run->outcome != LINE_MOVED) {
        TOISE_TRY(explain_stall(context, run, &reason));
    }
    if (!report) {
        return TOISE_OK;
    }
    TOISE_TRY(minimizer_record(context, run));
    TOISE_TRY(
        toise_map_set(context, report, "iterations", toise_number((double)run->search.steps_done)));
    TOISE_TRY(toise_map_set(context, report, "stop", toise_string(verdict(run))));
    if (reason) {
        TOISE_TRY(toise_map_set(context, report, "reason", toise_string(reason)));
    }
    return toise_map_set(context, report, "history", toise_list_value(run->history));
}

toise_status toise_minimize(toise_context *context, const toise_part *optimizer,
                            const toise_problem *problem, double *point, toise_map *report)
{
    TOISE_TRY(toise_part_expect(context, optimizer, "optimizer"));
    minimizer run = {.optimizer = optimizer, .current.point = point};
    if (problem) {
        toise_copy_sized(&run.problem, sizeof run.problem, problem);
    }
    if (run.problem.block_count < 1 || !run.problem.blocks || !run.problem.evaluate || !point) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "a problem needs its `size`, a block, `evaluate` and a starting point");
    }
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status = run_and_report(context, &run, report);
    if (run.current.point != point) {
        memcpy(point, run.current.point, (size_t)run.space.point_size * sizeof(double));
    }
    return toise_rewind(context, mark, status);
}
