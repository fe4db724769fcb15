/* The two costs of left-out residuals. Each is a sum over the rows, and writes `by_residuals`. */
#ifndef LEAVE_ONE_OUT_COSTS_H
#define LEAVE_ONE_OUT_COSTS_H

#include "residuals.h"

/* For residuals from the classes' unit vectors: the sum of rho(2 l) / 2, with rho the loss and l
 * the log-loss of the soft-max of a left-out prediction times `sharpness`. Twice a log-loss is a
 * deviance, which stands for a squared residual. `labels` are columns of the residuals. */
toise_status log_loss(toise_context *context, toise_matrix residuals, toise_matrix by_residuals,
                      const toise_part *loss, const int32_t *labels, double sharpness,
                      double *value, double *by_log_sharpness);

/* For targets: n log(sum of tau rho(|R_i|^2 / tau)), with rho the loss. If tau is 0, it is first
 * set to the median of |R_i|^2 over the points' width, which puts the residuals in the loss's
 * units. */
toise_status squared_error(toise_context *context, const left_out_fit *fit, const toise_part *loss,
                           double *tau, double *value);

#endif
