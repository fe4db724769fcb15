/* A column has a trend if its slope in a linear regression on all the columns is far beyond chance,
 * and its partial residuals rise at about that slope through the whole of its range. */
#include "trend.h"

#include <string.h>

enum { COLUMN, SLOPE, LEAST, GREATEST, IS_CLOCK, TREND_FIELDS };

enum {
    MOST_ROWS = 4000, /* Evenly spaced rows stand for more. */
    MOST_COLUMNS = 400,
    ROWS_FOR_A_COLUMN = 4,
    BINS = 5, /* Of equal width. */
    /* A column with a long tail has few rows in some bin, and shows no trend out there. */
    FEWEST_IN_BIN = 3,
    BINNED_ONE_IN = 100,
};

/* On columns of variance 1. It shares a slope among columns that repeat each other. */
static const double ridge = 1e-3;
static const double least_t_statistic = 5;
/* From bin to bin, the slope is never clearly less than this share of the whole one. */
static const double least_local_slope = 0.5;
static const double least_clock_correlation = 0.95;
/* A line that scales the targets stays above this share of its last height, or dividing by it would
 * magnify the noise. */
static const double least_height = 0.1;

/* All are standardised, with 0 for a gap, and multiplied by the root of the row's weight. */
typedef struct {
    int64_t spacing;
    double *roots;      /* Of the weights, which have a mean of 1. */
    toise_matrix x;     /* A row for each of the data's columns. */
    double *deviations; /* Of those columns. */
    double *residuals;
    double target_deviation;
    double noise; /* The variance of the residuals. */
    toise_matrix slopes;
    toise_matrix inverse; /* Of the regression's matrix. */
} regression;

