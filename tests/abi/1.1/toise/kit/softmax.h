/* Sums over rows of a function of p_ij, the soft-max of -|z_i - z_j|^2 over j other than i. Terms
 * too small to change a row's total in double precision are never computed. */
#ifndef TOISE_KIT_SOFTMAX_H
#define TOISE_KIT_SOFTMAX_H

#include <toise/kit/pair_sum.h>
#include <toise/objective.h>

typedef struct {
    int64_t classmates;
    double log_total;       /* log sum_j exp(-d_ij^2) */
    double classmate_share; /* The sum of p_ij over classmates. */
} toise_softmax_row;

/* A row's term. Its derivative in d_ij^2 is p_ij times the slope for j's class. */
typedef struct {
    double value;
    double classmate_slope;
    double other_slope;
} toise_softmax_term;

typedef toise_softmax_term (*toise_softmax_rule)(toise_softmax_row row);

/* An objective's `bind` slot. */
TOISE_API toise_status toise_softmax_bind(const void *self, toise_context *context,
                                          toise_binding *binding);

/* An objective's `start_scale` slot: each row then draws from about ten neighbours. */
TOISE_API toise_status toise_softmax_start_scale(const void *self, toise_context *context,
                                                 toise_binding *binding);

/* Adds to the binding's value and gradient the terms of the rows that have classmates. */
TOISE_API toise_status toise_softmax_add(toise_context *context, toise_binding *binding,
                                         toise_softmax_rule rule);

#endif
