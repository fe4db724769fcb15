/* The measures that mean something on pairs and triplets. */
#include "scoring/search.h"
#include "supervision/judging.h"
#include "supervision/partners.h"

#include <toise/kit/scoring.h>
#include <toise/kit/supervision.h>
#include <toise/learner.h>
#include <toise/row_source.h>
#include <toise/search.h>
#include <toise/sort.h>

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
    int32_t *tags;      /* The same, for a lookup. */
    int64_t *positions; /* Of each of the data's rows among these, or -1. */
    toise_array *z;
} selection;

static void mark_roles(int64_t count, int64_t width, const int64_t *tuples, int8_t first_role,
                       int8_t *roles)
{
    for (int64_t i = 0; i < count * width; i++) {
        roles[tuples[i]] = (int8_t)(roles[tuples[i]] | (i % width == 0 ? first_role : ANSWERS));
    }
}

/* The queries; or else the gallery: the documents, or every row but those that are only queries. */
static toise_status select_rows(toise_context *context, const toise_data *embedded,
                                const int8_t *roles, bool queries, selection *chosen)
{
    const int64_t documents = embedded->document_count;
    *chosen = (selection){0};
    TOISE_SCRATCH(context, chosen->rows, embedded->x.rows);
    TOISE_SCRATCH(context, chosen->tags, embedded->x.rows);
    TOISE_SCRATCH(context, chosen->positions, embedded->x.rows);
    for (int32_t row = 0; row < embedded->x.rows; row++) {
        const bool is_searched = documents > 0 ? row < documents : roles[row] != ASKS;
        chosen->positions[row] = -1;
        if (queries ? roles[row] & ASKS : is_searched) {
            chosen->positions[row] = chosen->count;
            chosen->tags[chosen->count] = row;
            chosen->rows[chosen->count++] = row;
        }
    }
    TOISE_HOLD(context, chosen->z,
               toise_array_pick(context, embedded->array, chosen->count, chosen->rows, &chosen->z));
    return TOISE_OK;
}

/* The judgements that the pairs and triplets amount to. A match holds both ways. */
static toise_status list_judgements(toise_context *context, const toise_data *data,
                                    const selection *queries, const selection *gallery,
                                    toise_judgements *judgements)
{
    const int64_t tuples = data->similar.count + data->triplets.count;
    int64_t count = 0;
    int64_t *rows = NULL;
    double *grades = NULL;
    TOISE_SCRATCH(context, rows, 4 * tuples);
    TOISE_SCRATCH(context, grades, 2 * tuples);
    for (int64_t i = 0; i < tuples; i++) {
        const bool is_pair = i < data->similar.count;
        const int64_t *tuple = is_pair ? data->similar.rows + 2 * i
                                       : data->triplets.rows + 3 * (i - data->similar.count);
        for (int asker = 0; asker < 2; asker++) {
            const int64_t query = queries->positions[tuple[asker]];
            const int64_t wanted = gallery->positions[tuple[1 - asker]];
            if (query >= 0 && wanted >= 0) {
                rows[2 * count] = query;
                rows[2 * count + 1] = wanted;
                grades[count++] = is_pair && data->grades ? data->grades[i] : 1;
            }
        }
    }
    *judgements = (toise_judgements){.count = count, .rows = rows, .grades = grades};
    return TOISE_OK;
}

static toise_status retrieve(toise_context *context, toise_search_rule rule,
                             const toise_model *model, const toise_data *data, double *score)
{
    toise_data *embedded = NULL;
    int8_t *roles = NULL;
    selection queries;
    selection gallery;
    toise_judgements judgements;
    toise_array *asked = NULL;
    if (toise_model_has_measurer(model)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "this measure searches the embedded rows, and would ignore the learner's "
                          "own `distance`: use a measure of pairs, such as auc");
    }
    if (toise_model_has_sides(model)) {
        TOISE_TRY(toise_find_sides(context, &data));
    }
    TOISE_HOLD(context, embedded, toise_transform_data(context, model, data, &embedded));
    TOISE_SCRATCH(context, roles, data->x.rows);
    mark_roles(data->similar.count, 2, data->similar.rows, ASKS, roles);
    mark_roles(data->triplets.count, 3, data->triplets.rows, ASKS, roles);
    TOISE_TRY(select_rows(context, embedded, roles, true, &queries));
    TOISE_TRY(select_rows(context, embedded, roles, false, &gallery));
    TOISE_TRY(list_judgements(context, data, &queries, &gallery, &judgements));
    TOISE_HOLD(context, asked, toise_array_dense(context, queries.z, &asked));
    scored_search search = {.rule = rule, .queries = asked->matrix};
    if (data->document_count == 0) {
        search.query_tags = queries.tags;
        search.row_tags = gallery.tags;
    }
    TOISE_TRY(search_among(context, &search, gallery.z));
    TOISE_TRY(judge_search(context, &search, judgements));
    return score_search(context, &search, score, NULL);
}

toise_status toise_score_tuples(toise_context *context, toise_scoring *scoring,
                                toise_tuple_rule rule)
{
    const toise_model *model = scoring->model;
    const toise_data *data = scoring->data;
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
    if (!toise_has_tuples(data)) {
        return TOISE_FAIL(context, TOISE_INVALID, "the data have no pairs or triplets to score");
    }
    if (data->weights) {
        return TOISE_FAIL(
            context, TOISE_INVALID,
            "the rows have weights, which a score of pairs or triplets cannot honour");
    }
    if (slots->search_rule) {
        return retrieve(context, slots->search_rule(toise_part_self(measure)), model, data, score);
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
