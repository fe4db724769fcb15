/* The stage of encode. Its state is a list of coders, each of which writes the next few outputs.
 *
 * A coder is a map with its `kind`; the `first` of its inputs and their `width`; its `count` of
 * codes; and the number of the `column` that it codes. It may have the other inputs of a pair, a
 * `table`, or the state of a `text`. */
#ifndef ENCODE_STAGE_H
#define ENCODE_STAGE_H

#include "levels.h"

#include <toise/kit/text_codes.h>

typedef enum { COPY, DATE, MEANS, SCATTER, TEXT, ZERO, CODER_KINDS } coder_kind;

typedef struct {
    coder_kind kind;
    category inputs;
    category other;
    int64_t count;
    int64_t column;
    toise_matrix table;
    const toise_map *text_state;
    toise_text_coder *text; /* Once it is opened. */
} coder;

typedef struct {
    int64_t count;
    coder *coders;
} encode_stage;

/* Appends the map that describes a coder. */
toise_status write_coder(toise_context *context, const coder *written, toise_list *coders);

/* Writes one coder's codes of the rows x. */
toise_status run_coder(toise_context *context, const coder *self, toise_matrix x,
                       toise_matrix codes);

toise_status open_stage(void *stage, toise_context *context, toise_opening *opening);

toise_status transform(const void *stage, toise_context *context, toise_query *query);

/* Returns the coder at `position`, and moves past it. Copies of adjacent columns are taken as one,
 * since each coder is a pass over the rows. */
coder take_coder(const coder *coders, int64_t count, int64_t *position);

#endif
