/* The mean of points on a manifold (Karcher, 1977), and its robust form under a loss. */
#include "minimize/space.h"

#include <float.h>
#include <toise/loss.h>
#include <toise/sort.h>

enum { MOST_ITERATIONS = 300 };

/* ---- Descent, for a manifold without the slot ---- */

/* The mean is found when the pull on it is this share of the points' distance from it. */
static const double small_pull = 1e-12;

/* A search that ends with more than this share left, of the pull or of the weights, has failed. */
static const double notable_rest = 1e-4;

/* In flat space a step of 1 reaches the mean. Curvature never calls for steps beyond these. */
static const double least_step = 1e-6;
static const double most_step = 8;

/* A fall in the cost by less than this share may be rounding. */
static const double clear_fall = 1e-6;

typedef struct {
    double *point;
    double *pull; /* The weighted mean of the logarithms. */
    double pull2; /* Its squared length. */
    double cost;  /* The weighted mean of the squared distances. */
} estimate;

static toise_status assess(toise_context *context, const toise_space *space,
                           const toise_manifold_call *call, double *tangent, estimate *at)
{
    toise_fill(toise_view(at->pull, 1, space->tangent_size), 0);
    at->cost = 0;
    for (int64_t i = 0; i < call->points.rows; i++) {
        if (call->weights[i] == 0) {
            continue;
        }
        double distance2 = 0;
        TOISE_TRY(toise_space_log(context, space, at->point, toise_row(call->points, i), tangent));
        TOISE_TRY(toise_space_inner(context, space, at->point, tangent, tangent, &distance2));
        toise_add_scaled(context, space->tangent_size, call->weights[i], tangent, at->pull);
        at->cost += call->weights[i] * distance2;
    }
    TOISE_TRY(toise_space_inner(context, space, at->point, at->pull, at->pull, &at->pull2));
    return toise_poll(context);
}

/* The next step, from how the last one changed the pull (Barzilai and Borwein, 1988). It destroys
 * the pull at `from`. */
static toise_status adapt_step(toise_context *context, const toise_space *space, estimate from,
                               estimate to, double *step)
{
    double before = 0;
    double after = 0;
    TOISE_TRY(toise_space_transport(context, space, from.point, to.point, from.pull));
    TOISE_TRY(toise_space_inner(context, space, to.point, from.pull, from.pull, &before));
    TOISE_TRY(toise_space_inner(context, space, to.point, from.pull, to.pull, &after));
    const double ratio = (before - after) / (before - 2 * after + to.pull2);
    *step = *step * ratio > least_step ? fmin(*step * ratio, most_step) : 1;
    return TOISE_OK;
}

static const double *heaviest_point(const toise_manifold_call *call)
{
    int64_t heaviest = 0;
    for (int64_t i = 1; i < call->points.rows; i++) {
        heaviest = call->weights[i] > call->weights[heaviest] ? i : heaviest;
    }
    return toise_row(call->points, heaviest);
}

static toise_status descend(const void *self, toise_context *context, toise_manifold_call *call)
{
    const toise_space space = space_of_call(self, call);
    estimate at = {0};
    estimate next = {0};
    double *tangent = NULL;
    TOISE_TRY(require_distance(context, &space, "mean"));
    TOISE_SCRATCH(context, at.point, space.point_size);
    TOISE_SCRATCH(context, next.point, space.point_size);
    TOISE_SCRATCH(context, at.pull, space.tangent_size);
    TOISE_SCRATCH(context, next.pull, space.tangent_size);
    TOISE_SCRATCH(context, tangent, space.tangent_size);
    copy_point(&space, call->point ? call->point : heaviest_point(call), at.point);
    TOISE_TRY(assess(context, &space, call, tangent, &at));

    double step = 1;
    for (int i = 0; i < MOST_ITERATIONS && step > least_step; i++) {
        if (at.pull2 <= small_pull * small_pull * at.cost) {
            break;
        }
        /* Any retraction leads to the same mean, and is cheaper than a derived exponential. */
        toise_status status = (slots_of(&space)->exp ? toise_space_exp : toise_space_retract)(
            context, &space, at.point, at.pull, step, next.point);
        if (status == TOISE_OK) {
            status = assess(context, &space, call, tangent, &next);
        }
        if (status != TOISE_OK && status != TOISE_DOMAIN) {
            return status;
        }
        const bool better = next.cost < (1 - clear_fall) * at.cost ||
                            (next.cost < (1 + clear_fall) * at.cost && next.pull2 < at.pull2);
        if (status == TOISE_OK && better) {
            TOISE_TRY(adapt_step(context, &space, at, next, &step));
            const estimate last = at;
            at = next;
            next = last;
        } else {
            step /= 4;
        }
    }
    copy_point(&space, at.point, call->result);
    /* Among points that are all but equal, the pull is only the rounding of their entries. */
    const double rounding = DBL_EPSILON * toise_dot(context, space.point_size, at.point, at.point);
    if (at.pull2 > fmax(notable_rest * notable_rest * at.cost, rounding)) {
        return toise_warn(context,
                          "a mean on manifold.%s did not converge, and is only approximate",
                          slots_of(&space)->name);
    }
    return TOISE_OK;
}

