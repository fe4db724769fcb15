/* Adding rows to a model that searches. */
#include "base/context.h"
#include "data/retrieval.h"
#include "model/added_names.h"
#include "model/classes.h"

#include <string.h>
#include <toise/policy.h>
#include <toise/retrieval.h>
#include <toise/row_source.h>

/* The model's classes and then the data's new ones, and each row's position among those. */
static toise_status join_labels(toise_context *context, const toise_data *data,
                                const toise_list **classes, const int32_t **labels)
{
    const int32_t *positions = NULL;
    int32_t *codes = NULL;
    TOISE_TRY(join_classes(context, classes, data->classes, &positions));
    TOISE_SCRATCH(context, codes, data->x.rows);
    for (int64_t i = 0; i < data->x.rows; i++) {
        codes[i] = positions[data->labels[i]];
    }
    *labels = codes;
    return TOISE_OK;
}

/* Gives `extended` the ids, targets and kept rows of both. The stage had `kept` rows. */
static toise_status join_rows(toise_context *context, const toise_model *model, int64_t kept,
                              const toise_data *data, toise_model *extended)
{
    const int64_t added = data->x.rows;
    int64_t count = model->row_count > kept ? model->row_count : kept;
    if (model->kept_rows) {
        const toise_matrix earlier = model->kept_rows->matrix;
        toise_array *rows = NULL;
        TOISE_TRY(toise_array_new(context, earlier.rows, earlier.columns + added, &rows));
        extended->kept_rows = rows;
        toise_copy(earlier, toise_columns(rows->matrix, 0, earlier.columns));
        for (int64_t i = 0; i < earlier.columns; i++) {
            count = earlier.data[i] < (double)count ? count : (int64_t)earlier.data[i] + 1;
        }
        for (int64_t i = 0; i < added; i++) {
            rows->matrix.data[earlier.columns + i] = (double)(count + i);
            if (earlier.rows == 2) {
                toise_row(rows->matrix, 1)[earlier.columns + i] = (double)(kept + i);
            }
        }
    }
    if (model->targets && data->targets && count == model->row_count) {
        double *targets = toise_object_new(context, count + added, sizeof *targets, NULL);
        if (!targets) {
            return TOISE_NO_MEMORY;
        }
        extended->targets = memcpy(targets, model->targets, (size_t)count * sizeof *targets);
        memcpy(targets + count, data->targets, (size_t)added * sizeof *targets);
    }
    /* A damaged file may name any row. */
    TOISE_TRY(toise_require_memory(context, 32 * (double)count, "naming the model's rows",
                                   "fit the model again"));
    return join_names(context, model, count, data, extended);
}

/* The model's first `count` stages and its report, held in scratch. */
static toise_status copy_front(toise_context *context, const toise_model *model, int64_t count,
                               toise_model **copy)
{
    toise_model front = *model;
    front.stage_count = count;
    front.kept_rows = NULL;
    front.validation = NULL;
    front.errors = NULL;
    front.coded = (training_codes){0};
    TOISE_TRY(model_start(context, &model->origin, copy));
    (*copy)->report = toise_retain(model->report);
    (*copy)->profile = toise_retain(model->profile);
    (*copy)->columns = toise_retain(model->columns);
    (*copy)->background = toise_retain(model->background);
    return model_append(context, *copy, &front);
}

/* A model of the last stage alone, held in scratch. */
static toise_status keep_last_stage(toise_context *context, const toise_model *model,
                                    toise_model **tail)
{
    toise_model rest = *model;
    rest.origin =
        (model_origin){.inputs = last_stage(model)->inputs, .classes = model->origin.classes};
    rest.stages += model->stage_count - 1;
    rest.stage_count = 1;
    rest.profile = NULL;
    rest.errors = NULL;
    rest.columns = NULL;
    rest.background = NULL;
    rest.fingerprints = NULL;
    rest.coded = (training_codes){0};
    TOISE_TRY(model_start(context, &rest.origin, tail));
    model_share_data(*tail, &rest);
    (*tail)->report = toise_retain(model->report);
    return model_append(context, *tail, &rest);
}

/* toise_embed_queries, but the rows that a model with two sides takes in are documents. */
static toise_status embed_added(toise_context *context, const toise_model *model,
                                const toise_data *data, toise_model **tail, toise_data **embedded)
{
    if (!toise_model_has_sides(model)) {
        return toise_embed_queries(context, model, data, tail, embedded);
    }
    toise_model *documents = NULL;
    TOISE_HOLD(context, documents, toise_model_documents(context, model, &documents));
    TOISE_HOLD(context, *embedded, toise_transform_data(context, documents, data, embedded));
    return keep_last_stage(context, model, tail);
}

