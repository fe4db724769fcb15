/* One task takes one round through a run of candidates, with a memo open, so that they share what
 * they have in common. Unrelated candidates are a task each. */
#include "splits/forward.h"
#include "supervision/judging.h"

#include <stdio.h>
#include <toise/kit/cross_validation.h>
#include <toise/search.h>

/* One candidate with one classifier in one round. */
typedef struct {
    toise_status status;
    bool skipped; /* The round cannot judge any candidate. */
    bool predicts;
    double score;
    double weight; /* The mean of the test rows'. */
    char message[320];
} outcome;

typedef struct {
    const toise_cross_validation *rules; /* Its measure is a part. */
    int64_t count;                       /* Of candidates. */
    int64_t classifier_count;
    int64_t whole; /* The rounds that are one task each. The rest would leave threads idle... */
    int64_t runs;  /* ...so their candidates are cut into this many tasks. */
    outcome *outcomes;
} search;

/* One for each classifier. */
static outcome *outcomes_of(const search *state, int64_t candidate, int64_t round)
{
    return state->outcomes + (candidate * state->rules->rounds + round) * state->classifier_count;
}

static toise_status record(const toise_context *context, toise_status status, outcome *result)
{
    result->status = status;
    snprintf(result->message, sizeof result->message, "%s", toise_error(context));
    return status == TOISE_CANCELLED ? status : TOISE_OK;
}

static toise_status score_classifier(toise_context *context, const toise_cross_validation *rules,
                                     int64_t index, const toise_model *embedding,
                                     const toise_data *training, const toise_data *test,
                                     double *score)
{
    const toise_part *classifier = toise_list_get(rules->classifiers, index).part;
    toise_model *model = NULL;
    TOISE_HOLD(context, model,
               toise_fit_after(context, embedding, classifier, training, rules->seed, &model));
    if (!toise_model_predicts(model)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "%s cannot be the classifier, because it does not predict: use knn",
                          toise_part_plugin(classifier)->name);
    }
    return toise_measure_score(context, rules->measure.part, model, test, score);
}

/* The score of a model that needs none of the classifiers after it. */
static toise_status score_model(toise_context *context, const toise_cross_validation *rules,
                                const toise_model *model, const toise_data *test, double *score)
{
    const toise_part *measure = rules->measure.part;
    if (rules->unseen) {
        return toise_score_unseen(context, measure, model,
                                  toise_list_get(rules->classifiers, 0).part, test, score);
    }
    return is_judged_by_tuples(rules->data)
               ? toise_score_pairs(context, measure, model, test, score)
               : toise_measure_score(context, measure, model, test, score);
}

static toise_status score_candidate(toise_context *context, const search *state, int64_t index,
                                    const toise_data *training, const toise_data *test,
                                    outcome *results)
{
    const toise_cross_validation *rules = state->rules;
    const toise_part *candidate = toise_list_get(rules->candidates, index).part;
    toise_model *model = NULL;
    TOISE_HOLD(context, model, toise_fit(context, candidate, training, rules->seed, &model));
    if (toise_model_predicts(model) || rules->unseen || is_judged_by_tuples(rules->data)) {
        double score = 0;
        TOISE_TRY(score_model(context, rules, model, test, &score));
        for (int64_t i = 0; i < state->classifier_count; i++) {
            results[i] = (outcome){.predicts = toise_model_predicts(model), .score = score};
        }
        return TOISE_OK;
    }
    toise_data *known = NULL;
    toise_data *unknown = NULL;
    TOISE_HOLD(context, known, toise_transform_data(context, model, training, &known));
    TOISE_HOLD(context, unknown, toise_transform_data(context, model, test, &unknown));
    for (int64_t i = 0; i < state->classifier_count; i++) {
        const toise_mark mark = toise_scratch_mark(context);
        const toise_status status =
            score_classifier(context, rules, i, model, known, unknown, &results[i].score);
        TOISE_TRY(record(context, toise_rewind(context, mark, status), &results[i]));
    }
    return TOISE_OK;
}

