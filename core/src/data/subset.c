/* Subsets of a data set's rows. */
#include <inttypes.h>
#include <toise/data.h>

static toise_status pick_codes(toise_context *context, int64_t count, const int64_t *rows,
                               const int32_t **codes)
{
    if (!*codes) {
        return TOISE_OK;
    }
    int32_t *picked = NULL;
    TOISE_SCRATCH(context, picked, count);
    for (int64_t i = 0; i < count; i++) {
        picked[i] = (*codes)[rows[i]];
    }
    *codes = picked;
    return TOISE_OK;
}

static toise_status pick_pairs(toise_context *context, const toise_data *data, int64_t count,
                               const int64_t *rows, toise_pairs *pairs)
{
    if (pairs->count == 0) {
        return TOISE_OK;
    }
    int64_t *place = NULL; /* A row's new position plus one, or 0. */
    int64_t *kept = NULL;
    TOISE_SCRATCH(context, place, data->x.rows);
    TOISE_SCRATCH(context, kept, 2 * pairs->count);
    for (int64_t i = 0; i < count; i++) {
        place[rows[i]] = i + 1;
    }
    int64_t kept_count = 0;
    for (int64_t i = 0; i < pairs->count; i++) {
        kept[2 * kept_count] = place[pairs->rows[2 * i]] - 1;
        kept[2 * kept_count + 1] = place[pairs->rows[2 * i + 1]] - 1;
        kept_count += kept[2 * kept_count] >= 0 && kept[2 * kept_count + 1] >= 0;
    }
    *pairs = (toise_pairs){kept_count, kept};
    return TOISE_OK;
}

static toise_status pick(toise_context *context, const toise_data *data, int64_t count,
                         const int64_t *rows, toise_data **subset)
{
    for (int64_t i = 0; i < count; i++) {
        if (rows[i] < 0 || rows[i] >= data->x.rows) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "there is no row %" PRId64 ": the data have %" PRId64 " rows",
                              rows[i] + 1, data->x.rows);
        }
    }
    toise_array *array = NULL;
    TOISE_HOLD(context, array, toise_array_new(context, count, data->x.columns, &array));
    toise_gather(data->x, rows, array->matrix);
    toise_data description = *data;
    description.array = array;
    description.report = NULL;
    TOISE_TRY(pick_codes(context, count, rows, &description.labels));
    TOISE_TRY(pick_codes(context, count, rows, &description.groups));
    TOISE_TRY(pick_pairs(context, data, count, rows, &description.similar));
    TOISE_TRY(pick_pairs(context, data, count, rows, &description.dissimilar));
    return toise_data_new(context, &description, subset);
}

toise_status toise_data_rows(toise_context *context, const toise_data *data, int64_t count,
                             const int64_t *rows, toise_data **subset)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, pick(context, data, count, rows, subset));
}
