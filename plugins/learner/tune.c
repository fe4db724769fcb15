/* Chooses among learners by cross-validation, and refits the best on all the rows.
 *
 * One task takes one fold through a run of candidates, with a memo open, so that they share what
 * they have in common: a transport plan, or a Gram matrix. */
#include "support/adopt.h"

#include <stdio.h>
#include <toise/learner.h>

typedef struct {
    toise_value candidates;
    int64_t folds;
    const char *measure;
    const toise_part *classifier;
} tune;

static const toise_option options[] = {
    {TOISE_FIELD(tune, candidates), .types = TOISE_LIST, .kind = "learner", .rules = TOISE_REQUIRED,
     .help = "The learners to choose from; toise.grid makes such a list"},
    TOISE_COUNT(tune, folds, 5, 2, "The number of folds, which all candidates share"),
    TOISE_CHOICE(tune, measure, "accuracy", TOISE_MEASURES, "What the best candidate maximises"),
    TOISE_SUBPART(tune, classifier, "learner", "knn",
                  "Scores the candidates that do not predict; it is not kept"),
    {0},
};

/* Means that differ by less are equal but for the order of their sums. */
static const double tie = 1e-12;

/* One candidate on one fold. */
typedef struct {
    toise_status status;
    bool skipped; /* The fold cannot judge any candidate. */
    double score;
    char message[320];
} outcome;

typedef struct {
    const tune *options;
    const toise_fitting *fitting;
    int64_t count; /* Of candidates. */
    int64_t folds;
    int64_t whole;     /* The folds that are one task each. The rest would leave threads idle... */
    int64_t runs;      /* ...so their candidates are cut into this many tasks. */
    outcome *outcomes; /* By candidate, then by fold. */
    double *scores;
    const char **failures; /* Why each candidate failed, or NULL. */
} search;

static toise_status validate(const void *self, toise_context *context)
{
    if (toise_list_count(((const tune *)self)->candidates.list) == 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "tune needs candidates, and their list is empty");
    }
    return TOISE_OK;
}

static const toise_part *candidate(const search *state, int64_t index)
{
    return toise_list_get(state->options->candidates.list, index).part;
}

static toise_status score(toise_context *context, const search *state, int64_t index,
                          const toise_data *training, const toise_data *test, double *result)
{
    toise_model *model = NULL;
    TOISE_HOLD(context, model,
               toise_fit_classifier(context, candidate(state, index), state->options->classifier,
                                    training, state->fitting->seed, &model));
    return toise_score(context, model, test, state->options->measure, result);
}

/* Scores the candidates from `first` to before `end` on a fold. */
static toise_status score_fold(toise_context *context, const search *state, int64_t fold,
                               int64_t first, int64_t end)
{
    toise_data *training = NULL;
    toise_data *test = NULL;
    TOISE_TRY(toise_data_fold(context, state->fitting->data, state->folds, fold,
                              state->fitting->seed, &training, &test));
    if (toise_hold(context, training) != TOISE_OK) {
        toise_release(test);
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, test));
    if (end - first > 1) {
        TOISE_TRY(toise_memo_open(context));
    }
    for (int64_t index = first; index < end; index++) {
        outcome *result = &state->outcomes[index * state->folds + fold];
        /* A rare class may lie wholly on the test side, and leave nothing to tell apart. */
        result->skipped = training->class_count < 2 || test->x.rows == 0;
        if (result->skipped) {
            continue;
        }
        const toise_mark mark = toise_scratch_mark(context);
        result->status = toise_rewind(context, mark,
                                      score(context, state, index, training, test, &result->score));
        if (result->status == TOISE_CANCELLED) {
            return TOISE_CANCELLED;
        }
        snprintf(result->message, sizeof result->message, "%s", toise_error(context));
    }
    return TOISE_OK;
}

static toise_status score_run(void *pointer, toise_context *context, int64_t task)
{
    const search *state = pointer;
    if (task < state->whole) {
        return score_fold(context, state, task, 0, state->count);
    }
    const int64_t fold = state->whole + (task - state->whole) / state->runs;
    const int64_t run = (task - state->whole) % state->runs;
    return score_fold(context, state, fold, state->count * run / state->runs,
                      state->count * (run + 1) / state->runs);
}

/* A candidate's mean over the folds. One that found no room beside the others gets it alone. */
static toise_status average(toise_context *context, search *state, int64_t index)
{
    double total = 0;
    int64_t counted = 0;
    for (int64_t fold = 0; fold < state->folds; fold++) {
        const outcome *result = &state->outcomes[index * state->folds + fold];
        if (result->status == TOISE_NO_MEMORY) {
            const toise_mark mark = toise_scratch_mark(context);
            TOISE_TRY(
                toise_rewind(context, mark, score_fold(context, state, fold, index, index + 1)));
        }
        if (result->status != TOISE_OK) {
            state->failures[index] = result->message;
            return TOISE_OK;
        }
        total += result->skipped ? 0 : result->score;
        counted += !result->skipped;
    }
    if (counted == 0) {
        return TOISE_FAIL(
            context, TOISE_INVALID,
            "tune has too few rows or groups: no fold leaves two classes to train on");
    }
    state->scores[index] = total / (double)counted;
    return TOISE_OK;
}

