/* Runs the queries of a search a block at a time, and scores what they find. */
#include "scoring/search.h"

#include <stdlib.h>
#include <toise/kit/scoring.h>
#include <toise/row_source.h>

enum {
    BLOCK_ENTRIES = 1 << 20, /* A block's queries and results have about this many numbers. */
    /* Where only the first relevant row matters, a query asks for this many rows. If that is too
     * few, it asks for DEEPENING times as many, and so on. */
    FIRST_DEPTH = 16,
    DEEPENING = 16,
    FIRST_CENSUS = 1 << 14, /* Most models have fewer rows, so one search counts them. */
};

/* ---- Finding rows ---- */

static toise_status ask_model(toise_context *context, const toise_model *model, toise_query *query)
{
    const int64_t asked = query->k;
    const toise_status status = toise_query_neighbors(context, model, query);
    const bool has_fewer = status != TOISE_OK && query->k > 0 && query->k < asked;
    return has_fewer ? toise_query_neighbors(context, model, query) : status;
}

/* A block's rows are copies, which an error names by their place in the block. Asked about all the
 * queries, the model refuses the same row under the user's number. */
static toise_status refuse_by_number(toise_context *context, const scored_search *search)
{
    toise_query all = {.size = sizeof all, .x = search->queries, .k = 1};
    TOISE_SCRATCH(context, all.rows, all.x.rows);
    TOISE_SCRATCH(context, all.distances, all.x.rows);
    TOISE_TRY(toise_query_neighbors(context, search->model, &all));
    return TOISE_DOMAIN;
}

/* The `k` nearest rows of `count` of the queries. found->k is lower if there are not so many. */
static toise_status find(toise_context *context, const scored_search *search, int64_t count,
                         const int64_t *queries, int64_t k, toise_query *found)
{
    int32_t *tags = NULL;
    *found = (toise_query){.size = sizeof *found, .k = k};
    TOISE_TRY(toise_scratch_matrix(context, count, search->queries.columns, &found->x));
    TOISE_SCRATCH(context, found->rows, count * k);
    TOISE_SCRATCH(context, found->distances, count * k);
    TOISE_SCRATCH(context, tags, count);
    toise_gather(search->queries, queries, found->x);
    for (int64_t i = 0; i < count; i++) {
        tags[i] = search->query_tags ? search->query_tags[queries[i]] : 0;
    }
    if (search->labels) {
        TOISE_SCRATCH(context, found->labels, count * k);
    }
    if (search->model) {
        const toise_status status = ask_model(context, search->model, found);
        return status == TOISE_DOMAIN ? refuse_by_number(context, search) : status;
    }
    const toise_lookup lookup = {.size = sizeof lookup,
                                 .queries = found->x,
                                 .k = k,
                                 .query_tags = search->query_tags ? tags : NULL,
                                 .row_tags = search->row_tags,
                                 .rows = found->rows,
                                 .distances2 = found->distances};
    return toise_index_search(context, search->index, &lookup);
}

toise_status search_among(toise_context *context, scored_search *search, const toise_array *rows)
{
    toise_array *dense = NULL;
    toise_index *index = NULL;
    TOISE_HOLD(context, dense, toise_array_dense(context, rows, &dense));
    TOISE_HOLD(context, index, toise_index_new(context, dense, &index));
    search->index = index;
    search->row_count = rows->matrix.rows;
    return TOISE_OK;
}

/* ---- Scoring them ---- */

/* `pair` is a judgement's query and row. */
static int by_row(const void *row, const void *pair)
{
    const int64_t a = *(const int64_t *)row;
    const int64_t b = ((const int64_t *)pair)[1];
    return (a > b) - (a < b);
}

/* The hits of `query`, whose results are at `place` in `found`. `grades` has room for those. */
static toise_hits grade_results(const scored_search *search, int64_t query,
                                const toise_query *found, int64_t place, double *grades)
{
    toise_hits hits = {.size = sizeof hits, .count = found->k, .grades = grades};
    if (search->labels) {
        const int32_t label = search->labels[query];
        hits.relevant = search->class_sizes ? search->class_sizes[label] : 0;
        for (int64_t rank = 0; rank < found->k; rank++) {
            grades[rank] = found->labels[place * found->k + rank] == label;
        }
        return hits;
    }
    const int64_t *pairs = search->relevant.rows;
    const int64_t first = search->start[query];
    hits.relevant = search->start[query + 1] - first;
    hits.ideal = search->ideal + first;
    for (int64_t rank = 0; rank < found->k; rank++) {
        const int64_t *pair = bsearch(&found->rows[place * found->k + rank], pairs + 2 * first,
                                      (size_t)hits.relevant, 2 * sizeof *pair, by_row);
        grades[rank] = pair ? search->relevant.grades[(pair - pairs) / 2] : 0;
    }
    return hits;
}

static bool has_a_hit(const toise_hits *hits)
{
    for (int64_t rank = 0; rank < hits->count; rank++) {
        if (hits->grades[rank] > 0) {
            return true;
        }
    }
    return false;
}

/* One round of searches, to the same depth. */
typedef struct {
    int64_t k;
    int64_t last_k; /* Of the last round. */
    int64_t *queries;
    int64_t unanswered; /* So many queries need another round. They move to the front. */
    double *scores;
} search_round;

