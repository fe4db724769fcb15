/* Near-copies: rows that differ only by a jitter or by rounding. Such rows lie together, with a gap
 * between them and all the other rows that is too wide to be chance. */
#include "observations/steps.h"

#include <math.h>
#include <toise/kit/statistics.h>
#include <toise/learner.h>
#include <toise/sort.h>

enum {
    BLOCK_ROWS = 512,
    /* As for equal rows in toise_find_copies: if one in so many large sets has several labels, the
     * rows of large sets were labelled separately. */
    MIXED_ONE_IN = 4,
    LARGE_SET = 8,
};

/* Near-copies are at most this share as far from each other as from the next row. */
static const double widest_share = 1.0 / 3;
/* The share of the gaps that are accepted although chance made them. */
static const double false_gap_rate = 0.05;
/* The quantile of the rows' distances past their gaps that is taken as the usual one. It is high,
 * since a single crowd of near-copies can hold most of the rows. */
static const double usual_quantile = 0.9;

/* The widest gap in the distances from a row to its neighbours. */
typedef struct {
    int64_t inside;   /* The count of neighbours before it; 0 if no gap is wide enough. */
    double near;      /* The distance to the last of those... */
    double far;       /* ...and to the next neighbour. */
    double reach;     /* The distance to the farthest neighbour. */
    double dimension; /* Of the data around the row: how fast the count grows with the distance. */
    double chance;    /* Of so wide a gap among independent rows. */
    bool has_equal;   /* The row equals another by chance, so it is nobody's copy. */
} gap;

typedef struct {
    const toise_observations *found;
    int64_t rows;
    gap *gaps;
    double usual;     /* The distance from a row to the nearest that is not its copy. */
    int64_t *parents; /* The sets that are found, for toise_root_of_set. */
} survey;

static toise_status measure_block(void *state, toise_context *context, int64_t block)
{
    const survey *job = state;
    const toise_neighbor_lists *all = &job->found->neighbors;
    const toise_matrix full = job->found->space.full;
    for (int64_t i = 0; i < toise_rows(full, block * BLOCK_ROWS, BLOCK_ROWS).rows; i++) {
        const int64_t row = all->by_cell[block * BLOCK_ROWS + i];
        int64_t count = 0;
        const int32_t *neighbors = toise_listed_neighbors(all, row, &count);
        if (count == 0) {
            continue;
        }
        gap *widest = &job->gaps[row];
        double distances[TOISE_LISTED_NEIGHBORS];
        double share = widest_share;
        for (int64_t j = 0; j < count; j++) {
            distances[j] = toise_row_distance(context, all->x, row, neighbors[j]);
            if (j > 0 && distances[j - 1] < share * distances[j]) {
                share = distances[j - 1] / distances[j];
                widest->inside = j;
            }
        }
        const int64_t middle = (count + 3) / 4;
        widest->dimension = log((double)count / (double)middle) /
                            fmax(log(distances[count - 1] / distances[middle - 1]), 1e-9);
        /* The search may have used a projection, which hides differences. */
        widest->has_equal = toise_row_distance(context, full, row, neighbors[0]) == 0;
        widest->far = toise_row_distance(context, full, row, neighbors[widest->inside]);
        widest->reach = toise_row_distance(context, full, row, neighbors[count - 1]);
        if (widest->inside > 0) {
            widest->near = toise_row_distance(context, full, row, neighbors[widest->inside - 1]);
        }
    }
    return TOISE_OK;
}

/* Among independent rows in d dimensions, the distance to the j-th neighbour is under r times that
 * to the next with the probability r^(j d). Benjamini and Hochberg's rule then gives the largest
 * such chance that is accepted: the more rows have a gap, the less wide it need be. */
static toise_status weigh_gaps(toise_context *context, survey *job, double *accepted)
{
    double *values = NULL;
    TOISE_SCRATCH(context, values, job->rows);
    for (int64_t row = 0; row < job->rows; row++) {
        values[row] = job->gaps[row].dimension;
    }
    const double most = fmin(toise_median(job->rows, values), (double)job->found->data->x.columns);
    for (int64_t row = 0; row < job->rows; row++) {
        values[row] = job->gaps[row].far;
    }
    toise_sort_rising(job->rows, values);
    job->usual = values[(int64_t)(usual_quantile * (double)(job->rows - 1))];
    int64_t count = 0;
    for (gap *next = job->gaps; next < job->gaps + job->rows; next++) {
        next->chance = INFINITY;
        if (next->inside > 0 && next->near < widest_share * fmin(next->far, job->usual)) {
            const double dimension = fmax(fmin(next->dimension, most), 1);
            next->chance = pow(next->near / next->far, (double)next->inside * dimension);
            values[count++] = next->has_equal ? INFINITY : next->chance;
        }
    }
    toise_sort_rising(count, values);
    while (count > 0 && values[count - 1] > false_gap_rate * (double)count / (double)job->rows) {
        count--;
    }
    *accepted = count > 0 ? values[count - 1] : -1;
    return TOISE_OK;
}

