/* Running trials. */
#include "splits/folds.h"
#include "splits/resample.h"
#include "supervision/judging.h"

#include <inttypes.h>
#include <string.h>
#include <toise/audit.h>
#include <toise/measure.h>
#include <toise/parallel.h>
#include <toise/search.h>
#include <toise/trial.h>

/* The uses of a trial's seed. */
enum { SPLIT, NOISE, FIT };

typedef struct {
    toise_outcome outcome;
    char *message; /* An object. */
    bool delivered;
} record;

typedef struct {
    toise_trial *trials; /* Copies, at today's size. */
    record *records;
    const int64_t *chosen; /* The trials of the loop that is running. */
    bool crowded;          /* Others run beside each trial. */
    toise_outcome_callback finished;
    void *state;
} trial_run;

static toise_status check_tuple_folds(toise_context *context, const toise_trial *trial)
{
    if (trial->folds <= 0) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "judgements, pairs and triplets are divided only into `folds`");
    }
    const int64_t most = toise_most_folds(trial->data);
    if (trial->folds > most) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the %s allow %" PRId64 " at most, and not %" PRId64 " folds",
                          trial->data->document_count > 0 ? "judged queries" : "pairs or triplets",
                          most, trial->folds);
    }
    return TOISE_OK;
}

static toise_status divide(toise_context *context, const toise_trial *trial, toise_fold *sides)
{
    if (trial->test) {
        *sides = (toise_fold){trial->data, trial->test};
        return TOISE_OK;
    }
    if (trial->folds > 0) {
        TOISE_TRY(check_fold(context, trial->folds, trial->fold));
    }
    fold_unit unit = trial->unseen ? FOLD_CLASSES : FOLD_ROWS;
    if (unit == FOLD_ROWS && is_judged_by_tuples(trial->data)) {
        unit = FOLD_TUPLES;
        TOISE_TRY(check_tuple_folds(context, trial));
    }
    const fold_plan plan = {.data = trial->data,
                            .unit = unit,
                            .folds = trial->folds > 0 ? trial->folds : 0,
                            .train = trial->train,
                            .seed = toise_mix(trial->seed, SPLIT)};
    return hold_fold(context, &plan, trial->fold, sides);
}

static toise_status attempt(toise_context *context, const toise_trial *trial,
                            toise_outcome *outcome)
{
    toise_fold sides;
    TOISE_TRY(divide(context, trial, &sides));
    const toise_data *training = sides.training;
    const toise_data *test = sides.test;
    const uint64_t round = (uint64_t)trial->fold;
    if (trial->noise != 0) {
        const uint64_t seed = toise_mix(toise_mix(trial->seed, NOISE), round);
        toise_data *noisy = NULL;
        TOISE_HOLD(context, noisy,
                   (trial->similar_noise ? toise_data_confuse : toise_data_mislabel)(
                       context, training, trial->noise, seed, NULL, &noisy));
        training = noisy;
    }
    const bool by_tuples = is_judged_by_tuples(trial->data);
    const toise_part *classifier = trial->unseen || by_tuples ? NULL : trial->classifier;
    toise_model *model = NULL;
    TOISE_HOLD(context, model,
               toise_fit_classifier(context, trial->learner, classifier, training,
                                    toise_mix(toise_mix(trial->seed, FIT), round), &model));
    const toise_value warnings = toise_map_get(toise_model_report(model), "warnings");
    const toise_value first = toise_list_get(warnings.list, 0);
    outcome->message = first.type == TOISE_STRING ? first.string : NULL;
    const toise_part *measure = trial->measure_part;
    if (!measure) {
        TOISE_TRY(toise_measure_for(context, toise_nil(), test, &measure));
    }
    if (trial->unseen) {
        return toise_score_unseen(context, measure, model, trial->classifier, test,
                                  &outcome->score);
    }
    if (by_tuples) {
        return toise_score_pairs(context, measure, model, test, &outcome->score);
    }
    return toise_measure_score(context, measure, model, test, &outcome->score);
}

