#include "costs.h"

#include <toise/kit/statistics.h>
#include <toise/loss.h>

/* A logit this far below the largest has no probability to speak of, in single precision. */
static const double least_logit = -30;
/* An error this small is only rounding. It keeps the logarithm of a perfect fit finite. */
static const double least_error = 1e-12;

/* Evaluates the loss into scratch. The values are counted from that at 0. */
static toise_status apply_loss(toise_context *context, const toise_part *loss, int64_t count,
                               int64_t dimension, const double *squares, toise_loss_block *block)
{
    double at_zero[2];
    toise_loss_block origin = {sizeof origin, 1, dimension, &(double){0}, at_zero, at_zero + 1};
    TOISE_TRY(toise_loss_evaluate(context, loss, &origin));
    *block = (toise_loss_block){
        .size = sizeof *block, .count = count, .dimension = dimension, .distance2 = squares};
    TOISE_SCRATCH(context, block->value, count);
    TOISE_SCRATCH(context, block->slope, count);
    TOISE_TRY(toise_loss_evaluate(context, loss, block));
    for (int64_t i = 0; i < count; i++) {
        block->value[i] -= at_zero[0];
        /* An infinite residual is the optimizer's fault, and makes it step back. */
        if (isfinite(squares[i]) &&
            !(block->value[i] > -least_error && isfinite(block->value[i]))) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "loss %s must be finite, and least at a residual of 0: use student",
                              toise_part_plugin(loss)->name);
        }
    }
    return TOISE_OK;
}

/* One row's log-loss, and its gradient in the residual. The left-out prediction is the class's unit
 * vector less the residual: that puts back the classes' shares, without which rare ones would
 * vanish. */
static double row_log_loss(const toise_context *context, int64_t classes, const double *residual,
                           int32_t label, double sharpness, double *slope)
{
    double largest = -INFINITY;
    for (int64_t k = 0; k < classes; k++) {
        slope[k] = sharpness * ((k == label) - residual[k]);
        largest = slope[k] > largest ? slope[k] : largest;
    }
    const double margin = largest - slope[label];
    for (int64_t k = 0; k < classes; k++) {
        slope[k] = slope[k] - largest > least_logit ? slope[k] - largest : least_logit;
    }
    toise_exp(context, classes, slope);
    const double total = toise_sum(context, classes, slope);
    for (int64_t k = 0; k < classes; k++) {
        slope[k] = sharpness * ((k == label) - slope[k] / total);
    }
    return log(total) + margin;
}

toise_status log_loss(toise_context *context, toise_matrix residuals, toise_matrix by_residuals,
                      const toise_part *loss, const int32_t *labels, double sharpness,
                      double *value, double *by_log_sharpness)
{
    const int64_t count = residuals.rows;
    const int64_t classes = residuals.columns;
    double *deviances;
    TOISE_SCRATCH(context, deviances, count);
    for (int64_t i = 0; i < count; i++) {
        deviances[i] = 2 * row_log_loss(context, classes, toise_row(residuals, i), labels[i],
                                        sharpness, toise_row(by_residuals, i));
    }
    toise_loss_block block;
    TOISE_TRY(apply_loss(context, loss, count, 1, deviances, &block));
    *value = toise_sum(context, count, block.value) / 2;
    for (int64_t i = 0; i < count; i++) {
        double *slope = toise_row(by_residuals, i);
        toise_scale(context, classes, block.slope[i], slope);
        *by_log_sharpness +=
            toise_dot(context, classes, slope, toise_row(residuals, i)) - slope[labels[i]];
    }
    return TOISE_OK;
}

toise_status squared_error(toise_context *context, const left_out_fit *fit, const toise_part *loss,
                           double *tau, double *value)
{
    const int64_t count = fit->residuals.rows;
    const int64_t width = fit->residuals.columns;
    double *squares;
    TOISE_SCRATCH(context, squares, count);
    for (int64_t i = 0; i < count; i++) {
        const double *residual = toise_row(fit->residuals, i);
        squares[i] = toise_dot(context, width, residual, residual);
    }
    if (*tau == 0) {
        toise_matrix copy;
        TOISE_TRY(toise_scratch_copy(context, toise_view(squares, 1, count), &copy));
        const double median = toise_median(count, copy.data);
        *tau = fmax(median, toise_least_typical_error(false)) / (double)width;
    }
    toise_scale(context, count, 1 / *tau, squares);
    toise_loss_block block;
    TOISE_TRY(apply_loss(context, loss, count, width, squares, &block));
    const double total = *tau * toise_sum(context, count, block.value) + least_error;
    *value = (double)count * log(total);
    for (int64_t i = 0; i < count; i++) {
        toise_add_scaled(context, width, 2 * (double)count * block.slope[i] / total,
                         toise_row(fit->residuals, i), toise_row(fit->by_residuals, i));
    }
    return TOISE_OK;
}
