#include "rows/stack.h"

#include "data/deferred.h"

typedef struct {
    const toise_array *top;
    const toise_array *bottom;
} stack;

static void destroy(void *object)
{
    const stack *self = object;
    toise_release(self->top);
    toise_release(self->bottom);
}

static toise_status read_stacked(const void *state, toise_context *context, const int64_t *rows,
                                 toise_matrix to)
{
    const stack *self = state;
    const int64_t split = self->top->matrix.rows;
    for (int64_t first = 0, end = 1; first < to.rows; first = end++) {
        while (end < to.rows && rows[end] == rows[end - 1] + 1 && rows[end] != split) {
            end++;
        }
        const toise_matrix run = toise_rows(to, first, end - first);
        if (rows[first] < split) {
            TOISE_TRY(toise_array_read(context, self->top, rows[first], run));
        } else {
            TOISE_TRY(toise_array_read(context, self->bottom, rows[first] - split, run));
        }
    }
    return TOISE_OK;
}

/* A source gives only finite numbers. */
static bool has_gaps(const toise_array *array)
{
    return !deferred(array) && !toise_is_finite(array->matrix);
}

toise_status stack_arrays(toise_context *context, const toise_array *top, const toise_array *bottom,
                          toise_array **stacked)
{
    const int64_t split = top->matrix.rows;
    const int64_t rows = split + bottom->matrix.rows;
    const int64_t columns = top->matrix.columns;
    if ((!deferred(top) && !deferred(bottom)) || has_gaps(top) || has_gaps(bottom)) {
        TOISE_HOLD(context, *stacked, toise_array_new(context, rows, columns, stacked));
        const toise_matrix all = (*stacked)->matrix;
        TOISE_TRY(toise_array_read(context, top, 0, toise_rows(all, 0, split)));
        return toise_array_read(context, bottom, 0, toise_rows(all, split, rows - split));
    }
    stack *state = toise_object_new(context, 1, sizeof *state, destroy);
    if (!state) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, state));
    *state = (stack){toise_retain(top), toise_retain(bottom)};
    const toise_row_source source = {.size = sizeof source,
                                     .rows = rows,
                                     .columns = columns,
                                     .state = state,
                                     .read = read_stacked};
    TOISE_HOLD(context, *stacked, toise_array_from_source(context, &source, stacked));
    return TOISE_OK;
}

const toise_array *unstack_rows(const toise_row_source *source, int64_t count, int64_t *rows)
{
    if (source->read != read_stacked) {
        return NULL;
    }
    const stack *self = source->state;
    const int64_t split = self->top->matrix.rows;
    int64_t in_top = 0;
    for (int64_t i = 0; i < count; i++) {
        in_top += rows[i] < split;
    }
    if (in_top > 0) {
        return in_top == count ? self->top : NULL;
    }
    for (int64_t i = 0; i < count; i++) {
        rows[i] -= split;
    }
    return self->bottom;
}
