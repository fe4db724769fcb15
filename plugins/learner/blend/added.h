/* Rows that were added after the fit. They are searched beside the leader's, in its embedding, and
 * change no prediction. The state holds them as `added`, with their `added_labels` for classes, and
 * `row_count` is the number of the first. */
#ifndef BLEND_ADDED_H
#define BLEND_ADDED_H

#include "stage.h"

/* Reads and checks them. */
toise_status open_added(toise_context *context, blend_stage *self, const toise_opening *opening);

/* The slots. */
toise_status add_rows(const void *stage, toise_context *context, toise_addition *addition);
toise_status find_neighbors(const void *stage, toise_context *context, toise_query *query);

#endif
