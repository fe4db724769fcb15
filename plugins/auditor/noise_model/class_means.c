/* How near a row is to the mean of each class, as if the row had been left out of the data.
 *
 * This is linear discriminant analysis with a shrunk covariance. Leaving a row out takes a rank-one
 * term from the scatter, so the Sherman-Morrison formula corrects each distance. Without that, a
 * wide row would always seem close to the class that it is labelled with. */
#include "steps.h"

#include <toise/kit/statistics.h>
#include <toise/learner.h>

enum { BLOCK_ROWS = 256 };

typedef struct {
    const audit_evidence *evidence;
    toise_matrix means;
    /* With groups, a row is left out together with the classmates of its group: its cell. */
    int64_t *cell_of;
    double *cell_sizes;
    toise_matrix cell_sums;

    toise_matrix factor;   /* Of the shrunk scatter; empty for the Euclidean distance. */
    toise_matrix whitened; /* The means, through that factor. */
    double kept;           /* The share of the scatter that is not shrunk. */
    double unit;           /* Multiplies a squared distance, so that about 1 is typical. */
    float *feature;
} analysis;

static toise_status sum_cells(toise_context *context, analysis *job)
{
    const toise_data *data = job->evidence->data;
    int64_t *latest = NULL; /* One more than each group's latest cell. */
    int64_t count = 0;
    TOISE_SCRATCH(context, latest, data->group_count);
    TOISE_SCRATCH(context, job->cell_of, data->x.rows);
    for (int64_t k = 0; k < data->class_count; k++) {
        const int64_t first = count;
        for (int64_t i = data->class_start[k]; i < data->class_start[k + 1]; i++) {
            int64_t *cell = &latest[data->groups[data->class_rows[i]]];
            *cell = *cell > first ? *cell : ++count;
            job->cell_of[data->class_rows[i]] = *cell - 1;
        }
    }
    TOISE_SCRATCH(context, job->cell_sizes, count);
    TOISE_TRY(toise_scratch_matrix(context, count, data->x.columns, &job->cell_sums));
    for (int64_t row = 0; row < data->x.rows; row++) {
        job->cell_sizes[job->cell_of[row]]++;
        toise_add_scaled(context, data->x.columns, 1, toise_row(data->x, row),
                         toise_row(job->cell_sums, job->cell_of[row]));
    }
    return TOISE_OK;
}

/* Writes the mean of the row's classmates outside its cell, and returns their count. */
static double left_out_mean(const analysis *job, int64_t row, double *mean)
{
    const toise_data *data = job->evidence->data;
    const double *whole = toise_row(job->means, data->labels[row]);
    const double *sum =
        data->groups ? toise_row(job->cell_sums, job->cell_of[row]) : toise_row(data->x, row);
    const double left = data->groups ? job->cell_sizes[job->cell_of[row]] : 1;
    const double others = fmax((double)data->class_sizes[data->labels[row]] - left, 1);
    for (int64_t j = 0; j < data->x.columns; j++) {
        mean[j] = whole[j] + (left * whole[j] - sum[j]) / others;
    }
    return others;
}

/* `z`, `own_mean` and job->whitened are whitened alike. */
static void judge_row(toise_context *context, const analysis *job, int64_t row, const double *z,
                      const double *own_mean, double own_size)
{
    const audit_evidence *evidence = job->evidence;
    const toise_data *data = evidence->data;
    const int64_t width = data->x.columns;
    const double *full_mean = toise_row(job->whitened, data->labels[row]);
    const double size = (double)data->class_sizes[data->labels[row]];
    const double residual2 = toise_distance2(context, width, z, full_mean);
    const double removed = job->kept * size / fmax(size - 1, 1);
    const double correction = removed / fmax(1 - removed * residual2, 1e-6);
    for (int64_t c = 0; c < evidence->width; c++) {
        const int32_t class = evidence->classes[row * evidence->width + c];
        const double *mean = c == 0 ? own_mean : toise_row(job->whitened, class);
        double distance2 = toise_distance2(context, width, z, mean);
        if (correction > 0) {
            const double along =
                (distance2 + residual2 - toise_distance2(context, width, mean, full_mean)) / 2;
            distance2 += correction * along * along;
        }
        /* The mean of a small class is uncertain, and so farther from every row. */
        distance2 /= 1 + 1 / (c == 0 ? own_size : (double)data->class_sizes[class]);
        /* Student's t, so that a far row is not sure of any class. */
        job->feature[row * evidence->width + c] =
            (float)(-2 * sqrt((double)width + 4) * log1p(job->unit * distance2));
    }
}

