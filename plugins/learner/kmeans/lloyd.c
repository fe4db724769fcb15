#include "lloyd.h"

#include <toise/neighbors.h>

enum { BLOCK = 256 };

typedef struct {
    int64_t cluster;
    double upper; /* At least the distance to its own centre. */
    double lower; /* At most the distance to any other. */
} member;

typedef struct {
    toise_matrix x;
    toise_matrix centers;
    member *members;
    int64_t *sizes;
    /* Of each cluster, the sum of its rows less its centre: exact enough far from the origin. */
    toise_matrix pulls;
    double *shifts;
    toise_matrix block;
    toise_matrix distances2;
    int64_t moves;
} lloyd;

static double to_center2(toise_context *context, const lloyd *run, int64_t row, int64_t cluster)
{
    return toise_distance2(context, run->x.columns, toise_row(run->x, row),
                           toise_row(run->centers, cluster));
}

int64_t draw_row(toise_context *context, int64_t count, const double *weights)
{
    double left = toise_random_uniform(toise_stream(context)) * toise_sum(context, count, weights);
    int64_t drawn = -1;
    for (int64_t i = 0; i < count && left >= 0; i++) {
        drawn = weights[i] > 0 ? i : drawn;
        left -= weights[i];
    }
    return drawn;
}

static toise_status seed_centers(toise_context *context, lloyd *run)
{
    double *nearest2;
    TOISE_SCRATCH(context, nearest2, run->x.rows);
    int64_t row = toise_random_below(toise_stream(context), run->x.rows);
    int64_t count = 0;
    for (; count < run->centers.rows && row >= 0; count++) {
        toise_gather(run->x, &row, toise_rows(run->centers, count, 1));
        for (int64_t i = 0; i < run->x.rows; i++) {
            const double distance2 = to_center2(context, run, i, count);
            if (count == 0 || distance2 < nearest2[i]) {
                run->members[i].cluster = count;
                nearest2[i] = distance2;
            }
        }
        row = draw_row(context, run->x.rows, nearest2);
        TOISE_TRY(toise_poll(context));
    }
    run->centers.rows = count;
    for (int64_t i = 0; i < run->x.rows; i++) {
        run->members[i].upper = sqrt(nearest2[i]);
    }
    return TOISE_OK;
}

/* Counts a row in its cluster (sign 1), or out of it (-1). */
static void count_row(lloyd *run, int64_t row, int sign)
{
    const int64_t cluster = run->members[row].cluster;
    const double *values = toise_row(run->x, row);
    const double *center = toise_row(run->centers, cluster);
    double *pull = toise_row(run->pulls, cluster);
#pragma omp simd
    for (int64_t j = 0; j < run->x.columns; j++) {
        pull[j] += sign * (values[j] - center[j]);
    }
    run->sizes[cluster] += sign;
}

/* Moves each centre to its cluster's mean, and loosens the bounds by as much. */
static void move_centers(toise_context *context, lloyd *run)
{
    const int64_t columns = run->x.columns;
    double largest = 0;
    for (int64_t cluster = 0; cluster < run->centers.rows; cluster++) {
        double *pull = toise_row(run->pulls, cluster);
        toise_scale(context, columns, 1 / (double)run->sizes[cluster], pull);
        toise_add_scaled(context, columns, 1, pull, toise_row(run->centers, cluster));
        run->shifts[cluster] = sqrt(toise_dot(context, columns, pull, pull));
        largest = fmax(largest, run->shifts[cluster]);
    }
    toise_fill(run->pulls, 0);
    for (int64_t i = 0; i < run->x.rows; i++) {
        run->members[i].upper += run->shifts[run->members[i].cluster];
        run->members[i].lower -= largest;
    }
}

/* Gives a row to its nearest centre, unless that would empty its cluster. */
static void assign_row(lloyd *run, int64_t row, const double *distances2)
{
    member *self = &run->members[row];
    int64_t best = self->cluster;
    double second = INFINITY;
    for (int64_t cluster = 0; cluster < run->centers.rows; cluster++) {
        if (distances2[cluster] < distances2[best] && run->sizes[self->cluster] > 1) {
            second = distances2[best] < second ? distances2[best] : second;
            best = cluster;
        } else if (cluster != best && distances2[cluster] < second) {
            second = distances2[cluster];
        }
    }
    if (best != self->cluster) {
        count_row(run, row, -1);
        self->cluster = best;
        count_row(run, row, 1);
        run->moves++;
    }
    self->upper = sqrt(distances2[best]);
    self->lower = sqrt(second);
}

static toise_status assign_rows(toise_context *context, lloyd *run)
{
    int64_t unsure[BLOCK] = {0};
    for (int64_t next = 0; next < run->x.rows;) {
        int64_t count = 0;
        for (; next < run->x.rows && count < BLOCK; next++) {
            unsure[count] = next;
            count += run->members[next].upper > run->members[next].lower;
        }
        const toise_matrix block = toise_rows(run->block, 0, count);
        const toise_matrix distances2 = toise_rows(run->distances2, 0, count);
        toise_gather(run->x, unsure, block);
        TOISE_TRY(toise_distance_tile(context, block, run->centers, distances2));
        for (int64_t i = 0; i < count; i++) {
            assign_row(run, unsure[i], toise_row(distances2, i));
        }
        TOISE_TRY(toise_poll(context));
    }
    return TOISE_OK;
}

toise_status run_lloyd(toise_context *context, toise_matrix x, int64_t max_iterations,
                       clustering *result)
{
    lloyd run = {.x = x, .centers = result->centers};
    TOISE_SCRATCH(context, run.members, x.rows);
    TOISE_TRY(seed_centers(context, &run));
    TOISE_SCRATCH(context, run.sizes, run.centers.rows);
    TOISE_SCRATCH(context, run.shifts, run.centers.rows);
    TOISE_TRY(toise_scratch_matrix(context, run.centers.rows, x.columns, &run.pulls));
    TOISE_TRY(toise_scratch_matrix(context, BLOCK, x.columns, &run.block));
    TOISE_TRY(toise_scratch_matrix(context, BLOCK, run.centers.rows, &run.distances2));
    for (int64_t i = 0; i < x.rows; i++) {
        count_row(&run, i, 1);
    }
    move_centers(context, &run);
    *result = (clustering){.centers = run.centers};
    while (!result->converged && result->iterations < max_iterations) {
        run.moves = 0;
        TOISE_TRY(assign_rows(context, &run));
        move_centers(context, &run);
        result->converged = run.moves == 0;
        result->iterations++;
    }
    for (int64_t i = 0; i < x.rows; i++) {
        result->inertia += to_center2(context, &run, i, run.members[i].cluster);
    }
    result->cost = result->inertia;
    return TOISE_OK;
}
