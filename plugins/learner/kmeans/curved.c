/* A manifold's distances are dear, so each point keeps a bound on its distance to every centre
 * (Elkan, 2003), and only the means of clusters that have changed are found again. */
#include "curved.h"

#include <toise/kit/statistics.h>
#include <toise/loss.h>

/* Under a loss, a squared distance counts only within these multiples of the median. Losses are
 * unbounded, so a wild enough point, or any point alone, would otherwise be worth a cluster. */
static const double least_ratio = 0.25;
static const double most_ratio = 1e3;

typedef struct {
    const toise_points *given;
    const toise_part *loss;
    toise_matrix means;   /* The centres as rows of entries... */
    toise_matrix centers; /* ...and as points. */
    int32_t *clusters;
    int64_t *sizes;
    bool *changed;
    double *upper;      /* For each point, at least the distance to its own centre. */
    toise_matrix lower; /* For each centre and point, at most their distance. */
} curved_run;

static toise_status measure(toise_context *context, const curved_run *run, const double *point,
                            int64_t cluster, double *distance)
{
    TOISE_TRY(toise_space_distances2(context, &run->given->space, point,
                                     toise_rows(run->centers, cluster, 1), distance));
    *distance = sqrt(*distance);
    return TOISE_OK;
}

/* Writes what each point costs at the distance `upper`: its square, or the loss of that over the
 * median's. `total` is what runs are compared by. Under a loss it is the negative log-likelihood,
 * with the median as the scale. */
static toise_status find_costs(toise_context *context, const curved_run *run, double *costs,
                               double *total)
{
    const int64_t count = run->given->points.rows;
    for (int64_t i = 0; i < count; i++) {
        costs[i] = run->upper[i] * run->upper[i];
    }
    *total = toise_sum(context, count, costs);
    if (!run->loss || toise_part_is(run->loss, TOISE_LINEAR) || *total == 0) {
        return TOISE_OK;
    }
    /* Its last item is the least that a point can cost. */
    toise_loss_block block = {
        .size = sizeof block, .count = count + 1, .dimension = run->given->space.tangent_size};
    const double dimension = (double)block.dimension;
    double *scaled = NULL;
    TOISE_SCRATCH(context, scaled, block.count);
    TOISE_SCRATCH(context, block.value, block.count);
    TOISE_SCRATCH(context, block.slope, block.count);
    int64_t apart = 0;
    for (int64_t i = 0; i < count; i++) {
        scaled[apart] = costs[i];
        apart += costs[i] > 0;
    }
    const double median = toise_median(apart, scaled);
    for (int64_t i = 0; i < block.count; i++) {
        const double ratio = i < count ? costs[i] / median : 0;
        scaled[i] = dimension * toise_clamp(ratio, least_ratio, most_ratio);
    }
    block.distance2 = scaled;
    TOISE_TRY(toise_loss_evaluate(context, run->loss, &block));
    *total = toise_sum(context, count, block.value) + (double)count * dimension * log(median);
    for (int64_t i = 0; i < count; i++) {
        costs[i] = fmax(block.value[i] - block.value[count], 0);
    }
    return TOISE_OK;
}

/* Measures every point's distance to a new centre, and gives it those to which it is nearest. */
static toise_status add_center(toise_context *context, curved_run *run, int32_t cluster,
                               toise_matrix seed)
{
    const toise_space *space = &run->given->space;
    const toise_matrix points = run->given->points;
    double *distances = toise_row(run->lower, cluster);
    toise_copy(seed, toise_rows(run->centers, cluster, 1));
    TOISE_TRY(toise_space_matrix(context, space, seed.data, toise_row(run->means, cluster)));
    TOISE_TRY(toise_space_distances2(context, space, seed.data, points, distances));
    toise_sqrt(context, points.rows, distances);
    for (int64_t i = 0; i < points.rows; i++) {
        if (toise_row(points, i) == seed.data) {
            distances[i] = 0; /* Whatever rounding says. */
        }
        if (cluster == 0 || distances[i] < run->upper[i]) {
            run->clusters[i] = cluster;
            run->upper[i] = distances[i];
        }
    }
    run->changed[cluster] = true;
    return toise_poll(context);
}

/* Each seed is drawn with a chance in proportion to its cost. */
static toise_status draw_centers(toise_context *context, curved_run *run)
{
    const toise_matrix points = run->given->points;
    double *costs = NULL;
    double total = 0;
    TOISE_SCRATCH(context, costs, points.rows);
    const toise_mark mark = toise_scratch_mark(context);
    int64_t row = toise_random_below(toise_stream(context), points.rows);
    int32_t count = 0;
    for (; count < run->centers.rows && row >= 0; count++) {
        TOISE_TRY(add_center(context, run, count, toise_rows(points, row, 1)));
        TOISE_TRY(toise_rewind(context, mark, find_costs(context, run, costs, &total)));
        row = draw_row(context, points.rows, costs);
    }
    run->means.rows = run->centers.rows = count;
    return TOISE_OK;
}

