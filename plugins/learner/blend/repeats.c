#include "repeats.h"

#include <float.h>
#include <string.h>
#include <toise/fingerprints.h>

enum { FINGERPRINT, COUNT, OUTCOME, FIELDS };

enum {
    DOUBLINGS = 8, /* So many prior counts are tried, each twice the one before. */
    ONE_IN = 20,   /* With fewer repeats than one row in so many, few queries will be any. */
};

/* Copies that always agree do not prove that a new equal row will. */
static const double least_prior_count = 0.5;
/* Repeats are used if they raise the log-likelihood by more than this. */
static const double least_gain = 5;

/* Weights count copies if they are whole multiples of the least. Otherwise each row counts once. */
static void count_rows(const toise_data *data, const int64_t *order, toise_matrix rows)
{
    double unit = INFINITY;
    bool whole = true;
    for (int64_t i = 0; i < rows.rows; i++) {
        unit = fmin(unit, toise_row_weight(data, i));
    }
    for (int64_t i = 0; i < rows.rows; i++) {
        const double count = toise_row_weight(data, order[i]) / unit;
        toise_row(rows, i)[COUNT] = round(count);
        whole &= count < INT32_MAX && fabs(count - round(count)) < 1e-9;
    }
    if (!whole) {
        toise_fill(toise_columns(rows, COUNT, 1), 1);
    }
}

/* The losses of predicting each repeated row from the rest of its set. */
typedef struct {
    double count;
    double plain; /* Of the left-out predictions alone. */
    double losses[DOUBLINGS];
} trial;

static double loss_of(const toise_data *data, double predicted, double outcome)
{
    return data->labels ? -log(predicted + DBL_MIN) : (predicted - outcome) * (predicted - outcome);
}

/* `positions` are those of the set's rows in the data. `sums` has a zero for each class, or one for
 * the targets, and is left so. */
static void try_set(const toise_data *data, toise_matrix left_out, toise_matrix set,
                    const int64_t *positions, double *sums, trial *result)
{
    double count = 0;
    for (int64_t i = 0; i < set.rows; i++) {
        const double *row = toise_row(set, i);
        count += row[COUNT];
        sums[data->labels ? (int64_t)row[OUTCOME] : 0] +=
            row[COUNT] * (data->labels ? 1 : row[OUTCOME]);
    }
    for (int64_t i = 0; count > 1 && i < set.rows; i++) {
        const double *row = toise_row(set, i);
        const int64_t column = data->labels ? (int64_t)row[OUTCOME] : 0;
        const double others = sums[column] - (data->labels ? 1 : row[OUTCOME]);
        const double prior = toise_row(left_out, positions[i])[column];
        result->count += row[COUNT];
        result->plain += row[COUNT] * loss_of(data, prior, row[OUTCOME]);
        for (int d = 0; d < DOUBLINGS; d++) {
            const double prior_count = ldexp(least_prior_count, d);
            const double predicted = (others + prior_count * prior) / (count - 1 + prior_count);
            result->losses[d] += row[COUNT] * loss_of(data, predicted, row[OUTCOME]);
        }
    }
    memset(sums, 0, (size_t)left_out.columns * sizeof *sums);
}

toise_status learn_repeats(toise_context *context, const toise_data *data, toise_matrix left_out,
                           toise_map *state)
{
    toise_matrix rows;
    int64_t *order = NULL;
    double *sums = NULL;
    TOISE_TRY(toise_scratch_matrix(context, data->x.rows, FIELDS, &rows));
    TOISE_TRY(toise_scratch_range(context, rows.rows, &order));
    TOISE_SCRATCH(context, sums, left_out.columns);
    TOISE_TRY(toise_sort_by_fingerprint(context, data->x, order, rows));
    count_rows(data, order, rows);
    for (int64_t i = 0; i < rows.rows; i++) {
        toise_row(rows, i)[OUTCOME] =
            data->labels ? data->labels[order[i]] : data->targets[order[i]];
    }
    trial tried = {0};
    for (int64_t first = 0; first < rows.rows;) {
        const toise_matrix set = toise_match_fingerprint(context, rows, data->x, order[first]);
        try_set(data, left_out, set, order + first, sums, &tried);
        first += set.rows;
    }
    int best = 0;
    for (int d = 1; d < DOUBLINGS; d++) {
        best = tried.losses[d] < tried.losses[best] ? d : best;
    }
    const double gain = data->labels ? tried.plain - tried.losses[best]
                                     : tried.count / 2 * log(tried.plain / tried.losses[best]);
    if (tried.count * ONE_IN < (double)rows.rows || !(gain > least_gain)) {
        return TOISE_OK;
    }
    TOISE_TRY(
        toise_map_set(context, state, "prior_count", toise_number(ldexp(least_prior_count, best))));
    return toise_map_set_matrix(context, state, "repeats", rows);
}

toise_status open_repeats(toise_context *context, const toise_map *state, int64_t classes,
                          repeats *self)
{
    if (toise_map_find(state, "repeats") < 0) {
        return TOISE_OK;
    }
    toise_value prior_count;
    TOISE_TRY(toise_expect(context, state, "prior_count", TOISE_NUMBER, &prior_count));
    TOISE_TRY(toise_expect_matrix(context, state, "repeats", -1, FIELDS, &self->rows));
    self->prior_count = prior_count.number;
    bool valid = self->prior_count > 0;
    for (int64_t i = 0; i < self->rows.rows; i++) {
        const double *row = toise_row(self->rows, i);
        valid &= row[COUNT] > 0 &&
                 (classes == 0 || (row[OUTCOME] >= 0 && row[OUTCOME] < (double)classes));
    }
    return valid ? TOISE_OK
                 : TOISE_FAIL(context, TOISE_INVALID,
                              "\"repeats\" has a count that is not positive, or an unknown class");
}

void apply_repeats(const toise_context *context, const repeats *self, toise_matrix x,
                   toise_matrix predicted)
{
    for (int64_t i = 0; self->rows.rows > 0 && i < x.rows; i++) {
        const toise_matrix set = toise_match_fingerprint(context, self->rows, x, i);
        double *result = toise_row(predicted, i);
        double total = self->prior_count;
        for (int64_t e = 0; e < set.rows; e++) {
            total += toise_row(set, e)[COUNT];
        }
        for (int64_t k = 0; k < predicted.columns; k++) {
            result[k] *= self->prior_count / total;
        }
        for (int64_t e = 0; e < set.rows; e++) {
            const double *row = toise_row(set, e);
            if (predicted.columns > 1) {
                result[(int64_t)row[OUTCOME]] += row[COUNT] / total;
            } else {
                result[0] += row[OUTCOME] * row[COUNT] / total;
            }
        }
    }
}
