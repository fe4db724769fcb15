/* Subsets of a data set's rows. */
#include <inttypes.h>
#include <toise/row_source.h>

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

static toise_status pick_numbers(toise_context *context, int64_t count, const int64_t *rows,
                                 const double **numbers)
{
    if (!*numbers) {
        return TOISE_OK;
    }
    double *picked = NULL;
    TOISE_SCRATCH(context, picked, count);
    for (int64_t i = 0; i < count; i++) {
        picked[i] = (*numbers)[rows[i]];
    }
    *numbers = picked;
    return TOISE_OK;
}

/* Keeps the pairs or triplets, of `width` rows each, whose rows are all picked. */
static toise_status pick_tuples(toise_context *context, const toise_data *data, int64_t count,
                                const int64_t *rows, int64_t width, int64_t *tuple_count,
                                const int64_t **tuples)
{
    if (*tuple_count == 0) {
        return TOISE_OK;
    }
    int64_t *place = NULL; /* A row's new position plus one, or 0. */
    int64_t *kept = NULL;
    TOISE_SCRATCH(context, place, data->x.rows);
    TOISE_SCRATCH(context, kept, width * *tuple_count);
    for (int64_t i = 0; i < count; i++) {
        place[rows[i]] = i + 1;
    }
    int64_t kept_count = 0;
    for (int64_t i = 0; i < *tuple_count; i++) {
        bool whole = true;
        for (int64_t j = 0; j < width; j++) {
            kept[width * kept_count + j] = place[(*tuples)[width * i + j]] - 1;
            whole = whole && kept[width * kept_count + j] >= 0;
        }
        kept_count += whole;
    }
    *tuple_count = kept_count;
    *tuples = kept;
    return TOISE_OK;
}

static toise_status pick_sources(toise_context *context, int64_t count, const int64_t *rows,
                                 const int64_t **sources)
{
    int64_t *picked = NULL;
    TOISE_SCRATCH(context, picked, count);
    for (int64_t i = 0; i < count; i++) {
        picked[i] = *sources ? (*sources)[rows[i]] : rows[i];
    }
    *sources = picked;
    return TOISE_OK;
}

/* The count of the picked documents, if they all come before the picked queries. Otherwise 0. */
static int64_t count_documents(const toise_data *data, int64_t count, const int64_t *rows)
{
    int64_t documents = 0;
    for (int64_t i = 0; i < count; i++) {
        if (rows[i] < data->document_count && documents++ < i) {
            return 0;
        }
    }
    return documents < count ? documents : 0;
}

/* The grades of the similar pairs whose rows are both picked. */
static toise_status pick_grades(toise_context *context, const toise_data *data, int64_t count,
                                const int64_t *rows, const double **grades)
{
    if (!*grades) {
        return TOISE_OK;
    }
    bool *picked = NULL;
    double *kept = NULL;
    TOISE_SCRATCH(context, picked, data->x.rows);
    TOISE_SCRATCH(context, kept, data->similar.count);
    for (int64_t i = 0; i < count; i++) {
        picked[rows[i]] = true;
    }
    for (int64_t i = 0, next = 0; i < data->similar.count; i++) {
        if (picked[data->similar.rows[2 * i]] && picked[data->similar.rows[2 * i + 1]]) {
            kept[next++] = data->grades[i];
        }
    }
    *grades = kept;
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
    TOISE_HOLD(context, array, toise_array_pick(context, data->array, count, rows, &array));
    toise_data description = *data;
    description.array = array;
    description.report = NULL;
    TOISE_TRY(pick_codes(context, count, rows, &description.labels));
    TOISE_TRY(pick_codes(context, count, rows, &description.groups));
    TOISE_TRY(pick_numbers(context, count, rows, &description.targets));
    TOISE_TRY(pick_numbers(context, count, rows, &description.weights));
    TOISE_TRY(pick_numbers(context, count, rows, &description.times));
    TOISE_TRY(pick_sources(context, count, rows, &description.source_rows));
    description.document_count = count_documents(data, count, rows);
    TOISE_TRY(pick_grades(context, data, count, rows, &description.grades));
    toise_pairs *const pairs[] = {&description.similar, &description.dissimilar};
    for (int i = 0; i < 2; i++) {
        TOISE_TRY(pick_tuples(context, data, count, rows, 2, &pairs[i]->count, &pairs[i]->rows));
    }
    toise_triplets *triplets = &description.triplets;
    TOISE_TRY(pick_tuples(context, data, count, rows, 3, &triplets->count, &triplets->rows));
    return toise_data_new(context, &description, subset);
}

toise_status toise_data_rows(toise_context *context, const toise_data *data, int64_t count,
                             const int64_t *rows, toise_data **subset)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, pick(context, data, count, rows, subset));
}
