#include "regression.h"

#include <toise/random.h>

enum { MOST_ROWS = 4000 };

/* On columns of variance 1. It shares a slope among columns that repeat each other. */
static const double ridge = 1e-3;
static const double least_t_statistic = 5;
static const double least_calendar_correlation = 0.985; /* That of six months. */

/* Returns the deviation. */
static double standardize(const regression *self, toise_matrix column, double *result)
{
    const int64_t count = self->x.columns;
    double total = 0;
    double mean = 0;
    for (int64_t i = 0; i < count; i++) {
        result[i] = *toise_row(column, self->rows[i]);
        const double weight = self->roots[i] * self->roots[i];
        if (!isnan(result[i])) {
            total += weight;
            mean += (result[i] - mean) * weight / total;
        }
    }
    double squares = 0;
    for (int64_t i = 0; i < count; i++) {
        result[i] = isnan(result[i]) ? 0 : self->roots[i] * (result[i] - mean);
        squares += result[i] * result[i];
    }
    const double deviation = sqrt(squares / (double)count);
    for (int64_t i = 0; i < count; i++) {
        result[i] = isnormal(deviation) ? result[i] / deviation : 0;
    }
    return deviation;
}

static toise_status take_sample(toise_context *context, const toise_data *data,
                                const double *targets, regression *self)
{
    const int64_t spacing = 1 + data->x.rows / MOST_ROWS;
    const int64_t count = data->x.rows / spacing;
    TOISE_SCRATCH(context, self->rows, count);
    TOISE_SCRATCH(context, self->roots, count);
    TOISE_SCRATCH(context, self->residuals, count);
    TOISE_SCRATCH(context, self->deviations, data->x.columns);
    TOISE_TRY(toise_scratch_matrix(context, data->x.columns, count, &self->x));
    for (int64_t i = 0; i < count; i++) {
        /* At exact steps, it could be the same store in each day of a panel. */
        self->rows[i] = i * spacing + (int64_t)(toise_mix(0, (uint64_t)i) % (uint64_t)spacing);
        self->roots[i] = toise_row_weight(data, self->rows[i]);
    }
    toise_scale(context, count, (double)count / toise_sum(context, count, self->roots),
                self->roots);
    toise_sqrt(context, count, self->roots);
    for (int64_t j = 0; j < data->x.columns; j++) {
        self->deviations[j] =
            standardize(self, toise_columns(data->x, j, 1), toise_row(self->x, j));
    }
    self->target_deviation =
        standardize(self, toise_view(targets, data->x.rows, 1), self->residuals);
    return TOISE_OK;
}

static toise_status correlate_with_times(toise_context *context, const toise_data *data,
                                         regression *self)
{
    const int64_t count = self->x.columns;
    double *times = NULL;
    TOISE_SCRATCH(context, times, count);
    TOISE_SCRATCH(context, self->time_correlations, self->x.rows);
    if (data->times) {
        standardize(self, toise_view(data->times, data->x.rows, 1), times);
    }
    for (int64_t j = 0; j < self->x.rows; j++) {
        self->time_correlations[j] =
            toise_dot(context, count, times, toise_row(self->x, j)) / (double)count;
    }
    return TOISE_OK;
}

/* Whether a column moves with the times, and never against them. */
static bool is_calendar(const toise_data *data, const regression *self, int64_t column)
{
    bool rises = self->time_correlations[column] > least_calendar_correlation;
    for (int64_t i = 1; rises && i < self->x.columns; i++) {
        const int64_t a = self->rows[i - 1];
        const int64_t b = self->rows[i];
        const double change = toise_row(data->x, b)[column] - toise_row(data->x, a)[column];
        rises = change * (data->times[b] - data->times[a]) >= 0;
    }
    return rises;
}

/* Beside under a year of dates, the number of the month rises as the time does. It would blur the
 * time's slope, or share it and then fall back in January. So only the best such column stays. Of
 * equals, whole numbers give way, as the day of the year is one. */
static void choose_clock(const toise_data *data, regression *self)
{
    double best = -INFINITY;
    self->clock = -1;
    for (int64_t j = 0; j < self->x.rows; j++) {
        if (!is_calendar(data, self, j)) {
            continue;
        }
        const double first = toise_row(data->x, 0)[j];
        const double merit = self->time_correlations[j] - (first == floor(first) ? 1e-9 : 0);
        const int64_t loser = merit > best ? self->clock : j;
        if (merit > best) {
            best = merit;
            self->clock = j;
        }
        if (loser >= 0) {
            toise_fill(toise_rows(self->x, loser, 1), 0);
        }
    }
}

toise_status regress(toise_context *context, const toise_data *data, const double *targets,
                     regression *self)
{
    TOISE_TRY(take_sample(context, data, targets, self));
    TOISE_TRY(correlate_with_times(context, data, self));
    choose_clock(data, self);
    const int64_t columns = self->x.rows;
    const int64_t count = self->x.columns;
    const toise_matrix residuals = toise_view(self->residuals, count, 1);
    TOISE_TRY(toise_scratch_matrix(context, columns, columns, &self->inverse));
    TOISE_TRY(toise_scratch_matrix(context, columns, 1, &self->slopes));
    toise_gram(context, TOISE_ABT, self->x, self->inverse);
    toise_add_diagonal(self->inverse, ridge * (double)count);
    TOISE_TRY(toise_cholesky(context, self->inverse));
    toise_multiply(context, TOISE_AB, self->x, residuals, self->slopes);
    toise_solve_cholesky(context, self->inverse, self->slopes);
    toise_multiply_add(context, TOISE_ATB, -1, self->x, self->slopes, residuals);
    self->noise =
        toise_dot(context, count, self->residuals, self->residuals) / (double)(count - columns);
    return toise_invert_cholesky(context, self->inverse);
}

bool is_significant(const toise_context *context, const regression *self, int64_t column)
{
    const double *row = toise_row(self->inverse, column);
    const double shrinkage =
        ridge * (double)self->x.columns * toise_dot(context, self->x.rows, row, row);
    return fabs(self->slopes.data[column]) >
           least_t_statistic * sqrt(self->noise * fabs(row[column] - shrinkage));
}
