/* Passing rows through a model's stages. */
#include "data/deferred.h"
#include "data/finite.h"
#include "data/row_names.h"
#include "model/arranged.h"
#include "model/sides.h"

#include <inttypes.h>

/* Rows go through the stages this many at a time, so what lies between stages stays small. */
enum { BATCH_ROWS = 4096 };

/* The training rows' means, which the schema of a table without gaps has. Otherwise NULL. */
static const double *means_of(const toise_model *model)
{
    const toise_value means = toise_map_get(model->origin.schema, "means");
    const bool fits = means.type == TOISE_ARRAY && means.array->matrix.rows == 1 &&
                      means.array->matrix.columns == model->origin.inputs &&
                      toise_is_finite(means.array->matrix);
    return fits ? means.array->matrix.data : NULL;
}

toise_status accept_rows(toise_context *context, const toise_model *model, toise_matrix *x)
{
    TOISE_TRY(origin_check_width(context, &model->origin, x->columns));
    if (toise_is_finite(*x)) {
        return TOISE_OK;
    }
    const bool takes_gaps = model->stages[0]->plugin->flags & TOISE_TAKES_MISSING;
    const double *means = means_of(model);
    TOISE_TRY(require_finite(context, *x, takes_gaps || means));
    if (means) {
        TOISE_TRY(toise_scratch_copy(context, *x, x));
        for (int64_t i = 0; i < x->rows; i++) {
            double *row = toise_row(*x, i);
            for (int64_t j = 0; j < x->columns; j++) {
                row[j] = isnan(row[j]) ? means[j] : row[j];
            }
        }
    }
    return TOISE_OK;
}

toise_status check_result(toise_context *context, toise_matrix result, int64_t rows,
                          int64_t columns)
{
    if (result.rows != rows || result.columns != columns) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the result needs a matrix of %" PRId64 " x %" PRId64 ", not %" PRId64
                          " x %" PRId64,
                          rows, columns, result.rows, result.columns);
    }
    return TOISE_OK;
}

/* How many of the first `count` stages remain without the trailing ones that change nothing. */
static int64_t active_stages(const toise_model *model, int64_t count)
{
    while (count > 0 && !model->stages[count - 1]->slots->transform) {
        count--;
    }
    return count;
}

static toise_status raw_matrix(toise_context *context, int64_t rows, int64_t columns,
                               toise_matrix *matrix)
{
    *matrix = toise_view(toise_scratch_raw(context, rows * columns, sizeof(double)), rows, columns);
    return matrix->data ? TOISE_OK : TOISE_NO_MEMORY;
}

static toise_status check_output(toise_context *context, const toise_model *model, int64_t index,
                                 toise_matrix output)
{
    const toise_plugin *plugin = model->stages[index]->plugin;
    if (toise_is_finite(output)) {
        return TOISE_OK;
    }
    if (!(plugin->flags & TOISE_KEEPS_GAPS)) {
        return TOISE_FAIL(context, TOISE_DOMAIN,
                          "%s embeds a row to numbers that are not finite: its values are too "
                          "large for this model",
                          plugin->name);
    }
    const toise_plugin *next =
        index + 1 < model->stage_count ? model->stages[index + 1]->plugin : NULL;
    if (next && !(next->flags & TOISE_TAKES_MISSING)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "a row lacks a number, and %s takes no missing values: fit the model "
                          "with impute before it",
                          next->name);
    }
    return TOISE_OK;
}

/* The rows of x stand for those of `given` from `first` on. */
static toise_status run_batch(toise_context *context, const toise_model *model, int64_t count,
                              toise_matrix given, int64_t first, toise_matrix x, toise_matrix z)
{
    for (int64_t i = 0; i < count; i++) {
        const stage *next = model->stages[i];
        if (!next->slots->transform) {
            continue;
        }
        toise_query query = {.x = x, .result = z};
        if (i < count - 1) {
            TOISE_TRY(raw_matrix(context, x.rows, next->outputs, &query.result));
        }
        row_names names = {.x = x, .origin = given, .first = first};
        push_row_names(context, &names);
        TOISE_TRY(
            pop_row_names(context, stage_call(context, next, next->slots->transform, &query)));
        x = query.result;
        TOISE_TRY(check_output(context, model, i, x));
    }
    return TOISE_OK;
}

/* The first `count` stages, of which the last is active. x is what accept_rows made of `given`. */
static toise_status run_stages(toise_context *context, const toise_model *model, int64_t count,
                               toise_matrix given, toise_matrix x, toise_matrix z)
{
    for (int64_t first = 0; first < x.rows; first += BATCH_ROWS) {
        const toise_mark mark = toise_scratch_mark(context);
        const toise_status status =
            run_batch(context, model, count, given, first, toise_rows(x, first, BATCH_ROWS),
                      toise_rows(z, first, BATCH_ROWS));
        TOISE_TRY(toise_rewind(context, mark, status));
    }
    return TOISE_OK;
}

