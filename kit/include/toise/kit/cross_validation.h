#ifndef TOISE_KIT_CROSS_VALIDATION_H
#define TOISE_KIT_CROSS_VALIDATION_H

#include <toise/learner.h>

/* Cross-validates candidate learners on the same folds, for the learners that choose among them. */

typedef struct {
    const char *name; /* Of the learner that holds it, for messages and progress. */
    const toise_data *data;
    uint64_t seed;
    const toise_list *candidates;
    /* Each is tried after each candidate that does not predict. The candidate is fitted once. */
    const toise_list *classifiers;
    const char *measure;
    int64_t folds;
    int64_t rounds; /* How many folds are scored. Past `folds`, the rows are dealt anew. */
    bool related;   /* Whether the candidates may share work, such as a Gram matrix. */
} toise_cross_validation;

/* How a candidate did. */
typedef struct {
    double score;       /* Its mean over the rounds... */
    int64_t classifier; /* ...with the first of its best classifiers. */
    double first_score; /* The same with the first classifier; 0 if that failed. */
    toise_status status;
    const char *failure; /* In scratch, unless the status is TOISE_OK. */
} toise_candidate_score;

/* The rows, or the groups if there are any: the most folds that the data allow. */
TOISE_API int64_t toise_most_folds(const toise_data *data);

/* Fills a standing for each candidate. One that fails does not stop the others. */
TOISE_API toise_status toise_cross_validate(toise_context *context,
                                            const toise_cross_validation *rules,
                                            toise_candidate_score *scores);

/* The first of the best that have not failed, or -1. */
TOISE_API int64_t toise_best_candidate(int64_t count, const toise_candidate_score *scores);

/* Fits the candidate `chosen` on all the rows, and holds its model. If that fails, its standing
 * says so, and the best of the rest is chosen. */
TOISE_API toise_status toise_fit_best(toise_context *context, const char *name,
                                      const toise_fitting *fitting, const toise_list *candidates,
                                      toise_candidate_score *scores, int64_t *chosen,
                                      toise_model **model);

/* Sets `scores`, `failures` and `chosen`. */
TOISE_API toise_status toise_report_candidates(toise_context *context, int64_t count,
                                               const toise_candidate_score *scores, int64_t chosen,
                                               toise_map *report);

/* For learners whose result is another learner's model. */

/* Adds a model's stages to a fit, and its report to the fit's. */
TOISE_API toise_status toise_adopt_model(toise_context *context, toise_fitting *fitting,
                                         const toise_model *model);

#endif
