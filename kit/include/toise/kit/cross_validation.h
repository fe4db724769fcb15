/* Cross-validates candidate learners on the same folds, for the learners that choose among them.
 * Without labels or targets, the folds are of queries, pairs or triplets: see toise_score_pairs. */
#ifndef TOISE_KIT_CROSS_VALIDATION_H
#define TOISE_KIT_CROSS_VALIDATION_H

#include <toise/kit/calibration.h>
#include <toise/measure.h>
#include <toise/splits.h>

typedef struct {
    size_t size;
    const char *name; /* Of the learner that is choosing, for messages and progress. */
    const toise_data *data;
    uint64_t seed;
    const toise_list *candidates;
    /* At least one. A candidate that does not predict is fitted once, and tried with each. */
    const toise_list *classifiers;
    toise_value measure; /* A part, a name, or nil for the default. */
    int64_t folds;
    /* How many folds are scored. Past `folds`, the rows are shuffled anew. Forward folds are scored
     * once at most, from the latest back. */
    int64_t rounds;
    bool related; /* Whether the candidates may share work, such as a Gram matrix. */
    bool unseen;  /* Folds are of whole classes, and are scored as by toise_score_unseen. */
} toise_cross_validation;

/* How a candidate did. */
typedef struct {
    double score; /* The measure's mean over the rounds, with the candidate's best classifier. */
    double merit; /* The score, negated if lower is better. */
    int64_t classifier; /* The first of its best classifiers. */
    double first_score; /* The score with the first classifier; 0 if that failed. */
    bool predicts;      /* It predicts by itself, and used no classifier. */
    toise_status status;
    const char *failure; /* In scratch, unless the status is TOISE_OK. */
} toise_candidate_score;

/* The most folds that the data allow: their rows, or else their groups or their pairs. */
TOISE_API int64_t toise_most_folds(const toise_data *data);

/* Fills a score for each candidate. One that fails does not stop the others. */
TOISE_API toise_status toise_cross_validate(toise_context *context,
                                            const toise_cross_validation *rules,
                                            toise_candidate_score *scores);

/* The first of the best that have not failed, or -1. */
TOISE_API int64_t toise_best_candidate(int64_t count, const toise_candidate_score *scores);

/* Fits the candidate `chosen` on all the rows, and holds its model. If that fails, its score says
 * so, and the best of the rest is chosen. */
TOISE_API toise_status toise_fit_best(toise_context *context, const char *name,
                                      const toise_fitting *fitting, const toise_list *candidates,
                                      toise_candidate_score *scores, int64_t *chosen,
                                      toise_model **model);

/* Sets `scores`, with nil for a candidate that failed, `failures` and `chosen`. */
TOISE_API toise_status toise_report_candidates(toise_context *context, int64_t count,
                                               const toise_candidate_score *scores, int64_t chosen,
                                               toise_map *report);

/* For a learner whose result is another learner's model: adds that model's stages to the fit, and
 * its report to the fit's. */
TOISE_API toise_status toise_adopt_model(toise_context *context, toise_fitting *fitting,
                                         const toise_model *model);

/* ---- What a learner predicts for each row without that row's own label or target ---- */

typedef struct {
    const toise_data *training;
    const toise_data *test;
} toise_fold;

typedef struct {
    const toise_part *learner; /* The default classifier follows one that does not predict. */
    const toise_data *data;    /* Dense. */
    uint64_t seed;
    int64_t folds;            /* Unless the learner can leave rows out by itself. */
    toise_matrix predictions; /* To fill: calibrated probabilities, or one column of numbers. */
    /* Out: what calibrates the model's probabilities likewise; zeros if they need nothing. */
    toise_calibration calibration;
    /* Optional: the only folds to use, whatever the learner. Their test rows alone are predicted,
     * at their `source_rows`, and nothing is calibrated. Their fits share one toise_effort. */
    int64_t given_count;
    const toise_fold *given;
    /* For a learner that takes no weights: it is fitted on copies of the rows in their place. Its
     * neighbours then repeat. */
    bool as_copies;
} toise_left_out;

/* A model may have its classes in another order than the data, or lack some. This gives, in
 * scratch, the position in `classes` of each of the `known`, or NULL if each has the same position
 * there. It refuses a name that is not there. */
TOISE_API toise_status toise_match_classes(toise_context *context, const toise_list *known,
                                           const toise_list *classes, int32_t **positions);

/* Fills the predictions, and gives the model of all the rows. Its own folds predict every row, so
 * they do not run forward in time. */
TOISE_API toise_status toise_fit_with_left_out(toise_context *context, toise_left_out *request,
                                               toise_model **model);

#endif
