/* What the routes of `auto` share. A route fits the data, and ends with report_choice. */
#ifndef AUTO_AUTO_H
#define AUTO_AUTO_H

#include <toise/kit/cross_validation.h>

typedef struct {
    toise_value measure;
    bool linear;
    int64_t dims;
    bool unseen;
} automatic;

/* One fit. */
typedef struct {
    const automatic *options;
    const toise_part *measure;
    toise_fitting *fitting;
    const char *baseline; /* What the first candidate is, in words. */
} auto_fit;

/* Blends the predictions of several learners, whose expressions are `members`. */
toise_status fit_blend(toise_context *context, const auto_fit *job, const toise_list *members);

/* Selects one distance and one vote of neighbours, by cross-validation. */
toise_status select_distance(toise_context *context, const auto_fit *job);

/* Chooses one linear map, where `wants_linear` says so. Alone of the routes, it reads by blocks. */
toise_status fit_linear(toise_context *context, const auto_fit *job);
toise_status wants_linear(toise_context *context, const auto_fit *job, bool *wanted);

/* Adds the part of an expression to a list. */
toise_status add_learner(toise_context *context, const char *text, toise_list *list);

/* The rules for cross-validating on `data`, but for the candidates and the classifiers. */
toise_cross_validation plan_folds(const auto_fit *job, const toise_data *data);

/* Whether a measure's values are shares, from 0 to 1. */
bool is_share(const toise_part *measure);

/* Writes the report, given an expression and a score for each candidate. The first is the baseline.
 */
toise_status report_choice(toise_context *context, const auto_fit *job, const toise_list *texts,
                           const toise_candidate_score *scores, int64_t chosen);

#endif
