/* Matching a data set's columns to those that a model was fitted on. */
#include "data/deferred.h"
#include "model/model.h"

#include <inttypes.h>

static bool same_names(const toise_list *a, const toise_list *b)
{
    bool same = toise_list_count(a) == toise_list_count(b);
    for (int64_t j = 0; same && a != b && j < toise_list_count(a); j++) {
        same = toise_is_word(toise_list_get(a, j), toise_list_get(b, j).string);
    }
    return same;
}

/* The data's column for each of the model's. */
static toise_status match_names(toise_context *context, const model_origin *origin,
                                const toise_data *data, int64_t *columns)
{
    toise_map *positions = NULL;
    TOISE_HOLD(context, positions, toise_map_new(context, &positions));
    for (int64_t j = 0; j < data->x.columns; j++) {
        const char *name = toise_list_get(data->features, j).string;
        const double position = toise_map_find(positions, name) < 0 ? (double)j : -1;
        TOISE_TRY(toise_map_set(context, positions, name, toise_number(position)));
    }
    for (int64_t j = 0; j < origin->inputs; j++) {
        const char *name = toise_list_get(origin->features, j).string;
        const toise_value position = toise_map_get(positions, name);
        if (position.type == TOISE_NIL || position.number < 0) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "the model takes %" PRId64 " columns by name, and among the data's "
                              "%" PRId64 " there is %s \"%s\"",
                              origin->inputs, data->x.columns,
                              position.type == TOISE_NIL ? "no" : "more than one", name);
        }
        columns[j] = (int64_t)position.number;
    }
    return TOISE_OK;
}

static toise_status reorder(toise_context *context, const model_origin *origin,
                            const toise_data *data, toise_array **x)
{
    int64_t *columns = NULL;
    TOISE_SCRATCH(context, columns, origin->inputs);
    TOISE_TRY(match_names(context, origin, data, columns));
    TOISE_TRY(hold_dense(context, &data));
    TOISE_TRY(toise_array_new(context, data->x.rows, origin->inputs, x));
    for (int64_t i = 0; i < data->x.rows; i++) {
        for (int64_t j = 0; j < origin->inputs; j++) {
            toise_row((*x)->matrix, i)[j] = toise_row(data->x, i)[columns[j]];
        }
    }
    return TOISE_OK;
}

toise_status origin_check_width(toise_context *context, const model_origin *origin, int64_t columns)
{
    const toise_row_shape shape = origin->row_shape;
    if (columns != origin->inputs && shape.rows > 0) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the model takes rows of %" PRId64
                          " columns, which are matrices of %d x %d, but these have %" PRId64,
                          origin->inputs, (int)shape.rows, (int)shape.columns, columns);
    }
    if (columns != origin->inputs) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the model takes rows of %" PRId64 " columns, but these have %" PRId64,
                          origin->inputs, columns);
    }
    return TOISE_OK;
}

bool origin_reorders(const model_origin *origin, const toise_data *data)
{
    return origin->features && data->features && !same_names(origin->features, data->features);
}

toise_status origin_align(toise_context *context, const model_origin *origin,
                          const toise_data *data, toise_array **x)
{
    const toise_mark mark = toise_scratch_mark(context);
    if (origin_reorders(origin, data)) {
        return toise_rewind(context, mark, reorder(context, origin, data, x));
    }
    TOISE_TRY(origin_check_width(context, origin, data->x.columns));
    TOISE_TRY(hold_dense(context, &data));
    *x = toise_retain(data->array);
    return toise_rewind(context, mark, TOISE_OK);
}

toise_status toise_model_align(toise_context *context, const toise_model *model,
                               const toise_data *data, toise_array **x)
{
    return origin_align(context, &model->origin, data, x);
}
