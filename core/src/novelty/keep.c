/* When a model's profile is made.
 *
 * It takes milliseconds, which the quickest fits cannot spare. So those models hold on to a sample
 * of their rows, in memory only, and the profile is made when it is first asked for or saved. */
#include "base/context.h"
#include "data/deferred.h"
#include "novelty/profile.h"

#include <stdatomic.h>

enum {
    FEWEST_ROWS = 8,
    /* Wider rows are words or pixels, whose centres would outweigh the model. */
    MOST_INPUTS = 4096,
    /* Rows of up to this many cells are shared with their data set, and not sampled. */
    MOST_SHARED_CELLS = 1 << 22,
    /* Other rows are copied: a share that a quick fit does not notice, but enough to rank by. */
    MOST_COPIED_CELLS = 1 << 20,
    FEWEST_COPIED_ROWS = 1024,
    ROWS_PER_COPIED_ROW = 8,
    ROWS_PER_INPUT = 16,
};

struct kept_profile {
    _Atomic(toise_map *) tree; /* NULL until it is made. */
    const toise_array *rows;
    const toise_array *times;
    const toise_array *directions;
    const toise_texts *texts;
    bool has_types;
    toise_column_type types[];
};

static void destroy(void *object)
{
    kept_profile *kept = object;
    toise_release(atomic_load(&kept->tree));
    toise_release(kept->rows);
    toise_release(kept->times);
    toise_release(kept->directions);
    toise_release(kept->texts);
}

static toise_status start(toise_context *context, toise_model *model, int64_t types)
{
    toise_release(model->profile);
    model->profile = toise_object_new(
        context, 1, sizeof(kept_profile) + (size_t)types * sizeof(toise_column_type), destroy);
    return model->profile ? TOISE_OK : TOISE_NO_MEMORY;
}

/* Wide vectors need many centres, and so all the rows that they can get. */
static double affordable_rows(toise_matrix x)
{
    const double wanted =
        fmax((double)x.rows / ROWS_PER_COPIED_ROW, (double)x.columns * ROWS_PER_INPUT);
    return fmin(toise_clamp(wanted, FEWEST_COPIED_ROWS, PROFILED_ROWS),
                MOST_COPIED_CELLS / (double)x.columns);
}

/* `dense` is the data's array, or evenly spaced rows of it. */
static toise_status keep_sample(toise_context *context, const toise_data *data,
                                const toise_array *dense, kept_profile *kept)
{
    const toise_matrix x = dense->matrix;
    int64_t count = x.rows;
    if (!array_is_borrowed(dense) && x.rows * x.columns <= MOST_SHARED_CELLS && !data->weights) {
        kept->rows = toise_retain(dense);
    } else {
        count = (int64_t)fmin((double)count, affordable_rows(x));
    }
    if (kept->rows && !data->times) {
        return TOISE_OK;
    }
    int64_t *picked = NULL;
    double *times = NULL;
    int64_t found = 0;
    TOISE_SCRATCH(context, picked, count);
    TOISE_SCRATCH(context, times, count);
    for (int64_t i = 0; i < count; i++) {
        picked[found] = i * x.rows / count;
        const int64_t row = picked[found] * data->x.rows / x.rows;
        times[found] = data->times ? data->times[row] : 0;
        found += toise_row_weight(data, row) > 0;
    }
    toise_array *copy = NULL;
    if (data->times) {
        TOISE_TRY(toise_array_copy(context, toise_view(times, 1, found), &copy));
        kept->times = copy;
    }
    if (!kept->rows) {
        TOISE_TRY(toise_array_new(context, found, x.columns, &copy));
        toise_gather(x, picked, copy->matrix);
        kept->rows = copy;
    }
    return TOISE_OK;
}

/* The whole tree, which the caller owns. */
static toise_status make_tree(toise_context *context, const toise_model *model, profiled_rows rows,
                              toise_map **tree)
{
    const toise_array *directions = model->profile->directions;
    TOISE_TRY(make_profile(context, &model->origin, rows, tree));
    if (directions) {
        TOISE_TRY(toise_hold(context, *tree));
        TOISE_TRY(add_directions(context, directions, rows.x.columns, *tree));
        *tree = toise_retain(*tree);
    }
    return TOISE_OK;
}

