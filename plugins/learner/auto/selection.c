/* The route that selects a distance, a vote, and whether to drop the labels that look wrong.
 *
 * A first cross-validation tries every distance of the menu with every vote. A second, on the same
 * folds, tries the best again inside `clean`. Large data run both on a sample. */
#include "auto.h"
#include "sample.h"

#include <string.h>
#include <toise/policy.h>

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
    toise_list *learners;
    toise_candidate_score *scores;
    int64_t cleaned[CLEANED]; /* The learner that each one inside `clean` repeats. */
} selection;

/* Adds a distance with a vote after it, unless that is NULL. */
static toise_status add_with_vote(toise_context *context, selection *self,
                                  const toise_part *distance, const toise_part *vote)
{
    if (vote) {
        TOISE_TRY(append_stage(context, vote, &distance));
    }
    return toise_list_add(context, self->learners, toise_part_value(distance));
}

static toise_status try_distances(toise_context *context, const toise_list *distances,
                                  selection *self)
{
    toise_list *classifiers = NULL;
    TOISE_HOLD(context, classifiers, toise_list_new(context, &classifiers));
    for (int i = 0; i < VOTES; i++) {
        TOISE_TRY(add_parsed(context, votes[i], classifiers));
    }
    self->rules.classifiers = classifiers;
    self->rules.candidates = distances;
    TOISE_TRY(toise_cross_validate(context, &self->rules, self->scores + 1));
    TOISE_TRY(add_with_vote(context, self, toise_list_get(distances, 0).part,
                            toise_list_get(classifiers, 0).part));
    self->rules.candidates = self->learners;
    TOISE_TRY(toise_cross_validate(context, &self->rules, self->scores));
    for (int64_t i = 0; i < toise_list_count(distances); i++) {
        const toise_candidate_score *score = &self->scores[i + 1];
        TOISE_TRY(add_with_vote(
            context, self, toise_list_get(distances, i).part,
            score->predicts ? NULL : toise_list_get(classifiers, score->classifier).part));
    }
    return TOISE_OK;
}

static toise_status try_cleaning(toise_context *context, selection *self)
{
    const int64_t count = toise_list_count(self->learners);
    toise_candidate_score *left;
    toise_list *cleaned = NULL;
    TOISE_SCRATCH(context, left, count);
    TOISE_HOLD(context, cleaned, toise_list_new(context, &cleaned));
    memcpy(left, self->scores + 1, (size_t)(count - 1) * sizeof *left);
    for (int i = 0; i < CLEANED; i++) {
        const int64_t best = toise_best_candidate(count - 1, left);
        const toise_part *clean = NULL;
        if (best >= 0) {
            left[best].status = TOISE_INVALID;
            self->cleaned[i] = best + 1;
            TOISE_TRY(parse_part(context, "clean{ by = \"vote\" }", &clean));
            TOISE_TRY(toise_change_option(context, "learner",
                                          toise_list_get(self->learners, best + 1), &clean));
            TOISE_TRY(toise_list_add(context, cleaned, toise_part_value(clean)));
        }
    }
    if (toise_list_count(cleaned) == 0) {
        return TOISE_OK;
    }
    self->rules.candidates = cleaned;
    TOISE_TRY(toise_cross_validate(context, &self->rules, self->scores + count));
    return extend_list(context, self->learners, cleaned);
}

/* The best of many scores is partly luck, so plain 5-NN stays unless it is beaten by half the
 * standard error that it would have as a share of the rows. */
static int64_t choose(const selection *self)
{
    const toise_cross_validation *rules = &self->rules;
    const int64_t best = toise_best_candidate(toise_list_count(self->learners), self->scores);
    const double plain = self->scores[0].merit;
    const double rows =
        (double)rules->data->x.rows * fmin(1, (double)rules->rounds / (double)rules->folds);
    const bool lucky = best > 0 && self->scores[0].status == TOISE_OK && plain >= 0 && plain <= 1 &&
                       self->scores[best].merit - plain < sqrt(plain * (1 - plain) / rows) / 2;
    return lucky ? 0 : best;
}

/* The menu's distances and then the user's. With typed columns each starts with `encode`, which is
 * thus fitted inside every fold. */
static toise_status list_distances(toise_context *context, const auto_fit *job,
                                   toise_list *distances)
{
    const toise_data *data = job->fitting->data;
    menu_request request = {.use = DISTANCE, .data = data};
    toise_list *bare = NULL;
    TOISE_HOLD(context, bare, toise_list_new(context, &bare));
    TOISE_TRY(take_codes(context, NULL, job->fitting->seed, &request.data));
    TOISE_TRY(list_candidates(context, &request, bare));
    TOISE_TRY(extend_list(context, bare, job->also));
    for (int64_t i = 0; i < toise_list_count(bare); i++) {
        const toise_part *distance = toise_list_get(bare, i).part;
        if (data->column_types) {
            TOISE_TRY(toise_prepare_learner(context, distance, data, &distance));
        }
        TOISE_TRY(toise_list_add(context, distances, toise_part_value(distance)));
    }
    return TOISE_OK;
}

toise_status select_distance(toise_context *context, const auto_fit *job)
{
    toise_fitting *fitting = job->fitting;
    const toise_data *sample = NULL;
    toise_list *distances = NULL;
    TOISE_TRY(draw_sample(context, fitting->data, fitting->seed, &sample));
    TOISE_HOLD(context, distances, toise_list_new(context, &distances));
    TOISE_TRY(list_distances(context, job, distances));
    const int64_t first_also = 1 + toise_list_count(distances) - toise_list_count(job->also);
    selection self = {.rules = plan_folds(job, sample)};
    TOISE_HOLD(context, self.learners, toise_list_new(context, &self.learners));
    TOISE_SCRATCH(context, self.scores, 1 + toise_list_count(distances) + CLEANED);
    TOISE_TRY(try_distances(context, distances, &self));
    const int64_t first_cleaned = toise_list_count(self.learners);
    if (sample->labels && !sample->column_types && !sample->weights) {
        TOISE_TRY(try_cleaning(context, &self));
    }
    toise_model *model = NULL;
    int64_t chosen = choose(&self);
    TOISE_TRY(
        toise_fit_best(context, "auto", fitting, self.learners, self.scores, &chosen, &model));
    TOISE_TRY(toise_adopt_model(context, fitting, model));
    TOISE_TRY(warn_of_memory(context, self.learners, self.scores, first_also));
    double *weights;
    TOISE_SCRATCH(context, weights, first_cleaned);
    weights[chosen < first_cleaned ? chosen : self.cleaned[chosen - first_cleaned]] = 1;
    TOISE_TRY(report_also(context, job, self.scores + first_also, weights + first_also));
    TOISE_TRY(report_choice(context, job, self.learners, self.scores, chosen));
    return note_selection(context, job, sample);
}
