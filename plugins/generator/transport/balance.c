/* Sinkhorn's iteration, accelerated: L-BFGS on the convex dual, with Sinkhorn's own step as its
 * first guess. It needs as few passes as Anderson's method, and fewer on cold plans; and since each
 * step lowers the dual, it cannot diverge. */
#include "balance.h"

#include <math.h>
#include <toise/vector.h>

enum { MEMORY = 10, MOST_TRIALS = 30 };

/* No potential moves further in one step, in units of the temperature. */
static const double longest_step = 30;

typedef struct {
    plan *state;
    int64_t count; /* Of landmarks. */
    int64_t passes;
    double *gradient;
    double *sinkhorn; /* Sinkhorn's step is minus this times the gradient. */
    double *direction;
    double *start;
    int64_t remembered;   /* The newest pair is at (remembered - 1) % MEMORY. */
    toise_matrix steps;   /* Of the shift. */
    toise_matrix changes; /* Of the gradient. */
    double curvatures[MEMORY];
} descent;

static void read_gradient(descent *path)
{
    const double count = (double)path->count;
    for (int64_t j = 0; j < path->count; j++) {
        const double marginal = path->state->marginal[j];
        const double gap = marginal - 1 / count;
        path->gradient[j] = gap;
        path->sinkhorn[j] = fabs(gap) * count > 1e-6
                                ? fmin(fabs(log(marginal * count)), longest_step) / fabs(gap)
                                : count;
    }
}

/* How much longer than Sinkhorn's step the newest pair says that a step should be. */
static double stretch(const descent *path)
{
    if (path->remembered == 0) {
        return 1;
    }
    const int64_t newest = (path->remembered - 1) % MEMORY;
    const double *change = toise_row(path->changes, newest);
    double expected = 0;
    for (int64_t j = 0; j < path->count; j++) {
        expected += change[j] * change[j] * path->sinkhorn[j];
    }
    return fmax(1, path->curvatures[newest] / expected);
}

/* The two loops of Nocedal, 1980. */
static void choose_direction(toise_context *context, descent *path)
{
    const int64_t count = path->count;
    const int64_t oldest = path->remembered > MEMORY ? path->remembered - MEMORY : 0;
    double *direction = path->direction;
    double shares[MEMORY];
    for (int64_t j = 0; j < count; j++) {
        direction[j] = -path->gradient[j];
    }
    for (int64_t pair = path->remembered - 1; pair >= oldest; pair--) {
        const int64_t k = pair % MEMORY;
        shares[k] =
            toise_dot(context, count, toise_row(path->steps, k), direction) / path->curvatures[k];
        toise_add_scaled(context, count, -shares[k], toise_row(path->changes, k), direction);
    }
    const double factor = stretch(path);
    for (int64_t j = 0; j < count; j++) {
        direction[j] *= factor * path->sinkhorn[j];
    }
    for (int64_t pair = oldest; pair < path->remembered; pair++) {
        const int64_t k = pair % MEMORY;
        const double back =
            toise_dot(context, count, toise_row(path->changes, k), direction) / path->curvatures[k];
        toise_add_scaled(context, count, shares[k] - back, toise_row(path->steps, k), direction);
    }
    /* Moving all the potentials together changes nothing. */
    const double mean = toise_sum(context, count, direction) / (double)count;
    for (int64_t j = 0; j < count; j++) {
        direction[j] -= mean;
    }
}

static double slope_along(const descent *path)
{
    double slope = 0;
    for (int64_t j = 0; j < path->count; j++) {
        slope += (path->state->marginal[j] - 1 / (double)path->count) * path->direction[j];
    }
    return slope;
}

static toise_status move(toise_context *context, descent *path, double length)
{
    for (int64_t j = 0; j < path->count; j++) {
        path->state->shift[j] = path->start[j] + length * path->direction[j];
    }
    path->passes++;
    return plan_measure(context, path->state);
}

/* Moves to a point that meets Wolfe's conditions, or as far as a step may go; or else stays, with
 * a length of 0. Near the end the dual's fall is lost in rounding, and the slope decides alone. */
static toise_status search_line(toise_context *context, descent *path, double *length)
{
    const double dual = path->state->dual;
    const double slope = slope_along(path);
    const double reach = longest_step / toise_largest_size(path->count, path->direction);
    toise_copy(toise_view(path->state->shift, 1, path->count),
               toise_view(path->start, 1, path->count));
    double low = 0;
    double high = INFINITY;
    *length = fmin(1, reach);
    for (int trial = 0; trial < MOST_TRIALS && slope < 0; trial++) {
        TOISE_TRY(move(context, path, *length));
        const double now = slope_along(path);
        if (now > -0.1 * slope && path->state->dual > dual + 1e-4 * *length * slope) {
            high = *length;
        } else if (now < 0.9 * slope && *length < reach) {
            low = *length;
        } else {
            return TOISE_OK;
        }
        *length = isinf(high) ? fmin(4 * low, reach) : (low + high) / 2;
    }
    *length = 0;
    toise_fill(toise_view(path->direction, 1, path->count), 0);
    return move(context, path, 0);
}

/* Keeps the step just made, unless the dual hardly curved along it. */
static void remember(toise_context *context, descent *path, double length)
{
    const double before = toise_dot(context, path->count, path->gradient, path->direction);
    const double turn = slope_along(path) - before;
    if (turn <= 1e-4 * fabs(before)) {
        return;
    }
    const int64_t k = path->remembered++ % MEMORY;
    path->curvatures[k] = length * turn;
    for (int64_t j = 0; j < path->count; j++) {
        toise_row(path->steps, k)[j] = length * path->direction[j];
        toise_row(path->changes, k)[j] =
            path->state->marginal[j] - 1 / (double)path->count - path->gradient[j];
    }
}

static toise_status descend(toise_context *context, plan *state, double tolerance,
                            int64_t most_passes)
{
    descent path = {.state = state, .count = state->costs.columns};
    TOISE_SCRATCH(context, path.gradient, path.count);
    TOISE_SCRATCH(context, path.sinkhorn, path.count);
    TOISE_SCRATCH(context, path.direction, path.count);
    TOISE_SCRATCH(context, path.start, path.count);
    TOISE_TRY(toise_scratch_matrix(context, MEMORY, path.count, &path.steps));
    TOISE_TRY(toise_scratch_matrix(context, MEMORY, path.count, &path.changes));
    while (state->error >= tolerance && path.passes < most_passes) {
        if (toise_largest_size(path.count, state->shift) > LARGEST_SHIFT - longest_step) {
            TOISE_TRY(plan_rebuild(context, state, state->temperature));
        }
        read_gradient(&path);
        choose_direction(context, &path);
        double length = 0;
        TOISE_TRY(search_line(context, &path, &length));
        if (length > 0) {
            remember(context, &path, length);
        } else if (path.remembered > 0) {
            path.remembered = 0;
        } else {
            break;
        }
    }
    return TOISE_OK;
}

toise_status balance(toise_context *context, plan *state, double tolerance, int64_t most_passes)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, descend(context, state, tolerance, most_passes));
}
