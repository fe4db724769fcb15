/* The shift is the indicator of later rows that adds most to the regression (Quandt, 1960). It must
 * dwarf every other excursion of the residuals, so that neither a random walk nor a peak that has
 * come before is taken for one. */
#include "shift.h"

#include <toise/sort.h>

enum {
    FEWEST_ROWS = 7,   /* On either side... */
    SIDE_ONE_IN = 100, /* ...and at least one row in so many. */
    FEWEST_STRETCHES = 10,
};

static const double least_clock_correlation = 0.99;
/* In units of the largest mean residual over a stretch as long as the shorter side. */
static const double least_height = 4;
/* In seconds, as the times of dates are. */
static const double year = 365 * 24 * 3600;

typedef struct {
    const toise_data *data;
    const regression *fit;
    toise_keyed_row *order; /* The sample's rows, by the clock. */
    int64_t count;
} timeline;

static double time_at(const timeline *self, int64_t position)
{
    return self->data->times[self->order[position].row * self->fit->spacing];
}

/* With about a year of rows, a peak in December cannot be told from a shift. */
static bool may_be_season(const timeline *self, int64_t cut)
{
    const double before = time_at(self, cut) - time_at(self, 0);
    const double after = time_at(self, self->count - 1) - time_at(self, cut);
    return before < year && after < year && before + after > 0.85 * year;
}

/* Gives the position of the first row after the best cut, and the height there. An indicator adds
 * only the part of it that the columns do not explain (Frisch and Waugh, 1933). */
static toise_status find_cut(toise_context *context, const timeline *self, int64_t *cut,
                             double *height)
{
    const regression *fit = self->fit;
    const int64_t fewest = FEWEST_ROWS + self->count / SIDE_ONE_IN;
    double *products = NULL; /* Of the indicator with each column... */
    double product = 0;      /* ...and with the residuals. */
    double weight = 0;
    double best_gain = 0;
    TOISE_SCRATCH(context, products, fit->x.rows);
    for (int64_t at = self->count - 1; at >= fewest; at--) {
        const int64_t i = self->order[at].row;
        weight += fit->roots[i] * fit->roots[i];
        product += fit->roots[i] * fit->residuals[i];
        for (int64_t j = 0; j < fit->x.rows; j++) {
            products[j] += fit->roots[i] * toise_row(fit->x, j)[i];
        }
        if (self->count - at < fewest || self->order[at - 1].key == self->order[at].key) {
            continue;
        }
        double unexplained = weight * (1 - weight / (double)self->count);
        for (int64_t j = 0; j < fit->x.rows; j++) {
            unexplained -=
                products[j] * toise_dot(context, fit->x.rows, toise_row(fit->inverse, j), products);
        }
        if (unexplained > 1 && product * product / unexplained > best_gain) {
            best_gain = product * product / unexplained;
            *height = fit->target_deviation * product / unexplained;
            *cut = at;
        }
    }
    return TOISE_OK;
}

/* The largest size of the mean residual over `length` rows in a row. */
static double largest_excursion(const timeline *self, const regression *fit, int64_t length)
{
    double sum = 0;
    double weight = 0;
    double largest = 0;
    for (int64_t at = 0; at < self->count; at++) {
        const int64_t entering = self->order[at].row;
        sum += fit->roots[entering] * fit->residuals[entering];
        weight += fit->roots[entering] * fit->roots[entering];
        if (at + 1 >= length) {
            const int64_t leaving = self->order[at + 1 - length].row;
            largest = fmax(largest, fabs(sum / weight));
            sum -= fit->roots[leaving] * fit->residuals[leaving];
            weight -= fit->roots[leaving] * fit->roots[leaving];
        }
    }
    return largest * fit->target_deviation;
}

static toise_status regress_at_later_level(toise_context *context, const toise_data *data,
                                           const shift *found, regression *fit)
{
    double *targets = NULL;
    TOISE_SCRATCH(context, targets, data->x.rows);
    for (int64_t i = 0; i < data->x.rows; i++) {
        const bool is_earlier = toise_row(data->x, i)[found->column] < found->after;
        targets[i] = data->targets[i] + (is_earlier ? found->height : 0);
    }
    return regress(context, data, targets, fit);
}

toise_status find_shift(toise_context *context, const toise_data *data, regression *fit,
                        shift *found)
{
    shift best = *found = (shift){0};
    const double *correlations = fit->time_correlations;
    for (int64_t j = 1; j < data->x.columns; j++) {
        best.column = correlations[j] > correlations[best.column] ? j : best.column;
    }
    if (!(correlations[best.column] > least_clock_correlation)) {
        return TOISE_OK;
    }
    timeline rows = {.data = data, .fit = fit};
    TOISE_SCRATCH(context, rows.order, fit->x.columns);
    for (int64_t i = 0; i < fit->x.columns; i++) {
        const double clock = toise_row(data->x, i * fit->spacing)[best.column];
        rows.order[rows.count] = (toise_keyed_row){clock, i};
        rows.count += !isnan(clock);
    }
    toise_sort_rows(rows.count, rows.order);
    int64_t cut = 0;
    TOISE_TRY(find_cut(context, &rows, &cut, &best.height));
    if (cut == 0 || may_be_season(&rows, cut)) {
        return TOISE_OK;
    }
    best.before = rows.order[cut - 1].key;
    best.after = rows.order[cut].key;
    regression level;
    TOISE_TRY(regress_at_later_level(context, data, &best, &level));
    const int64_t side = cut < rows.count - cut ? cut : rows.count - cut;
    const int64_t longest = 1 + rows.count / FEWEST_STRETCHES;
    const double excursion = largest_excursion(&rows, &level, side < longest ? side : longest);
    if (fabs(best.height) > least_height * excursion) {
        *found = best;
        *fit = level;
    }
    return TOISE_OK;
}
