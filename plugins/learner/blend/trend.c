/* A column has a trend if its slope in a linear regression on all the columns is far beyond chance,
 * and its partial residuals rise at about that slope through the whole of its range. */
#include "trend.h"

#include "regression.h"
#include "shift.h"

#include <string.h>

enum { COLUMN, SLOPE, LEAST, GREATEST, KIND, TREND_FIELDS };
enum { PLAIN, CLOCK, SHIFT };

enum {
    MOST_COLUMNS = 400,
    ROWS_FOR_A_COLUMN = 4,
    BINS = 5, /* Of equal width. */
    /* A column with a long tail has few rows in some bin, and shows no trend out there. */
    FEWEST_IN_BIN = 3,
    BINNED_ONE_IN = 100,
};

/* From bin to bin, the slope is never clearly less than this share of the whole one. */
static const double least_local_slope = 0.5;
static const double least_clock_correlation = 0.95;
/* A line that scales the targets stays above this share of its last height, or dividing by it would
 * magnify the noise. */
static const double least_height = 0.1;

/* Compares the mean residuals of neighbouring bins. Each has its own noise, since that of the whole
 * regression would include the very bend that is sought. `trend` has the column's range. */
static bool is_steady(const toise_data *data, const regression *self, const double *trend)
{
    const int64_t column = (int64_t)trend[COLUMN];
    const double slope = self->slopes.data[column];
    double weights[BINS] = {0};
    double positions[BINS] = {0};
    double residuals[BINS] = {0};
    double squares[BINS] = {0};
    for (int64_t i = 0; i < self->x.columns; i++) {
        const double share = (toise_row(data->x, self->rows[i])[column] - trend[LEAST]) /
                             (trend[GREATEST] - trend[LEAST]);
        if (!isnan(share)) {
            const int bin = (int)fmin(BINS - 1, share * BINS);
            weights[bin] += self->roots[i] * self->roots[i];
            positions[bin] += self->roots[i] * toise_row(self->x, column)[i];
            residuals[bin] += self->roots[i] * self->residuals[i];
            squares[bin] += self->residuals[i] * self->residuals[i];
        }
    }
    double variances[BINS]; /* Of the means. */
    for (int b = 0; b < BINS; b++) {
        variances[b] = fabs(squares[b] - residuals[b] * residuals[b] / weights[b]) /
                       (weights[b] * (weights[b] - 1));
    }
    const double fewest = fmax(FEWEST_IN_BIN, (double)self->x.columns / BINNED_ONE_IN);
    bool steady = weights[0] >= fewest;
    for (int b = 1; steady && b < BINS; b++) {
        const double run = positions[b] / weights[b] - positions[b - 1] / weights[b - 1];
        const double excess = residuals[b] / weights[b] - residuals[b - 1] / weights[b - 1];
        const double chance = 2 * sqrt(variances[b] + variances[b - 1]);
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

/* Adds a shift of the level, if there is one, and then leaves in `fit` the regression without it.
 */
static toise_status add_shift(toise_context *context, const toise_data *data, regression *fit,
                              toise_matrix *trends)
{
    shift found;
    TOISE_TRY(find_shift(context, data, fit, &found));
    if (found.height != 0) {
        double *trend = toise_row(*trends, trends->rows++);
        trend[COLUMN] = (double)found.column;
        trend[SLOPE] = found.height / (found.after - found.before);
        trend[LEAST] = found.before;
        trend[GREATEST] = found.after;
        trend[KIND] = SHIFT;
    }
    return TOISE_OK;
}

static toise_status collect_trends(toise_context *context, const toise_data *data, bool clocks,
                                   toise_matrix *trends)
{
    regression fit;
    TOISE_TRY(regress(context, data, data->targets, &fit));
    if (clocks) {
        TOISE_TRY(add_shift(context, data, &fit, trends));
    }
    for (int64_t j = 0; j < data->x.columns; j++) {
        /* With times, columns that wander through time seem to explain each other. */
        const bool counts = !clocks || fabs(fit.time_correlations[j]) > least_clock_correlation;
        if (counts && is_significant(context, &fit, j)) {
            double *trend = toise_row(*trends, trends->rows);
            trend[COLUMN] = (double)j;
            trend[SLOPE] = fit.slopes.data[j] * fit.target_deviation / fit.deviations[j];
            trend[KIND] = clocks ? CLOCK : PLAIN;
            measure_range(data->x, trend);
            trends->rows += isfinite(trend[SLOPE]) && is_steady(data, &fit, trend);
        }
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
    TOISE_TRY(toise_scratch_matrix(context, columns + 1, TREND_FIELDS, trends));
    trends->rows = 0;
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, collect_trends(context, data, clocks, trends));
}

/* Whether `others` have this trend too: a line with about the same slope, or any shift. */
static bool is_shared(const double *trend, toise_matrix others)
{
    for (int64_t o = 0; o < others.rows; o++) {
        const double *other = toise_row(others, o);
        const double ratio = trend[SLOPE] / other[SLOPE];
        if (trend[COLUMN] == other[COLUMN] && trend[KIND] == other[KIND] &&
            (trend[KIND] == SHIFT || fmin(ratio, 1 / ratio) > least_local_slope)) {
            return true;
        }
    }
    return false;
}

static void keep_shared(toise_matrix *trends, toise_matrix others, bool keeps_shifts)
{
    const toise_matrix all = *trends;
    trends->rows = 0;
    for (int64_t t = 0; t < all.rows; t++) {
        const double *trend = toise_row(all, t);
        if ((keeps_shifts && trend[KIND] == SHIFT) || is_shared(trend, others)) {
            memmove(toise_row(*trends, trends->rows++), trend, TREND_FIELDS * sizeof *trend);
        }
    }
}

void keep_lasting_trends(toise_matrix *earlier, toise_matrix *all)
{
    keep_shared(earlier, *all, false);
    keep_shared(all, *earlier, true);
}

toise_status continue_trends(toise_context *context, toise_matrix trends, toise_matrix *x,
                             double *sums)
{
    if (trends.rows > 0) {
        TOISE_TRY(toise_scratch_copy(context, *x, x));
    }
    for (int64_t t = 0; t < trends.rows; t++) {
        const double *trend = toise_row(trends, t);
        const double width = trend[KIND] == SHIFT ? 0 : trend[GREATEST] - trend[LEAST];
        for (int64_t i = 0; i < x->rows; i++) {
            double *cell = toise_row(*x, i) + (int64_t)trend[COLUMN];
            if (isnan(*cell)) {
                continue;
            }
            const double reached =
                toise_clamp(*cell, trend[LEAST] - width, trend[GREATEST] + width);
            if (trend[KIND] != SHIFT) {
                *cell = toise_clamp(*cell, trend[LEAST], trend[GREATEST]);
            }
            sums[i] += trend[SLOPE] * (reached - (trend[KIND] == PLAIN ? *cell : trend[GREATEST]));
        }
    }
    return TOISE_OK;
}

/* The line's last height if the other columns' effects grow in proportion to it, and otherwise 0.
 * This is Tukey's test of additivity (1949). The residuals are regressed on the product of those
 * effects and the line's relative rise, with a slope of 1 if they grow so, and of 0 if they add.
 * `steady` has the targets less the sums. */
static toise_status find_level(toise_context *context, const toise_data *data, const double *sums,
                               const double *steady, double *level)
{
    regression fit;
    TOISE_TRY(regress(context, data, steady, &fit));
    const int64_t count = fit.x.columns;
    double mean_target = 0;
    double mean_sum = 0;
    for (int64_t i = 0; i < count; i++) {
        const double share = fit.roots[i] * fit.roots[i] / (double)count;
        mean_target += share * data->targets[fit.rows[i]];
        mean_sum += share * sums[fit.rows[i]];
    }
    double products = 0;
    double squares = 0;
    for (int64_t i = 0; i < count; i++) {
        const double rise = sums[fit.rows[i]] - mean_sum;
        const double beside_line = data->targets[fit.rows[i]] - mean_target - rise;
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
    for (int64_t i = 0; i < description.x.rows; i++) {
        targets[i] = description.targets[i] - sums[i];
    }
    *level = 0;
    if (trends.rows > 0) {
        TOISE_TRY(find_level(context, *data, sums, targets, level));
    }
    for (int64_t i = 0; *level > 0 && i < description.x.rows; i++) {
        targets[i] = description.targets[i] / relative_height(*level, sums[i]);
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