static toise_status judge_block(void *state, toise_context *context, int64_t block)
{
    const analysis *job = state;
    const int64_t first = block * BLOCK_ROWS;
    const toise_matrix rows = toise_rows(job->evidence->data->x, first, BLOCK_ROWS);
    toise_matrix both; /* The rows, and then their left-out means. */
    double sizes[BLOCK_ROWS];
    TOISE_TRY(toise_scratch_matrix(context, 2 * rows.rows, rows.columns, &both));
    toise_copy(rows, toise_rows(both, 0, rows.rows));
    for (int64_t i = 0; i < rows.rows; i++) {
        sizes[i] = left_out_mean(job, first + i, toise_row(both, rows.rows + i));
    }
    if (job->factor.data) {
        toise_multiply_lower(context, TOISE_BLT, job->factor, both);
    }
    for (int64_t i = 0; i < rows.rows; i++) {
        judge_row(context, job, first + i, toise_row(both, i), toise_row(both, rows.rows + i),
                  sizes[i]);
    }
    return toise_poll(context);
}

static toise_status judge_all(toise_context *context, analysis *job)
{
    const toise_matrix x = job->evidence->data->x;
    const double work = (double)x.rows * (double)x.columns * (double)(job->factor.rows + 50);
    return toise_parallel(context, (x.rows + BLOCK_ROWS - 1) / BLOCK_ROWS, work, judge_block, job);
}

/* The scatter of the rows about the means of their classes. */
static toise_status within_scatter(toise_context *context, const analysis *job,
                                   toise_matrix *scatter)
{
    const toise_data *data = job->evidence->data;
    toise_matrix room;
    TOISE_TRY(toise_scratch_matrix(context, data->x.columns, data->x.columns, scatter));
    TOISE_TRY(toise_scratch_matrix(context, BLOCK_ROWS, data->x.columns, &room));
    for (int64_t first = 0; first < data->x.rows; first += room.rows) {
        const toise_matrix residuals = toise_rows(room, 0, data->x.rows - first);
        for (int64_t i = 0; i < residuals.rows; i++) {
            toise_subtract_row(toise_rows(data->x, first + i, 1),
                               toise_row(job->means, data->labels[first + i]),
                               toise_rows(residuals, i, 1));
        }
        toise_gram_add(context, TOISE_ATB, 1, residuals, *scatter);
        TOISE_TRY(toise_poll(context));
    }
    return TOISE_OK;
}

toise_status audit_class_means(toise_context *context, const audit_evidence *evidence,
                               float *euclidean, float *mahalanobis)
{
    const toise_data *data = evidence->data;
    const double width = (double)data->x.columns;
    const double freedom = fmax((double)(data->x.rows - data->class_count), 1);
    analysis job = {.evidence = evidence, .feature = euclidean};
    toise_matrix scatter;
    toise_column_moments between;
    TOISE_TRY(toise_class_means(context, data, &job.means));
    if (data->groups) {
        TOISE_TRY(sum_cells(context, &job));
    }
    TOISE_TRY(within_scatter(context, &job, &scatter));
    TOISE_TRY(toise_measure_columns(context, job.means, &between));
    /* The floor is for classes of identical rows. */
    const double spread = toise_sum(context, data->x.columns, between.variance);
    const double variance = (toise_trace(scatter) / freedom + 1e-4 * spread) / width;
    if (!isnormal(variance)) {
        return TOISE_OK;
    }
    job.whitened = job.means;
    job.unit = 1 / (variance * (width + 4));
    TOISE_TRY(judge_all(context, &job));
    if (!mahalanobis) {
        return TOISE_OK;
    }

    const double shrinkage = fmax(width / (width + freedom), 1e-3);
    job.kept = 1 - shrinkage;
    toise_scale(context, scatter.rows * scatter.columns, job.kept, scatter.data);
    toise_add_diagonal(scatter, shrinkage * variance * freedom);
    TOISE_TRY(toise_cholesky(context, scatter));
    TOISE_TRY(toise_invert_lower(context, scatter));
    TOISE_TRY(toise_scratch_copy(context, job.means, &job.whitened));
    toise_multiply_lower(context, TOISE_BLT, scatter, job.whitened);
    job.factor = scatter;
    job.unit = freedom / (width + 4);
    job.feature = mahalanobis;
    return judge_all(context, &job);
}
