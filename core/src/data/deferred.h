/* An array whose rows are not in memory as doubles. The kit makes them (<toise/row_source.h>), and
 * the core only calls these. A stride of 0, which no dense array has, marks one. */
#ifndef DATA_DEFERRED_H
#define DATA_DEFERRED_H

#include <toise/model.h>

typedef struct {
    toise_array array;
    toise_status (*dense)(toise_context *context, const toise_data *data, toise_data **dense);
    /* A dense copy of at most so many rows, evenly spaced, and of fewer if they are wide. */
    toise_status (*sample)(toise_context *context, const toise_array *array, int64_t most,
                           toise_array **sample);
    toise_status (*pick)(toise_context *context, const toise_array *array, int64_t count,
                         const int64_t *rows, toise_array **picked);
    toise_status (*transform)(toise_context *context, const toise_model *model,
                              const toise_array *array, toise_array **embedded);
    uint64_t (*hash)(const toise_array *array, uint64_t seed);
} deferred_array;

/* NULL for a dense array. */
static inline const deferred_array *deferred(const toise_array *array)
{
    return array->matrix.stride < array->matrix.columns ? (const deferred_array *)array : NULL;
}

/* Whether someone else may change the array's rows: they are deferred, or in wrapped memory. */
bool array_is_borrowed(const toise_array *array);

/* Replaces deferred data by their dense copy, which is held in scratch. */
static inline toise_status hold_dense(toise_context *context, const toise_data **data)
{
    toise_data *dense = NULL;
    if (deferred((*data)->array)) {
        TOISE_HOLD(context, dense, deferred((*data)->array)->dense(context, *data, &dense));
        *data = dense;
    }
    return TOISE_OK;
}

#endif
