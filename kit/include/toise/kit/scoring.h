/* What measures are made of. Results are in scratch. */
#ifndef TOISE_KIT_SCORING_H
#define TOISE_KIT_SCORING_H

#include <toise/measure.h>

/* Each row's prediction less its target. */
TOISE_API toise_status toise_residuals(toise_context *context, const toise_scoring *scoring,
                                       double **residuals);

/* The weighted mean of the squares of a value for each row. */
TOISE_API double toise_mean_square(const toise_data *data, const double *values);

/* For each of the data's classes, the weight of its rows that are predicted rightly. */
TOISE_API toise_status toise_count_right(toise_context *context, const toise_scoring *scoring,
                                         double **counts);

/* Sets the value to the rule's mean, where each row is a query, and the model's rows of its class
 * are relevant. A row of a class that the model lacks scores 0. */
TOISE_API toise_status toise_score_neighbors(toise_context *context, toise_scoring *scoring,
                                             toise_search_rule rule);

/* Rows that have the same probability of a class, and the weight of those in it and out of it. */
typedef struct {
    double positives;
    double negatives;
} toise_rank;

/* Scores `count` ranks, from the most probable down. Both totals are above 0. */
typedef double (*toise_ranking_rule)(int64_t count, const toise_rank *ranks, toise_rank total);

/* Sets the value to the mean of the rule over the data's classes, each against the rest. Of two
 * classes only the rarer is scored. */
TOISE_API toise_status toise_score_rankings(toise_context *context, toise_scoring *scoring,
                                            toise_ranking_rule rule);

/* How a distance is judged by pairs. On triplets, both rules give the share of triplets that it
 * orders rightly. */
typedef enum {
    TOISE_TUPLE_ORDER,     /* The chance that a similar pair is nearer than a dissimilar one. */
    TOISE_TUPLE_THRESHOLD, /* The share of pairs that a logistic curve of it gets right. */
} toise_tuple_rule;

/* Sets the value, for the slot `score_pairs`. */
TOISE_API toise_status toise_score_tuples(toise_context *context, toise_scoring *scoring,
                                          toise_tuple_rule rule);

#endif
