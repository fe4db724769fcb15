/* Other losses, by iteratively reweighted least squares: minimises
 *
 *     sum tau rho(|x L - v|^2 / tau) + lambda |L|^2,
 *
 * where tau puts the squared residuals of the plain solution in the loss's units. For a concave rho
 * each step minimises a bound that touches the cost, so the cost falls. */
#include "rml.h"

#include <toise/kit/statistics.h>

#include <float.h>
#include <toise/loss.h>

enum { MOST_ITERATIONS = 200 };

/* On the gradient, as a share of the weighted residuals' norm. */
static const double tolerance = 1e-7;

/* How many median distances from their median targets may lie, and start with their full weight. */
static const double tame_target = 6;

typedef struct {
    const toise_part *loss;
    problem *task;
    double tau;
    double spread; /* The sum of the squares of the points, about one of them. */
    toise_matrix fitted;
    double *residuals2;
    double penalty;  /* lambda |L|^2 */
    double *weights; /* Those of the last solution. */
    double *slopes;  /* Those of the next. */
    double cost;
    double gradient; /* The norm of the cost's gradient in the fitted points. */
    bool converged;
    toise_list *history;
} reweighting;

/* Solves with these weights, and keeps the residuals and the penalty. */
static toise_status solve(toise_context *context, reweighting *state, const double *weights)
{
    problem *task = state->task;
    solution found;
    TOISE_TRY(solve_problem(context, task, weights, &found));
    TOISE_TRY(fit_points(context, task, &found, state->fitted));
    task->lambda = found.lambda;
    /* At a solution, lambda |L|^2 = sum w (v - x L) . x L in every form. The linear ones' weighted
     * residuals sum to zero, so their intercept can be left out of x L. */
    state->penalty = 0;
    for (int64_t i = 0; i < task->x.rows; i++) {
        const double *point = toise_row(task->points, i);
        const double *fitted = toise_row(state->fitted, i);
        state->residuals2[i] = toise_distance2(context, task->points.columns, point, fitted);
        for (int64_t j = 0; j < task->points.columns; j++) {
            state->penalty += (weights ? weights[i] : 1) * (point[j] - fitted[j]) *
                              (fitted[j] - (found.intercept ? found.intercept[j] : 0));
        }
    }
    return TOISE_OK;
}

/* Sets tau, or leaves it 0 if the residuals are nil to rounding. */
static toise_status find_tau(toise_context *context, reweighting *state)
{
    const toise_matrix points = state->task->points;
    for (int64_t i = 0; i < points.rows; i++) {
        const double *point = toise_row(points, i);
        state->spread += state->weights[i] *
                         (state->task->has_targets
                              ? point[0] * point[0]
                              : toise_distance2(context, points.columns, point, points.data));
    }
    toise_matrix copy;
    TOISE_TRY(toise_scratch_copy(context, toise_view(state->residuals2, 1, points.rows), &copy));
    const double middle = toise_median(points.rows, copy.data);
    if (state->spread > 0 && middle > DBL_EPSILON * state->spread / (double)points.rows) {
        state->tau = middle / (double)points.columns;
    }
    return TOISE_OK;
}

/* The cost, the gradient and the next weights, at the last solution. */
static toise_status evaluate(toise_context *context, reweighting *state)
{
    const int64_t rows = state->task->x.rows;
    double *scaled;
    double *values;
    TOISE_SCRATCH(context, scaled, rows);
    TOISE_SCRATCH(context, values, rows);
    toise_add_scaled(context, rows, 1 / state->tau, state->residuals2, scaled);
    toise_loss_block block = {.size = sizeof block,
                              .count = rows,
                              .dimension = state->task->points.columns,
                              .distance2 = scaled,
                              .value = values,
                              .slope = state->slopes};
    TOISE_TRY(toise_loss_evaluate(context, state->loss, &block));
    double change = 0;
    double pull = 0;
    bool negative = false;
    for (int64_t i = 0; i < rows; i++) {
        const double step = state->slopes[i] - state->weights[i];
        change += step * step * state->residuals2[i];
        pull += state->slopes[i] * state->slopes[i] * state->residuals2[i];
        negative = negative || state->slopes[i] < 0;
    }
    state->cost = state->tau * toise_sum(context, rows, values) + state->penalty;
    state->gradient = 2 * sqrt(change);
    state->converged = sqrt(change) <= tolerance * sqrt(pull);
    const char *name = toise_part_plugin(state->loss)->name;
    if (!isfinite(state->cost + state->gradient)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "rml: loss %s gave a value that is not finite (NaN or infinity)", name);
    }
    if (negative || pull == 0) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "rml: loss %s gave %s: a loss must grow with the distance, so check the "
                          "sign of its gradient",
                          name, negative ? "a negative slope" : "only slopes of 0");
    }
    return TOISE_OK;
}

