#ifndef DATA_FINITE_H
#define DATA_FINITE_H

#include <toise/matrix.h>

/* Fails with the row and column of the first entry that is infinite, or NaN unless `may_miss`. */
toise_status require_finite(toise_context *context, toise_matrix x, bool may_miss);

#endif