static toise_status add_rows(toise_context *context, const toise_model *model,
                             const toise_data *data, toise_model **extended)
{
    const stage *last = last_stage(model);
    const bool has_classes = last->predicts && toise_list_count(model->origin.classes) > 0;
    const toise_list *classes = model->origin.classes;
    toise_addition addition = {.size = sizeof addition, .targets = data->targets};
    if (last->predicts && (has_classes ? !data->labels : !addition.targets)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the model predicts, so the rows to add need %s; or drop its classifier "
                          "first, to search among these rows alone",
                          has_classes ? "labels" : "targets");
    }
    if (has_classes) {
        TOISE_TRY(join_labels(context, data, &classes, &addition.labels));
    }
    toise_model *tail = NULL;
    toise_data *embedded = NULL;
    TOISE_TRY(embed_added(context, model, data, &tail, &embedded));
    TOISE_TRY(toise_query_rows(context, tail, embedded, &addition.x));
    TOISE_TRY(accept_rows(context, tail, &addition.x));
    addition.class_count = has_classes ? toise_list_count(classes) : 0;
    TOISE_HOLD(context, addition.state, toise_map_copy(context, last->state, &addition.state));
    TOISE_TRY(last->slots->add_rows(last->self, context, &addition));
    TOISE_TRY(copy_front(context, model, model->stage_count - 1, extended));
    model_set_classes(*extended, classes);
    (*extended)->fingerprints = toise_retain(model->fingerprints);
    TOISE_TRY(model_reopen_stage(context, *extended, last, addition.state));
    model_share_validation(*extended, model);
    return join_rows(context, model, addition.earlier_rows, data, *extended);
}

/* For a model that only embeds. */
static toise_status add_search(toise_context *context, const toise_model *model,
                               const toise_data *data, toise_model **extended)
{
    const toise_part *learner = NULL;
    toise_data *embedded = NULL;
    toise_model *search = NULL;
    TOISE_TRY(toise_default_part(context, TOISE_DEFAULT_SEARCH, data, &learner));
    toise_model *map = NULL;
    TOISE_HOLD(context, map, toise_model_documents(context, model, &map));
    TOISE_HOLD(context, embedded, toise_transform_data(context, map, data, &embedded));
    TOISE_HOLD(context, search, fit_inside(context, learner, embedded, 0, &search));
    TOISE_TRY(toise_warn_all(context, toise_map_get(search->report, "warnings").list));
    TOISE_TRY(copy_front(context, model, model->stage_count, extended));
    TOISE_TRY(model_append(context, *extended, search));
    model_remember_rows(*extended, data);
    if (map != model) { /* What it knows of its inputs is of queries. */
        return TOISE_OK;
    }
    if (!origin_reorders(&model->origin, data)) {
        TOISE_TRY(model_keep_profile(context, *extended, data, NULL));
        return model_keep_background(context, *extended, data->array, data->column_types);
    }
    toise_array *aligned = NULL;
    TOISE_HOLD(context, aligned, toise_model_align(context, model, data, &aligned));
    return model_keep_background(context, *extended, aligned, NULL);
}

/* A row of weight 0 is as if absent. No stage takes the weights of the other added rows. */
static toise_status drop_weights(toise_context *context, const toise_data **data)
{
    TOISE_TRY(toise_drop_weightless(context, data));
    if (!(*data)->weights) {
        return TOISE_OK;
    }
    toise_data description = **data;
    toise_data *unweighted = NULL;
    description.weights = NULL;
    TOISE_HOLD(context, unweighted, toise_data_new(context, &description, &unweighted));
    *data = unweighted;
    return toise_warn(context, "the added rows' weights are not used, except that a row of weight "
                               "0 is left out");
}

static toise_status extend(toise_context *context, const toise_model *model, const toise_data *data,
                           toise_model **extended)
{
    const stage *last = last_stage(model);
    if (data->x.rows == 0) {
        *extended = (toise_model *)model;
        return TOISE_OK;
    }
    TOISE_TRY(drop_weights(context, &data));
    if (data->document_count > 0) {
        toise_data *documents = NULL;
        TOISE_TRY(pick_documents(context, data, &documents));
        toise_data description = *documents;
        description.features = NULL; /* Those are the names of the queries' columns. */
        TOISE_HOLD(context, documents, toise_data_new(context, &description, &documents));
        data = documents;
    }
    if (last->slots->add_rows) {
        TOISE_TRY(add_rows(context, model, data, extended));
    } else if (last->predicts || last->slots->neighbors) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the model's last stage, %s, cannot take more rows: fit it again, or use "
                          "a model that ends in knn",
                          last->plugin->name);
    } else {
        TOISE_TRY(add_search(context, model, data, extended));
    }
    (*extended)->origin.withheld |= data->withheld;
    /* The profile of a model with two sides is of its queries, and these rows are documents. */
    if ((*extended)->profile != model->profile || toise_model_has_sides(model)) {
        return TOISE_OK;
    }
    return model_add_to_profile(context, *extended, data);
}

toise_status toise_model_with_rows(toise_context *context, const toise_model *model,
                                   const toise_data *data, toise_model **extended)
{
    const toise_mark mark = toise_scratch_mark(context);
    toise_model *made = NULL;
    const toise_status status = extend(context, model, data, &made);
    *extended = status == TOISE_OK ? toise_retain(made) : NULL;
    return toise_rewind(context, mark, status);
}

toise_status toise_embed_queries(toise_context *context, const toise_model *model,
                                 const toise_data *data, toise_model **tail, toise_data **embedded)
{
    if (model->stage_count == 1) {
        *tail = (toise_model *)model;
        *embedded = (toise_data *)data;
        return TOISE_OK;
    }
    toise_model *front = NULL;
    TOISE_TRY(copy_front(context, model, model->stage_count - 1, &front));
    TOISE_HOLD(context, *embedded, toise_transform_data(context, front, data, embedded));
    return keep_last_stage(context, model, tail);
}
