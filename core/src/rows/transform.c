/* Embedding rows that are read by blocks. */
#include "data/row_names.h"
#include "model/linear.h"
#include "model/model.h"

#include <toise/rows.h>

/* A larger result is not kept, but computed whenever it is read. */
static const double most_kept_bytes = 256e6;

typedef struct {
    const toise_model *model;
    const toise_array *rows;
} embedding;

static void destroy(void *object)
{
    const embedding *self = object;
    toise_release(self->model);
    toise_release(self->rows);
}

/* A first stage that is a product takes sparse rows as they are. */
static toise_status embed_sparse(toise_context *context, const toise_model *model,
                                 const toise_array *rows, const double *center,
                                 toise_matrix components, toise_matrix to)
{
    if (model->stage_count == 1) {
        return toise_array_multiply(context, TOISE_AB, rows, center, components, to);
    }
    toise_matrix z;
    toise_model rest = *model;
    rest.origin.inputs = components.columns;
    rest.stages++;
    rest.stage_count--;
    TOISE_TRY(toise_scratch_matrix(context, to.rows, components.columns, &z));
    TOISE_TRY(toise_array_multiply(context, TOISE_AB, rows, center, components, z));
    return toise_transform(context, &rest, z, to);
}

typedef struct {
    const toise_model *model;
    const toise_array *rows;
    toise_matrix to;
} embedding_job;

static toise_status embed_block(void *state, toise_context *context, int64_t lane, int64_t first,
                                toise_matrix block)
{
    const embedding_job *job = state;
    const toise_matrix z = toise_rows(job->to, first, block.rows);
    row_names names = {.x = block, .origin = job->rows->matrix, .first = first};
    push_row_names(context, &names);
    return pop_row_names(context, toise_transform(context, job->model, block, z));
}

static toise_status embed(toise_context *context, const toise_model *model, const toise_array *rows,
                          toise_matrix to)
{
    const double *center = NULL;
    toise_matrix components;
    if (toise_array_is_sparse(rows) && linear_product_of(model->stages[0], &center, &components)) {
        return embed_sparse(context, model, rows, center, components, to);
    }
    const double work = (double)to.rows * (double)to.columns * (double)rows->matrix.columns;
    const int64_t lanes = toise_model_is_serial(model) ? 1 : toise_lanes(context, work);
    return toise_array_visit(context, rows, lanes, embed_block, &(embedding_job){model, rows, to});
}

static toise_status read_embedded(const void *state, toise_context *context, const int64_t *rows,
                                  toise_matrix to)
{
    const embedding *self = state;
    toise_array *picked = NULL;
    TOISE_HOLD(context, picked, toise_array_pick(context, self->rows, to.rows, rows, &picked));
    row_names names = {.x = picked->matrix, .sources = rows};
    push_row_names(context, &names);
    return pop_row_names(context, embed(context, self->model, picked, to));
}

static toise_status defer(toise_context *context, const toise_model *model, const toise_array *rows,
                          toise_array **embedded)
{
    embedding *state = toise_object_new(context, 1, sizeof *state, destroy);
    if (!state) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, state));
    *state = (embedding){toise_retain(model), toise_retain(rows)};
    const toise_row_source source = {.size = sizeof source,
                                     .rows = rows->matrix.rows,
                                     .columns = toise_model_outputs(model),
                                     .state = state,
                                     .read = read_embedded};
    return toise_array_from_source(context, &source, embedded);
}

static toise_status transform(toise_context *context, const toise_model *model,
                              const toise_array *rows, toise_array **embedded)
{
    const int64_t count = rows->matrix.rows;
    const int64_t width = toise_model_outputs(model);
    /* A source is read on any thread. */
    const bool can_wait = toise_array_source(rows, NULL) && !toise_model_is_serial(model);
    bool changes = false;
    for (int64_t i = 0; i < model->stage_count; i++) {
        changes |= model->stages[i]->slots->transform != NULL;
    }
    TOISE_TRY(origin_check_width(context, &model->origin, rows->matrix.columns));
    if (can_wait && !changes) {
        *embedded = toise_retain(rows);
        return TOISE_OK;
    }
    if (can_wait && (double)count * (double)width * sizeof(double) > most_kept_bytes) {
        return defer(context, model, rows, embedded);
    }
    toise_array *z = NULL;
    TOISE_HOLD(context, z, toise_array_new(context, count, width, &z));
    TOISE_TRY(embed(context, model, rows, z->matrix));
    *embedded = toise_retain(z);
    return TOISE_OK;
}

toise_status toise_transform_array(toise_context *context, const toise_model *model,
                                   const toise_array *rows, toise_array **embedded)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, transform(context, model, rows, embedded));
}
