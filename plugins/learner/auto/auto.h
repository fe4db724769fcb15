/* What the routes of `auto` share. A route fits the data, and ends with report_choice. */
#ifndef AUTO_AUTO_H
#define AUTO_AUTO_H

#include "covariances.h"
#include "menu.h"
#include "parts.h"

#include <toise/kit/cross_validation.h>

typedef struct {
    toise_value measure;
    bool linear;
    int64_t dims;
    bool unseen;
    toise_value also;
    double effort;
    bool keep_rows;
    bool query_only;
} automatic;

/* One fit. */
typedef struct {
    const automatic *options;
    const toise_part *measure;
    toise_fitting *fitting;
    const toise_list *also; /* The user's learners, each ready for the data. */
    const char *baseline;   /* What the first candidate is, in words. */
    bool is_forward;        /* The candidates are judged on later rows. */
    /* NULL, or the stages that have made tangent vectors of the rows. */
    const toise_list *tangent_stages;
} auto_fit;

/* ---- The routes ---- */

/* Blends the predictions of the menu's learners and the user's. */
toise_status fit_blend(toise_context *context, auto_fit *job);

/* Selects one distance and one vote of neighbours, by cross-validation. */
toise_status select_distance(toise_context *context, const auto_fit *job);

/* Chooses one linear map, where `wants_linear` says so. It reads by blocks. */
toise_status fit_linear(toise_context *context, const auto_fit *job);
toise_status wants_linear(toise_context *context, const auto_fit *job, bool *wanted);

/* Adds that route's candidates to a list. The data have no typed columns. */
toise_status list_linear_maps(toise_context *context, const automatic *options,
                              const toise_data *data, toise_list *learners);

/* For both routes: refuses a `dims` above the data's columns. */
toise_status check_dims(toise_context *context, const automatic *options, const toise_data *data);

/* Refuses the model of a user's learner, if it is wider than `dims`, or if `linear` is true and it
 * cannot be exported. */
toise_status check_user_map(toise_context *context, const toise_model *model, int64_t dims,
                            bool linear);

/* Chooses the maps of queries and documents, where `wants_retrieval` says so. That also refuses
 * options that do not go with `query_only`. */
toise_status fit_retrieval(toise_context *context, const auto_fit *job);
toise_status wants_retrieval(toise_context *context, const auto_fit *job, bool *wanted);

/* Adds that route's candidates to a list. `baseline` is what the first is, in words. */
toise_status list_search_maps(toise_context *context, const automatic *options,
                              const toise_data *data, toise_list *learners, const char **baseline);

/* ---- auto.c ---- */

/* Adds the items of `more` to a list. */
toise_status extend_list(toise_context *context, toise_list *list, const toise_list *more);

/* Sets the job's `also`, for the fit's data as they are now. With typed columns, the routes prepare
 * each learner for the codes. */
toise_status prepare_also(toise_context *context, auto_fit *job);

/* The rows that are alone in their class. */
int64_t count_lone_rows(const toise_data *data);

/* The rules for cross-validating on `data`, but for the candidates and the classifiers. */
toise_cross_validation plan_folds(const auto_fit *job, const toise_data *data);

/* Refuses a model that holds training rows, if it may not. The error blames `holder`. */
toise_status check_rows_kept(toise_context *context, const auto_fit *job, const toise_model *model,
                             const toise_part *holder);

/* Makes the model take gaps in a query, where its training rows have none. */
toise_status prepare_for_gaps(toise_context *context, toise_fitting *fitting);

/* Replaces data with typed columns by their codes. Unless `fitting` is NULL, it gets the stage that
 * makes them. */
toise_status take_codes(toise_context *context, toise_fitting *fitting, uint64_t seed,
                        const toise_data **data);

/* ---- report.c ---- */

/* Whether a score would mean nothing. The summary then gives none. */
bool has_too_few_rows(const auto_fit *job);

/* Whether a measure's values are shares, from 0 to 1. */
bool is_share(const toise_part *measure);

/* Writes the report, given a score for each candidate. The first is the baseline. */
toise_status report_choice(toise_context *context, const auto_fit *job, const toise_list *learners,
                           const toise_candidate_score *scores, int64_t chosen);

toise_status extend_summary(toise_context *context, const auto_fit *job, const char *sentence);

/* Says that the summary's figure also made the choice, and on which rows. */
toise_status note_selection(toise_context *context, const auto_fit *job, const toise_data *sample);

/* Says what copies among these rows mean for the figure, if they are many. */
toise_status note_copies(toise_context *context, const auto_fit *job, const toise_data *data);

toise_status warn_passed_over(toise_context *context, const toise_part *learner,
                              const char *reason);

/* The same for each of the menu's `count` candidates that ran out of memory. Other failures only
 * show that one does not suit the data. */
toise_status warn_of_memory(toise_context *context, const toise_list *learners,
                            const toise_candidate_score *scores, int64_t count);

/* Reports how each of the user's learners did, and warns of those that failed. Their scores and
 * their weights in the model come in their order. */
toise_status report_also(toise_context *context, const auto_fit *job,
                         const toise_candidate_score *scores, const double *weights);

#endif