/* Returns the deviation. */
static double standardize(const regression *self, toise_matrix column, double *result)
{
    const int64_t count = self->x.columns;
    double total = 0;
    double mean = 0;
    for (int64_t i = 0; i < count; i++) {
        result[i] = *toise_row(column, i * self->spacing);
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

static toise_status take_sample(toise_context *context, const toise_data *data, regression *self)
{
    self->spacing = 1 + data->x.rows / MOST_ROWS;
    const int64_t count = (data->x.rows + self->spacing - 1) / self->spacing;
    TOISE_SCRATCH(context, self->roots, count);
    TOISE_SCRATCH(context, self->residuals, count);
    TOISE_SCRATCH(context, self->deviations, data->x.columns);
    TOISE_TRY(toise_scratch_matrix(context, data->x.columns, count, &self->x));
    for (int64_t i = 0; i < count; i++) {
        self->roots[i] = toise_row_weight(data, i * self->spacing);
    }
    toise_scale(context, count, (double)count / toise_sum(context, count, self->roots),
                self->roots);
    toise_sqrt(context, count, self->roots);
    for (int64_t j = 0; j < data->x.columns; j++) {
        self->deviations[j] =
            standardize(self, toise_columns(data->x, j, 1), toise_row(self->x, j));
    }
    self->target_deviation =
        standardize(self, toise_view(data->targets, data->x.rows, 1), self->residuals);
    return TOISE_OK;
}

static toise_status regress(toise_context *context, regression *self)
{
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

static bool is_significant(const toise_context *context, const regression *self, int64_t column)
{
    const double *row = toise_row(self->inverse, column);
    const double shrinkage =
        ridge * (double)self->x.columns * toise_dot(context, self->x.rows, row, row);
    return fabs(self->slopes.data[column]) >
           least_t_statistic * sqrt(self->noise * fabs(row[column] - shrinkage));
}

/* Compares the mean residuals of neighbouring bins. `trend` has the column's range. */
static bool is_steady(const toise_data *data, const regression *self, const double *trend)
{
    const int64_t column = (int64_t)trend[COLUMN];
    const double slope = self->slopes.data[column];
    double weights[BINS] = {0};
    double positions[BINS] = {0};
    double residuals[BINS] = {0};
    for (int64_t i = 0; i < self->x.columns; i++) {
        const double share = (toise_row(data->x, i * self->spacing)[column] - trend[LEAST]) /
                             (trend[GREATEST] - trend[LEAST]);
        if (!isnan(share)) {
            const int bin = (int)fmin(BINS - 1, share * BINS);
            weights[bin] += self->roots[i] * self->roots[i];
            positions[bin] += self->roots[i] * toise_row(self->x, column)[i];
            residuals[bin] += self->roots[i] * self->residuals[i];
        }
    }
    const double fewest = fmax(FEWEST_IN_BIN, (double)self->x.columns / BINNED_ONE_IN);
    bool steady = weights[0] >= fewest;
    for (int b = 1; steady && b < BINS; b++) {
        const double run = positions[b] / weights[b] - positions[b - 1] / weights[b - 1];
        const double excess = residuals[b] / weights[b] - residuals[b - 1] / weights[b - 1];
        const double chance = 2 * sqrt(self->noise * (1 / weights[b] + 1 / weights[b - 1]));
        steady = weights[b] >= fewest &&
                 1 + excess / (slope * run) + chance / fabs(slope * run) > least_local_slope;
    }
    return steady;
}

static void measure_range(toise_matrix x, double *trend)
{
    trend[LEAST] = INFINITY;
    trend[GREATEST] = -INFINITY;
    for (int64_t i = 0; i < x.rows; i++) {
        trend[LEAST] = fmin(trend[LEAST], toise_row(x, i)[(int64_t)trend[COLUMN]]);
        trend[GREATEST] = fmax(trend[GREATEST], toise_row(x, i)[(int64_t)trend[COLUMN]]);
    }
}

static toise_status collect_trends(toise_context *context, const toise_data *data, bool clocks,
                                   toise_matrix *trends)
{
    regression fit;
    double *times = NULL;
    TOISE_TRY(take_sample(context, data, &fit));
    TOISE_TRY(regress(context, &fit));
    const int64_t count = fit.x.columns;
    TOISE_SCRATCH(context, times, count);
    if (clocks && data->times) {
        standardize(&fit, toise_view(data->times, data->x.rows, 1), times);
    }
    for (int64_t j = 0; j < data->x.columns; j++) {
        if (!is_significant(context, &fit, j)) {
            continue;
        }
        double *trend = toise_row(*trends, trends->rows);
        trend[COLUMN] = (double)j;
        trend[SLOPE] = fit.slopes.data[j] * fit.target_deviation / fit.deviations[j];
        trend[IS_CLOCK] = fabs(toise_dot(context, count, times, toise_row(fit.x, j))) >
                          least_clock_correlation * (double)count;
        if (clocks && trend[IS_CLOCK] == 0) {
            continue; /* Columns that wander through time seem to explain each other. */
        }
        measure_range(data->x, trend);
        trends->rows += isfinite(trend[SLOPE]) && is_steady(data, &fit, trend);
    }
    return TOISE_OK;
}

toise_status find_trends(toise_context *context, const toise_data *data, bool clocks,
                         toise_matrix *trends)
{
    const int64_t columns = data->x.columns;
    *trends = (toise_matrix){0};
    if (columns > MOST_COLUMNS || data->x.rows < ROWS_FOR_A_COLUMN * columns) {
        return TOISE_OK;
    }
    TOISE_TRY(toise_scratch_matrix(context, columns, TREND_FIELDS, trends));
    trends->rows = 0;
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, collect_trends(context, data, clocks, trends));
}

/* Keeps the trends that `others` has too, with a slope that is about the same. */
static void keep_shared(toise_matrix *trends, toise_matrix others)
{
    const toise_matrix all = *trends;
    trends->rows = 0;
    for (int64_t t = 0; t < all.rows; t++) {
        for (int64_t o = 0; o < others.rows; o++) {
            const double ratio = toise_row(all, t)[SLOPE] / toise_row(others, o)[SLOPE];
            if (toise_row(all, t)[COLUMN] == toise_row(others, o)[COLUMN] &&
                fmin(ratio, 1 / ratio) > least_local_slope) {
                memmove(toise_row(*trends, trends->rows++), toise_row(all, t),
                        TREND_FIELDS * sizeof(double));
                break;
            }
        }
    }
}

void keep_lasting_trends(toise_matrix *earlier, toise_matrix *all)
{
    keep_shared(earlier, *all);
    keep_shared(all, *earlier);
}

toise_status continue_trends(toise_context *context, toise_matrix trends, toise_matrix *x,
                             double *sums)
{
    if (trends.rows > 0) {
        TOISE_TRY(toise_scratch_copy(context, *x, x));
    }
    for (int64_t t = 0; t < trends.rows; t++) {
        const double *trend = toise_row(trends, t);
        const double width = trend[GREATEST] - trend[LEAST];
        for (int64_t i = 0; i < x->rows; i++) {
            double *cell = toise_row(*x, i) + (int64_t)trend[COLUMN];
            if (isnan(*cell)) {
                continue;
            }
            const double reached =
                toise_clamp(*cell, trend[LEAST] - width, trend[GREATEST] + width);
            *cell = toise_clamp(*cell, trend[LEAST], trend[GREATEST]);
            sums[i] += trend[SLOPE] * (reached - (trend[IS_CLOCK] != 0 ? trend[GREATEST] : *cell));
        }
    }
    return TOISE_OK;
}

/* The line's last height if the other columns' effects grow in proportion to it, and otherwise 0.
 * This is Tukey's test of additivity (1949). The residuals are regressed on the product of those
 * effects and the line's relative rise, with a slope of 1 if they grow so, and of 0 if they add. */
static toise_status find_level(toise_context *context, const toise_data *data, const double *sums,
                               double *level)
{
    regression fit;
    TOISE_TRY(take_sample(context, data, &fit));
    TOISE_TRY(regress(context, &fit));
    const int64_t count = fit.x.columns;
    double mean_target = 0;
    double mean_sum = 0;
    for (int64_t i = 0; i < count; i++) {
        const double share = fit.roots[i] * fit.roots[i] / (double)count;
        mean_target += share * data->targets[i * fit.spacing];
        mean_sum += share * sums[i * fit.spacing];
    }
    double products = 0;
    double squares = 0;
    for (int64_t i = 0; i < count; i++) {
        const double rise = sums[i * fit.spacing] - mean_sum;
        const double beside_line = data->targets[i * fit.spacing] - mean_target - rise;
        const double effects = fit.roots[i] * beside_line / fit.target_deviation - fit.residuals[i];
        const double growth = effects * rise / mean_target;
        products += growth * fit.residuals[i];
        squares += growth * growth;
    }
    const double chance = 2 * sqrt(fit.noise / squares);
    const bool grows = products / squares > fmax(0.5, chance);
    *level = grows && mean_target > 0 ? fmax(mean_target - mean_sum, 0) : 0;
    return TOISE_OK;
}

static double relative_height(double level, double sum)
{
    return fmax(1 + sum / level, least_height);
}

toise_status remove_trends(toise_context *context, toise_matrix trends, const toise_data **data,
                           double *level)
{
    toise_data description = **data;
    toise_data *steady = NULL;
    double *sums = NULL;
    double *targets = NULL;
    TOISE_SCRATCH(context, sums, description.x.rows);
    TOISE_SCRATCH(context, targets, description.x.rows);
    toise_matrix clamped = description.x;
    TOISE_TRY(continue_trends(context, trends, &clamped, sums));
    *level = 0;
    if (trends.rows > 0) {
        TOISE_TRY(find_level(context, *data, sums, level));
    }
    for (int64_t i = 0; i < description.x.rows; i++) {
        targets[i] = *level > 0 ? description.targets[i] / relative_height(*level, sums[i])
                                : description.targets[i] - sums[i];
    }
    description.targets = targets;
    TOISE_HOLD(context, steady, toise_data_new(context, &description, &steady));
    *data = steady;
    return TOISE_OK;
}

void restore_trends(double level, const double *sums, toise_matrix predictions)
{
    for (int64_t i = 0; i < predictions.rows; i++) {
        double *value = toise_row(predictions, i);
        *value = level > 0 ? *value * relative_height(level, sums[i]) : *value + sums[i];
    }
}

toise_status open_trends(toise_context *context, const toise_opening *opening, toise_matrix *trends,
                         double *level)
{
    if (toise_map_find(opening->state, "trends") < 0) {
        return TOISE_OK;
    }
    toise_value stored;
    TOISE_TRY(toise_expect(context, opening->state, "trend_level", TOISE_NUMBER, &stored));
    *level = stored.number;
    TOISE_TRY(toise_expect_matrix(context, opening->state, "trends", -1, TREND_FIELDS, trends));
    for (int64_t t = 0; t < trends->rows; t++) {
        const double column = toise_row(*trends, t)[COLUMN];
        if (!(column >= 0 && column < (double)opening->inputs)) {
            return TOISE_FAIL(context, TOISE_INVALID, "\"trends\" holds %g, which is no column",
                              column);
        }
    }
    return TOISE_OK;
}
