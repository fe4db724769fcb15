/* A host that gives the library an array of trials, and a changed copy of a data set. */
#include <stdio.h>
#include <toise/toise.h>

static toise_status print(void *state, toise_context *context, int64_t index,
                          const toise_outcome *outcome)
{
    printf("fold %d: %s\n", (int)index,
           outcome->status == TOISE_OK && outcome->score > 0.8 ? "good" : "bad");
    return TOISE_OK;
}

static toise_status run(toise_context *context)
{
    toise_data *iris = NULL;
    toise_data *unnamed = NULL;
    toise_part *knn = NULL;
    TOISE_HOLD(context, iris, toise_dataset(context, "iris", &iris, NULL));
    toise_data description = *iris;
    description.features = NULL;
    TOISE_HOLD(context, unnamed, toise_data_new(context, &description, &unnamed));
    TOISE_HOLD(context, knn, toise_part_parse(context, "knn", &knn));
    toise_trial trials[3];
    for (int fold = 0; fold < 3; fold++) {
        trials[fold] = (toise_trial){
            .size = sizeof *trials, .learner = knn, .data = unnamed, .folds = 3, .fold = fold};
    }
    return toise_run_trials(context, 3, trials, print, NULL);
}

int main(void)
{
    toise_runtime *runtime = NULL;
    toise_context *context = NULL;
    const bool failed =
        toise_runtime_new(&runtime) || toise_context_new(runtime, &context) || run(context);
    toise_context_free(context);
    toise_release(runtime);
    return failed;
}
