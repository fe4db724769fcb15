/* The shift is the indicator of later rows that adds most to the regression (Quandt, 1960). To
 * take a passing event for one does much harm, so it must have lasted, and pass three tests:
 *
 * - It dwarfs every other excursion, unlike a random walk or a peak that has come before.
 * - Nearly every row shows it, the latest too, unlike a change in one store or one that has ended.
 * - No other column sets the later rows apart, as a discount or a cold spell would. */
#include "shift.h"

#include <toise/sort.h>

enum {
    FEWEST_ROWS = 7,   /* On either side... */
    SIDE_ONE_IN = 100, /* ...and at least one row in so many. */
    FEWEST_STRETCHES = 10,
    STRAY_ONE_IN = 50, /* So few rows may be nearer to the other level than to their own. */
    FEWEST_ALIKE = 3,
};

/* In units of the largest mean residual over a stretch as long as the shorter side. */
static const double least_height = 4;
/* In seconds, as the times of dates are. Each level must have lasted some weeks, and one of them a
 * year. From less, a peak in December cannot be told from a shift. */
static const double shorter_side = 27 * 24 * 3600;
static const double longer_side = 365 * 24 * 3600;

typedef struct {
    const toise_data *data;
    const regression *fit;
    toise_keyed_row *order; /* The sample's rows, by the clock. */
    int64_t count;
} timeline;

static double time_at(const timeline *self, int64_t position)
{
    return self->data->times[self->fit->rows[self->order[position].row]];
}

static bool has_lasted(const timeline *self, int64_t cut)
{
    const double before = time_at(self, cut) - time_at(self, 0);
    const double after = time_at(self, self->count - 1) - time_at(self, cut);
    return fmin(before, after) >= shorter_side && fmax(before, after) >= longer_side;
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

/* Whether a row's residual takes it over half of the way to the other level. */
static bool strays(const timeline *self, const regression *fit, int64_t at, int64_t cut,
                   double height)
{
    const int64_t i = self->order[at].row;
    const double share = fit->residuals[i] / fit->roots[i] * fit->target_deviation / height;
    return at < cut ? share > 0.5 : share < -0.5;
}

static bool shows_in_every_row(const timeline *self, const regression *fit, int64_t cut,
                               double height)
{
    int64_t counts[2] = {0}; /* Before the cut, and after it. */
    for (int64_t at = 0; at < self->count; at++) {
        counts[at >= cut] += strays(self, fit, at, cut, height);
    }
    return counts[0] * STRAY_ONE_IN <= cut && counts[1] * STRAY_ONE_IN <= self->count - cut &&
           !strays(self, fit, self->count - 1, cut, height);
}

/* Whether too few earlier rows have a value like those of the later rows, and are at the earlier
 * level. */
static bool sets_apart(const timeline *self, const regression *fit, int64_t cut, double height,
                       const double *column)
{
    double sum = 0;
    double squares = 0;
    for (int64_t at = cut; at < self->count; at++) {
        const int64_t i = self->order[at].row;
        sum += column[i] / fit->roots[i];
        squares += pow(column[i] / fit->roots[i], 2);
    }
    const double mean = sum / (double)(self->count - cut);
    const double variance = fabs(squares / (double)(self->count - cut) - mean * mean);
    const double reach = 1.1 * sqrt(variance) + 1e-6; /* It takes in a flag's commoner value. */
    int64_t alike = 0;
    for (int64_t at = 0; at < cut; at++) {
        const int64_t i = self->order[at].row;
        if (fabs(column[i] / fit->roots[i] - mean) <= reach) {
            alike += strays(self, fit, at, cut, height) ? -1 : 1;
        }
    }
    return alike < FEWEST_ALIKE;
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
    shift best = {.column = fit->clock};
    *found = (shift){0};
    if (fit->clock < 0) {
        return TOISE_OK;
    }
    timeline rows = {.data = data, .fit = fit, .count = fit->x.columns};
    TOISE_SCRATCH(context, rows.order, rows.count);
    for (int64_t i = 0; i < rows.count; i++) {
        rows.order[i] = (toise_keyed_row){toise_row(data->x, fit->rows[i])[best.column], i};
    }
    toise_sort_rows(rows.count, rows.order);
    int64_t cut = 0;
    TOISE_TRY(find_cut(context, &rows, &cut, &best.height));
    if (cut == 0 || !has_lasted(&rows, cut)) {
        return TOISE_OK;
    }
    best.before = rows.order[cut - 1].key;
    best.after = rows.order[cut].key;
    regression level;
    TOISE_TRY(regress_at_later_level(context, data, &best, &level));
    const int64_t side = cut < rows.count - cut ? cut : rows.count - cut;
    const int64_t longest = 1 + rows.count / FEWEST_STRETCHES;
    const double excursion = largest_excursion(&rows, &level, side < longest ? side : longest);
    bool is_shift = fabs(best.height) > least_height * excursion &&
                    shows_in_every_row(&rows, &level, cut, best.height);
    for (int64_t j = 0; is_shift && j < data->x.columns; j++) {
        is_shift =
            j == fit->clock || !sets_apart(&rows, &level, cut, best.height, toise_row(level.x, j));
    }
    if (is_shift) {
        *found = best;
        *fit = level;
    }
    return TOISE_OK;
}
