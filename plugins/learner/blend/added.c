#include "added.h"

#include <toise/kit/blocks.h>
#include <toise/kit/cross_validation.h>
#include <toise/kit/voting.h>

toise_status open_added(toise_context *context, blend_stage *self, const toise_opening *opening)
{
    const toise_map *state = opening->state;
    const toise_value rows = toise_map_get(state, "added");
    TOISE_TRY(toise_expect_integer(context, state, "row_count", 1, INT32_MAX, &self->row_count));
    if (rows.type == TOISE_NIL) {
        return TOISE_OK;
    }
    toise_matrix added;
    TOISE_TRY(toise_expect_matrix(context, state, "added", -1, opening->outputs, &added));
    TOISE_TRY(
        toise_expect_matrix(context, state, "added_labels", added.rows, 1, &self->added_labels));
    for (int64_t i = 0; i < added.rows; i++) {
        const double label = *toise_row(self->added_labels, i);
        if (label < -(opening->class_count == 0) || label >= (double)opening->class_count) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "\"added_labels\" holds %g, which is no class", label);
        }
    }
    self->added = rows.array;
    return TOISE_OK;
}

/* The leader's tree was checked when it was opened. */
static toise_status require_euclidean(toise_context *context, const toise_map *state)
{
    const int64_t leader = (int64_t)toise_map_get(state, "leader").number - 1;
    const toise_map *tree = toise_list_get(toise_map_get(state, "members").list, leader).map;
    const toise_list *stages = toise_map_get(tree, "stages").list;
    const toise_map *last = toise_list_get(stages, toise_list_count(stages) - 1).map;
    const toise_plugin *plugin = NULL;
    TOISE_TRY(
        toise_plugin_find(context, "learner", toise_map_get(last, "learner").string, &plugin));
    const bool has_space = toise_map_find(toise_map_get(last, "state").map, TOISE_SPACE) >= 0;
    const toise_learner *slots = (const toise_learner *)plugin;
    return slots->distance || (has_space && !slots->transform)
               ? TOISE_FAIL(context, TOISE_INVALID,
                            "a blend whose distance is that of %s cannot take more rows",
                            plugin->name)
               : TOISE_OK;
}

/* The first rows start the matrix. */
static toise_status append(toise_context *context, toise_map *state, const char *key,
                           toise_matrix rows)
{
    return toise_map_find(state, key) < 0 ? toise_map_set_matrix(context, state, key, rows)
                                          : toise_append_rows(context, state, key, rows);
}

toise_status add_rows(const void *stage, toise_context *context, toise_addition *addition)
{
    const blend_stage *self = stage;
    toise_matrix embedded;
    toise_matrix labels;
    TOISE_TRY(require_euclidean(context, addition->state));
    if (toise_model_has_measurer(self->leader)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "a blend with a learner's own `distance` cannot take more rows");
    }
    TOISE_TRY(toise_scratch_matrix(context, addition->x.rows, toise_model_outputs(self->leader),
                                   &embedded));
    TOISE_TRY(toise_scratch_matrix(context, addition->x.rows, 1, &labels));
    TOISE_TRY(toise_transform(context, self->leader, addition->x, embedded));
    for (int64_t i = 0; i < labels.rows; i++) {
        labels.data[i] = addition->labels ? addition->labels[i] : -1;
    }
    addition->earlier_rows = self->row_count + self->added_labels.rows;
    TOISE_TRY(append(context, addition->state, "added", embedded));
    return append(context, addition->state, "added_labels", labels);
}

/* The leader's neighbours, with the labels as positions among the blend's classes. */
static toise_status query_leader(toise_context *context, const blend_stage *self,
                                 toise_query *query)
{
    int32_t *positions = NULL;
    TOISE_TRY(toise_query_neighbors(context, self->leader, query));
    if (query->labels) {
        TOISE_TRY(toise_match_classes(context, toise_model_classes(self->leader), self->classes,
                                      &positions));
    }
    for (int64_t i = 0; positions && i < query->x.rows * query->k; i++) {
        query->labels[i] = query->labels[i] < 0 ? -1 : positions[query->labels[i]];
    }
    return TOISE_OK;
}

/* Asks the leader for k neighbours, or for all that it has. */
static toise_status ask_leader(toise_context *context, const blend_stage *self, toise_query *own)
{
    const int64_t asked = own->k;
    TOISE_SCRATCH(context, own->rows, own->x.rows * asked);
    TOISE_SCRATCH(context, own->distances, own->x.rows * asked);
    TOISE_SCRATCH(context, own->labels, own->x.rows * asked);
    const toise_status status = query_leader(context, self, own);
    return status != TOISE_OK && own->k < asked ? query_leader(context, self, own) : status;
}

/* Merges two lists that are in order. The added rows are padded with infinite distances. */
static void merge(const blend_stage *self, const toise_query *own, const toise_lookup *added,
                  int64_t row, toise_query *query)
{
    int64_t old = row * own->k;
    int64_t new = row * added->k;
    for (int64_t at = row * query->k; at < (row + 1) * query->k; at++) {
        const double distance = sqrt(added->distances2[new]);
        const bool earlier = old < (row + 1) * own->k && own->distances[old] <= distance;
        query->rows[at] = earlier ? own->rows[old] : self->row_count + added->rows[new];
        query->distances[at] = earlier ? own->distances[old] : distance;
        if (query->labels) {
            query->labels[at] = earlier ? own->labels[old]
                                        : (int32_t)*toise_row(self->added_labels, added->rows[new]);
        }
        old += earlier;
        new += !earlier;
    }
}

toise_status find_neighbors(const void *stage, toise_context *context, toise_query *query)
{
    const blend_stage *self = stage;
    if (!toise_model_holds_rows(self->leader)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "no learner of the blend keeps training rows, so it has no neighbors");
    }
    if (!self->added) {
        return query_leader(context, self, query);
    }
    toise_query own = {.size = sizeof own, .x = query->x, .k = query->k};
    TOISE_TRY(ask_leader(context, self, &own));
    const int64_t total = own.k + self->added_labels.rows;
    const int64_t asked = query->k;
    query->k = asked < total ? asked : total;
    TOISE_TRY(toise_require_voters(context, asked, total));
    toise_matrix embedded;
    toise_lookup added;
    TOISE_TRY(
        toise_scratch_matrix(context, query->x.rows, toise_model_outputs(self->leader), &embedded));
    TOISE_TRY(toise_transform(context, self->leader, query->x, embedded));
    TOISE_TRY(toise_lookup_new(context, embedded, query->k, &added));
    TOISE_TRY(toise_search_rows(context, self->added, self->added_index, &added));
    for (int64_t row = 0; row < query->x.rows; row++) {
        merge(self, &own, &added, row, query);
    }
    return TOISE_OK;
}