static toise_status score_block(toise_context *context, const scored_search *search,
                                search_round *round, int64_t first, int64_t count)
{
    toise_query found;
    double *grades = NULL;
    TOISE_TRY(toise_poll(context));
    TOISE_TRY(find(context, search, count, round->queries + first, round->k, &found));
    TOISE_SCRATCH(context, grades, found.k);
    const bool is_last = found.k < round->k || round->k == round->last_k;
    for (int64_t i = 0; i < count; i++) {
        const int64_t query = round->queries[first + i];
        const toise_hits hits = grade_results(search, query, &found, i, grades);
        if (is_last || has_a_hit(&hits)) {
            round->scores[query] = search->rule.score(&hits);
        } else {
            round->queries[round->unanswered++] = query;
        }
    }
    return TOISE_OK;
}

static bool has_relevant_rows(const scored_search *search, int64_t query)
{
    if (!search->labels) {
        return search->start[query + 1] > search->start[query];
    }
    const int32_t label = search->labels[query];
    return label >= 0 && (!search->class_sizes || search->class_sizes[label] > 0);
}

static toise_status score_each(toise_context *context, const scored_search *search, double *scores)
{
    search_round round = {.k = search->rule.k, .last_k = search->rule.k, .scores = scores};
    if (round.k < 1 || !search->rule.score) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN, "a search rule needs its `k` and its `score`");
    }
    if (search->row_count > 0 && search->row_count < round.k) {
        round.k = round.last_k = search->row_count;
    }
    if (search->rule.first_only && round.k > FIRST_DEPTH) {
        round.k = FIRST_DEPTH;
    }
    TOISE_SCRATCH(context, round.queries, search->queries.rows);
    for (int64_t query = 0; query < search->queries.rows; query++) {
        scores[query] = search->labels ? 0 : NAN;
        if (has_relevant_rows(search, query)) {
            round.queries[round.unanswered++] = query;
        }
    }
    while (round.unanswered > 0) {
        const int64_t count = round.unanswered;
        const int64_t block = 1 + BLOCK_ENTRIES / (round.k + search->queries.columns);
        round.unanswered = 0;
        for (int64_t first = 0; first < count; first += block) {
            const int64_t size = count - first < block ? count - first : block;
            const toise_mark mark = toise_scratch_mark(context);
            TOISE_TRY(
                toise_rewind(context, mark, score_block(context, search, &round, first, size)));
        }
        round.k = round.k * DEEPENING < round.last_k ? round.k * DEEPENING : round.last_k;
    }
    return TOISE_OK;
}

toise_status score_search(toise_context *context, const scored_search *search, double *mean,
                          double *each)
{
    if (!each) {
        TOISE_SCRATCH(context, each, search->queries.rows);
    }
    TOISE_TRY(score_each(context, search, each));
    double sum = 0;
    double total = 0;
    for (int64_t query = 0; query < search->queries.rows; query++) {
        if (search->labels || has_relevant_rows(search, query)) {
            const double weight = search->weights ? search->weights[query] : 1;
            sum += weight * each[query];
            total += weight;
        }
    }
    if (total == 0) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "no query%s has a relevant document, so there is no score: a judgement "
                          "needs a grade above 0",
                          search->weights ? " of a weight above 0" : "");
    }
    *mean = sum / total;
    return TOISE_OK;
}

/* ---- Relevance by class ---- */

/* Counts the rows of each class that the model can find, by asking for more and more neighbours of
 * one query, until it has no more. */
static toise_status count_rows(toise_context *context, scored_search *search)
{
    const int64_t class_count = toise_list_count(toise_model_classes(search->model));
    const int64_t first_query = 0;
    toise_query found;
    int64_t asked = FIRST_CENSUS / DEEPENING;
    do {
        asked *= DEEPENING;
        TOISE_TRY(find(context, search, 1, &first_query, asked, &found));
    } while (found.k == asked);
    int64_t *sizes = NULL;
    TOISE_SCRATCH(context, sizes, class_count);
    for (int64_t i = 0; i < found.k; i++) {
        if (found.labels[i] >= 0 && found.labels[i] < class_count) {
            sizes[found.labels[i]]++;
        }
    }
    search->class_sizes = sizes;
    search->row_count = found.k;
    return TOISE_OK;
}

toise_status toise_score_neighbors(toise_context *context, toise_scoring *scoring,
                                   toise_search_rule rule)
{
    if (!scoring->model || !scoring->labels) {
        return TOISE_FAIL(context, TOISE_BAD_PLUGIN,
                          "the measure reads what its flags do not ask for: it needs of_neighbors "
                          "alone");
    }
    scored_search search = {.rule = rule,
                            .queries = scoring->x,
                            .weights = scoring->data->weights,
                            .model = scoring->model,
                            .labels = scoring->labels};
    if (rule.first_only) {
        /* A model that cannot search must say so, even if it knows none of the classes. */
        toise_query found;
        TOISE_TRY(find(context, &search, 1, &(int64_t){0}, 1, &found));
    } else {
        TOISE_TRY(count_rows(context, &search));
    }
    return score_search(context, &search, &scoring->value, NULL);
}
