#include "local_maps.h"

#include <toise/neighbors.h>

typedef struct {
    int64_t size;
    int64_t *rows;      /* An object. */
    toise_index *index; /* Of those rows under the class's map; NULL if there are none. */
} class_index;

typedef struct class_indexes {
    const toise_voters *voters; /* A stage has one cache, so this holds the other. */
    int64_t count;
    class_index items[];
} class_indexes;

static void destroy_indexes(void *object)
{
    const class_indexes *classes = object;
    toise_release(classes->voters);
    for (int64_t label = 0; label < classes->count; label++) {
        toise_release(classes->items[label].rows);
        toise_release(classes->items[label].index);
    }
}

toise_status local_maps_add_stage(toise_context *context, toise_fitting *fitting, toise_matrix rows,
                                  toise_matrix maps, int64_t k)
{
    toise_map *state;
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    TOISE_TRY(toise_map_set_matrix(context, state, "maps", maps));
    TOISE_TRY(toise_voters_save(context, state, fitting->data, rows, k, false));
    return toise_add_stage(context, fitting, state);
}

static toise_status search(const void *stage, toise_context *context, const toise_lookup *best)
{
    const local_maps *self = stage;
    const toise_matrix x = best->queries;
    toise_lookup lookup;
    TOISE_TRY(toise_lookup_new(context, x, best->k, &lookup));
    TOISE_TRY(toise_scratch_matrix(context, x.rows, x.columns, &lookup.queries));
    for (int64_t label = 0; label < self->classes->count; label++) {
        const class_index *members = &self->classes->items[label];
        if (!members->index) {
            continue;
        }
        lookup.k = members->size < best->k ? members->size : best->k;
        toise_multiply(context, TOISE_AB, x, map_of_class(self->maps, label), lookup.queries);
        if (!toise_is_finite(lookup.queries)) {
            return TOISE_FAIL(context, TOISE_DOMAIN, "a row is too large for this model");
        }
        TOISE_TRY(toise_index_search(context, members->index, &lookup));
        for (int64_t i = 0; i < x.rows * lookup.k; i++) {
            if (lookup.rows[i] >= 0) {
                toise_lookup_offer(best, i / lookup.k, members->rows[lookup.rows[i]],
                                   lookup.distances2[i]);
            }
        }
    }
    return TOISE_OK;
}

/* A training row that is embedded again lands within this share of its length from where it was. */
static const double rounding = 1e-9;

toise_status local_maps_distance(const void *stage, toise_context *context, toise_query *query)
{
    const local_maps *self = stage;
    const int64_t width = query->x.columns;
    toise_query nearest = {.size = sizeof nearest, .x = query->other, .k = 1};
    toise_matrix gap;
    toise_matrix mapped;
    TOISE_SCRATCH(context, nearest.rows, query->x.rows);
    TOISE_SCRATCH(context, nearest.labels, query->x.rows);
    TOISE_SCRATCH(context, nearest.distances, query->x.rows);
    TOISE_TRY(toise_scratch_matrix(context, 1, width, &gap));
    TOISE_TRY(toise_scratch_matrix(context, 1, width, &mapped));
    TOISE_TRY(toise_voters_neighbors(stage, context, &nearest));
    for (int64_t i = 0; i < query->x.rows; i++) {
        const toise_matrix other = toise_rows(query->other, i, 1);
        toise_copy(toise_rows(query->x, i, 1), gap);
        toise_add_scaled(context, width, -1, other.data, gap.data);
        const double *measured = gap.data;
        const double length = sqrt(toise_dot(context, width, other.data, other.data));
        if (nearest.distances[i] <= rounding * (1 + length)) {
            toise_multiply(context, TOISE_AB, gap, map_of_class(self->maps, nearest.labels[i]),
                           mapped);
            measured = mapped.data;
        }
        query->distances[i] = sqrt(toise_dot(context, width, measured, measured));
    }
    return TOISE_OK;
}

static toise_status list_members(toise_context *context, toise_matrix labels,
                                 class_indexes *classes)
{
    for (int64_t i = 0; i < labels.columns; i++) {
        classes->items[(int64_t)labels.data[i]].size++;
    }
    for (class_index *members = classes->items; members < classes->items + classes->count;
         members++) {
        members->rows = toise_object_new(context, members->size + 1, sizeof *members->rows, NULL);
        if (!members->rows) {
            return TOISE_NO_MEMORY;
        }
        members->size = 0;
    }
    for (int64_t i = 0; i < labels.columns; i++) {
        class_index *members = &classes->items[(int64_t)labels.data[i]];
        members->rows[members->size++] = i;
    }
    return TOISE_OK;
}

static toise_status index_members(toise_context *context, toise_matrix all, toise_matrix map,
                                  class_index *members)
{
    toise_matrix rows;
    toise_array *mapped;
    TOISE_TRY(toise_scratch_matrix(context, members->size, all.columns, &rows));
    TOISE_HOLD(context, mapped, toise_array_new(context, members->size, all.columns, &mapped));
    toise_gather(all, members->rows, rows);
    toise_multiply(context, TOISE_AB, rows, map, mapped->matrix);
    if (!toise_is_finite(mapped->matrix)) {
        return TOISE_FAIL(context, TOISE_INVALID, "\"maps\" holds numbers that are too large");
    }
    return toise_index_new(context, mapped, &members->index);
}

toise_status local_maps_open(void *stage, toise_context *context, toise_opening *opening)
{
    local_maps *self = stage;
    const int64_t width = opening->inputs;
    const int64_t count = opening->class_count;
    TOISE_TRY(toise_voters_open(context, opening, width, search, &self->voters));
    const toise_matrix rows = toise_map_get(opening->state, "rows").array->matrix;
    toise_matrix labels;
    TOISE_TRY(toise_expect_matrix(context, opening->state, "labels", 1, rows.rows, &labels));
    TOISE_TRY(
        toise_expect_matrix(context, opening->state, "maps", count * width, width, &self->maps));
    class_indexes *classes = toise_object_new(
        context, 1, sizeof *classes + (size_t)count * sizeof(class_index), destroy_indexes);
    if (!classes) {
        return TOISE_NO_MEMORY;
    }
    classes->voters = self->voters;
    classes->count = count;
    opening->cache = classes;
    self->classes = classes;
    TOISE_TRY(list_members(context, labels, classes));
    for (int64_t label = 0; label < count; label++) {
        if (classes->items[label].size > 0) {
            const toise_mark mark = toise_scratch_mark(context);
            TOISE_TRY(toise_rewind(context, mark,
                                   index_members(context, rows, map_of_class(self->maps, label),
                                                 &classes->items[label])));
        }
    }
    return TOISE_OK;
}
