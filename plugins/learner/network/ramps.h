/* The codes that a network gets for a row.
 *
 * Each column becomes a score: its distance from the median in interquartile ranges, clipped
 * smoothly, and 0 in a gap. A code is a clipped linear function of one score: the score itself, or
 * a ramp that rises across one bin between its quantiles (Gorishniy et al., 2022). A column with
 * gaps also has a code that marks them. On the training rows the codes are as a map expects them:
 * centred, and of a mean squared length of about 1. */
#ifndef NETWORK_RAMPS_H
#define NETWORK_RAMPS_H

#include <toise/data.h>
#include <toise/floats.h>

/* The rows of `columns`, and of `codes`. A source is a column, or for its gaps that plus the number
 * of columns. */
enum { MEDIAN, SPREAD, COLUMN_FIELDS };
enum { SOURCE, SLOPE, OFFSET, LOWEST, HIGHEST, CODE_FIELDS };

typedef struct {
    toise_matrix columns;
    toise_matrix codes;
} ramp_coder;

/* In scratch. The quantiles are those of the listed rows. With `bins` below 0 it chooses them. */
toise_status fit_ramps(toise_context *context, const toise_data *data, int64_t count,
                       const int64_t *rows, int64_t bins, ramp_coder *coder);

/* Codes the listed rows of x, or with NULL its first ones. */
toise_status code_rows(toise_context *context, const ramp_coder *coder, toise_matrix x,
                       const int64_t *rows, toise_floats codes);

toise_status save_ramps(toise_context *context, const ramp_coder *coder, toise_map *state);
toise_status open_ramps(toise_context *context, const toise_map *state, int64_t inputs,
                        ramp_coder *coder);

#endif
