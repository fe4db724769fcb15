#include "costs.h"

#include <toise/kit/statistics.h>
#include <toise/loss.h>

/* A logit this far below the largest has no probability to speak of, in single precision. */
static const double least_logit = -30;
/* Squared residuals of points of size 1 are only rounding below this. */
static const double least_error = 1e-12;

/* A left-out prediction is the class's unit vector less the residual: that puts back the classes'
 * shares, without which rare classes would vanish. */
double log_loss(const toise_context *context, const left_out_fit *fit, const int32_t *labels,
                double sharpness, double *by_log_sharpness)
{
    const int64_t classes = fit->residuals.columns;
    double value = 0;
    for (int64_t i = 0; i < fit->residuals.rows; i++) {
        const double *residual = toise_row(fit->residuals, i);
        double *slope = toise_row(fit->by_residuals, i);
        const int32_t label = labels[i];
        double largest = -INFINITY;
        for (int64_t k = 0; k < classes; k++) {
            slope[k] = sharpness * ((k == label) - residual[k]);
            largest = slope[k] > largest ? slope[k] : largest;
        }
        for (int64_t k = 0; k < classes; k++) {
            slope[k] = slope[k] - largest > least_logit ? slope[k] - largest : least_logit;
        }
        toise_exp(context, classes, slope);
        const double total = toise_sum(context, classes, slope);
        value += log(total) + largest - sharpness * (1 - residual[label]);
        for (int64_t k = 0; k < classes; k++) {
            slope[k] = sharpness * ((k == label) - slope[k] / total);
            *by_log_sharpness -= slope[k] * ((k == label) - residual[k]);
        }
    }
    return value;
}

toise_status squared_error(toise_context *context, const left_out_fit *fit, const toise_part *loss,
                           double *tau, double *value)
{
    const int64_t count = fit->residuals.rows;
    const int64_t width = fit->residuals.columns;
    double *squares;
    toise_loss_block block = {.size = sizeof block, .count = count, .dimension = width};
    TOISE_SCRATCH(context, squares, count);
    TOISE_SCRATCH(context, block.value, count);
    TOISE_SCRATCH(context, block.slope, count);
    for (int64_t i = 0; i < count; i++) {
        const double *residual = toise_row(fit->residuals, i);
        squares[i] = block.value[i] = toise_dot(context, width, residual, residual);
    }
    if (*tau == 0) {
        *tau = fmax(toise_median(count, block.value) / (double)width, least_error);
    }
    toise_scale(context, count, 1 / *tau, squares);
    block.distance2 = squares;
    TOISE_TRY(toise_loss_evaluate(context, loss, &block));

    /* A constant in the loss must not matter, though the sum goes into a logarithm. */
    double at_zero[2];
    toise_loss_block origin = {sizeof origin, 1, width, &(double){0}, at_zero, at_zero + 1};
    TOISE_TRY(toise_loss_evaluate(context, loss, &origin));
    const double sum = toise_sum(context, count, block.value) - (double)count * at_zero[0];
    const double total = *tau * sum + least_error;
    if (!(total > 0 && isfinite(total))) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "loss %s must be finite and rise from a residual of 0: use student",
                          toise_part_plugin(loss)->name);
    }
    *value = (double)count * log(total);
    for (int64_t i = 0; i < count; i++) {
        toise_add_scaled(context, width, 2 * (double)count * block.slope[i] / total,
                         toise_row(fit->residuals, i), toise_row(fit->by_residuals, i));
    }
    return TOISE_OK;
}
