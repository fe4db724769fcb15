/* Scoring a search by relevance judgements. */
#include "scoring/search.h"

#include <inttypes.h>
#include <stdlib.h>
#include <toise/policy.h>
#include <toise/ranking.h>
#include <toise/row_source.h>

static int by_falling_grade(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a < b) - (a > b);
}

toise_status judge_search(toise_context *context, scored_search *search,
                          toise_judgements judgements)
{
    toise_judgements relevant;
    double *ideal = NULL;
    int64_t *start = NULL;
    TOISE_TRY(toise_relevant_judgements(context, judgements, search->queries.rows,
                                        search->row_count, &relevant));
    TOISE_SCRATCH(context, ideal, relevant.count);
    TOISE_SCRATCH(context, start, search->queries.rows + 1);
    for (int64_t query = 0, i = 0; query < search->queries.rows; query++) {
        for (; i < relevant.count && relevant.rows[2 * i] == query; i++) {
            ideal[i] = relevant.grades[i];
        }
        start[query + 1] = i;
        qsort(ideal + start[query], (size_t)(i - start[query]), sizeof *ideal, by_falling_grade);
    }
    search->start = start;
    search->relevant = relevant;
    search->ideal = ideal;
    return TOISE_OK;
}

static toise_status rule_of(toise_context *context, const toise_part *measure,
                            toise_search_rule *rule)
{
    if (!measure) {
        TOISE_TRY(toise_default_part(context, TOISE_DEFAULT_RETRIEVAL_MEASURE, NULL, &measure));
    }
    TOISE_TRY(toise_part_expect(context, measure, "measure"));
    const toise_measure *slots = (const toise_measure *)toise_part_plugin(measure);
    if (!slots->search_rule) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "%s cannot score queries by judgements: it lacks the slot "
                          "\"search_rule\". Use ndcg, mrr, recall or map",
                          slots->name);
    }
    *rule = slots->search_rule(toise_part_self(measure));
    return TOISE_OK;
}

static toise_status warn_of_unjudged(toise_context *context, const scored_search *search)
{
    int64_t count = 0;
    for (int64_t query = 0; query < search->queries.rows; query++) {
        count += search->start[query] == search->start[query + 1];
    }
    if (count == 0) {
        return TOISE_OK;
    }
    return toise_warn(
        context,
        "%" PRId64 " of %" PRId64 " queries %s no relevant document, and %s left out of the score",
        count, search->queries.rows, count == 1 ? "has" : "have", count == 1 ? "is" : "are");
}

static toise_status score_queries(toise_context *context, const toise_part *measure,
                                  const toise_model *model, const toise_data *queries,
                                  toise_judgements judgements, double *score, double *each)
{
    scored_search search = {.weights = queries->weights, .row_count = toise_model_row_count(model)};
    TOISE_TRY(rule_of(context, measure, &search.rule));
    if (search.row_count == 0) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the model has no documents to search: fit it on queries and judgements, "
                          "or add rows to it");
    }
    toise_model *tail = NULL;
    toise_data *embedded = NULL;
    TOISE_TRY(toise_embed_queries(context, model, queries, &tail, &embedded));
    TOISE_TRY(toise_query_rows(context, tail, embedded, &search.queries));
    search.model = tail;
    TOISE_TRY(judge_search(context, &search, judgements));
    TOISE_TRY(score_search(context, &search, score, each));
    return warn_of_unjudged(context, &search);
}

toise_status toise_score_queries(toise_context *context, const toise_part *measure,
                                 const toise_model *model, const toise_data *queries,
                                 toise_judgements judgements, double *score, double *each)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark,
                        score_queries(context, measure, model, queries, judgements, score, each));
}

static toise_status score_mapped(toise_context *context, const toise_part *measure,
                                 const toise_array *documents, toise_matrix queries,
                                 toise_judgements judgements, double *score, double *each)
{
    scored_search search = {.queries = queries};
    TOISE_TRY(rule_of(context, measure, &search.rule));
    if (queries.columns != documents->matrix.columns) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the queries have %" PRId64 " columns, but the documents have %" PRId64,
                          queries.columns, documents->matrix.columns);
    }
    TOISE_TRY(search_among(context, &search, documents));
    TOISE_TRY(judge_search(context, &search, judgements));
    return score_search(context, &search, score, each);
}

toise_status toise_score_mapped(toise_context *context, const toise_part *measure,
                                const toise_array *documents, toise_matrix queries,
                                toise_judgements judgements, double *score, double *each)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(
        context, mark, score_mapped(context, measure, documents, queries, judgements, score, each));
}
