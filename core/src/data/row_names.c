#include "data/row_names.h"

#include <toise/learner.h>

typedef struct {
    row_names names;
    toise_context *context;
    const toise_data *data;
} held_names;

static void forget(void *object)
{
    const held_names *held = object;
    held->context->row_names = held->names.outer;
    toise_release(held->data);
}

toise_status hold_row_names(toise_context *context, const toise_data *data, toise_matrix x)
{
    if (!data->source_rows) {
        return TOISE_OK;
    }
    held_names *held = toise_object_new(context, 1, sizeof *held, forget);
    if (!held) {
        return TOISE_NO_MEMORY;
    }
    *held = (held_names){{.x = x, .sources = data->source_rows}, context, toise_retain(data)};
    push_row_names(context, &held->names);
    return toise_hold(context, held);
}

/* The position in `whole` of row i of x, or -1 if x is no view of it. */
static int64_t position_in(toise_matrix whole, toise_matrix x, int64_t i)
{
    if (!whole.data || !x.data) { /* Rows that are read by blocks have only their shape. */
        return whole.data == x.data && whole.rows == x.rows ? i : -1;
    }
    const uintptr_t offset = ((uintptr_t)toise_row(x, i) - (uintptr_t)whole.data) / sizeof(double);
    return offset < (uintptr_t)(whole.rows * whole.stride) ? (int64_t)offset / whole.stride : -1;
}

int64_t toise_row_number(const toise_context *context, toise_matrix x, int64_t i)
{
    for (const row_names *names = context->row_names; names; names = names->outer) {
        const int64_t position = position_in(names->x, x, i);
        if (position < 0) {
            continue;
        }
        if (names->sources) {
            return names->sources[position] + 1;
        }
        x = names->origin;
        i = names->first + position;
    }
    return i + 1;
}
