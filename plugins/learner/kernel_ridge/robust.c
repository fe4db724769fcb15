#include "robust.h"

#include <toise/kit/statistics.h>
#include <toise/loss.h>

/* Each is a whole solution. The weights hardly change after so many. */
enum { REWEIGHTINGS = 4 };

/* The median of the numbers that are not ignored. */
static toise_status median_of(toise_context *context, int64_t count, const double *numbers,
                              const bool *ignored, double *median)
{
    double *kept;
    int64_t kept_count = 0;
    TOISE_SCRATCH(context, kept, count);
    for (int64_t i = 0; i < count; i++) {
        if (!ignored || !ignored[i]) {
            kept[kept_count++] = numbers[i];
        }
    }
    *median = kept_count > 0 ? toise_median(kept_count, kept) : 0;
    return TOISE_OK;
}

/* The loss's slopes at the last solution. The median residual sets its unit, and has the slope 1,
 * so that the ridge keeps its meaning. */
static toise_status find_slopes(toise_context *context, const toise_part *loss, const bool *ignored,
                                const regression *plan, double *slopes)
{
    const int64_t count = plan->points.rows;
    const int64_t width = plan->points.columns;
    double *squares;
    toise_loss_block block = {
        .size = sizeof block, .count = count, .dimension = width, .slope = slopes};
    TOISE_SCRATCH(context, squares, count);
    TOISE_SCRATCH(context, block.value, count);
    for (int64_t i = 0; i < count; i++) {
        squares[i] = toise_distance2(context, width, toise_row(plan->points, i),
                                     toise_row(plan->left_out, i));
    }
    double typical = 0;
    TOISE_TRY(median_of(context, count, squares, ignored, &typical));
    toise_scale(context, count,
                (double)width / fmax(typical, toise_least_typical_error(plan->of_classes)),
                squares);
    block.distance2 = squares;
    TOISE_TRY(toise_loss_evaluate(context, loss, &block));
    for (int64_t i = 0; i < count; i++) {
        if (!(slopes[i] >= 0 && isfinite(slopes[i]))) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "loss %s has the slope %g at %g, which cannot weigh a row",
                              toise_part_plugin(loss)->name, slopes[i], squares[i]);
        }
    }
    TOISE_TRY(median_of(context, count, slopes, ignored, &typical));
    if (typical > 0) {
        toise_scale(context, count, 1 / typical, slopes);
    }
    return TOISE_OK;
}

static void set_weights(int64_t count, const double *given, const double *slopes,
                        const bool *ignored, double *weights)
{
    for (int64_t i = 0; i < count; i++) {
        const double weight = given ? given[i] * slopes[i] : slopes[i];
        weights[i] = ignored && ignored[i] ? lightest : fmax(weight, lightest);
    }
}

toise_status reweigh(toise_context *context, const toise_part *loss, const bool *ignored,
                     regression *plan)
{
    const int64_t count = plan->points.rows;
    const double *given = plan->weights;
    double *slopes;
    double *weights;
    TOISE_SCRATCH(context, slopes, count);
    TOISE_SCRATCH(context, weights, count);
    toise_fill(toise_view(slopes, 1, count), 1);
    plan->weights = weights;
    for (int step = 0; step < REWEIGHTINGS; step++) {
        set_weights(count, given, slopes, ignored, weights);
        TOISE_TRY(solve_regression(context, plan));
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, find_slopes(context, loss, ignored, plan, slopes)));
    }
    set_weights(count, given, slopes, NULL, weights);
    return TOISE_OK;
}
