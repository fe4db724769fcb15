/* Outliers: rows that are much farther from all others than is usual in the data. */
#include "steps.h"

#include <toise/kit/statistics.h>
#include <toise/learner.h>
#include <toise/sort.h>

enum { NEAREST = 8, BLOCK_ROWS = 512 };

/* An outlier's spacing is at least this share of the radius of all the data. */
static const double least_share_of_radius = 0.75;

typedef struct {
    toise_matrix x;
    const toise_neighbor_lists *neighbors;
    double *spacing; /* The mean distance to the farther half of each row's NEAREST neighbours. */
} survey;

static toise_status measure_block(void *state, toise_context *context, int64_t block)
{
    const survey *job = state;
    const int64_t first = block * BLOCK_ROWS;
    for (int64_t i = 0; i < toise_rows(job->x, first, BLOCK_ROWS).rows; i++) {
        const int64_t row = job->neighbors->by_cell[first + i];
        int64_t count = 0;
        const int32_t *neighbors = toise_listed_neighbors(job->neighbors, row, &count);
        count = count < NEAREST ? count : NEAREST;
        const int64_t half = count / 2;
        for (int64_t j = half; j < count; j++) {
            job->spacing[row] +=
                toise_row_distance(context, job->x, row, neighbors[j]) / (double)(count - half);
        }
    }
    return TOISE_OK;
}

/* The upper quartile, plus 1.5 interquartile ranges. */
static toise_status tukey_fence(toise_context *context, int64_t count, const double *values,
                                double *fence)
{
    toise_matrix sorted;
    TOISE_TRY(toise_scratch_copy(context, toise_view(values, 1, count), &sorted));
    toise_sort_rising(count, sorted.data);
    const double upper = sorted.data[3 * count / 4];
    *fence = upper + 1.5 * (upper - sorted.data[count / 4]);
    return TOISE_OK;
}

/* An outlier has an unusual spacing, which is not small beside the `radius` of all the data. Its
 * ratio to its neighbours' spacing is unusual too, so a sparse region is not all outliers. */
static toise_status find_outliers(toise_context *context, const survey *job, double radius,
                                  int64_t dimensions, bool *outlier)
{
    const int64_t rows = job->x.rows;
    double *ratios = NULL;
    TOISE_SCRATCH(context, ratios, rows);
    for (int64_t i = 0; i < rows; i++) {
        const int64_t row = job->neighbors->by_cell[i];
        double around[TOISE_LISTED_NEIGHBORS] = {0};
        int64_t count = 0;
        const int32_t *neighbors = toise_listed_neighbors(job->neighbors, row, &count);
        for (int64_t j = 0; j < count; j++) {
            around[j] = job->spacing[neighbors[j]];
        }
        const double usual = count > 0 ? toise_median(count, around) : 0;
        ratios[row] = job->spacing[row] / fmax(usual, 1e-6 * radius);
    }
    /* In few dimensions, the tail of any class is far from its neighbours. */
    const double least_ratio = 1.1 + 4 / sqrt((double)dimensions);
    double far = 0;
    double isolated = 0;
    TOISE_TRY(tukey_fence(context, rows, job->spacing, &far));
    TOISE_TRY(tukey_fence(context, rows, ratios, &isolated));
    for (int64_t row = 0; row < rows; row++) {
        outlier[row] = job->spacing[row] > fmax(far, least_share_of_radius * radius) &&
                       ratios[row] > fmax(isolated, least_ratio);
    }
    return TOISE_OK;
}

toise_status audit_find_outliers(toise_context *context, toise_matrix x,
                                 const toise_neighbor_lists *neighbors, bool *outlier)
{
    survey job = {.x = x, .neighbors = neighbors};
    toise_column_moments moments;
    TOISE_SCRATCH(context, job.spacing, x.rows);
    TOISE_TRY(toise_parallel(context, (x.rows + BLOCK_ROWS - 1) / BLOCK_ROWS,
                             10.0 * NEAREST * (double)x.rows * (double)x.columns, measure_block,
                             &job));
    TOISE_TRY(toise_measure_columns(context, x, &moments));
    const double radius = sqrt(toise_sum(context, x.columns, moments.variance));
    return radius > 0 ? find_outliers(context, &job, radius, moments.varying_count, outlier)
                      : TOISE_OK;
}
