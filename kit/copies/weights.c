/* What weights and copies have in common. */
#include <math.h>
#include <toise/kit/weights.h>
#include <toise/sort.h>

/* The heaviest rows that may be exceptions: a tenth of the rows, up to so many. */
enum { MOST_EXCEPTIONS = 20 };

/* A weight below this share of an ordinary heavy one begins to be negligible. */
static const double negligible_share = 0.01;

/* Weights become at most so many copies of a typical row, and of any row. */
static const double most_typical_copies = 2.5;
static const double most_copies = 25;

bool toise_weights_are_counts(const toise_data *data)
{
    for (int64_t i = 0; data->weights && i < data->x.rows; i++) {
        if (data->weights[i] != floor(data->weights[i]) || data->weights[i] > INT32_MAX) {
            return false;
        }
    }
    return true;
}

toise_status toise_weigh_copies(toise_context *context, const toise_data *data,
                                const toise_copies *copies, double **weights)
{
    TOISE_SCRATCH(context, *weights, copies->count);
    for (int64_t i = 0; i < data->x.rows; i++) {
        (*weights)[copies->set[i]] += toise_row_weight(data, i);
    }
    return TOISE_OK;
}

toise_status toise_typical_weight(toise_context *context, int64_t count, const double *weights,
                                  double *typical)
{
    toise_matrix sorted;
    TOISE_TRY(toise_scratch_copy(context, toise_view(weights, 1, count), &sorted));
    toise_sort_rising(count, sorted.data);
    const int64_t exceptions = count / 10 < MOST_EXCEPTIONS ? count / 10 : MOST_EXCEPTIONS;
    const double heavy = sorted.data[count - 1 - exceptions];
    double logarithms = 0;
    double counted = 0;
    for (int64_t i = 0; i < count; i++) {
        const double say = fmin(1, sorted.data[i] / heavy / negligible_share);
        logarithms += say * (log(sorted.data[i]) - log(heavy));
        counted += say;
    }
    *typical = heavy * exp(logarithms / counted); /* Exact if the weights are equal. */
    return TOISE_OK;
}

int64_t toise_repeat_by_weight(int64_t count, const double *weights, double unit, double most,
                               int64_t *rows)
{
    /* Systematic sampling: a row is listed each time that the running sum passes a whole number. */
    double sum = 0.5;
    int64_t length = 0;
    for (int64_t i = 0; i < count; i++) {
        sum += fmin(weights[i] / unit, most);
        for (; length < (int64_t)sum; length++) {
            if (rows) {
                rows[length] = i;
            }
        }
    }
    return length;
}

toise_status toise_unweighted_rows(toise_context *context, const toise_data *data, int64_t count,
                                   const int64_t *rows, const toise_data **subset)
{
    toise_data description = *data;
    toise_data *made = NULL;
    description.weights = NULL;
    TOISE_HOLD(context, made, toise_data_new(context, &description, &made));
    TOISE_HOLD(context, made, toise_data_rows(context, made, count, rows, &made));
    *subset = made;
    return TOISE_OK;
}

toise_status toise_weights_to_copies(toise_context *context, const toise_data **data,
                                     int64_t **originals)
{
    const toise_data *given = *data;
    double typical = 0;
    double least = INFINITY;
    TOISE_TRY(toise_typical_weight(context, given->x.rows, given->weights, &typical));
    for (int64_t i = 0; i < given->x.rows; i++) {
        least = fmin(least, given->weights[i]);
    }
    const double unit = fmax(least, typical / most_typical_copies);
    const int64_t count =
        toise_repeat_by_weight(given->x.rows, given->weights, unit, most_copies, NULL);
    TOISE_SCRATCH(context, *originals, count);
    toise_repeat_by_weight(given->x.rows, given->weights, unit, most_copies, *originals);
    return toise_unweighted_rows(context, given, count, *originals, data);
}
