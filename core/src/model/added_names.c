#include "model/added_names.h"

#include <inttypes.h>
#include <toise/sort.h>

/* As with the rows themselves, the latest ids are merged with new ones that are about as many. No
 * more than this are copied, so that adding a row stays cheap. */
enum { MOST_MERGED_IDS = 4096 };

static bool has_ids(const toise_model *model)
{
    return model->ids || model->added_ids;
}

/* The number, from 0, of a row of a model that has no ids. */
static int64_t source_of(const toise_model *model, int64_t row)
{
    return model->source_rows && row < model->row_count ? model->source_rows[row] : row;
}

/* The same for any model, or -1 for an id that is no number. */
static int64_t number_of(const toise_model *model, int64_t row)
{
    const char *id = has_ids(model) ? kept_id(model, row) : NULL;
    if (!id) {
        return source_of(model, row);
    }
    int64_t number = 0;
    for (; *id >= '0' && *id <= '9' && number < INT64_MAX / 100; id++) {
        number = 10 * number + (*id - '0');
    }
    return *id ? -1 : number - 1;
}

/* Rows without ids keep their numbers in their source, unless one of those is taken: then they are
 * numbered on from the model's `count`, or from its highest number. */
static toise_status number_rows(toise_context *context, const toise_model *model, int64_t count,
                                const toise_data *data, int64_t **numbers)
{
    const int64_t added = data->x.rows;
    TOISE_SCRATCH(context, *numbers, added);
    int64_t *own = *numbers;
    for (int64_t i = 0; i < added; i++) {
        own[i] = toise_source_row(data, i);
    }
    qsort(own, (size_t)added, sizeof *own, toise_compare_integers);
    const bool is_counted = !has_ids(model) && !model->source_rows; /* It has 0, 1, 2... */
    bool clash = is_counted && own[0] < count;
    int64_t next = count;
    for (int64_t row = 0; !is_counted && row < count; row++) {
        const int64_t number = number_of(model, row);
        next = number < next ? next : number + 1;
        clash =
            clash || (number >= own[0] && number <= own[added - 1] &&
                      bsearch(&number, own, (size_t)added, sizeof *own, toise_compare_integers));
    }
    for (int64_t i = 0; i < added; i++) {
        own[i] = clash ? next + i : toise_source_row(data, i);
    }
    return TOISE_OK;
}

static toise_status join_numbers(toise_context *context, const toise_model *model, int64_t count,
                                 int64_t added, const int64_t *numbers, toise_model *extended)
{
    bool is_counted = !model->source_rows;
    for (int64_t i = 0; i < added; i++) {
        is_counted &= numbers[i] == count + i;
    }
    if (is_counted) {
        return TOISE_OK;
    }
    int64_t *sources = toise_object_new(context, count + added, sizeof *sources, NULL);
    if (!sources) {
        return TOISE_NO_MEMORY;
    }
    for (int64_t row = 0; row < count + added; row++) {
        sources[row] = row < count ? source_of(model, row) : numbers[row - count];
    }
    extended->source_rows = sources;
    return TOISE_OK;
}

static void destroy(void *object)
{
    const added_ids *self = object;
    toise_release(self->earlier);
    toise_release(self->ids);
}

/* `numbers` is NULL if the data's own ids name their rows. */
static toise_status join_ids(toise_context *context, const toise_model *model, int64_t count,
                             const toise_data *data, const int64_t *numbers, toise_model *extended)
{
    const int64_t end = count + data->x.rows;
    const added_ids *earlier = model->added_ids;
    int64_t first = has_ids(model) || model->source_rows ? model->row_count : count;
    while (earlier && first - earlier->first <= 2 * (end - first) &&
           end - earlier->first <= MOST_MERGED_IDS) {
        first = earlier->first;
        earlier = earlier->earlier;
    }
    added_ids *made = toise_object_new(context, 1, sizeof *made, destroy);
    if (!made) {
        return TOISE_NO_MEMORY;
    }
    *made = (added_ids){toise_retain(earlier), first, NULL};
    extended->added_ids = made;
    extended->ids = toise_retain(model->ids);
    extended->first_id_row = model->first_id_row;
    extended->source_rows = toise_retain(model->source_rows);
    TOISE_TRY(toise_list_new(context, &made->ids));
    for (int64_t row = first; row < end; row++) {
        const char *id = NULL;
        if (row < count) {
            TOISE_TRY(toise_neighbor_id(context, model, row, &id));
        } else if (numbers) {
            TOISE_TRY(toise_sprintf(context, &id, "%" PRId64, numbers[row - count] + 1));
        } else {
            id = toise_data_id(data, row - count);
        }
        TOISE_TRY(toise_list_add(context, made->ids, toise_string(id)));
    }
    return TOISE_OK;
}

toise_status join_names(toise_context *context, const toise_model *model, int64_t count,
                        const toise_data *data, toise_model *extended)
{
    int64_t *numbers = NULL;
    if (!data->ids || data->ids_are_inferred) {
        TOISE_TRY(number_rows(context, model, count, data, &numbers));
    }
    extended->row_count = count + data->x.rows;
    return numbers && !has_ids(model)
               ? join_numbers(context, model, count, data->x.rows, numbers, extended)
               : join_ids(context, model, count, data, numbers, extended);
}
