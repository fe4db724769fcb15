/* Whether a matrix could be a covariance. The answer does not depend on the unit of any variable,
 * and allows for the rounding of float32. */
#ifndef TOISE_DEFINITENESS_H
#define TOISE_DEFINITENESS_H

#include <toise/matrix.h>

/* From the worst to the best. */
typedef enum {
    TOISE_ASYMMETRIC, /* Or not square, or not finite. */
    TOISE_INDEFINITE, /* Symmetric, with a negative eigenvalue. */
    TOISE_SEMIDEFINITE,
    TOISE_DEFINITE,
} toise_definiteness;

TOISE_API toise_status toise_find_definiteness(toise_context *context, toise_matrix a,
                                               toise_definiteness *found);

#endif