/* `shares` sum to 1, and `guess` may be NULL. */
static toise_status plain_mean(toise_context *context, const toise_space *space,
                               toise_matrix points, const double *shares, const double *guess,
                               double *mean)
{
    toise_manifold_call call = {
        .point = guess, .points = points, .weights = shares, .result = mean};
    return invoke(context, space, slots_of(space)->mean ? slots_of(space)->mean : descend, &call);
}

/* Scales weights to sum to 1. False if one is negative, or their sum is zero or not finite. */
static bool normalize(const toise_context *context, int64_t count, double *weights)
{
    const double total = toise_sum(context, count, weights);
    bool valid = total > 0 && isfinite(total);
    for (int64_t i = 0; valid && i < count; i++) {
        valid = weights[i] >= 0;
        weights[i] /= total;
    }
    return valid;
}

/* ---- The robust mean: each point is weighted by the loss's slope, again and again ---- */

/* It has converged when the shares change by this much in all. */
static const double small_change = 1e-9;

static double weighted_median(int64_t count, const double *distances2, const double *shares,
                              toise_keyed_row *room)
{
    for (int64_t i = 0; i < count; i++) {
        room[i] = (toise_keyed_row){distances2[i], i};
    }
    toise_sort_rows(count, room);
    /* A little over a half, so that rounding does not choose between two middle points. */
    double left = 0.5 + small_change;
    int64_t middle = 0;
    while (middle + 1 < count && left > shares[room[middle].row]) {
        left -= shares[room[middle++].row];
    }
    return room[middle].key;
}

/* Improves `mean`, which starts as the plain one. */
static toise_status reweight(toise_context *context, const toise_space *space, toise_matrix points,
                             const double *shares, const toise_part *loss, double *mean)
{
    const int64_t count = points.rows;
    toise_loss_block block = {
        .size = sizeof block, .count = count, .dimension = space->tangent_size};
    toise_matrix last;
    double *distances2 = NULL;
    double *guess = NULL;
    toise_keyed_row *room = NULL;
    TOISE_TRY(toise_scratch_copy(context, toise_view(shares, 1, count), &last));
    TOISE_SCRATCH(context, distances2, count);
    TOISE_SCRATCH(context, block.value, count);
    TOISE_SCRATCH(context, block.slope, count);
    TOISE_SCRATCH(context, guess, space->point_size);
    TOISE_SCRATCH(context, room, count);
    block.distance2 = distances2;
    double change = INFINITY;
    for (int iteration = 0; iteration < MOST_ITERATIONS && change > small_change; iteration++) {
        TOISE_TRY(toise_space_distances2(context, space, mean, points, distances2));
        const double median = weighted_median(count, distances2, shares, room);
        if (!(median > 0)) {
            return TOISE_OK; /* Most of the points are at the mean. */
        }
        for (int64_t i = 0; i < count; i++) {
            /* A loss may have an infinite slope at zero. */
            distances2[i] = (double)block.dimension * fmax(distances2[i] / median, DBL_EPSILON);
        }
        TOISE_TRY(toise_loss_evaluate(context, loss, &block));
        for (int64_t i = 0; i < count; i++) {
            block.slope[i] *= shares[i];
        }
        if (!normalize(context, count, block.slope)) {
            return TOISE_FAIL(context, TOISE_DOMAIN,
                              "loss.%s cannot weight a mean: its slopes must be finite, not "
                              "negative, and not all zero",
                              toise_part_plugin(loss)->name);
        }
        change = 0;
        for (int64_t i = 0; i < count; i++) {
            change += fabs(block.slope[i] - last.data[i]);
            last.data[i] = block.slope[i];
        }
        copy_point(space, mean, guess);
        TOISE_TRY(plain_mean(context, space, points, last.data, guess, mean));
    }
    if (change > notable_rest) {
        return toise_warn(context, "a mean under loss.%s did not converge, and is only approximate",
                          toise_part_plugin(loss)->name);
    }
    return TOISE_OK;
}

static toise_status find_mean(toise_context *context, const toise_space *space, toise_matrix points,
                              const double *weights, const toise_part *loss, double *mean)
{
    double *shares = NULL;
    TOISE_SCRATCH(context, shares, points.rows);
    for (int64_t i = 0; i < points.rows; i++) {
        shares[i] = weights ? weights[i] : 1;
    }
    if (!normalize(context, points.rows, shares)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the weights of a mean must be finite, not negative, and not all zero");
    }
    TOISE_TRY(plain_mean(context, space, points, shares, NULL, mean));
    if (!loss || toise_part_is(loss, TOISE_LINEAR)) {
        return TOISE_OK;
    }
    return reweight(context, space, points, shares, loss, mean);
}

toise_status toise_space_mean(toise_context *context, const toise_space *space, toise_matrix points,
                              const double *weights, const toise_part *loss, double *mean)
{
    if (points.rows < 1) {
        return TOISE_FAIL(context, TOISE_INVALID, "a mean needs at least one point");
    }
    if (loss) {
        TOISE_TRY(toise_part_expect(context, loss, "loss"));
    }
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, find_mean(context, space, points, weights, loss, mean));
}