static toise_status cross_validate(toise_context *context, search *state)
{
    const toise_data *data = state->fitting->data;
    const int64_t units = data->group_count > 0 ? data->group_count : data->x.rows;
    if (units < 2) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "tune cannot make folds: all the rows are in one group");
    }
    if (state->folds > units) {
        state->folds = units;
        TOISE_TRY(toise_warn(context, "tune used %lld folds, since the data have only so many %s",
                             (long long)units, data->group_count > 0 ? "groups" : "rows"));
    }
    const int64_t lanes = toise_lanes(context, INFINITY);
    const int64_t spare = state->folds % lanes;
    const int64_t wanted = spare > 0 ? (lanes + spare - 1) / spare : 1;
    state->whole = state->folds - spare;
    state->runs = wanted < state->count ? wanted : state->count;
    TOISE_SCRATCH(context, state->outcomes, state->count * state->folds);
    TOISE_SCRATCH(context, state->scores, state->count);
    TOISE_SCRATCH(context, state->failures, state->count);
    const toise_loop loop = {.size = sizeof loop,
                             .count = state->whole + spare * state->runs,
                             .work = INFINITY,
                             .state = state,
                             .task = score_run,
                             .name = "tune",
                             .one_thread_each = true};
    TOISE_TRY(toise_run_loop(context, &loop));
    for (int64_t index = 0; index < state->count; index++) {
        TOISE_TRY(average(context, state, index));
    }
    return TOISE_OK;
}

/* The first of the best that have not failed, or -1. */
static int64_t best_candidate(const search *state)
{
    int64_t best = -1;
    for (int64_t index = 0; index < state->count; index++) {
        if (!state->failures[index] &&
            (best < 0 || state->scores[index] > state->scores[best] + tie)) {
            best = index;
        }
    }
    return best;
}

/* Fits the best candidate, or the next if all the rows are too much for it. */
static toise_status refit(toise_context *context, search *state, int64_t *chosen,
                          toise_model **model)
{
    toise_status status = state->outcomes[0].status;
    while ((*chosen = best_candidate(state)) >= 0) {
        status = toise_fit(context, candidate(state, *chosen), state->fitting->data,
                           state->fitting->seed, model);
        if (status == TOISE_OK) {
            return toise_hold(context, *model);
        }
        if (status == TOISE_CANCELLED) {
            return status;
        }
        TOISE_TRY(toise_sprintf(context, &state->failures[*chosen], "%s", toise_error(context)));
    }
    return TOISE_FAIL(context, status == TOISE_NO_MEMORY ? status : TOISE_INVALID,
                      "every candidate of tune failed; the first said: %s", state->failures[0]);
}

static toise_status report_failure(toise_context *context, const search *state, int64_t index,
                                   toise_list *failures)
{
    toise_map *entry = NULL;
    TOISE_HOLD(context, entry, toise_map_new(context, &entry));
    TOISE_TRY(toise_map_set(context, entry, "candidate", toise_number((double)index + 1)));
    TOISE_TRY(toise_map_set(context, entry, "message", toise_string(state->failures[index])));
    TOISE_TRY(toise_list_add(context, failures, toise_map_value(entry)));
    return toise_warn(context, "tune: candidate %lld failed: %s", (long long)index + 1,
                      state->failures[index]);
}

static toise_status write_report(toise_context *context, const search *state, int64_t chosen,
                                 toise_map *report)
{
    toise_list *scores = NULL;
    toise_list *failures = NULL;
    TOISE_HOLD(context, scores, toise_list_new(context, &scores));
    TOISE_HOLD(context, failures, toise_list_new(context, &failures));
    for (int64_t index = 0; index < state->count; index++) {
        const bool failed = state->failures[index] != NULL;
        TOISE_TRY(toise_list_add(context, scores, toise_number(failed ? 0 : state->scores[index])));
        if (failed) {
            TOISE_TRY(report_failure(context, state, index, failures));
        }
    }
    TOISE_TRY(toise_map_set(context, report, "scores", toise_list_value(scores)));
    TOISE_TRY(toise_map_set(context, report, "failures", toise_list_value(failures)));
    return toise_map_set(context, report, "chosen", toise_number((double)chosen + 1));
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const tune *learner = self;
    search state = {.options = learner,
                    .fitting = fitting,
                    .count = toise_list_count(learner->candidates.list),
                    .folds = learner->folds};
    int64_t chosen = -1;
    toise_model *model = NULL;
    TOISE_TRY(cross_validate(context, &state));
    TOISE_TRY(refit(context, &state, &chosen, &model));
    TOISE_TRY(adopt_model(context, fitting, model));
    return write_report(context, &state, chosen, fitting->report);
}

TOISE_LEARNER(tune, .help = "Chooses among learners by cross-validation, and refits the best",
              .flags = TOISE_NEEDS_LABELS | TOISE_TAKES_MISSING, .options = options,
              .validate = validate, .fit = fit);
