/* How a message names a row. On its way to the stage that refuses it, a row is cut into batches,
 * embedded and passed to inner models. Each such step notes in the context where its rows came
 * from, and toise_row_number follows those notes back to the user's row. */
#ifndef DATA_ROW_NAMES_H
#define DATA_ROW_NAMES_H

#include "base/context.h"

#include <toise/data.h>

typedef struct row_names {
    toise_matrix x;
    /* Row i of x is row sources[i] of the user's. If that is NULL, it is row first + i of `origin`.
     */
    const int64_t *sources;
    toise_matrix origin;
    int64_t first;
    const struct row_names *outer;
} row_names;

/* The note must last until pop_row_names, which returns `status`. */
static inline void push_row_names(toise_context *context, row_names *names)
{
    names->outer = context->row_names;
    context->row_names = names;
}

static inline toise_status pop_row_names(toise_context *context, toise_status status)
{
    context->row_names = context->row_names->outer;
    return status;
}

/* Notes that x has the data's rows, until scratch is rewound. */
toise_status hold_row_names(toise_context *context, const toise_data *data, toise_matrix x);

#endif
