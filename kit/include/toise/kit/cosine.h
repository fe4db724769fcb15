/* For objectives that compare rows by the cosine of their angle. */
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
TOISE_API toise_status toise_warn_of_zero_rows(toise_context *context, const toise_data *data);

#endif
