/* Fisher's problem: the directions in which one scatter is largest against another. */
#ifndef TOISE_KIT_DISCRIMINANT_H
#define TOISE_KIT_DISCRIMINANT_H

#include <toise/kit/statistics.h>

/* Solves total v = ratio within v, for symmetric scatters of which `total` includes `within`.
 * Gives, in scratch, at most `most` of the v as the columns of `components`, with v^T within v = 1,
 * and their falling `ratios`. Constant `columns`, and directions in which `total` is 0, are left
 * out; if all are, the result is one column of zeros.
 *
 * If `within` is singular, it first gains p / (p + `count`) times the diagonal of `total`, where
 * `count` is how many rows or pairs it was made from. */
TOISE_API toise_status toise_discriminant_axes(toise_context *context,
                                               const toise_column_moments *columns,
                                               toise_matrix total, toise_matrix within,
                                               int64_t count, int64_t most,
                                               toise_matrix *components, double **ratios);

/* Refuses a learner that needs `matrices` square matrices as wide as x, if there is no room. */
TOISE_API toise_status toise_require_square_memory(toise_context *context, toise_matrix x,
                                                   double matrices, const char *learner);

#endif
