/* The route that selects a distance, a vote, and whether to drop the labels that look wrong.
 *
 * A first cross-validation tries every distance of the menu with every vote. A second, on the same
 * folds, tries the best again inside `clean`. Large data run both on a sample. */
#include "auto.h"
#include "sample.h"

#include <string.h>
#include <toise/kit/menu.h>

static const char *const votes[] = {
    "knn",
    "knn{ weights = \"distance\" }",
    "knn{ k = 15, weights = \"distance\" }",
    "knn{ k = 1 }",
};

enum { VOTES = sizeof votes / sizeof *votes, CLEANED = 2 };

/* Candidate 0 is plain 5-NN. Then come each distance with its best vote, and the cleaned ones. */
typedef struct {
    toise_cross_validation rules;
    toise_list *texts;
    toise_candidate_score *scores;
} selection;

static toise_status parse_all(toise_context *context, const toise_list *texts, int64_t first,
                              const toise_list **learners)
{
    toise_list *list = NULL;
    TOISE_HOLD(context, list, toise_list_new(context, &list));
    for (int64_t i = first; i < toise_list_count(texts); i++) {
        TOISE_TRY(add_learner(context, toise_list_get(texts, i).string, list));
    }
    *learners = list;
    return TOISE_OK;
}

static toise_status add_with_vote(toise_context *context, selection *self, const char *distance,
                                  const char *vote)
{
    static const char opening[] = "pipeline{ ";
    const bool several = strncmp(distance, opening, sizeof opening - 1) == 0;
    const char *stages = several ? distance + sizeof opening - 1 : distance;
    const char *text = NULL;
    TOISE_TRY(toise_sprintf(context, &text, "pipeline{ %.*s, %s }",
                            (int)strlen(stages) - (several ? 2 : 0), stages, vote));
    return toise_list_add(context, self->texts, toise_string(text));
}

static toise_status try_distances(toise_context *context, const toise_list *distances,
                                  selection *self)
{
    toise_list *classifiers = NULL;
    TOISE_HOLD(context, classifiers, toise_list_new(context, &classifiers));
    for (int i = 0; i < VOTES; i++) {
        TOISE_TRY(add_learner(context, votes[i], classifiers));
    }
    self->rules.classifiers = classifiers;
    TOISE_TRY(parse_all(context, distances, 0, &self->rules.candidates));
    TOISE_TRY(toise_cross_validate(context, &self->rules, self->scores + 1));
    TOISE_TRY(add_with_vote(context, self, toise_list_get(distances, 0).string, votes[0]));
    toise_cross_validation plain = self->rules;
    TOISE_TRY(parse_all(context, self->texts, 0, &plain.candidates));
    TOISE_TRY(toise_cross_validate(context, &plain, self->scores));
    for (int64_t i = 0; i < toise_list_count(distances); i++) {
        TOISE_TRY(add_with_vote(context, self, toise_list_get(distances, i).string,
                                votes[self->scores[i + 1].classifier]));
    }
    return TOISE_OK;
}

static toise_status try_cleaning(toise_context *context, selection *self)
{
    const int64_t count = toise_list_count(self->texts);
    toise_candidate_score *left;
    TOISE_SCRATCH(context, left, count);
    memcpy(left, self->scores + 1, (size_t)(count - 1) * sizeof *left);
    for (int i = 0; i < CLEANED; i++) {
        const int64_t best = toise_best_candidate(count - 1, left);
        const char *text = NULL;
        if (best >= 0) {
            left[best].status = TOISE_INVALID;
            TOISE_TRY(toise_sprintf(context, &text, "clean{ learner = %s }",
                                    toise_list_get(self->texts, best + 1).string));
            TOISE_TRY(toise_list_add(context, self->texts, toise_string(text)));
        }
    }
    TOISE_TRY(parse_all(context, self->texts, count, &self->rules.candidates));
    return toise_list_count(self->texts) > count
               ? toise_cross_validate(context, &self->rules, self->scores + count)
               : TOISE_OK;
}

/* The best of many scores is partly luck, so plain 5-NN stays unless it is beaten by half the
 * standard error that it would have as a share of the rows. */
static int64_t choose(const selection *self)
{
    const toise_cross_validation *rules = &self->rules;
    const int64_t best = toise_best_candidate(toise_list_count(self->texts), self->scores);
    const double plain = self->scores[0].merit;
    const double rows =
        (double)rules->data->x.rows * fmin(1, (double)rules->rounds / (double)rules->folds);
    const bool lucky = best > 0 && self->scores[0].status == TOISE_OK && plain >= 0 && plain <= 1 &&
                       self->scores[best].merit - plain < sqrt(plain * (1 - plain) / rows) / 2;
    return lucky ? 0 : best;
}

/* Other failures only show that a candidate does not suit the data. */
static toise_status warn_of_memory(toise_context *context, const selection *self)
{
    for (int64_t i = 0; i < toise_list_count(self->texts); i++) {
        if (self->scores[i].status == TOISE_NO_MEMORY) {
            TOISE_TRY(toise_warn(context, "auto passed over %s: %s",
                                 toise_list_get(self->texts, i).string, self->scores[i].failure));
        }
    }
    return TOISE_OK;
}

toise_status select_distance(toise_context *context, const auto_fit *job)
{
    toise_fitting *fitting = job->fitting;
    const toise_data *sample = NULL;
    toise_list *distances = NULL;
    TOISE_TRY(draw_sample(context, fitting->data, fitting->seed, &sample));
    TOISE_HOLD(context, distances,
               toise_menu(context, fitting->data, TOISE_MENU_DISTANCES, &distances));
    selection self = {.rules = plan_folds(job, sample)};
    TOISE_HOLD(context, self.texts, toise_list_new(context, &self.texts));
    TOISE_SCRATCH(context, self.scores, 1 + toise_list_count(distances) + CLEANED);
    TOISE_TRY(try_distances(context, distances, &self));
    TOISE_TRY(sample->labels ? try_cleaning(context, &self) : TOISE_OK);

    const toise_list *learners = NULL;
    toise_model *model = NULL;
    int64_t chosen = choose(&self);
    TOISE_TRY(parse_all(context, self.texts, 0, &learners));
    TOISE_TRY(toise_fit_best(context, "auto", fitting, learners, self.scores, &chosen, &model));
    TOISE_TRY(toise_adopt_model(context, fitting, model));
    TOISE_TRY(warn_of_memory(context, &self));
    return report_choice(context, job, self.texts, self.scores, chosen);
}