toise_status model_keep_profile(toise_context *context, toise_model *model, const toise_data *data,
                                const toise_array *dense)
{
    if (data->x.rows < FEWEST_ROWS || data->x.columns > MOST_INPUTS) {
        return TOISE_OK;
    }
    if (!dense && deferred(data->array)) {
        toise_array *sample = NULL;
        TOISE_HOLD(context, sample, sample_deferred(context, data->array, PROFILED_ROWS, &sample));
        dense = sample;
    }
    dense = dense ? dense : data->array;
    TOISE_TRY(start(context, model, data->column_types ? data->x.columns : 0));
    kept_profile *kept = model->profile;
    if (!context->scope.in_loop && data->labels && toise_model_predicts(model) &&
        toise_model_holds_rows(model)) {
        toise_array *directions = NULL;
        TOISE_TRY(pack_directions(context, data, &directions));
        kept->directions = toise_retain(directions);
    }
    /* A fit that encodes columns or validates itself is slow enough not to notice the work. */
    const bool is_slow = data->column_types || model->validation;
    if (is_slow && !context->scope.in_loop && dense == data->array) {
        toise_map *tree = NULL;
        TOISE_TRY(toise_drop_weightless(context, &data));
        const profiled_rows rows = {data->x, data->column_types, data->times};
        if (rows.x.rows >= FEWEST_ROWS) {
            TOISE_TRY(make_tree(context, model, rows, &tree));
        }
        atomic_store(&kept->tree, tree);
        return TOISE_OK;
    }
    kept->texts = toise_retain(data->texts);
    kept->has_types = data->column_types;
    for (int64_t j = 0; kept->has_types && j < data->x.columns; j++) {
        kept->types[j] = data->column_types[j];
    }
    return keep_sample(context, data, dense, kept);
}

toise_status model_profile(toise_context *context, const toise_model *model, const toise_map **tree)
{
    kept_profile *kept = model->profile;
    *tree = kept ? atomic_load(&kept->tree) : NULL;
    if (*tree || !kept || !kept->rows || kept->rows->matrix.rows < FEWEST_ROWS) {
        return TOISE_OK;
    }
    const profiled_rows rows = {kept->rows->matrix, kept->has_types ? kept->types : NULL,
                                kept->times ? kept->times->matrix.data : NULL};
    const toise_mark mark = toise_scratch_mark(context);
    toise_map *made = NULL;
    toise_map *none = NULL;
    TOISE_TRY(toise_rewind(context, mark, make_tree(context, model, rows, &made)));
    if (!atomic_compare_exchange_strong(&kept->tree, &none, made)) {
        toise_release(made); /* Another thread was quicker. */
    }
    *tree = atomic_load(&kept->tree);
    return TOISE_OK;
}

/* Gives the model a profile that is made already. */
static toise_status set_tree(toise_context *context, toise_model *model, const toise_map *tree)
{
    TOISE_TRY(start(context, model, 0));
    atomic_store(&model->profile->tree, toise_retain(tree));
    return TOISE_OK;
}

toise_status model_add_to_profile(toise_context *context, toise_model *model,
                                  const toise_data *data)
{
    const toise_map *earlier = NULL;
    TOISE_TRY(model_profile(context, model, &earlier));
    const toise_map *tree = earlier;
    if (tree) {
        TOISE_TRY(add_unusual_rows(context, model, data, &tree));
    }
    return tree == earlier ? TOISE_OK : set_tree(context, model, tree);
}

/* A model that was cut from one with rows has its profile, but must not keep the rows in that. The
 * tree may be replaced by a copy, held in scratch. */
static toise_status drop_rows(toise_context *context, const toise_model *model,
                              const toise_map **tree)
{
    const int64_t directions = toise_map_find(*tree, "directions");
    const int64_t added = toise_map_find(*tree, "added");
    if ((directions < 0 && added < 0) || toise_model_holds_rows(model)) {
        return TOISE_OK;
    }
    toise_map *rowless = NULL;
    TOISE_HOLD(context, rowless, toise_map_new(context, &rowless));
    for (int64_t i = 0; i < toise_map_count(*tree); i++) {
        if (i != directions && i != added) {
            TOISE_TRY(
                toise_map_set(context, rowless, toise_map_key(*tree, i), toise_map_at(*tree, i)));
        }
    }
    *tree = rowless;
    return TOISE_OK;
}

toise_status model_write_profile(toise_context *context, const toise_model *model, toise_map *tree)
{
    const toise_map *made = NULL;
    TOISE_TRY(model_profile(context, model, &made));
    TOISE_TRY(drop_rows(context, model, &made));
    return made ? toise_map_set(context, tree, "novelty", toise_map_value(made)) : TOISE_OK;
}

toise_status model_read_profile(toise_context *context, const toise_map *tree, toise_model *model)
{
    toise_value stored;
    profile checked;
    if (toise_map_get(tree, "novelty").type == TOISE_NIL) {
        return TOISE_OK;
    }
    TOISE_TRY(toise_expect(context, tree, "novelty", TOISE_MAP, &stored));
    TOISE_TRY(open_profile(context, &model->origin, stored.map, &checked));
    toise_matrix packed, distances, added;
    TOISE_TRY(open_added_rows(context, stored.map, model->origin.inputs, &added));
    TOISE_TRY(open_directions(context, stored.map, model->origin.inputs, &packed, &distances));
    const toise_map *kept = stored.map;
    TOISE_TRY(drop_rows(context, model, &kept));
    return set_tree(context, model, kept);
}
