/* Near-duplicates and outliers: rows that are much nearer to another row, or much farther from all
 * others, than is usual in the data. Neither depends on the labels. */
#include "statistics/sort.h"
#include "steps.h"

#include <math.h>
#include <toise/kit/statistics.h>
#include <toise/learner.h>

enum { NEAREST = 8, BLOCK_ROWS = 512 };

typedef struct {
    toise_matrix x;
    const audit_neighbors *neighbors;
    int64_t count;          /* Of the neighbours that are used: NEAREST, unless rows are few. */
    toise_matrix distances; /* To each of them, over all the columns. */
    double *spacing;        /* The mean of the farther half of each row's distances. */
} survey;

static toise_status measure_block(void *state, toise_context *context, int64_t block)
{
    const survey *job = state;
    const int64_t first = block * BLOCK_ROWS;
    const int64_t half = job->count / 2;
    for (int64_t i = 0; i < toise_rows(job->x, first, BLOCK_ROWS).rows; i++) {
        const int64_t row = job->neighbors->by_cell[first + i];
        double *distances = toise_row(job->distances, row);
        for (int64_t j = 0; j < job->count; j++) {
            const int32_t other = job->neighbors->rows[row * AUDIT_NEIGHBORS + j];
            distances[j] = sqrt(toise_distance2(context, job->x.columns, toise_row(job->x, row),
                                                toise_row(job->x, other)));
        }
        job->spacing[row] =
            toise_sum(context, job->count - half, distances + half) / (double)(job->count - half);
    }
    return TOISE_OK;
}

static int64_t first_of_set(int64_t *parents, int64_t row)
{
    while (parents[row] != row) {
        row = parents[row] = parents[parents[row]];
    }
    return row;
}

/* Two rows are near-duplicates if their distance is a small fraction of the spacing around them,
 * or of the usual spacing if that is less. In few dimensions rows come close by chance, so the
 * fraction is smaller there. */
static void find_duplicates(const survey *job, double usual, int64_t dimensions, int64_t *first)
{
    const double fraction = fmin(0.15, pow(2e-5, 1 / fmax((double)dimensions, 1)));
    for (int64_t row = 0; row < job->x.rows; row++) {
        first[row] = row;
    }
    for (int64_t row = 0; row < job->x.rows; row++) {
        /* In a crowd of near-copies the spacing itself is tiny, hence the lower bound. */
        const double radius = fraction * fmax(fmin(job->spacing[row], usual), usual / 10);
        for (int64_t j = 0; j < job->count; j++) {
            if (toise_row(job->distances, row)[j] <= radius) {
                const int64_t a = first_of_set(first, row);
                const int64_t b =
                    first_of_set(first, job->neighbors->rows[row * AUDIT_NEIGHBORS + j]);
                first[a > b ? a : b] = a > b ? b : a;
            }
        }
    }
    /* A parent is an earlier row, and so is settled before its children. */
    for (int64_t row = 0; row < job->x.rows; row++) {
        const int64_t parent = first[row];
        first[row] = parent == row ? -1 : first[parent] < 0 ? parent : first[parent];
    }
}

/* The upper quartile, plus 1.5 interquartile ranges. */
static toise_status tukey_fence(toise_context *context, int64_t count, const double *values,
                                double *fence)
{
    toise_matrix sorted;
    TOISE_TRY(toise_scratch_copy(context, toise_view(values, 1, count), &sorted));
    sort_rising(count, sorted.data);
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
        double around[AUDIT_NEIGHBORS];
        int64_t count = 0;
        const int32_t *neighbors = audit_neighbors_of(job->neighbors, row, &count);
        for (int64_t j = 0; j < count; j++) {
            around[j] = job->spacing[neighbors[j]];
        }
        ratios[row] = job->spacing[row] / fmax(toise_median(count, around), 1e-6 * radius);
    }
    /* In few dimensions, the tail of any class is far from its neighbours. */
    const double least_ratio = 1.1 + 4 / sqrt((double)dimensions);
    double far = 0;
    double isolated = 0;
    TOISE_TRY(tukey_fence(context, rows, job->spacing, &far));
    TOISE_TRY(tukey_fence(context, rows, ratios, &isolated));
    for (int64_t row = 0; row < rows; row++) {
        outlier[row] = job->spacing[row] > fmax(far, radius * 0.75) &&
                       ratios[row] > fmax(isolated, least_ratio);
    }
    return TOISE_OK;
}

toise_status audit_find_anomalies(toise_context *context, toise_matrix x,
                                  const audit_neighbors *neighbors, int64_t *duplicate_of,
                                  bool *outlier)
{
    survey job = {.x = x, .neighbors = neighbors, .count = x.rows > NEAREST ? NEAREST : x.rows - 1};
    TOISE_TRY(toise_scratch_matrix(context, x.rows, job.count, &job.distances));
    TOISE_SCRATCH(context, job.spacing, x.rows);
    TOISE_TRY(toise_parallel(context, (x.rows + BLOCK_ROWS - 1) / BLOCK_ROWS,
                             10.0 * NEAREST * (double)x.rows * (double)x.columns, measure_block,
                             &job));
    toise_matrix spacings;
    toise_column_moments moments;
    TOISE_TRY(toise_scratch_copy(context, toise_view(job.spacing, 1, x.rows), &spacings));
    TOISE_TRY(toise_measure_columns(context, x, &moments));
    find_duplicates(&job, toise_median(x.rows, spacings.data), moments.varying_count, duplicate_of);
    const double radius = sqrt(toise_sum(context, x.columns, moments.variance));
    return radius > 0 ? find_outliers(context, &job, radius, moments.varying_count, outlier)
                      : TOISE_OK;
}
