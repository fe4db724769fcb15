#include <math.h>
#include <toise/kit/wild_targets.h>
#include <toise/memory.h>
#include <toise/sort.h>

/* A target is wild if it lies this many times the range of the central 98 % outside that range. */
static const double fence = 10;

enum { FEWEST_TO_JUDGE = 20 };

static int by_rising_size(const void *left, const void *right)
{
    return toise_compare_doubles(&(double){fabs(*(const double *)left)},
                                 &(double){fabs(*(const double *)right)});
}

/* How much of what was cut off will come again in new rows, as large claims do in insurance.
 * Spreading excesses e over all the rows lowers the left-out error if (sum e)^2 > 2 sum e^2. The
 * largest are set aside until that holds, so a lone typing error adds nothing. */
static double recurring_excess(int64_t count, double *excesses)
{
    qsort(excesses, (size_t)count, sizeof *excesses, by_rising_size);
    double recurring = 0;
    double sum = 0;
    double length = 0;
    for (int64_t i = 0; i < count; i++) {
        sum += excesses[i];
        length = hypot(length, excesses[i]);
        if (i >= 2 && isfinite(sum) && fabs(sum) > sqrt(2) * length) {
            recurring = sum;
        }
    }
    return recurring;
}

/* Finds the range that leaves out a hundredth of the weight, and a row's more, at each end. */
static toise_status find_range(toise_context *context, const toise_data *data, double mean_weight,
                               toise_tamed_targets *tamed)
{
    const int64_t rows = data->x.rows;
    const int64_t tail = rows < FEWEST_TO_JUDGE ? 0 : 1 + rows / 100;
    toise_keyed_row *sorted;
    TOISE_SCRATCH(context, sorted, rows);
    for (int64_t i = 0; i < rows; i++) {
        sorted[i] = (toise_keyed_row){data->targets[i], i};
    }
    toise_sort_rows(rows, sorted);
    double below = 0;
    double above = 0;
    for (int64_t i = 0; i < rows && (below <= (double)tail || above <= (double)tail); i++) {
        tamed->low = below <= (double)tail ? sorted[i].key : tamed->low;
        tamed->high = above <= (double)tail ? sorted[rows - 1 - i].key : tamed->high;
        below += toise_row_weight(data, sorted[i].row) / mean_weight;
        above += toise_row_weight(data, sorted[rows - 1 - i].row) / mean_weight;
    }
    return TOISE_OK;
}

toise_status toise_tame_targets(toise_context *context, const toise_data *data,
                                toise_tamed_targets *tamed)
{
    const double *targets = data->targets;
    const int64_t rows = data->x.rows;
    const double mean_weight = toise_total_weight(data) / (double)rows;
    double *excesses;
    *tamed = (toise_tamed_targets){0};
    TOISE_SCRATCH(context, tamed->targets, rows);
    TOISE_SCRATCH(context, excesses, rows);
    TOISE_TRY(find_range(context, data, mean_weight, tamed));
    const double low = tamed->low;
    const double high = tamed->high;
    for (int64_t i = 0; i < rows; i++) {
        const double central = toise_clamp(targets[i], low, high);
        tamed->targets[i] = targets[i];
        if (high > low && fabs(targets[i] - central) > fence * (high - low)) {
            tamed->targets[i] = central;
            excesses[tamed->count++] =
                (targets[i] - central) * (toise_row_weight(data, i) / mean_weight);
        }
    }
    const double share = recurring_excess(tamed->count, excesses) / (double)rows;
    for (int64_t i = 0; i < rows; i++) {
        tamed->targets[i] += share;
    }
    return TOISE_OK;
}

bool toise_predicts_better(const toise_data *data, const double *first, const double *second)
{
    const double *targets = data->targets;
    double first_error = 0;
    double second_error = 0;
    for (int64_t i = 0; i < data->x.rows; i++) {
        const double root = sqrt(toise_row_weight(data, i));
        first_error = hypot(first_error, root * (first[i] - targets[i]));
        second_error = hypot(second_error, root * (second[i] - targets[i]));
    }
    return first_error < second_error;
}

toise_status toise_warn_of_wild_targets(toise_context *context, const toise_tamed_targets *tamed)
{
    return toise_warn(context,
                      "%lld of the targets lie far outside the others, which run from %g to %g, "
                      "and no column explains them: check them for errors",
                      (long long)tamed->count, tamed->low, tamed->high);
}
