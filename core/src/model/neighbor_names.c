/* Which of the user's rows a model's neighbours are. */
#include "model/added_names.h"

#include <inttypes.h>
#include <toise/retrieval.h>

toise_status toise_restore_origins(toise_context *context, int64_t count, const int64_t *rows,
                                   toise_model **model)
{
    const toise_model *inner = *model;
    if (!model_finds_rows(inner)) {
        return TOISE_OK;
    }
    const toise_array *earlier = inner->kept_rows;
    toise_array *kept = NULL;
    const toise_matrix shape =
        earlier ? earlier->matrix : (toise_matrix){.rows = 1, .columns = count};
    TOISE_HOLD(context, kept, toise_array_new(context, shape.rows, shape.columns, &kept));
    if (earlier) {
        toise_copy(earlier->matrix, kept->matrix);
    }
    for (int64_t i = 0; i < kept->matrix.columns; i++) {
        const int64_t row = earlier ? (int64_t)earlier->matrix.data[i] : i;
        if (row >= count) {
            return TOISE_FAIL(context, TOISE_INVALID, "the model has more than %" PRId64 " rows",
                              count);
        }
        kept->matrix.data[i] = (double)rows[row];
    }
    TOISE_TRY(model_start(context, &inner->origin, model));
    TOISE_TRY(model_append(context, *model, inner));
    (*model)->report = toise_retain(inner->report);
    toise_release((*model)->kept_rows);
    (*model)->kept_rows = toise_retain(kept);
    return TOISE_OK;
}

int64_t toise_model_row_count(const toise_model *model)
{
    return model_finds_rows(model) ? model->row_count : 0;
}

const char *kept_id(const toise_model *model, int64_t row)
{
    if (row >= model->row_count) {
        return NULL;
    }
    for (const added_ids *added = model->added_ids; added; added = added->earlier) {
        if (row >= added->first) {
            return toise_list_get(added->ids, row - added->first).string;
        }
    }
    const int64_t source = model->source_rows ? model->source_rows[row] : row;
    return toise_list_get(model->ids, source - model->first_id_row).string;
}

toise_status toise_neighbor_id(toise_context *context, const toise_model *model, int64_t row,
                               const char **id)
{
    const bool known = model_finds_rows(model) && row >= 0 && row < model->row_count;
    *id = known ? kept_id(model, row) : NULL;
    if (*id) {
        return TOISE_OK;
    }
    const int64_t source = known && model->source_rows ? model->source_rows[row] : row;
    return toise_sprintf(context, id, "%" PRId64, source + 1);
}

double toise_neighbor_target(const toise_model *model, int64_t row)
{
    const bool known = model_finds_rows(model) && row >= 0 && row < model->row_count;
    return known && model->targets ? model->targets[row] : NAN;
}
