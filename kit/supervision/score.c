/* The measures that mean something on pairs and triplets. */
#include "supervision/judging.h"
#include "supervision/partners.h"

#include <string.h>
#include <toise/kit/scoring.h>
#include <toise/kit/sort.h>
#include <toise/kit/voting.h>
#include <toise/row_source.h>
#include <toise/search.h>

/* The share of triplets whose two distances are in the right order. A tie counts half. */
static toise_status triplet_accuracy(toise_context *context, const toise_model *model,
                                     const toise_data *data, double *score)
{
    const toise_triplets triplets = data->triplets;
    int64_t *rows = NULL;
    double *distances = NULL;
    TOISE_SCRATCH(context, rows, 4 * triplets.count);
    TOISE_SCRATCH(context, distances, 2 * triplets.count);
    for (int64_t i = 0; i < 2 * triplets.count; i++) {
        rows[2 * i] = triplets.rows[3 * (i / 2)];
        rows[2 * i + 1] = triplets.rows[3 * (i / 2) + 1 + i % 2];
    }
    TOISE_TRY(
        pair_distances(context, model, data, (toise_pairs){2 * triplets.count, rows}, distances));
    double halves = 0;
    for (int64_t i = 0; i < 2 * triplets.count; i += 2) {
        halves += (distances[i] < distances[i + 1]) + (distances[i] <= distances[i + 1]);
    }
    *score = halves / 2 / (double)triplets.count;
    return TOISE_OK;
}

/* The chance that a similar pair is nearer than another pair. A tie counts half. */
static double area_under_curve(const judged_pairs *pairs)
{
    const double *others = pairs->distances + pairs->similar;
    const int64_t count = pairs->count - pairs->similar;
    toise_sort_rising(pairs->similar, pairs->distances);
    toise_sort_rising(count, pairs->distances + pairs->similar);
    double halves = 0;
    for (int64_t i = 0, nearer = 0, no_farther = 0; i < pairs->similar; i++) {
        while (nearer < count && others[nearer] < pairs->distances[i]) {
            nearer++;
        }
        while (no_farther < count && others[no_farther] <= pairs->distances[i]) {
            no_farther++;
        }
        halves += (double)(2 * count - nearer - no_farther);
    }
    return halves / 2 / (double)pairs->similar / (double)count;
}

/* ---- Retrieval: the first row of a pair or a triplet is a query, and the second is wanted ---- */

enum { ASKS = 1, ANSWERS = 2 };

/* Some of the data's rows, embedded. */
typedef struct {
    int64_t count;
    int64_t *rows;
    int32_t *tags; /* The same, for a lookup. */
    toise_array *z;
} selection;

static void mark_roles(int64_t count, int64_t width, const int64_t *tuples, int8_t first_role,
                       int8_t *roles)
{
    for (int64_t i = 0; i < count * width; i++) {
        roles[tuples[i]] = (int8_t)(roles[tuples[i]] | (i % width == 0 ? first_role : ANSWERS));
    }
}

/* The queries; or else the gallery, which is every row but those that are only queries. */
static toise_status select_rows(toise_context *context, const toise_data *embedded,
                                const int8_t *roles, bool queries, selection *chosen)
{
    toise_array *picked = NULL;
    *chosen = (selection){0};
    TOISE_SCRATCH(context, chosen->rows, embedded->x.rows);
    TOISE_SCRATCH(context, chosen->tags, embedded->x.rows);
    for (int32_t row = 0; row < embedded->x.rows; row++) {
        if (queries ? roles[row] & ASKS : roles[row] != ASKS) {
            chosen->tags[chosen->count] = row;
            chosen->rows[chosen->count++] = row;
        }
    }
    TOISE_HOLD(context, picked,
               toise_array_pick(context, embedded->array, chosen->count, chosen->rows, &picked));
    TOISE_HOLD(context, chosen->z, toise_array_dense(context, picked, &chosen->z));
    return TOISE_OK;
}

