/* Scoring a search by relevance judgements.
 *
 * `measure` is ndcg, mrr, recall, map, or another with the slot `search_rule`; NULL is ndcg. The
 * score is its mean over the queries that have a relevant document. `each` is NULL, or gets every
 * query's own score, which is NaN for one that was left out. */
#ifndef TOISE_RANKING_H
#define TOISE_RANKING_H

#include <toise/retrieval.h>

/* Searches the documents that the model holds. Judgements name those by the positions that
 * toise_neighbors gives. The mean honours the queries' weights. A warning counts those left out. */
TOISE_API toise_status toise_score_queries(toise_context *context, const toise_part *measure,
                                           const toise_model *model, const toise_data *queries,
                                           toise_judgements judgements, double *score,
                                           double *each);

/* Searches `documents` as they are, by Euclidean distance. All rows are finite. */
TOISE_API toise_status toise_score_mapped(toise_context *context, const toise_part *measure,
                                          const toise_array *documents, toise_matrix queries,
                                          toise_judgements judgements, double *score, double *each);

#endif
