/* The two costs of left-out residuals. Each is a sum over the rows, and writes `by_residuals`. */
#ifndef LEAVE_ONE_OUT_COSTS_H
#define LEAVE_ONE_OUT_COSTS_H

#include "residuals.h"

/* For points that are the classes' unit vectors: the log-loss of the soft-max of the left-out
 * predictions times `sharpness`. `labels` are columns of the points. */
double log_loss(const toise_context *context, const left_out_fit *fit, const int32_t *labels,
                double sharpness, double *by_log_sharpness);

/* n log(sum of tau rho(|R_i|^2 / tau)), with rho the loss. If tau is 0, it is first set to the
 * median of |R_i|^2 over the points' width, which puts the residuals in the loss's units. */
toise_status squared_error(toise_context *context, const left_out_fit *fit, const toise_part *loss,
                           double *tau, double *value);

#endif
