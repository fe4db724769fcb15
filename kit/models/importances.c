/* How much each column counts in a model's distance. It asks the model only for distances, so it
 * works for every learner. For a linear map L it is a column's variance times its row of L,
 * squared. */
#include "files/table.h"
#include "model/model.h"

#include <inttypes.h>

enum { COLUMNS_AT_ONCE = 64 };

/* The squared distance that the mean row moves when each of some columns changes by its standard
 * deviation. The change is measured within the column's range, where the model is known to hold. */
static toise_status measure_shifts(toise_context *context, const toise_model *model, int64_t first,
                                   int64_t count, double *shifts)
{
    const toise_matrix summaries = model->columns->matrix;
    const double *mean = toise_row(summaries, COLUMN_MEAN);
    const double *deviation = toise_row(summaries, COLUMN_DEVIATION);
    toise_matrix below;
    toise_matrix above;
    TOISE_TRY(toise_scratch_matrix(context, count, summaries.columns, &below));
    TOISE_TRY(toise_scratch_matrix(context, count, summaries.columns, &above));
    for (int64_t i = 0, j = first; i < count; i++, j++) {
        toise_copy(toise_rows(summaries, COLUMN_MEAN, 1), toise_rows(below, i, 1));
        toise_copy(toise_rows(summaries, COLUMN_MEAN, 1), toise_rows(above, i, 1));
        toise_row(below, i)[j] =
            fmax(mean[j] - deviation[j], toise_row(summaries, COLUMN_LEAST)[j]);
        toise_row(above, i)[j] =
            fmin(mean[j] + deviation[j], toise_row(summaries, COLUMN_GREATEST)[j]);
    }
    TOISE_TRY(toise_distance(context, model, below, above, shifts + first));
    for (int64_t i = 0, j = first; i < count; i++, j++) {
        const double change = toise_row(above, i)[j] - toise_row(below, i)[j];
        shifts[j] = change > 0 ? pow(shifts[j] * (deviation[j] / change), 2) : 0;
    }
    return TOISE_OK;
}

static toise_status add_share(toise_context *context, toise_value name, int64_t position,
                              double share, toise_map *shares)
{
    const char *key = name.type == TOISE_STRING ? name.string : "";
    if (!*key) {
        TOISE_TRY(toise_sprintf(context, &key, "x%" PRId64, position + 1));
    }
    const toise_value earlier = toise_map_get(shares, key);
    return toise_map_set(context, shares, key,
                         toise_number(share + (earlier.type ? earlier.number : 0)));
}

/* The indicators of a categorical column share its name. */
static toise_status name_shares(toise_context *context, const toise_model *model,
                                const double *shares, toise_map *named)
{
    const model_origin *origin = &model->origin;
    int64_t *columns = NULL;
    TOISE_SCRATCH(context, columns, origin->inputs);
    const bool known = schema_columns(origin->schema, origin->inputs, columns);
    const toise_list *names =
        known ? toise_map_get(origin->schema, "names").list : origin->features;
    for (int64_t j = 0; j < origin->inputs; j++) {
        const int64_t column = known ? columns[j] : j;
        TOISE_TRY(add_share(context, toise_list_get(names, column), column, shares[j], named));
    }
    return TOISE_OK;
}

static toise_status find_importances(toise_context *context, const toise_model *model,
                                     toise_map **importances)
{
    if (!model->columns) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the model does not know how its columns vary, since it was fitted "
                          "online or by toise 1.0: fit it again");
    }
    const int64_t inputs = model->origin.inputs;
    double *shares = NULL;
    TOISE_SCRATCH(context, shares, inputs);
    for (int64_t first = 0; first < inputs; first += COLUMNS_AT_ONCE) {
        const int64_t count = inputs - first < COLUMNS_AT_ONCE ? inputs - first : COLUMNS_AT_ONCE;
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(
            toise_rewind(context, mark, measure_shifts(context, model, first, count, shares)));
        TOISE_TRY(toise_poll(context));
    }
    const double total = toise_sum(context, inputs, shares);
    for (int64_t j = 0; j < inputs; j++) {
        shares[j] = total > 0 && isfinite(total) ? shares[j] / total : 1 / (double)inputs;
    }
    toise_map *named = NULL;
    TOISE_HOLD(context, named, toise_map_new(context, &named));
    TOISE_TRY(name_shares(context, model, shares, named));
    *importances = toise_retain(named);
    return TOISE_OK;
}

toise_status toise_model_importances(toise_context *context, const toise_model *model,
                                     toise_map **importances)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, find_importances(context, model, importances));
}