/* Replaces x by what the first `count` stages make of it, in scratch. */
static toise_status embed(toise_context *context, const toise_model *model, int64_t count,
                          toise_matrix *x)
{
    const toise_matrix given = *x;
    TOISE_TRY(accept_rows(context, model, x));
    count = active_stages(model, count);
    if (count == 0) {
        return TOISE_OK;
    }
    const toise_matrix rows = *x;
    TOISE_TRY(raw_matrix(context, rows.rows, model->stages[count - 1]->outputs, x));
    return run_stages(context, model, count, given, rows, *x);
}

static toise_status transform(toise_context *context, const toise_model *model, toise_matrix x,
                              toise_matrix z)
{
    const toise_matrix given = x;
    TOISE_TRY(accept_rows(context, model, &x));
    TOISE_TRY(check_result(context, z, x.rows, toise_model_outputs(model)));
    const int64_t count = active_stages(model, model->stage_count);
    if (count == 0) {
        toise_copy(x, z);
        return TOISE_OK;
    }
    return run_stages(context, model, count, given, x, z);
}

toise_status toise_transform(toise_context *context, const toise_model *model, toise_matrix x,
                             toise_matrix z)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, transform(context, model, x, z));
}

/* The rows are still matrices if every stage has left each entry in its place. */
static toise_row_shape shape_after(const toise_model *model, const toise_data *data)
{
    bool kept = !origin_reorders(&model->origin, data);
    for (int64_t i = 0; i < model->stage_count; i++) {
        kept &= model->stages[i]->keeps_columns;
    }
    return kept ? data->row_shape : (toise_row_shape){0};
}

/* toise_data_embed, which also says what the new columns are codes of, and keeps their shape. */
static toise_status embed_codes(toise_context *context, const toise_model *model,
                                const toise_data *data, const toise_array *z, toise_data **embedded)
{
    const int64_t *columns =
        data->x.columns == toise_model_inputs(model) ? data->code_columns : NULL;
    const int64_t *axes = data->code_axes;
    for (int64_t i = 0; i < model->stage_count; i++) {
        if (!model->stages[i]->keeps_columns) {
            columns = model->stages[i]->code_columns;
            axes = model->stages[i]->code_axes;
        }
    }
    const toise_row_shape shape = shape_after(model, data);
    if (!columns && shape.rows == 0) {
        return toise_data_embed(context, data, z, embedded);
    }
    toise_data *plain = NULL;
    TOISE_HOLD(context, plain, toise_data_embed(context, data, z, &plain));
    toise_data description = *plain;
    description.code_columns = columns;
    description.code_axes = columns ? axes : NULL;
    description.row_shape = shape;
    return toise_data_new(context, &description, embedded);
}

/* Passes the training codes through the remaining stages. Numbers among the codes are still in
 * their own units. */
static toise_status transform_training_codes(toise_context *context, const toise_model *model,
                                             const toise_data *data, toise_data **embedded)
{
    const training_codes coded = model->coded;
    toise_model front = *model;
    front.stage_count = coded.stage_count;
    toise_data *codes = NULL;
    TOISE_HOLD(context, codes, embed_codes(context, &front, data, coded.codes, &codes));
    toise_data description = *codes;
    description.features = coded.names;
    description.is_embedded = data->is_embedded;
    TOISE_HOLD(context, codes, toise_data_new(context, &description, &codes));
    const toise_model rest = {.origin.inputs = codes->x.columns,
                              .stage_count = model->stage_count - coded.stage_count,
                              .stages = model->stages + coded.stage_count};
    if (active_stages(&rest, rest.stage_count) == 0) {
        *embedded = toise_retain(codes);
        return TOISE_OK;
    }
    return toise_transform_data(context, &rest, codes, embedded);
}

