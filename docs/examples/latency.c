/* `latency [LEARNER]` times one row of 50 features through a model, as a server would call it. */
#include <math.h>
#include <stdio.h>
#include <toise/random.h>
#include <toise/toise.h>

enum { ROWS = 2000, FEATURES = 50, ROUNDS = 50 };

static toise_status make_data(toise_context *context, toise_data **data)
{
    static const char *const classes[] = {"a", "b", "c", "d", "e"};
    const char *labels[ROWS];
    toise_matrix x;
    TOISE_TRY(toise_scratch_matrix(context, ROWS, FEATURES, &x));
    for (int i = 0; i < ROWS; i++) {
        labels[i] = classes[i % 5];
        for (int j = 0; j < FEATURES; j++) {
            toise_row(x, i)[j] = toise_random_normal(toise_stream(context)) + (j % 5 == i % 5);
        }
    }
    return toise_data_from(context, x, labels, NULL, data);
}

static toise_status run(toise_context *context, const char *text)
{
    toise_data *data = NULL;
    toise_part *learner = NULL;
    toise_model *model = NULL;
    toise_matrix z;
    TOISE_HOLD(context, data, make_data(context, &data));
    TOISE_HOLD(context, learner, toise_part_parse(context, text, &learner));
    TOISE_HOLD(context, model, toise_fit(context, learner, data, 1, &model));
    TOISE_TRY(toise_scratch_matrix(context, 1, toise_model_outputs(model), &z));

    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        const double start = toise_clock();
        for (int i = 0; i < ROWS; i++) {
            const toise_matrix row = toise_rows(data->x, i, 1);
            int32_t label = 0;
            TOISE_TRY(toise_model_predicts(model) ? toise_predict(context, model, row, &label)
                                                  : toise_transform(context, model, row, z));
        }
        best = fmin(best, (toise_clock() - start) / ROWS);
    }
    printf("%.2f microseconds a row\n", 1e6 * best);
    return TOISE_OK;
}

int main(int count, char **arguments)
{
    toise_runtime *runtime = NULL;
    toise_context *context = NULL;
    const bool failed = toise_runtime_new(&runtime) || toise_context_new(runtime, &context) ||
                        run(context, count > 1 ? arguments[1] : "rgml");
    if (failed) {
        fprintf(stderr, "latency: %s\n", context ? toise_error(context) : "no memory");
    }
    toise_context_free(context);
    toise_release(runtime);
    return failed;
}