static toise_status record(toise_context *context, const reweighting *state)
{
    toise_map *entry = NULL;
    TOISE_HOLD(context, entry, toise_map_new(context, &entry));
    TOISE_TRY(toise_map_set(context, entry, "cost", toise_number(state->cost)));
    TOISE_TRY(toise_map_set(context, entry, "gradient", toise_number(state->gradient)));
    return toise_list_add(context, state->history, toise_map_value(entry));
}

/* Solves with the slopes as weights. If the cost rises, the weights go back, and *stop says why. */
static toise_status step(toise_context *context, reweighting *state, const char **stop)
{
    const toise_matrix weights = toise_view(state->weights, 1, state->task->x.rows);
    const double before = state->cost;
    toise_matrix previous;
    TOISE_TRY(toise_scratch_copy(context, weights, &previous));
    toise_copy(toise_view(state->slopes, 1, weights.columns), weights);
    TOISE_TRY(solve(context, state, state->weights));
    TOISE_TRY(evaluate(context, state));
    if (state->cost <= before) {
        return record(context, state);
    }
    toise_copy(previous, weights);
    /* The cost stops falling, to rounding, before the gradient is quite nil. */
    *stop =
        state->cost - before <= 1e-8 * fmax(fabs(before), state->spread) ? "converged" : "stalled";
    return TOISE_OK;
}

static toise_status iterate(toise_context *context, reweighting *state, const char **stop)
{
    TOISE_TRY(evaluate(context, state));
    TOISE_TRY(record(context, state));
    for (int iteration = 0; !*stop; iteration++) {
        if (state->converged || iteration == MOST_ITERATIONS) {
            *stop = state->converged ? "converged" : "max_iterations";
            break;
        }
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, step(context, state, stop)));
        TOISE_TRY(toise_poll(context));
    }
    return TOISE_OK;
}

static toise_status report_stop(toise_context *context, const reweighting *state, const char *stop,
                                toise_map *report)
{
    const int64_t entries = toise_list_count(state->history);
    TOISE_TRY(toise_map_set(context, report, "iterations",
                            toise_number(entries > 0 ? (double)entries - 1 : 0)));
    TOISE_TRY(toise_map_set(context, report, "stop", toise_string(stop)));
    TOISE_TRY(toise_map_set(context, report, "history", toise_list_value(state->history)));
    if (toise_is_word(toise_string(stop), "stalled")) {
        return toise_warn(context,
                          "rml stalled: reweighting raised the cost, so loss %s is not concave, or "
                          "its slope is not its gradient",
                          toise_part_plugin(state->loss)->name);
    }
    if (toise_is_word(toise_string(stop), "max_iterations")) {
        return toise_warn(context, "rml has not converged after %d reweightings", MOST_ITERATIONS);
    }
    return TOISE_OK;
}

/* One wild target would spoil the first solution, and so lambda and tau. Its row starts with a
 * weight under which it counts as no further out than a few typical ones. */
static toise_status discount_wild_targets(toise_context *context, const problem *task,
                                          double *weights)
{
    double *sizes = NULL;
    int64_t count = 0;
    TOISE_SCRATCH(context, sizes, task->x.rows);
    for (int64_t i = 0; i < task->x.rows; i++) {
        sizes[count] = fabs(toise_row(task->points, i)[0]);
        count += sizes[count] > 0;
    }
    const double limit = count > 0 ? tame_target * toise_median(count, sizes) : 0;
    for (int64_t i = 0; i < task->x.rows; i++) {
        const double size = fabs(toise_row(task->points, i)[0]);
        weights[i] = size > limit ? (limit / size) * (limit / size) : 1;
    }
    return TOISE_OK;
}

toise_status find_weights(toise_context *context, const toise_part *loss, problem *task,
                          toise_map *report, const double **weights)
{
    *weights = NULL;
    if (toise_part_is(loss, TOISE_LINEAR)) {
        return TOISE_OK;
    }
    const int64_t rows = task->x.rows;
    task->precise = true;
    reweighting state = {.loss = loss, .task = task};
    TOISE_TRY(toise_scratch_matrix(context, rows, task->points.columns, &state.fitted));
    TOISE_SCRATCH(context, state.residuals2, rows);
    TOISE_SCRATCH(context, state.weights, rows);
    TOISE_SCRATCH(context, state.slopes, rows);
    TOISE_HOLD(context, state.history, toise_list_new(context, &state.history));
    toise_fill(toise_view(state.weights, 1, rows), 1);
    if (task->has_targets) {
        TOISE_TRY(discount_wild_targets(context, task, state.weights));
        *weights = state.weights;
    }

    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, solve(context, &state, *weights)));
    TOISE_TRY(find_tau(context, &state));
    const char *stop = state.tau > 0 ? NULL : "converged";
    if (!stop) {
        TOISE_TRY(iterate(context, &state, &stop));
        *weights = state.weights;
    }
    return report_stop(context, &state, stop, report);
}