static toise_status transform_data(toise_context *context, const toise_model *model,
                                   const toise_data *data, toise_data **embedded)
{
    if (data->array == model->coded.rows) {
        return transform_training_codes(context, model, data, embedded);
    }
    if (data->document_count > 0 && has_document_map(model)) {
        return transform_sides(context, model, data, embedded);
    }
    toise_array *x = NULL;
    if (deferred(data->array) && !origin_reorders(&model->origin, data)) {
        TOISE_TRY(hold_row_names(context, data, data->x));
        TOISE_HOLD(context, x, toise_transform_array(context, model, data->array, &x));
        return shape_after(model, data).rows > 0 ? embed_codes(context, model, data, x, embedded)
                                                 : toise_data_embed(context, data, x, embedded);
    }
    TOISE_HOLD(context, x, toise_model_align(context, model, data, &x));
    if (active_stages(model, model->stage_count) == 0 && !data->has_missing) {
        return toise_data_embed(context, data, x, embedded);
    }
    toise_array *z = NULL;
    TOISE_HOLD(context, z, toise_array_new(context, data->x.rows, toise_model_outputs(model), &z));
    TOISE_TRY(hold_row_names(context, data, x->matrix));
    TOISE_TRY(toise_transform(context, model, x->matrix, z->matrix));
    return embed_codes(context, model, data, z, embedded);
}

toise_status toise_transform_data(toise_context *context, const toise_model *model,
                                  const toise_data *data, toise_data **embedded)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, transform_data(context, model, data, embedded));
}

/* The distances between rows that are embedded up to `last`, the stage that may measure them. */
static toise_status measure_embedded(toise_context *context, const stage *last, toise_query *query)
{
    if (last->distance) {
        return stage_call(context, last, last->distance, query);
    }
    if (last->plugin->flags & TOISE_KEEPS_GAPS) {
        TOISE_TRY(require_finite(context, query->x, false));
        TOISE_TRY(require_finite(context, query->other, false));
    }
    for (int64_t i = 0; i < query->x.rows; i++) {
        double distance2 = 0;
        for (int64_t j = 0; j < query->x.columns; j++) {
            const double difference = toise_row(query->x, i)[j] - toise_row(query->other, i)[j];
            distance2 += difference * difference;
        }
        query->distances[i] = sqrt(distance2);
    }
    return TOISE_OK;
}

static toise_status measure(toise_context *context, const toise_model *model, toise_query *query)
{
    const stage *last = last_stage(model);
    if (last->measurer) {
        last = last->measurer;
    }
    const toise_query given = *query;
    const int64_t count = model->stage_count - (last->distance ? 1 : 0);
    TOISE_TRY(embed(context, model, count, &query->x));
    if (has_document_map(model)) {
        toise_model *documents = NULL;
        TOISE_TRY(map_of_documents(context, model, &model->origin, &documents));
        TOISE_TRY(embed(context, documents, documents->stage_count, &query->other));
    } else {
        TOISE_TRY(embed(context, model, count, &query->other));
    }
    row_names first = {.x = query->x, .origin = given.x};
    row_names second = {.x = query->other, .origin = given.other};
    push_row_names(context, &first);
    push_row_names(context, &second);
    return pop_row_names(context, pop_row_names(context, measure_embedded(context, last, query)));
}

toise_status toise_distance(toise_context *context, const toise_model *model, toise_matrix a,
                            toise_matrix b, double *distances)
{
    if (a.rows != b.rows) {
        return TOISE_FAIL(context, TOISE_INVALID, "%" PRId64 " rows cannot be paired with %" PRId64,
                          a.rows, b.rows);
    }
    toise_query query = {.x = a, .other = b, .distances = distances};
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, measure(context, model, &query));
}

/* Embeds query->x up to the last stage, and gives it to one of that stage's slots. */
static toise_status ask_last(toise_context *context, const toise_model *model,
                             toise_stage_slot slot, const char *ability, toise_query *query)
{
    if (!slot) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the model's last stage, %s, does not %s: end the pipeline with knn",
                          last_stage(model)->plugin->name, ability);
    }
    const toise_mark mark = toise_scratch_mark(context);
    row_names names = {.origin = query->x};
    toise_status status = embed(context, model, model->stage_count - 1, &query->x);
    if (status == TOISE_OK && query->x.rows > 0) {
        names.x = query->x;
        push_row_names(context, &names);
        status = pop_row_names(context, stage_call(context, last_stage(model), slot, query));
    }
    return toise_rewind(context, mark, status);
}

static toise_status predict(toise_context *context, const toise_model *model, toise_query *query)
{
    if (toise_model_predicts(model) && toise_list_count(model->origin.classes) == 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "the model predicts numbers, and has no classes");
    }
    TOISE_TRY(ask_last(context, model, last_stage(model)->slots->predict, "predict", query));
    for (int64_t i = 0; i < query->x.rows; i++) {
        if (query->labels[i] < 0 || query->labels[i] >= toise_list_count(model->origin.classes)) {
            return TOISE_FAIL(context, TOISE_BAD_PLUGIN, "%s predicts a class that is not there",
                              last_stage(model)->plugin->name);
        }
    }
    return TOISE_OK;
}

