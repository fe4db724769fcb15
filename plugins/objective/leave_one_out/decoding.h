/* Turns the left-out predictions of a generator's points into scores of the classes.
 *
 * A class's score is minus the squared distance to its nearest prototype, over their spacing, as in
 * kernel_ridge's decoder. For unit vectors, however shifted, turned or scaled, that is the
 * prediction of the class's column, plus a constant that the soft-max ignores. */
#ifndef LEAVE_ONE_OUT_DECODING_H
#define LEAVE_ONE_OUT_DECODING_H

#include "residuals.h"

typedef struct {
    toise_matrix points;
    double
        spacing; /* The mean squared distance from a prototype to the nearest of another class. */
    int64_t *nearest;          /* For each row and class, the row whose point gave the score. */
    toise_matrix residuals;    /* Each row's class as a unit vector, less its scores. */
    toise_matrix by_residuals; /* Zeros, for the caller to write the cost's gradient in them. */
} decoded_fit;

/* In scratch. Each of the `classes` must be among the `labels`. */
toise_status decode_residuals(toise_context *context, const left_out_fit *fit, toise_matrix points,
                              const int32_t *labels, int64_t classes, decoded_fit *decoded);

/* Writes the fit's `by_residuals` from the decoded ones, which must sum to 0 in each row. */
void differentiate_decoding(toise_context *context, const decoded_fit *decoded,
                            const left_out_fit *fit);

#endif
