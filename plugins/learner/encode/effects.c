/* The target is a sum of straight lines and of the levels' effects. That is fitted by backfitting:
 * each term in turn, to what the others leave (Hastie and Tibshirani, 1990). */
#include "effects.h"

#include <toise/vector.h>

/* Every fold stops at the same sweep, so their codes agree even where more would change them. */
enum { SWEEPS = 4 };

typedef struct {
    const outcomes *known;
    int32_t skipped; /* The fold that is left out, or FOLDS. */
    double *weights; /* Of the rows, with 0 for those that are left out. */
    double *residuals;
} backfit;

/* Centres a column, puts 0 for a gap, and brings it below 1 so that no square overflows. */
static void center_column(const toise_data *data, double *column)
{
    double total = 0;
    double mean = 0;
    double largest = 0;
    for (int64_t i = 0; i < data->x.rows; i++) {
        if (!isnan(column[i])) {
            total += toise_row_weight(data, i);
            mean += (column[i] - mean) * (toise_row_weight(data, i) / total);
            largest = fmax(largest, fabs(column[i]));
        }
    }
    for (int64_t i = 0; i < data->x.rows; i++) {
        const double centered = (column[i] - mean) / largest / 2;
        column[i] = isfinite(centered) ? centered : 0;
    }
}

static void refit_line(const toise_context *context, const backfit *self, const double *column)
{
    const int64_t rows = self->known->data->x.rows;
    double product = 0;
    double square = 0;
    for (int64_t i = 0; i < rows; i++) {
        product += self->weights[i] * column[i] * self->residuals[i];
        square += self->weights[i] * column[i] * column[i];
    }
    if (isnormal(square)) {
        toise_add_scaled(context, rows, -product / square, column, self->residuals);
    }
}

static void add_means(const backfit *self, const levels *found, double sign, const double *means)
{
    for (int64_t i = 0; i < self->known->data->x.rows; i++) {
        self->residuals[i] += sign * means[found->level_of[i]];
    }
}

/* `means` has a row for each category, with room for all its levels. */
static toise_status fit_terms(toise_context *context, const backfit *self, toise_matrix numbers,
                              const effect *effects, toise_matrix means)
{
    toise_fill(means, 0);
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (int64_t j = 0; j < numbers.rows; j++) {
            refit_line(context, self, toise_row(numbers, j));
        }
        for (int64_t c = 0; c < means.rows; c++) {
            const levels *found = &effects[c].found;
            add_means(self, found, 1, toise_row(means, c));
            TOISE_TRY(average_levels(context, self->known, found, self->skipped, self->residuals,
                                     toise_row(means, c)));
            add_means(self, found, -1, toise_row(means, c));
        }
        TOISE_TRY(toise_poll(context));
    }
    return TOISE_OK;
}

toise_status fit_effects(toise_context *context, const outcomes *known, const double *targets,
                         toise_matrix numbers, int64_t count, effect *effects)
{
    const int64_t rows = known->data->x.rows;
    backfit self = {.known = known};
    int64_t most_levels = 0;
    toise_matrix means;
    for (int64_t c = 0; c < count; c++) {
        most_levels = effects[c].found.count > most_levels ? effects[c].found.count : most_levels;
    }
    TOISE_TRY(toise_scratch_matrix(context, count, most_levels, &means));
    TOISE_SCRATCH(context, self.weights, rows);
    TOISE_SCRATCH(context, self.residuals, rows);
    for (int64_t j = 0; j < numbers.rows; j++) {
        center_column(known->data, toise_row(numbers, j));
    }
    for (self.skipped = 0; self.skipped <= FOLDS; self.skipped++) {
        for (int64_t i = 0; i < rows; i++) {
            self.weights[i] = teaches(known, self.skipped, i) ? weight_of(known, i) : 0;
            self.residuals[i] = targets[i];
        }
        TOISE_TRY(fit_terms(context, &self, numbers, effects, means));
        for (int64_t i = 0; i < rows; i++) {
            for (int64_t c = 0; known->fold_of[i] == self.skipped && c < count; c++) {
                const levels *found = &effects[c].found;
                effects[c].codes[i] =
                    found->others[i] > found->cutoff ? toise_row(means, c)[found->level_of[i]] : 0;
            }
        }
    }
    for (int64_t c = 0; c < count; c++) { /* The last fit left out no row. */
        TOISE_TRY(tabulate_levels(context, &effects[c].found,
                                  toise_view(toise_row(means, c), effects[c].found.count, 1),
                                  &effects[c].table));
    }
    return TOISE_OK;
}
