/* The route that blends the menu's learners. Its candidates are plain 5-NN, which is there to be
 * compared with, then the members, and last their blend. */
#include "auto.h"

#include <string.h>

enum {
    FOLD_ROWS = 1000, /* On many rows plain 5-NN is scored on folds of about this size. */
    MANY_ROWS = 4000, /* Past it, groups get two folds, since every member is fitted on each. */
};

static toise_status score_plain(toise_context *context, const auto_fit *job, const char *text,
                                toise_candidate_score *score)
{
    const toise_data *data = job->fitting->data;
    toise_cross_validation rules = plan_folds(job, data);
    const int64_t folds = data->x.rows / FOLD_ROWS;
    if (folds > rules.folds && folds <= toise_most_folds(data)) {
        rules.folds = folds;
    }
    toise_list *learners = NULL;
    TOISE_HOLD(context, learners, toise_list_new(context, &learners));
    TOISE_TRY(add_learner(context, text, learners));
    rules.candidates = rules.classifiers = learners;
    const toise_status status = toise_cross_validate(context, &rules, score);
    if (status == TOISE_OK || status == TOISE_CANCELLED) {
        return status;
    }
    *score = (toise_candidate_score){.status = status};
    return toise_sprintf(context, &score->failure, "%s", toise_error(context));
}

static toise_status write_blend(toise_context *context, const auto_fit *job,
                                const toise_list *members, const char **text)
{
    const toise_data *data = job->fitting->data;
    const char *list = "";
    for (int64_t i = 0; i < toise_list_count(members); i++) {
        TOISE_TRY(toise_sprintf(context, &list, "%s%s%s", list, i > 0 ? ", " : "",
                                toise_list_get(members, i).string));
    }
    const char *settings = data->groups && data->x.rows > MANY_ROWS ? ", folds = 2" : "";
    if (strcmp(toise_part_plugin(job->measure)->name, "balanced") == 0) {
        TOISE_TRY(toise_sprintf(context, &settings, "%s, measure = \"balanced\"", settings));
    }
    return *settings ? toise_sprintf(context, text, "blend{ learners = { %s }%s }", list, settings)
                     : toise_sprintf(context, text, "blend{ %s }", list);
}

/* The blend of this expression, scored by the job's measure. */
static toise_status make_blend(toise_context *context, const auto_fit *job, const char *text,
                               toise_part **blend)
{
    toise_map *options = NULL;
    TOISE_HOLD(context, *blend, toise_part_parse(context, text, blend));
    TOISE_HOLD(context, options, toise_map_copy(context, toise_part_options(*blend), &options));
    TOISE_TRY(toise_map_set(context, options, "measure", toise_part_value(job->measure)));
    TOISE_HOLD(context, *blend,
               toise_part_of(context, toise_part_plugin(*blend), toise_map_value(options), blend));
    return TOISE_OK;
}

/* Copies the members' scores, and then the blend's, from its report. */
static void read_scores(const toise_map *report, int64_t count, toise_candidate_score *scores)
{
    const toise_list *failures = toise_map_get(report, "failures").list;
    for (int64_t i = 0; i < count; i++) {
        scores[i].score = toise_list_get(toise_map_get(report, "scores").list, i).number;
    }
    for (int64_t i = 0; i < toise_list_count(failures); i++) {
        const toise_map *failure = toise_list_get(failures, i).map;
        scores[(int64_t)toise_map_get(failure, "candidate").number - 1] = (toise_candidate_score){
            .status = TOISE_INVALID, .failure = toise_map_get(failure, "message").string};
    }
    scores[count].score = toise_map_get(report, "score").number;
}

toise_status fit_blend(toise_context *context, const auto_fit *job, const toise_list *members)
{
    toise_fitting *fitting = job->fitting;
    const int64_t count = toise_list_count(members);
    const char *plain =
        fitting->data->has_missing ? "pipeline{ impute, knn }" : "pipeline{ identity, knn }";
    const char *text = NULL;
    toise_part *blend = NULL;
    toise_model *model = NULL;
    toise_candidate_score *scores;
    TOISE_SCRATCH(context, scores, count + 2);
    TOISE_TRY(write_blend(context, job, members, &text));
    TOISE_TRY(make_blend(context, job, text, &blend));
    TOISE_TRY(score_plain(context, job, plain, scores));
    TOISE_HOLD(context, model, toise_fit(context, blend, fitting->data, fitting->seed, &model));
    TOISE_TRY(toise_add_model(context, fitting, model));
    const toise_map *report = toise_model_report(model);
    read_scores(report, count, scores + 1);

    toise_list *texts = NULL;
    TOISE_HOLD(context, texts, toise_list_new(context, &texts));
    TOISE_TRY(toise_list_add(context, texts, toise_string(plain)));
    for (int64_t i = 0; i <= count; i++) {
        TOISE_TRY(toise_list_add(context, texts,
                                 i < count ? toise_list_get(members, i) : toise_string(text)));
    }
    TOISE_TRY(toise_map_set(context, fitting->report, "weights", toise_map_get(report, "weights")));
    return report_choice(context, job, texts, scores, count + 1);
}
