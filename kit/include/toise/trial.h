/* Trials: split, mislabel, fit and score, many at a time. */
#ifndef TOISE_TRIAL_H
#define TOISE_TRIAL_H

#include <toise/model.h>

typedef struct {
    size_t size;
    const toise_part *learner;
    const toise_part *classifier; /* Optional: appended if the learner does not predict. */
    const toise_data *data;

    /* The test rows are `test`; or else fold `fold` of `folds`; or else what a split with the share
     * `train` leaves. Without labels or targets, the folds are of the data's judged queries, pairs
     * or triplets, and are scored by toise_score_pairs. */
    const toise_data *test;
    int64_t folds;
    int64_t fold;
    double train;

    double noise;                   /* The share of training labels to change. */
    const toise_part *measure_part; /* NULL is the default measure for the data. */
    /* Trials with equal seeds see the same split, the same wrong labels and the same stream. */
    uint64_t seed;

    /* Folds and splits are of whole classes, and the test rows are searched among each other, as in
     * toise_score_unseen. */
    bool unseen;
    bool similar_noise; /* The wrong labels come from toise_data_confuse. */
} toise_trial;

typedef struct {
    size_t size;
    toise_status status; /* A trial that fails does not stop the others. */
    double score;
    double seconds;
    const char *message; /* Why it failed; else its first warning, or NULL. */
} toise_outcome;

/* Receives an outcome on the calling thread; it is valid during the call. A failure stops the run.
 */
typedef toise_status (*toise_outcome_callback)(void *state, toise_context *context, int64_t index,
                                               const toise_outcome *outcome);

/* Runs trials in parallel, each on one thread, so that no score depends on the number of threads.
 * The array's items are trials[0].size bytes apart. A trial that finds no room in memory beside the
 * others waits, and runs alone. */
TOISE_API toise_status toise_run_trials(toise_context *context, int64_t count,
                                        const toise_trial *trials, toise_outcome_callback finished,
                                        void *state);

#endif
