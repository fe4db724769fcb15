/* Statistics of an array of any storage, a block of rows at a time: for learners that have the flag
 * TOISE_READS_BLOCKS. Sparse rows cost what their entries do. */
#ifndef TOISE_KIT_BLOCKS_H
#define TOISE_KIT_BLOCKS_H

#include <toise/kit/statistics.h>
#include <toise/linalg.h>
#include <toise/rows.h>

/* toise_measure_columns, for any array. */
TOISE_API toise_status toise_measure_array(toise_context *context, const toise_array *array,
                                           toise_column_moments *moments);

/* toise_principal_axes, for any array. Where a source has over 2,048 columns and few axes are
 * wanted, they are approximate: eight rounds of subspace iteration, from the context's stream. */
TOISE_API toise_status toise_array_axes(toise_context *context, const toise_array *array,
                                        const double *mean, int64_t most, toise_axes *found);

#endif
