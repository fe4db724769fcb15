/* Arrays whose rows come from a source. */
#include "data/deferred.h"
#include "rows/lent.h"
#include "rows/stack.h"
#include "values/value.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <toise/parallel.h>
#include <toise/random.h>
#include <toise/rows.h>

typedef struct {
    toise_array array;
    toise_row_source source;
    toise_runtime *runtime;
    int64_t *picked; /* An object: the source's row for each of the array's. Optional. */
    _Atomic(toise_array *) copy; /* The dense one, once it has been made. */
} sourced_array;

static void destroy(void *object)
{
    const sourced_array *self = object;
    toise_release(self->source.state);
    toise_release(self->picked);
    toise_release(self->copy);
}

const toise_row_source *toise_array_source(const toise_array *array, const int64_t **picked)
{
    const sourced_array *self = deferred(array) ? (const sourced_array *)array : NULL;
    if (picked) {
        *picked = self ? self->picked : NULL;
    }
    return self ? &self->source : NULL;
}

toise_status toise_array_read(toise_context *context, const toise_array *array, int64_t first,
                              toise_matrix to)
{
    const int64_t *picked = NULL;
    const toise_row_source *source = toise_array_source(array, &picked);
    if (first < 0 || to.rows > array->matrix.rows - first || to.columns != array->matrix.columns) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "an array of %" PRId64 " x %" PRId64 " has no block of %" PRId64
                          " x %" PRId64 " from row %" PRId64,
                          array->matrix.rows, array->matrix.columns, to.rows, to.columns,
                          first + 1);
    }
    if (!source || to.rows == 0) {
        toise_copy(toise_rows(array->matrix, first, to.rows), to);
        return TOISE_OK;
    }
    const toise_mark mark = toise_scratch_mark(context);
    int64_t *rows = NULL;
    TOISE_SCRATCH(context, rows, to.rows);
    for (int64_t i = 0; i < to.rows; i++) {
        rows[i] = picked ? picked[first + i] : first + i;
    }
    return toise_rewind(context, mark, source->read(source->state, context, rows, to));
}

toise_status toise_array_pick(toise_context *context, const toise_array *array, int64_t count,
                              const int64_t *rows, toise_array **picked)
{
    const int64_t *earlier = NULL;
    const toise_row_source *source = toise_array_source(array, &earlier);
    if (!source || count == 0) {
        TOISE_TRY(toise_array_new(context, count, array->matrix.columns, picked));
        toise_gather(array->matrix, rows, (*picked)->matrix);
        return TOISE_OK;
    }
    int64_t *chosen = toise_object_new(context, count, sizeof *chosen, NULL);
    if (!chosen) {
        return TOISE_NO_MEMORY;
    }
    for (int64_t i = 0; i < count; i++) {
        chosen[i] = earlier ? earlier[rows[i]] : rows[i];
    }
    /* Rows of one stacked array are taken from that, and so are still seen as floats or sparse. */
    const toise_array *part = unstack_rows(source, count, chosen);
    const toise_status status = part ? toise_array_pick(context, part, count, chosen, picked)
                                     : toise_array_from_source(context, source, picked);
    if (part || status != TOISE_OK) {
        toise_release(chosen);
        return status;
    }
    (*picked)->matrix.rows = count;
    ((sourced_array *)*picked)->picked = chosen;
    return TOISE_OK;
}

static toise_status copy_block(void *state, toise_context *context, int64_t lane, int64_t first,
                               toise_matrix block)
{
    toise_copy(block, toise_rows(((toise_array *)state)->matrix, first, block.rows));
    return TOISE_OK;
}

