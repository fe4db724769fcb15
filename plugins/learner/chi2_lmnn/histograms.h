/* How rows become histograms. Counts are divided by their sum. Any other measurements get two bins
 * a column: how far the value is along the column's training range, and the rest of the way. */
#ifndef CHI2_LMNN_HISTOGRAMS_H
#define CHI2_LMNN_HISTOGRAMS_H

#include <toise/matrix.h>

#define HISTOGRAM_INPUTS "auto histograms measurements"

/* `ranges` is two rows, each column's least and greatest value; for counts its data is NULL. */

/* Gives the ranges, in scratch, for one of HISTOGRAM_INPUTS. */
toise_status choose_ranges(toise_context *context, const char *input, toise_matrix x,
                           toise_matrix *ranges);

int64_t count_bins(toise_matrix ranges, int64_t columns);

/* In scratch. Refuses a negative count. */
toise_status make_histograms(toise_context *context, toise_matrix ranges, toise_matrix x,
                             toise_matrix *histograms);

#endif
