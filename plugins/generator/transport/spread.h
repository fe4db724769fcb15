#ifndef TRANSPORT_SPREAD_H
#define TRANSPORT_SPREAD_H

#include <toise/matrix.h>

/* Landmarks that cover the rows but for their outliers, in scratch: at least `least` of them, if so
 * many rows differ. */
toise_status spread_landmarks(toise_context *context, toise_matrix x, int64_t least,
                              toise_matrix *landmarks);

#endif
