/* What `auto` tells the user of its choice. */
#include "auto.h"

#include <toise/kit/copies.h>
#include <toise/kit/supervision.h>
#include <toise/policy.h>

enum { NOTED_ONE_IN = 20 }; /* The summary speaks of copies if one row in so many is one. */

enum { FEWEST_VALIDATED = 5 }; /* With fewer rows or tuples, not even each fold has one. */

bool has_too_few_rows(const auto_fit *job)
{
    const toise_data *data = job->fitting->data;
    return data->x.rows < FEWEST_VALIDATED ||
           (toise_has_tuples(data) &&
            data->similar.count + data->triplets.count < FEWEST_VALIDATED);
}

bool is_share(const toise_part *measure)
{
    return !toise_part_is(measure, TOISE_LOWER_IS_BETTER) &&
           !toise_part_is(measure, TOISE_OF_TARGETS);
}

toise_status extend_summary(toise_context *context, const auto_fit *job, const char *sentence)
{
    toise_map *report = job->fitting->report;
    const toise_value summary = toise_map_get(report, "summary");
    if (summary.type == TOISE_STRING) {
        TOISE_TRY(toise_sprintf(context, &sentence, "%s %s", summary.string, sentence));
    }
    return toise_map_set(context, report, "summary", toise_string(sentence));
}

static toise_status write_score(toise_context *context, const toise_part *measure, double score,
                                const char **text)
{
    return is_share(measure) ? toise_sprintf(context, text, "%.1f%%", 100 * score)
                             : toise_sprintf(context, text, "%.4g", score);
}

static toise_status write_summary(toise_context *context, const auto_fit *job, const char *learner,
                                  double score, toise_candidate_score plain, const char **summary)
{
    if (has_too_few_rows(job)) {
        return toise_sprintf(context, summary,
                             "auto chose %s. There are too few %s to validate it, so nothing "
                             "shows how well it does.",
                             learner, toise_has_tuples(job->fitting->data) ? "matches" : "rows");
    }
    const toise_plugin *measure = toise_part_plugin(job->measure);
    const toise_part *balanced = NULL;
    const char *own = NULL;
    const char *other = NULL;
    TOISE_TRY(toise_default_part(context, TOISE_DEFAULT_BALANCED_MEASURE, NULL, &balanced));
    TOISE_TRY(write_score(context, job->measure, score, &own));
    TOISE_TRY(write_score(context, job->measure, plain.score, &other));
    const bool ran = plain.status == TOISE_OK;
    return toise_sprintf(context, summary, "auto chose %s. Its %s %s was %s%s %s%s %s.", learner,
                         measure == toise_part_plugin(balanced) ? "balanced accuracy"
                                                                : measure->name,
                         job->is_forward ? "on later rows" : "in cross-validation", own,
                         ran ? ", and that of" : ", but", job->baseline,
                         ran ? "" : " could not run:", ran ? other : plain.failure);
}

toise_status report_choice(toise_context *context, const auto_fit *job, const toise_list *learners,
                           const toise_candidate_score *scores, int64_t chosen)
{
    toise_map *report = job->fitting->report;
    toise_list *texts = NULL;
    const char *text = NULL;
    TOISE_HOLD(context, texts, toise_list_new(context, &texts));
    for (int64_t i = 0; i < toise_list_count(learners); i++) {
        const toise_part *candidate = toise_list_get(learners, i).part;
        TOISE_TRY(prepend_stages(context, job->tangent_stages,
                                 toise_list_count(job->tangent_stages), &candidate));
        TOISE_TRY(toise_part_expression(context, candidate, &text));
        TOISE_TRY(toise_list_add(context, texts, toise_string(text)));
    }
    const toise_value learner = toise_list_get(texts, chosen);
    TOISE_TRY(write_summary(context, job, learner.string, scores[chosen].score, scores[0], &text));
    TOISE_TRY(toise_map_set(context, report, "learner", learner));
    TOISE_TRY(toise_map_set(context, report, "summary", toise_string(text)));
    TOISE_TRY(toise_map_set(context, report, "candidates", toise_list_value(texts)));
    return toise_report_candidates(context, toise_list_count(texts), scores, chosen, report);
}

toise_status note_copies(toise_context *context, const auto_fit *job, const toise_data *data)
{
    toise_copies copies;
    const char *text = NULL;
    TOISE_TRY(toise_find_copies(context, data, &copies));
    const int64_t repeats = data->x.rows - copies.count;
    if (repeats * NOTED_ONE_IN < data->x.rows || has_too_few_rows(job)) {
        return TOISE_OK;
    }
    TOISE_TRY(toise_sprintf(
        context, &text,
        "Of the rows, %lld repeat another: the figures are for new rows that do not%s.",
        (long long)repeats, data->labels ? ", with the classes as common as here" : ""));
    return extend_summary(context, job, text);
}

toise_status note_selection(toise_context *context, const auto_fit *job, const toise_data *sample)
{
    const char *rows = "";
    const char *text = NULL;
    if (has_too_few_rows(job)) {
        return TOISE_OK;
    }
    if (sample->x.rows < job->fitting->data->x.rows) {
        TOISE_TRY(
            toise_sprintf(context, &rows, ", of %lld sampled rows,", (long long)sample->x.rows));
    }
    TOISE_TRY(toise_sprintf(context, &text,
                            "The same folds%s made the choice, so they may flatter it.", rows));
    TOISE_TRY(extend_summary(context, job, text));
    const bool folds_rows = sample->labels || sample->targets;
    return folds_rows && sample->x.data ? note_copies(context, job, sample) : TOISE_OK;
}

toise_status warn_passed_over(toise_context *context, const toise_part *learner, const char *reason)
{
    const char *text = NULL;
    TOISE_TRY(toise_part_expression(context, learner, &text));
    return toise_warn(context, "auto passed over %s: %s", text, reason);
}

toise_status warn_of_memory(toise_context *context, const toise_list *learners,
                            const toise_candidate_score *scores, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        if (scores[i].status == TOISE_NO_MEMORY) {
            TOISE_TRY(
                warn_passed_over(context, toise_list_get(learners, i).part, scores[i].failure));
        }
    }
    return TOISE_OK;
}

toise_status report_also(toise_context *context, const auto_fit *job,
                         const toise_candidate_score *scores, const double *weights)
{
    if (toise_list_count(job->also) == 0) {
        return TOISE_OK;
    }
    toise_list *entries = NULL;
    TOISE_HOLD(context, entries, toise_list_new(context, &entries));
    for (int64_t i = 0; i < toise_list_count(job->also); i++) {
        const toise_part *learner = toise_list_get(job->also, i).part;
        const char *text = NULL;
        toise_map *entry = NULL;
        TOISE_TRY(toise_part_expression(context, learner, &text));
        TOISE_HOLD(context, entry, toise_map_new(context, &entry));
        TOISE_TRY(toise_map_set(context, entry, "learner", toise_string(text)));
        TOISE_TRY(toise_map_set(context, entry, "weight", toise_number(weights[i])));
        if (scores[i].status == TOISE_OK) {
            TOISE_TRY(toise_map_set(context, entry, "score", toise_number(scores[i].score)));
        } else {
            TOISE_TRY(warn_passed_over(context, learner, scores[i].failure));
        }
        TOISE_TRY(toise_list_add(context, entries, toise_map_value(entry)));
    }
    return toise_map_set(context, job->fitting->report, "also", toise_list_value(entries));
}
