/* Arrays whose rows are not in memory as doubles, but come from a source. */
#ifndef DATA_DEFERRED_H
#define DATA_DEFERRED_H

#include <toise/row_source.h>

/* Whether the array is one. A stride of 0, which no dense array has, marks it. */
static inline bool deferred(const toise_array *array)
{
    return array->matrix.stride < array->matrix.columns;
}

/* A dense copy of at most `most` rows, evenly spaced, and of fewer if they are wide. */
toise_status sample_deferred(toise_context *context, const toise_array *array, int64_t most,
                             toise_array **sample);

/* The hash of its dense copy. Rows that cannot be read get one that nothing else has. */
uint64_t hash_deferred(const toise_array *array, uint64_t seed);

/* Whether someone else may change the array's rows: they are deferred, or in wrapped memory. */
bool array_is_borrowed(const toise_array *array);

/* Replaces deferred data by their dense copy, which is held in scratch. */
static inline toise_status hold_dense(toise_context *context, const toise_data **data)
{
    toise_data *dense = NULL;
    if (deferred((*data)->array)) {
        TOISE_HOLD(context, dense, toise_data_dense(context, *data, &dense));
        *data = dense;
    }
    return TOISE_OK;
}

#endif