static toise_status seed_centers(toise_context *context, curved_run *run, toise_matrix seeds)
{
    if (!seeds.data) {
        TOISE_TRY(draw_centers(context, run));
    }
    for (int32_t cluster = 0; cluster < seeds.rows; cluster++) {
        TOISE_TRY(add_center(context, run, cluster, toise_rows(seeds, cluster, 1)));
    }
    for (int64_t i = 0; i < run->given->points.rows; i++) {
        run->sizes[run->clusters[i]]++;
    }
    return TOISE_OK;
}

/* Moves a centre to its cluster's mean, and loosens the bounds by as much. */
static toise_status move_center(toise_context *context, const curved_run *run, int64_t cluster,
                                toise_matrix mean)
{
    const toise_space *space = &run->given->space;
    const toise_matrix entries =
        toise_view(toise_row(run->means, cluster), space->rows, space->columns);
    double shift = 0;
    TOISE_TRY(toise_space_project(context, space, entries, mean.data));
    TOISE_TRY(measure(context, run, mean.data, cluster, &shift));
    toise_copy(mean, toise_rows(run->centers, cluster, 1));
    for (int64_t i = 0; i < run->given->points.rows; i++) {
        run->upper[i] += run->clusters[i] == cluster ? shift : 0;
        toise_row(run->lower, cluster)[i] -= shift;
    }
    return TOISE_OK;
}

static toise_status move_centers(toise_context *context, const curved_run *run)
{
    int32_t *groups = NULL;
    toise_matrix mean;
    TOISE_SCRATCH(context, groups, run->given->points.rows);
    TOISE_TRY(toise_scratch_matrix(context, 1, run->centers.columns, &mean));
    for (int64_t i = 0; i < run->given->points.rows; i++) {
        groups[i] = run->changed[run->clusters[i]] ? run->clusters[i] : -1;
    }
    TOISE_TRY(toise_group_means(context, run->given, groups, NULL, run->loss, run->means));
    for (int64_t cluster = 0; cluster < run->centers.rows; cluster++) {
        if (run->changed[cluster]) {
            TOISE_TRY(move_center(context, run, cluster, mean));
            run->changed[cluster] = false;
        }
    }
    return TOISE_OK;
}

/* Gives a point to its nearest centre, unless that would empty its cluster. */
static toise_status assign_point(toise_context *context, const curved_run *run, int64_t i,
                                 bool *moved)
{
    const double *point = toise_row(run->given->points, i);
    const int32_t own = run->clusters[i];
    int32_t best = own;
    bool is_exact = false;
    for (int32_t cluster = 0; run->sizes[own] > 1 && cluster < run->centers.rows; cluster++) {
        double *lower = &toise_row(run->lower, cluster)[i];
        if (cluster != own && *lower < run->upper[i] && !is_exact) {
            TOISE_TRY(measure(context, run, point, own, &run->upper[i]));
            is_exact = true;
        }
        if (cluster != own && *lower < run->upper[i]) {
            TOISE_TRY(measure(context, run, point, cluster, lower));
            best = *lower < run->upper[i] ? cluster : best;
            run->upper[i] = fmin(run->upper[i], *lower);
        }
    }
    if (best != own) {
        run->sizes[own]--;
        run->sizes[best]++;
        run->clusters[i] = best;
        *moved = run->changed[own] = run->changed[best] = true;
    }
    return TOISE_OK;
}

static toise_status assess(toise_context *context, const curved_run *run, clustering *result)
{
    const toise_matrix points = run->given->points;
    double *costs = NULL;
    TOISE_SCRATCH(context, costs, points.rows);
    for (int64_t i = 0; i < points.rows; i++) {
        TOISE_TRY(measure(context, run, toise_row(points, i), run->clusters[i], &run->upper[i]));
    }
    result->centers = run->means;
    result->inertia = toise_dot(context, points.rows, run->upper, run->upper);
    return find_costs(context, run, costs, &result->cost);
}

toise_status run_curved(toise_context *context, const toise_points *given, const toise_part *loss,
                        toise_matrix seeds, int64_t max_iterations, clustering *result)
{
    const int64_t k = result->centers.rows;
    const int64_t count = given->points.rows;
    curved_run run = {
        .given = given, .loss = loss, .means = result->centers, .clusters = result->clusters};
    TOISE_SCRATCH(context, run.sizes, k);
    TOISE_SCRATCH(context, run.changed, k);
    TOISE_SCRATCH(context, run.upper, count);
    TOISE_TRY(toise_scratch_matrix(context, k, count, &run.lower));
    TOISE_TRY(toise_scratch_matrix(context, k, given->space.point_size, &run.centers));
    TOISE_TRY(seed_centers(context, &run, seeds));
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, move_centers(context, &run)));
    while (!result->converged && result->iterations < max_iterations) {
        bool moved = false;
        for (int64_t i = 0; i < count; i++) {
            TOISE_TRY(assign_point(context, &run, i, &moved));
        }
        TOISE_TRY(toise_rewind(context, mark, move_centers(context, &run)));
        TOISE_TRY(toise_poll(context));
        result->converged = !moved;
        result->iterations++;
    }
    return assess(context, &run, result);
}