static fold_plan plan_of(const toise_cross_validation *rules)
{
    const fold_unit unit = is_judged_by_tuples(rules->data) ? FOLD_TUPLES
                           : rules->unseen                  ? FOLD_CLASSES
                                                            : FOLD_ROWS;
    return (fold_plan){
        .data = rules->data, .unit = unit, .folds = rules->folds, .seed = rules->seed};
}

static bool runs_forward(const toise_cross_validation *rules)
{
    return plan_of(rules).unit == FOLD_ROWS && toise_runs_forward(rules->data);
}

/* Forward folds are scored from the latest back, since that is most like the rows to come. */
static toise_status hold_round(toise_context *context, const toise_cross_validation *rules,
                               int64_t round, toise_fold *sides)
{
    const fold_plan plan = plan_of(rules);
    if (runs_forward(rules)) {
        return divide_forward(context, &plan, plan.folds - 1 - round, sides);
    }
    return hold_fold(context, &plan, round, sides);
}

/* Scores the candidates from `first` to before `end`. */
static toise_status score_round(toise_context *context, const search *state, int64_t round,
                                int64_t first, int64_t end)
{
    toise_fold sides;
    TOISE_TRY(hold_round(context, state->rules, round, &sides));
    const toise_data *training = sides.training;
    const toise_data *test = sides.test;
    if (end - first > 1) {
        TOISE_TRY(toise_memo_open(context));
    }
    /* A rare class may lie wholly on the test side, and leave nothing to tell apart. */
    const bool skipped =
        !test || (training->labels && training->class_count < 2) || test->x.rows == 0;
    for (int64_t index = first; index < end; index++) {
        outcome *results = outcomes_of(state, index, round);
        results->skipped = skipped;
        if (skipped) {
            continue;
        }
        const toise_mark mark = toise_scratch_mark(context);
        const toise_status status = toise_rewind(
            context, mark, score_candidate(context, state, index, training, test, results));
        for (int64_t i = 0; status != TOISE_OK && i < state->classifier_count; i++) {
            TOISE_TRY(record(context, status, &results[i]));
        }
        results->weight = toise_total_weight(test) / (double)test->x.rows;
    }
    return TOISE_OK;
}

static toise_status score_run(void *pointer, toise_context *context, int64_t task)
{
    const search *state = pointer;
    if (task < state->whole) {
        return score_round(context, state, task, 0, state->count);
    }
    const int64_t round = state->whole + (task - state->whole) / state->runs;
    const int64_t run = (task - state->whole) % state->runs;
    return score_round(context, state, round, state->count * run / state->runs,
                       state->count * (run + 1) / state->runs);
}

/* A candidate's mean with one classifier. One that found no room beside the others gets it alone.
 */
static toise_status average(toise_context *context, const search *state, int64_t index,
                            int64_t classifier, toise_candidate_score *mean)
{
    double counted = 0;
    *mean = (toise_candidate_score){.classifier = classifier};
    for (int64_t round = 0; round < state->rules->rounds; round++) {
        const outcome *results = outcomes_of(state, index, round);
        const outcome *result = &results[classifier];
        if (result->status == TOISE_NO_MEMORY) {
            const toise_mark mark = toise_scratch_mark(context);
            TOISE_TRY(
                toise_rewind(context, mark, score_round(context, state, round, index, index + 1)));
        }
        if (result->status != TOISE_OK) {
            const toise_part *candidate = toise_list_get(state->rules->candidates, index).part;
            *mean =
                (toise_candidate_score){.predicts = toise_learner_can(candidate, TOISE_CAN_PREDICT),
                                        .status = result->status,
                                        .failure = result->message};
            return TOISE_OK;
        }
        const double weight = results->skipped ? 0 : results->weight;
        mean->score += weight * result->score;
        mean->predicts |= result->predicts;
        counted += weight;
    }
    if (counted == 0) {
        return TOISE_FAIL(
            context, TOISE_INVALID, "%s has too few %s: no fold leaves two classes to train on",
            state->rules->name,
            runs_forward(state->rules) ? "classes among the earlier rows" : "rows or groups");
    }
    mean->score /= counted;
    mean->merit = toise_part_is(state->rules->measure.part, TOISE_LOWER_IS_BETTER) ? -mean->score
                                                                                   : mean->score;
    return TOISE_OK;
}