static void link_neighbors(const survey *job, int64_t row, int64_t count)
{
    const int32_t *neighbors = job->found->neighbors.rows + row * TOISE_LISTED_NEIGHBORS;
    for (int64_t j = 0; j < count && neighbors[j] >= 0; j++) {
        const gap *own = &job->gaps[row];
        const gap *other = &job->gaps[neighbors[j]];
        /* A row beside a crowd has its neighbours there, but they are far closer to each other. */
        const bool beside = other->reach < widest_share * own->reach;
        if (!own->has_equal && !other->has_equal && !beside) {
            toise_join_sets(job->parents, row, neighbors[j]);
        }
    }
}

/* Leaves the rows of some sets on their own again. `dissolved` has a flag for each first row. */
static void dissolve(const survey *job, const bool *dissolved)
{
    for (int64_t row = 0; row < job->rows; row++) {
        job->parents[row] = toise_root_of_set(job->parents, row);
    }
    for (int64_t row = 0; row < job->rows; row++) {
        job->parents[row] = dissolved[job->parents[row]] ? row : job->parents[row];
    }
}

/* A row with more near-copies than neighbours sees no gap, but all its neighbours are close. So are
 * those of a row in a dense region, which however is wide, or has other rows at its edge. */
static toise_status link_crowds(toise_context *context, const survey *job)
{
    const toise_matrix full = job->found->space.full;
    const double radius = widest_share * job->usual;
    double *extents = NULL;
    bool *dense = NULL;
    TOISE_SCRATCH(context, extents, job->rows);
    TOISE_SCRATCH(context, dense, job->rows);
    for (int64_t row = 0; row < job->rows; row++) {
        link_neighbors(job, row, job->gaps[row].reach < radius ? TOISE_LISTED_NEIGHBORS : 0);
    }
    for (int64_t row = 0; row < job->rows; row++) {
        const int64_t first = toise_root_of_set(job->parents, row);
        if (first != row) {
            extents[first] = fmax(extents[first], toise_row_distance(context, full, row, first));
            dense[first] = extents[first] > radius;
        }
    }
    for (int64_t row = 0; row < job->rows; row++) {
        int64_t count = 0;
        const int32_t *neighbors = toise_listed_neighbors(&job->found->neighbors, row, &count);
        for (int64_t j = 0; j < count; j++) {
            const int64_t first = toise_root_of_set(job->parents, neighbors[j]);
            if (extents[first] > 0 && !dense[first] &&
                first != toise_root_of_set(job->parents, row)) {
                dense[first] =
                    toise_row_distance(context, full, row, neighbors[j]) < extents[first];
            }
        }
    }
    dissolve(job, dense);
    return TOISE_OK;
}

/* A class may be one tight cluster, or a few. Their rows are no copies: a set is taken for such a
 * cluster if its class has no more sets than it has rows, or if it is large and large sets often
 * have several labels. */
static toise_status dissolve_clusters(toise_context *context, const survey *job)
{
    const toise_data *data = job->found->data;
    int64_t *sizes = NULL;
    int64_t *class_sets = NULL;
    bool *mixed = NULL;
    bool *cluster = NULL;
    TOISE_SCRATCH(context, sizes, job->rows);
    TOISE_SCRATCH(context, class_sets, data->class_count);
    TOISE_SCRATCH(context, mixed, job->rows);
    TOISE_SCRATCH(context, cluster, job->rows);
    for (int64_t row = 0; row < job->rows; row++) {
        const int64_t first = toise_root_of_set(job->parents, row);
        sizes[first]++;
        class_sets[data->labels[row]] += first == row;
        mixed[first] |= data->labels[row] != data->labels[first];
    }
    int64_t large = 0;
    int64_t large_mixed = 0;
    for (int64_t row = 0; row < job->rows; row++) {
        large += sizes[row] >= LARGE_SET;
        large_mixed += sizes[row] >= LARGE_SET && mixed[row];
    }
    for (int64_t row = 0; row < job->rows; row++) {
        const int64_t sets = class_sets[data->labels[row]];
        cluster[row] = sizes[row] < LARGE_SET
                           ? sets <= sizes[row]
                           : sets <= LARGE_SET || large_mixed * MIXED_ONE_IN >= large;
    }
    dissolve(job, cluster);
    return TOISE_OK;
}

toise_status link_near_copies(toise_context *context, toise_observations *found, bool *any)
{
    const toise_matrix x = found->neighbors.x;
    survey job = {.found = found, .rows = x.rows};
    double accepted = 0;
    TOISE_SCRATCH(context, job.gaps, x.rows);
    TOISE_TRY(toise_scratch_range(context, x.rows, &job.parents));
    TOISE_TRY(toise_parallel(context, (x.rows + BLOCK_ROWS - 1) / BLOCK_ROWS,
                             10.0 * TOISE_LISTED_NEIGHBORS * (double)x.rows * (double)x.columns,
                             measure_block, &job));
    TOISE_TRY(weigh_gaps(context, &job, &accepted));
    TOISE_TRY(link_crowds(context, &job));
    for (int64_t row = 0; row < x.rows; row++) {
        link_neighbors(&job, row, job.gaps[row].chance <= accepted ? job.gaps[row].inside : 0);
    }
    TOISE_TRY(dissolve_clusters(context, &job));
    for (int64_t row = 0; row < x.rows; row++) {
        *any |= job.parents[row] != row;
        toise_join_sets(found->parents, found->sets.first[row],
                        found->sets.first[job.parents[row]]);
    }
    return TOISE_OK;
}
