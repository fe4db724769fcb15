/* Scoring a search, whatever is searched and whatever says which rows are relevant. */
#ifndef SCORING_SEARCH_H
#define SCORING_SEARCH_H

#include <toise/measure.h>
#include <toise/neighbors.h>
#include <toise/retrieval.h>

typedef struct {
    toise_search_rule rule;
    toise_matrix queries;
    const double *weights; /* Of the queries. NULL is 1 for all. */

    /* What is searched: a model, or else an index. */
    const toise_model *model;
    const toise_index *index;
    int64_t row_count;         /* Not needed for a model with `labels`. */
    const int32_t *query_tags; /* Optional, as in toise_lookup. */
    const int32_t *row_tags;

    /* What is relevant: the model's rows that have the query's label... */
    const int32_t *labels;
    const int64_t *class_sizes; /* Not needed if the rule has `first_only`. */
    /* ...or else, for query i, the judgements from start[i] to before start[i + 1]. */
    const int64_t *start;
    toise_judgements relevant; /* Those of a query are by rising row. */
    const double *ideal;       /* The same grades, falling. */
} scored_search;

/* Sets `index` and `row_count`, in scratch. */
toise_status search_among(toise_context *context, scored_search *search, const toise_array *rows);

/* Checks the judgements against `queries` and `row_count`, and sets the last three fields, in
 * scratch. Of several grades for one query and row, the highest counts. */
toise_status judge_search(toise_context *context, scored_search *search,
                          toise_judgements judgements);

/* The rule's mean. `each` is NULL, or gets each query's score. With judgements, a query without a
 * relevant row has NaN there, and is left out of the mean. */
toise_status score_search(toise_context *context, const scored_search *search, double *mean,
                          double *each);

#endif
