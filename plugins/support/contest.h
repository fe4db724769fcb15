/* Cross-validates candidate learners on the same folds, for the learners that choose among them. */
#ifndef SUPPORT_CONTEST_H
#define SUPPORT_CONTEST_H

#include <toise/learner.h>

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
} contest;

/* How a candidate did. */
typedef struct {
    double score;       /* Its mean over the rounds... */
    int64_t classifier; /* ...with the first of its best classifiers. */
    double first_score; /* The same with the first classifier; 0 if that failed. */
    toise_status status;
    const char *failure; /* In scratch, unless the status is TOISE_OK. */
} standing;

/* The rows, or the groups if there are any: the most folds that the data allow. */
int64_t contest_units(const toise_data *data);

/* Fills a standing for each candidate. One that fails does not stop the others. */
toise_status hold_contest(toise_context *context, const contest *rules, standing *standings);

/* The first of the best that have not failed, or -1. */
int64_t best_standing(int64_t count, const standing *standings);

/* Fits the candidate `chosen` on all the rows, and holds its model. If that fails, its standing
 * says so, and the best of the rest is chosen. */
toise_status fit_winner(toise_context *context, const char *name, const toise_fitting *fitting,
                        const toise_list *candidates, standing *standings, int64_t *chosen,
                        toise_model **model);

/* Sets `scores`, `failures` and `chosen`. */
toise_status report_contest(toise_context *context, int64_t count, const standing *standings,
                            int64_t chosen, toise_map *report);

#endif