toise_status toise_predict(toise_context *context, const toise_model *model, toise_matrix x,
                           int32_t *labels)
{
    return predict(context, model, &(toise_query){.x = x, .labels = labels});
}

toise_status toise_votes(toise_context *context, const toise_model *model, toise_matrix x,
                         toise_matrix votes)
{
    TOISE_TRY(check_result(context, votes, x.rows, toise_list_count(model->origin.classes)));
    toise_fill(votes, 0);
    const toise_mark mark = toise_scratch_mark(context);
    toise_query query = {.x = x, .result = votes};
    TOISE_SCRATCH(context, query.labels, x.rows);
    return toise_rewind(context, mark, predict(context, model, &query));
}

toise_status toise_predict_numbers(toise_context *context, const toise_model *model, toise_matrix x,
                                   double *numbers)
{
    if (toise_list_count(model->origin.classes) > 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "the model has classes, and predicts no numbers");
    }
    const toise_matrix result = toise_view(numbers, x.rows, 1);
    TOISE_TRY(ask_last(context, model, last_stage(model)->slots->predict_numbers, "predict numbers",
                       &(toise_query){.x = x, .result = result}));
    return toise_is_finite(result)
               ? TOISE_OK
               : TOISE_FAIL(context, TOISE_DOMAIN, "%s predicts a number that is not finite",
                            last_stage(model)->plugin->name);
}

void spread_evenly(double share, toise_matrix probabilities)
{
    for (int64_t i = 0; i < probabilities.rows; i++) {
        double *row = toise_row(probabilities, i);
        for (int64_t k = 0; k < probabilities.columns; k++) {
            row[k] = (1 - share) * row[k] + share / (double)probabilities.columns;
        }
    }
}

toise_status toise_probabilities(toise_context *context, const toise_model *model, toise_matrix x,
                                 toise_matrix probabilities)
{
    const int64_t class_count = toise_list_count(model->origin.classes);
    const toise_stage_slot slot = class_count > 0 ? last_stage(model)->slots->probabilities : NULL;
    if (slot) {
        TOISE_TRY(check_result(context, probabilities, x.rows, class_count));
        TOISE_TRY(ask_last(context, model, slot, "predict",
                           &(toise_query){.x = x, .result = probabilities}));
    } else {
        TOISE_TRY(toise_votes(context, model, x, probabilities));
    }
    spread_evenly(slot ? LEAST_SPREAD : VOTE_SPREAD, probabilities);
    return TOISE_OK;
}

static toise_status ask_neighbors(toise_context *context, const toise_model *model,
                                  toise_query *query)
{
    return ask_last(context, model, last_stage(model)->slots->neighbors, "predict from neighbors",
                    query);
}

toise_status toise_query_neighbors(toise_context *context, const toise_model *model,
                                   toise_query *query)
{
    toise_query own;
    toise_copy_sized(&own, sizeof own, query);
    if (own.k < 1) {
        return TOISE_FAIL(context, TOISE_INVALID, "k must be at least 1, not %" PRId64, own.k);
    }
    const toise_matrix x = own.x;
    const bool merged = model->kept_rows && model->kept_rows->matrix.rows == 2;
    const toise_status status = merged ? find_given_neighbors(context, model, ask_neighbors, &own)
                                       : ask_neighbors(context, model, &own);
    query->k = own.k;
    TOISE_TRY(status);
    for (int64_t i = 0; model->kept_rows && !merged && i < own.x.rows * own.k; i++) {
        const toise_matrix kept = model->kept_rows->matrix;
        if (own.rows[i] < 0 || own.rows[i] >= kept.columns) {
            return TOISE_FAIL(context, TOISE_BAD_PLUGIN, "%s finds a neighbor that is not there",
                              last_stage(model)->plugin->name);
        }
        own.rows[i] = (int64_t)kept.data[own.rows[i]];
    }
    if (model->fingerprints) {
        list_equal_rows_first(context, model, x, &own);
    }
    return TOISE_OK;
}

toise_status toise_neighbors(toise_context *context, const toise_model *model, toise_matrix x,
                             int64_t k, int64_t *rows, double *distances)
{
    return toise_query_neighbors(
        context, model,
        &(toise_query){
            .size = sizeof(toise_query), .x = x, .k = k, .rows = rows, .distances = distances});
}

toise_status toise_query_rows(toise_context *context, const toise_model *model,
                              const toise_data *data, toise_matrix *x)
{
    toise_array *aligned = NULL;
    TOISE_HOLD(context, aligned, toise_model_align(context, model, data, &aligned));
    *x = aligned->matrix;
    return hold_row_names(context, data, *x);
}
