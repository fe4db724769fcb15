#include "outcomes.h"

#include <stdlib.h>
#include <toise/kit/statistics.h>
#include <toise/learner.h>

/* A target is wild if it lies this many times the range of the central 98 % outside that range. */
static const double fence = 10;

enum { FEWEST_TO_JUDGE = 20 };

static int rising(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

/* One such target would decide a least-squares fit alone. It becomes the nearest that is central.
 */
static toise_status winsorize(toise_context *context, toise_matrix targets)
{
    toise_matrix sorted;
    TOISE_TRY(toise_scratch_copy(context, targets, &sorted));
    qsort(sorted.data, (size_t)sorted.rows, sizeof(double), rising);
    const int64_t tail = sorted.rows < FEWEST_TO_JUDGE ? 0 : 1 + sorted.rows / 100;
    const double low = sorted.data[tail];
    const double high = sorted.data[sorted.rows - 1 - tail];
    int64_t wild = 0;
    for (int64_t i = 0; high > low && i < targets.rows; i++) {
        const double central = fmax(low, fmin(targets.data[i], high));
        if (fabs(targets.data[i] - central) > fence * (high - low)) {
            targets.data[i] = central;
            wild++;
        }
    }
    return wild == 0 ? TOISE_OK
                     : toise_warn(context,
                                  "%lld of the targets lie far outside the others, which run from "
                                  "%g to %g, and were moved to that range",
                                  (long long)wild, low, high);
}

static toise_status standardise(toise_context *context, outcomes *found)
{
    double *targets = found->points.data;
    const int64_t count = found->points.rows;
    double largest = 0; /* Dividing by it first keeps the squares finite. */
    for (int64_t i = 0; i < count; i++) {
        largest = fmax(largest, fabs(targets[i]));
    }
    for (int64_t i = 0; largest > 0 && i < count; i++) {
        targets[i] /= largest;
    }
    toise_column_moments moments;
    TOISE_TRY(toise_measure_columns(context, found->points, &moments));
    const double deviation = sqrt(moments.variance[0]);
    for (int64_t i = 0; i < count; i++) {
        targets[i] = deviation > 0 ? (targets[i] - moments.mean[0]) / deviation : 0;
    }
    found->center.data[0] = largest * moments.mean[0];
    found->unit = largest * deviation;
    return deviation > 0
               ? TOISE_OK
               : toise_warn(context, "the target is constant, so there is nothing to learn");
}

toise_status find_outcomes(toise_context *context, const toise_data *data, outcomes *found)
{
    const double *targets = toise_data_targets(data);
    const int64_t count = data->x.rows;
    const int64_t width = targets ? 1 : data->class_count;
    TOISE_TRY(toise_scratch_matrix(context, count, width, &found->points));
    TOISE_TRY(toise_scratch_matrix(context, 1, width, &found->center));
    if (targets) {
        toise_copy(toise_view(targets, count, 1), found->points);
        TOISE_TRY(winsorize(context, found->points));
        return standardise(context, found);
    }
    for (int64_t k = 0; k < width; k++) {
        found->center.data[k] = (double)data->class_sizes[k] / (double)count;
    }
    for (int64_t i = 0; i < count; i++) {
        toise_row(found->points, i)[data->labels[i]] = 1;
    }
    toise_subtract_row(found->points, found->center.data, found->points);
    found->unit = 1;
    return TOISE_OK;
}
