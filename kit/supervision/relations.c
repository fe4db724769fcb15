/* Which rows match, from labels or from the graph of pairs. */
#include "supervision/partners.h"

#include <string.h>
#include <toise/kit/supervision.h>

/* Rows that share a partner are not looked for among more partners than this, to bound the work. */
enum { MOST_SHARED = 64 };

struct toise_relations {
    const toise_data *data;
    bool by_label;
    partners similar;
    partners dissimilar;
};

/* Pair `index` among the pairs, and then those of the triplets' anchors with their row `member`. */
static void pair_at(toise_pairs pairs, toise_triplets triplets, int member, int64_t index,
                    int64_t pair[2])
{
    if (index < pairs.count) {
        memcpy(pair, pairs.rows + 2 * index, 2 * sizeof *pair);
        return;
    }
    const int64_t *triplet = triplets.rows + 3 * (index - pairs.count);
    pair[0] = triplet[0];
    pair[1] = triplet[member];
}

toise_status list_pairs(toise_context *context, int64_t rows, toise_pairs pairs,
                        toise_triplets triplets, int member, partners *graph)
{
    const int64_t count = pairs.count + triplets.count;
    int64_t pair[2];
    TOISE_SCRATCH(context, graph->start, rows + 1);
    TOISE_SCRATCH(context, graph->rows, 2 * count);
    for (int64_t i = 0; i < count; i++) {
        pair_at(pairs, triplets, member, i, pair);
        graph->start[pair[0]]++;
        graph->start[pair[1]]++;
    }
    /* Each entry becomes the end of its row's list, and moves back as the list is filled. */
    for (int64_t row = 0; row < rows; row++) {
        graph->start[row + 1] += graph->start[row];
    }
    for (int64_t i = 0; i < count; i++) {
        pair_at(pairs, triplets, member, i, pair);
        graph->rows[--graph->start[pair[0]]] = pair[1];
        graph->rows[--graph->start[pair[1]]] = pair[0];
    }
    return TOISE_OK;
}

toise_status list_partners(toise_context *context, const toise_data *data, bool similar,
                           partners *graph)
{
    return list_pairs(context, data->x.rows, similar ? data->similar : data->dissimilar,
                      data->triplets, similar ? 1 : 2, graph);
}

toise_status toise_relations_new(toise_context *context, const toise_data *data,
                                 const toise_relations **relations)
{
    toise_relations *made = NULL;
    TOISE_SCRATCH(context, made, 1);
    made->data = data;
    made->by_label = data->labels && !toise_has_tuples(data);
    TOISE_TRY(list_partners(context, data, true, &made->similar));
    TOISE_TRY(list_partners(context, data, false, &made->dissimilar));
    *relations = made;
    return TOISE_OK;
}

static void mark_partners(const partners *graph, int64_t row, int8_t kind, int8_t *kinds)
{
    for (int64_t i = graph->start[row]; i < graph->start[row + 1]; i++) {
        kinds[graph->rows[i]] = kind;
    }
}

static void mark_classmates(const toise_data *data, int64_t row, int8_t *kinds)
{
    const int32_t label = data->labels[row];
    const int64_t *classmates = data->class_rows + data->class_start[label];
    const int64_t count = data->class_sizes[label];
    for (int64_t i = 0; i < count; i++) {
        kinds[classmates[i]] = TOISE_ROWS_MATCH;
    }
}

void toise_relations_of(const toise_relations *relations, int64_t row, int8_t *kinds)
{
    const partners *similar = &relations->similar;
    memset(kinds, TOISE_ROWS_DIFFER, (size_t)relations->data->x.rows);
    if (relations->by_label) {
        mark_classmates(relations->data, row, kinds);
    }
    for (int64_t i = similar->start[row]; i < similar->start[row + 1]; i++) {
        if (partner_count(similar, similar->rows[i]) <= MOST_SHARED) {
            mark_partners(similar, similar->rows[i], TOISE_ROWS_UNKNOWN, kinds);
        }
    }
    mark_partners(&relations->dissimilar, row, TOISE_ROWS_DIFFER, kinds);
    mark_partners(similar, row, TOISE_ROWS_MATCH, kinds);
    kinds[row] = TOISE_ROWS_UNKNOWN;
}