static toise_status rank_classifiers(toise_context *context, const search *state, int64_t index,
                                     toise_candidate_score *result)
{
    toise_candidate_score *means = NULL;
    TOISE_SCRATCH(context, means, state->classifier_count);
    for (int64_t i = 0; i < state->classifier_count; i++) {
        TOISE_TRY(average(context, state, index, i, &means[i]));
    }
    const int64_t best = toise_best_candidate(state->classifier_count, means);
    *result = means[best > 0 ? best : 0];
    result->first_score = means[0].score;
    return TOISE_OK;
}

int64_t toise_most_folds(const toise_data *data)
{
    if (is_judged_by_tuples(data)) {
        return tuple_count(data);
    }
    return data->groups && !toise_runs_forward(data) ? data->group_count : data->x.rows;
}

/* A copy at today's size, whose measure is a part. */
static toise_status resolve_rules(toise_context *context, const toise_cross_validation *given,
                                  toise_cross_validation **rules)
{
    TOISE_SCRATCH(context, *rules, 1);
    toise_copy_sized(*rules, sizeof **rules, given);
    const toise_part *measure = NULL;
    TOISE_TRY(toise_measure_for(context, given->measure, given->data, &measure));
    (*rules)->measure = toise_part_value(measure);
    if (runs_forward(*rules) && given->rounds > given->folds) {
        (*rules)->rounds = given->folds;
    }
    return TOISE_OK;
}

toise_status toise_cross_validate(toise_context *context, const toise_cross_validation *given,
                                  toise_candidate_score *scores)
{
    toise_cross_validation *rules = NULL;
    TOISE_TRY(resolve_rules(context, given, &rules));
    if (toise_most_folds(rules->data) < 2) {
        return TOISE_FAIL(context, TOISE_INVALID, "%s cannot make folds: %s", rules->name,
                          is_judged_by_tuples(rules->data) ? "there is only one pair or triplet"
                                                           : "all the rows are in one group");
    }
    if (rules->folds < 2 || rules->rounds < 1 || toise_list_count(rules->classifiers) == 0) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "%s needs at least two `folds`, one of `rounds` and one of `classifiers`",
                          rules->name);
    }
    search state = {.rules = rules,
                    .count = toise_list_count(rules->candidates),
                    .classifier_count = toise_list_count(rules->classifiers)};
    const int64_t lanes = toise_lanes(context, INFINITY);
    const int64_t spare = rules->related ? rules->rounds % lanes : rules->rounds;
    const int64_t wanted = rules->related && spare > 0 ? (lanes + spare - 1) / spare : state.count;
    state.whole = rules->rounds - spare;
    state.runs = wanted < state.count ? wanted : state.count;
    TOISE_SCRATCH(context, state.outcomes, state.count * rules->rounds * state.classifier_count);
    const toise_loop loop = {.size = sizeof loop,
                             .count = state.whole + spare * state.runs,
                             .work = INFINITY,
                             .state = &state,
                             .task = score_run,
                             .name = rules->name,
                             .one_thread_each = true};
    TOISE_TRY(toise_run_loop(context, &loop));
    for (int64_t index = 0; index < state.count; index++) {
        TOISE_TRY(rank_classifiers(context, &state, index, &scores[index]));
    }
    return TOISE_OK;
}
