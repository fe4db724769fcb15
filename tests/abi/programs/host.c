/* A host without Lua: `host MODEL` fits a model on Wine, saves it, loads it, and predicts single
 * rows from eight threads. It compiles as C and as C++. */
#include <pthread.h>
#include <stdio.h>
#include <toise/toise.h>

enum { THREADS = 8 };

static toise_status train(toise_context *context, const toise_data *data, const char *path)
{
    toise_part *learner = NULL;
    toise_model *model = NULL;
    TOISE_HOLD(context, learner,
               toise_part_parse(context, "pipeline{ rgml{}, knn{ k = 5 } }", &learner));
    TOISE_HOLD(context, model, toise_fit(context, learner, data, 1, &model));
    return toise_model_save(context, model, path);
}

/* Threads share the runtime, the model and the data. Each has a context of its own. */
typedef struct {
    toise_context *context;
    const toise_model *model;
    const toise_data *test;
    toise_status status;
    int right;
} worker;

static void *serve(void *argument)
{
    worker *self = (worker *)argument;
    const toise_list *classes = toise_model_classes(self->model);
    const toise_data *test = self->test;
    for (int64_t i = 0; i < test->x.rows && self->status == TOISE_OK; i++) {
        const double *features = toise_row(test->x, i);
        const toise_matrix row = toise_view(features, 1, toise_model_inputs(self->model));
        int32_t label = 0;
        self->status = toise_predict(self->context, self->model, row, &label);
        const char *name = toise_list_get(classes, label).string;
        self->right += toise_is_word(toise_list_get(test->classes, test->labels[i]), name);
    }
    return NULL;
}

static toise_status predict_on_threads(toise_context *context, const toise_model *model,
                                       const toise_data *test)
{
    worker workers[THREADS];
    pthread_t threads[THREADS];
    int started = 0;
    for (; started < THREADS; started++) {
        const worker idle = {NULL, model, test, TOISE_OK, 0};
        workers[started] = idle;
        if (toise_context_new(toise_context_runtime(context), &workers[started].context) ||
            pthread_create(&threads[started], NULL, serve, &workers[started])) {
            toise_context_free(workers[started].context);
            break;
        }
    }
    toise_status status =
        started == THREADS ? TOISE_OK : TOISE_FAIL(context, TOISE_NO_MEMORY, "too few threads");
    for (int i = 0; i < started; i++) {
        pthread_join(threads[i], NULL);
        if (workers[i].status == TOISE_OK) {
            printf("thread %d: %d of %d right\n", i + 1, workers[i].right, (int)test->x.rows);
        } else {
            status = TOISE_FAIL(context, workers[i].status, "%s", toise_error(workers[i].context));
        }
        toise_context_free(workers[i].context);
    }
    return status;
}

/* What it holds is released with the context. */
static toise_status run(toise_context *context, const char *path)
{
    toise_data *wine = NULL;
    toise_data *training = NULL;
    toise_data *test = NULL;
    toise_model *model = NULL;
    TOISE_HOLD(context, wine, toise_dataset(context, "wine", &wine, &test));
    TOISE_HOLD(context, training, toise_data_split(context, wine, 0.5, 1, &training, &test));
    TOISE_TRY(toise_hold(context, test));
    TOISE_TRY(train(context, training, path));
    TOISE_HOLD(context, model, toise_model_load(context, path, &model));
    return predict_on_threads(context, model, test);
}

int main(int count, char **arguments)
{
    toise_runtime *runtime = NULL;
    toise_context *context = NULL;
    if (toise_runtime_new(&runtime) || toise_context_new(runtime, &context)) {
        toise_release(runtime);
        return 1;
    }
    const toise_status status = run(context, count > 1 ? arguments[1] : "wine.npz");
    if (status != TOISE_OK) {
        fprintf(stderr, "host: %s\n", toise_error(context));
    }
    toise_context_free(context);
    toise_release(runtime);
    return status != TOISE_OK;
}