static toise_status copy_densely(toise_context *context, sourced_array *self)
{
    const toise_array *array = &self->array;
    const toise_matrix shape = array->matrix;
    const double entries = (double)shape.rows * (double)shape.columns;
    const char *job = NULL;
    toise_array *copy = NULL;
    TOISE_TRY(toise_sprintf(context, &job,
                            "a dense copy of %" PRId64 " rows by %" PRId64 " columns", shape.rows,
                            shape.columns));
    TOISE_TRY(toise_require_memory(context, entries * sizeof(double), job,
                                   "reduce the columns first, as with pca{ dims = 100 }"));
    TOISE_HOLD(context, copy, toise_array_new(context, shape.rows, shape.columns, &copy));
    TOISE_TRY(toise_array_visit(context, array, toise_lanes(context, entries), copy_block, copy));
    /* Another thread may have made one meanwhile. */
    if (atomic_compare_exchange_strong(&self->copy, &(toise_array *){NULL}, copy)) {
        toise_retain(copy);
    }
    return TOISE_OK;
}

toise_status toise_array_dense(toise_context *context, const toise_array *array,
                               toise_array **dense)
{
    sourced_array *self = deferred(array) ? (sourced_array *)array : NULL;
    if (self && !self->copy) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, copy_densely(context, self)));
    }
    *dense = toise_retain(self ? self->copy : array);
    return TOISE_OK;
}

toise_status toise_data_dense(toise_context *context, const toise_data *data, toise_data **dense)
{
    if (!deferred(data->array)) {
        *dense = toise_retain(data);
        return TOISE_OK;
    }
    toise_data description = *data;
    toise_array *copy = NULL;
    TOISE_TRY(toise_array_dense(context, data->array, &copy));
    description.array = copy;
    const toise_status status = toise_data_new(context, &description, dense);
    toise_release(copy);
    return status;
}

toise_status sample_deferred(toise_context *context, const toise_array *array, int64_t most,
                             toise_array **sample)
{
    const toise_matrix shape = array->matrix;
    int64_t count = toise_rows_at_once(context, shape.columns);
    count = count < most ? count : most;
    count = count < shape.rows ? count : shape.rows;
    int64_t *rows = NULL;
    toise_array *picked = NULL;
    TOISE_SCRATCH(context, rows, count);
    for (int64_t i = 0; i < count; i++) {
        rows[i] = i * shape.rows / count;
    }
    TOISE_HOLD(context, picked, toise_array_pick(context, array, count, rows, &picked));
    return toise_array_dense(context, picked, sample);
}

static toise_status hash_block(void *state, toise_context *context, int64_t lane, int64_t first,
                               toise_matrix block)
{
    uint64_t *hash = state;
    for (int64_t i = 0; i < block.rows; i++) {
        *hash =
            toise_hash_bytes(toise_row(block, i), (size_t)block.columns * sizeof(double), *hash);
    }
    return TOISE_OK;
}

uint64_t hash_deferred(const toise_array *array, uint64_t seed)
{
    toise_context *context = NULL;
    uint64_t hash = toise_mix(seed, (uint64_t)array->matrix.columns);
    toise_status status = toise_context_new(((const sourced_array *)array)->runtime, &context);
    if (status == TOISE_OK) {
        status = toise_array_visit(context, array, 1, hash_block, &hash);
    }
    toise_context_free(context);
    return status == TOISE_OK ? hash : toise_mix(hash, (uintptr_t)array);
}

toise_status toise_array_from_source(toise_context *context, const toise_row_source *given,
                                     toise_array **array)
{
    toise_row_source source;
    toise_copy_sized(&source, sizeof source, given);
    if (!source.read || source.rows < 1 || source.columns < 1 || source.rows > INT32_MAX ||
        source.columns > INT32_MAX) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "a source of rows needs its `size`, `read`, and 1 to %d rows and columns",
                          INT32_MAX);
    }
    sourced_array *made = toise_object_new(context, 1, sizeof *made, destroy);
    if (!made) {
        return TOISE_NO_MEMORY;
    }
    made->array.matrix = (toise_matrix){NULL, source.rows, source.columns, 0};
    made->source = source;
    made->runtime = toise_context_runtime(context);
    toise_retain(source.state);
    *array = &made->array;
    return TOISE_OK;
}