/* The outcome's message lives in scratch. Only cancelling fails the call itself. */
static toise_status run_one(toise_context *context, const toise_trial *trial,
                            toise_outcome *outcome)
{
    toise_list *unheard = NULL;
    const double start = toise_clock();
    *outcome = (toise_outcome){.size = sizeof *outcome, .score = NAN};
    TOISE_HOLD(context, unheard, toise_list_new(context, &unheard));
    toise_list *outer = toise_collect_warnings(context, unheard);
    outcome->status = attempt(context, trial, outcome);
    toise_collect_warnings(context, outer);
    outcome->seconds = toise_clock() - start;
    if (outcome->status != TOISE_OK) {
        TOISE_TRY(toise_sprintf(context, &outcome->message, "%s", toise_error(context)));
    }
    return outcome->status == TOISE_CANCELLED ? TOISE_CANCELLED : TOISE_OK;
}

static toise_status check(toise_context *context, const toise_trial *trial)
{
    if (!trial->data) {
        return TOISE_FAIL(context, TOISE_INVALID, "a trial needs its `size` and its `data`");
    }
    TOISE_TRY(toise_part_expect(context, trial->learner, "learner"));
    return trial->classifier ? toise_part_expect(context, trial->classifier, "learner") : TOISE_OK;
}

static toise_status task(void *state, toise_context *context, int64_t position)
{
    const trial_run *run = state;
    const int64_t index = run->chosen[position];
    record *kept = &run->records[index];
    TOISE_TRY(run_one(context, &run->trials[index], &kept->outcome));
    if (kept->outcome.message) {
        const size_t bytes = strlen(kept->outcome.message) + 1;
        kept->message = toise_object_new(context, (int64_t)bytes, 1, NULL);
        if (!kept->message) {
            return TOISE_NO_MEMORY;
        }
        kept->outcome.message = memcpy(kept->message, kept->outcome.message, bytes);
    }
    return TOISE_OK;
}

static toise_status deliver(void *state, toise_context *context, int64_t position)
{
    const trial_run *run = state;
    const int64_t index = run->chosen[position];
    record *kept = &run->records[index];
    kept->delivered = !(run->crowded && kept->outcome.status == TOISE_NO_MEMORY);
    const toise_status status =
        kept->delivered ? run->finished(run->state, context, index, &kept->outcome) : TOISE_OK;
    toise_release(kept->message);
    kept->message = NULL;
    return status;
}

static bool is_serial(const toise_trial *trial)
{
    return toise_part_is(trial->learner, TOISE_SERIAL) ||
           (trial->classifier && toise_part_is(trial->classifier, TOISE_SERIAL)) ||
           (trial->measure_part && toise_part_is(trial->measure_part, TOISE_SERIAL));
}

/* Runs side by side the trials that can be, or one by one all that are left. */
static toise_status run_pass(toise_context *context, trial_run *run, int64_t count, bool parallel)
{
    int64_t *chosen = NULL;
    TOISE_SCRATCH(context, chosen, count);
    toise_loop loop = {.size = sizeof loop,
                       .work = INFINITY,
                       .state = run,
                       .task = task,
                       .finished = deliver,
                       .one_thread_each = true,
                       .serial = !parallel};
    for (int64_t i = 0; i < count; i++) {
        if (!run->records[i].delivered && !(parallel && is_serial(&run->trials[i]))) {
            chosen[loop.count++] = i;
        }
    }
    run->chosen = chosen;
    run->crowded = parallel && loop.count > 1 && toise_threads(context) > 1;
    return toise_run_loop(context, &loop);
}

static toise_status run_all(toise_context *context, int64_t count, const toise_trial *trials,
                            trial_run *run)
{
    TOISE_SCRATCH(context, run->trials, count);
    TOISE_SCRATCH(context, run->records, count);
    for (int64_t i = 0; i < count; i++) {
        toise_copy_sized(&run->trials[i], sizeof(toise_trial),
                         (const char *)trials + (size_t)i * trials->size);
        TOISE_TRY(check(context, &run->trials[i]));
    }
    toise_status status = run_pass(context, run, count, true);
    if (status == TOISE_OK) {
        status = run_pass(context, run, count, false);
    }
    for (int64_t i = 0; i < count; i++) {
        toise_release(run->records[i].message);
    }
    return status;
}

toise_status toise_run_trials(toise_context *context, int64_t count, const toise_trial *trials,
                              toise_outcome_callback finished, void *state)
{
    trial_run run = {.finished = finished, .state = state};
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, run_all(context, count, trials, &run));
}
