/* Means, variances and scatter matrices. */
#include <toise/kit/statistics.h>

#include "statistics/rounding.h"

#include <toise/linalg.h>
#include <toise/parallel.h>
#include <toise/vector.h>

enum { TILE_ROWS = 512 };

/* Sums are taken about the first row, so a constant column gives its own value. */
static void mean_of(toise_matrix x, int64_t count, const int64_t *rows, double *restrict mean)
{
    const double *first = toise_row(x, rows ? rows[0] : 0);
    for (int64_t i = 1; i < count; i++) {
        const double *row = toise_row(x, rows ? rows[i] : i);
        for (int64_t j = 0; j < x.columns; j++) {
            mean[j] += row[j] - first[j];
        }
    }
    for (int64_t j = 0; j < x.columns; j++) {
        mean[j] = first[j] + mean[j] / (double)count;
    }
}

/* Returns the total weight. */
static double weighted_mean_of(toise_matrix x, int64_t count, const int64_t *rows,
                               const double *weights, double *restrict mean)
{
    /* A light row may lie far from the rest, so the sums are taken about the heaviest. */
    int64_t heaviest = rows ? rows[0] : 0;
    double total = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = rows ? rows[i] : i;
        heaviest = weights[row] > weights[heaviest] ? row : heaviest;
        total += weights[row];
    }
    const double *origin = toise_row(x, heaviest);
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = rows ? rows[i] : i;
        const double share = weights[row] / total;
        for (int64_t j = 0; j < x.columns; j++) {
            mean[j] += share * (toise_row(x, row)[j] - origin[j]);
        }
    }
    for (int64_t j = 0; j < x.columns; j++) {
        mean[j] += origin[j];
    }
    return total;
}

static inline void add_squares(int64_t count, const double *row, const double *mean, double weight,
                               double *restrict sums)
{
    for (int64_t j = 0; j < count; j++) {
        sums[j] += weight * (row[j] - mean[j]) * (row[j] - mean[j]);
    }
}

static bool varies(toise_matrix x, int64_t column)
{
    for (int64_t i = 1; i < x.rows; i++) {
        if (toise_row(x, i)[column] != x.data[column]) {
            return true;
        }
    }
    return false;
}

toise_status toise_measure_columns(toise_context *context, toise_matrix x,
                                   toise_column_moments *moments)
{
    return toise_measure_weighted(context, x, NULL, moments);
}

toise_status toise_measure_weighted(toise_context *context, toise_matrix x, const double *weights,
                                    toise_column_moments *moments)
{
    *moments = (toise_column_moments){0};
    TOISE_SCRATCH(context, moments->mean, x.columns);
    TOISE_SCRATCH(context, moments->variance, x.columns);
    TOISE_SCRATCH(context, moments->varying, x.columns);
    const double *mean = moments->mean;
    double *restrict variance = moments->variance;
    double mean_weight = 1;
    if (weights) {
        mean_weight = weighted_mean_of(x, x.rows, NULL, weights, moments->mean) / (double)x.rows;
    } else {
        mean_of(x, x.rows, NULL, moments->mean);
    }
    for (int64_t i = 0; i < x.rows; i++) {
        const double *row = toise_row(x, i);
        if (weights) {
            add_squares(x.columns, row, mean, weights[i] / mean_weight, variance);
        } else {
            add_squares(x.columns, row, mean, 1, variance); /* Inlined, it saves the product. */
        }
    }
    for (int64_t j = 0; j < x.columns; j++) {
        variance[j] /= (double)x.rows;
        if (variance[j] == 0 ? !varies(x, j) : is_only_rounding(sqrt(variance[j]), mean[j])) {
            variance[j] = 0;
            continue;
        }
        if (!(variance[j] >= DBL_MIN && variance[j] <= DBL_MAX)) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "the values in column %lld are too %s to square: change their unit",
                              (long long)j + 1, variance[j] < 1 ? "small" : "large");
        }
        moments->varying[moments->varying_count++] = j;
    }
    return TOISE_OK;
}

toise_status toise_class_means(toise_context *context, const toise_data *data, toise_matrix *means)
{
    TOISE_TRY(toise_scratch_matrix(context, data->class_count, data->x.columns, means));
    for (int64_t k = 0; k < data->class_count; k++) {
        const int64_t *rows = data->class_rows + data->class_start[k];
        if (data->weights) {
            weighted_mean_of(data->x, data->class_sizes[k], rows, data->weights,
                             toise_row(*means, k));
        } else {
            mean_of(data->x, data->class_sizes[k], rows, toise_row(*means, k));
        }
    }
    return TOISE_OK;
}

typedef struct {
    toise_matrix x;
    int64_t count;
    const int64_t *rows;
    const double *center;
    int64_t lanes;
    toise_matrix *sums; /* One for each lane. */
} scattering;

static toise_status scatter_lane(void *state, toise_context *context, int64_t lane)
{
    const scattering *job = state;
    const int64_t start = job->count * lane / job->lanes;
    const int64_t end = job->count * (lane + 1) / job->lanes;
    toise_matrix room;
    TOISE_TRY(toise_scratch_matrix(context, end - start < TILE_ROWS ? end - start : TILE_ROWS,
                                   job->x.columns, &room));
    for (int64_t first = start; first < end; first += TILE_ROWS) {
        const toise_matrix tile = toise_rows(room, 0, end - first);
        for (int64_t i = 0; i < tile.rows; i++) {
            const int64_t row = job->rows ? job->rows[first + i] : first + i;
            toise_subtract_row(toise_rows(job->x, row, 1), job->center, toise_rows(tile, i, 1));
        }
        toise_gram_add(context, TOISE_ATB, 1, tile, job->sums[lane]);
        TOISE_TRY(toise_poll(context));
    }
    return TOISE_OK;
}

static toise_status scatter_lanes(toise_context *context, scattering *job, toise_matrix scatter)
{
    const int64_t width = scatter.rows;
    const double work = (double)job->count * (double)width * (double)width;
    /* With few rows for the width, BLAS shares one sum better than lanes share several. */
    job->lanes = job->count > 4 * width ? toise_lanes(context, work) : 1;
    TOISE_SCRATCH(context, job->sums, job->lanes);
    job->sums[0] = scatter;
    for (int64_t lane = 1; lane < job->lanes; lane++) {
        TOISE_TRY(toise_scratch_matrix(context, width, width, &job->sums[lane]));
    }
    TOISE_TRY(toise_parallel(context, job->lanes, work, scatter_lane, job));
    for (int64_t lane = 1; lane < job->lanes; lane++) {
        for (int64_t i = 0; i < width; i++) {
            toise_add_scaled(context, i + 1, 1, toise_row(job->sums[lane], i),
                             toise_row(scatter, i));
        }
    }
    toise_mirror(scatter);
    return TOISE_OK;
}

toise_status toise_add_scatter(toise_context *context, toise_matrix x, int64_t count,
                               const int64_t *rows, const double *center, toise_matrix scatter)
{
    scattering job = {.x = x, .count = count, .rows = rows, .center = center};
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, scatter_lanes(context, &job, scatter));
}

toise_status toise_restore_constant(toise_context *context, const toise_column_moments *moments,
                                    int64_t width, toise_matrix components, toise_matrix *restored)
{
    TOISE_TRY(toise_scratch_matrix(context, width, components.columns, restored));
    for (int64_t i = 0; i < moments->varying_count; i++) {
        toise_copy(toise_rows(components, i, 1), toise_rows(*restored, moments->varying[i], 1));
    }
    return TOISE_OK;
}