/* `wanted_by` has, for each row, the last query that wanted it, from 1. */
static double judge_query(const partners *similar, const int8_t *roles, int64_t query,
                          const selection *gallery, int64_t k, const int64_t *found, bool averages,
                          int64_t *wanted_by)
{
    double wanted = 0;
    for (int64_t i = similar->start[query]; i < similar->start[query + 1]; i++) {
        const int64_t row = similar->rows[i];
        wanted += roles[row] != ASKS && wanted_by[row] != query + 1;
        wanted_by[row] = query + 1;
    }
    double hits = 0;
    double precisions = 0;
    for (int64_t rank = 0; rank < k && found[rank] >= 0; rank++) {
        if (wanted_by[gallery->rows[found[rank]]] == query + 1) {
            precisions += ++hits / (double)(rank + 1);
        }
    }
    return hits == 0 ? 0 : averages ? precisions / fmin(wanted, (double)k) : 1;
}

static toise_status retrieve(toise_context *context, const toise_data *embedded, int64_t k,
                             bool averages, double *score)
{
    const toise_triplets triplets = embedded->triplets;
    int8_t *roles = NULL;
    int64_t *wanted_by = NULL;
    partners similar;
    selection queries;
    selection gallery;
    toise_index *index = NULL;
    toise_lookup lookup;
    TOISE_SCRATCH(context, roles, embedded->x.rows);
    TOISE_SCRATCH(context, wanted_by, embedded->x.rows);
    mark_roles(embedded->similar.count, 2, embedded->similar.rows, ASKS, roles);
    mark_roles(triplets.count, 3, triplets.rows, ASKS, roles);
    TOISE_TRY(list_partners(context, embedded, true, &similar));
    TOISE_TRY(select_rows(context, embedded, roles, true, &queries));
    TOISE_TRY(select_rows(context, embedded, roles, false, &gallery));
    k = k < gallery.count ? k : gallery.count;
    TOISE_HOLD(context, index, toise_index_new(context, gallery.z, &index));
    TOISE_TRY(toise_lookup_new(context, queries.z->matrix, k, &lookup));
    lookup.query_tags = queries.tags;
    lookup.row_tags = gallery.tags;
    TOISE_TRY(toise_index_search(context, index, &lookup));
    double sum = 0;
    for (int64_t i = 0; i < queries.count; i++) {
        sum += judge_query(&similar, roles, queries.rows[i], &gallery, k, lookup.rows + i * k,
                           averages, wanted_by);
    }
    *score = sum / (double)queries.count;
    return TOISE_OK;
}

toise_status toise_score_tuples(toise_context *context, toise_scoring *scoring,
                                toise_tuple_rule rule, int64_t k)
{
    const toise_model *model = scoring->model;
    const toise_data *data = scoring->data;
    if (rule == TOISE_TUPLE_PRECISION || rule == TOISE_TUPLE_RECALL) {
        toise_data *embedded = NULL;
        TOISE_HOLD(context, embedded, toise_transform_data(context, model, data, &embedded));
        return retrieve(context, embedded, k, rule == TOISE_TUPLE_PRECISION, &scoring->value);
    }
    if (data->triplets.count > data->similar.count) {
        return triplet_accuracy(context, model, data, &scoring->value);
    }
    judged_pairs pairs;
    TOISE_TRY(judge_pairs(context, model, data, &pairs));
    if (rule == TOISE_TUPLE_THRESHOLD) {
        return match_accuracy(context, &pairs, &scoring->value);
    }
    scoring->value = area_under_curve(&pairs);
    return TOISE_OK;
}

static toise_status score_tuples(toise_context *context, const toise_part *measure,
                                 const toise_model *model, const toise_data *data, double *score)
{
    TOISE_TRY(toise_part_expect(context, measure, "measure"));
    const toise_measure *slots = (const toise_measure *)toise_part_plugin(measure);
    if (!has_tuples(data)) {
        return TOISE_FAIL(context, TOISE_INVALID, "the data have no pairs or triplets to score");
    }
    if (data->weights) {
        return TOISE_FAIL(
            context, TOISE_INVALID,
            "the rows have weights, which a score of pairs or triplets cannot honour");
    }
    if (!slots->score_pairs) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "%s cannot score pairs or triplets: it lacks the slot \"score_pairs\"",
                          slots->name);
    }
    toise_scoring scoring = {.size = sizeof scoring, .model = model, .data = data};
    TOISE_TRY(slots->score_pairs(toise_part_self(measure), context, &scoring));
    *score = scoring.value;
    return TOISE_OK;
}

toise_status toise_score_pairs(toise_context *context, const toise_part *measure,
                               const toise_model *model, const toise_data *data, double *score)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, score_tuples(context, measure, model, data, score));
}
