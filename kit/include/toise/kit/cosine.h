/* For objectives that compare rows by the cosine of their angle, and for learners that adapt
 * pretrained vectors to such an objective. */
#ifndef TOISE_KIT_COSINE_H
#define TOISE_KIT_COSINE_H

#include <toise/learner.h>

/* Writes each row of `z`, scaled to length 1, to `unit`, and the factor that did it to `factors`.
 * A row of zeros stays so, with the factor 0. */
TOISE_API void toise_unit_rows(const toise_context *context, toise_matrix z, toise_matrix unit,
                               double *factors);

/* In place: a gradient in those unit rows becomes the gradient in `z`. */
TOISE_API void toise_unit_rows_gradient(const toise_context *context, toise_matrix unit,
                                        const double *factors, toise_matrix gradient);

/* Warns of the first row of zeros, such as an encoder gives for a text that it could not read. */
TOISE_API toise_status toise_warn_of_zero_rows(toise_context *context, const toise_array *array);

/* ---- Learners that adapt pretrained vectors ---- */

typedef struct {
    int64_t dims;
    toise_value pull;
    const toise_part *optimizer;
    bool calibrate;
} toise_adaptation;

/* For a learner's struct whose first field is a toise_adaptation. */
/* clang-format off */
#define TOISE_ADAPTATION_OPTIONS                                                                   \
    TOISE_OPTIONAL_COUNT(toise_adaptation, dims,                                                   \
                         "The width of the embedding; by default the data's"),                     \
    {TOISE_FIELD(toise_adaptation, pull), .types = TOISE_NUMBER, .maximum = INFINITY,              \
     .help = "The weight of |L - start|^2 / 2; by default 0.01, or 0.001 with dims"},              \
    TOISE_SUBPART(toise_adaptation, optimizer, "optimizer", NULL,                                  \
                  "By default adam, for 150 steps on 1,024 rows"),                                 \
    TOISE_SWITCH(toise_adaptation, calibrate, true,                                                \
                 "With pairs, whether a second fit sets some aside for model:same")
/* clang-format on */

/* A whole fit of such a learner, whose `self` this is. It learns Z = (X - mean) L from the
 * identity, or with `dims` from the principal axes, and with `normalize` the model then scales each
 * row to length 1. It multiplies in single precision and reads a batch of rows at a time, so they
 * may be sparse or in a file. The objective is bound afresh for each evaluation, to rows whose mean
 * squared length starts at 1. */
TOISE_API toise_status toise_fit_adaptation(toise_context *context, const void *self,
                                            const toise_part *objective, bool normalize,
                                            toise_fitting *fitting);

#endif
