/* A host's own threads, on one runtime. .ci/races runs it under ThreadSanitizer. */
#include "support/harness.h"

#include <pthread.h>
#include <stdlib.h>
#include <toise/random.h>

enum { THREADS = 8, ROWS = 60, COLUMNS = 5, CLASSES = 3 };

/* Between them they have every sort of stage. */
static const char *const learners[] = {
    "pipeline{ impute{}, scale{}, rgml{}, knn{} }",
    "pipeline{ rml{ kernel = 'rbf' }, centroid{} }",
    "pipeline{ normalize{}, kpca{ dims = 3 }, kmeans{ k = 3 } }",
    "pipeline{ gb_lmnn{ trees = 3 }, knn{ weights = 'distance' } }",
    "forest{ trees = 24 }",
    "pipeline{ tangent{ manifold = 'euclidean' }, knn{ manifold = 'euclidean' } }",
    "chi2_lmnn",
    "mm_lmnn",
    "pipeline{ ratios{}, boost{ trees = 4, folds = 2 } }",
    "network{ hidden = { 4 }, epochs = 2, folds = 2 }",
    "pipeline{ expand{}, kernel_ridge{ max_iterations = 2 } }",
    "pipeline{ contrastive{ map = map.network{ hidden = { 4 } } }, knn{} }",
    "blend{ learners = { 'knn', 'centroid' }, folds = 2 }",
};

typedef struct {
    toise_context *context;
    toise_status (*work)(toise_context *own, const void *job, uint64_t *answers);
    const void *job;
    toise_status status;
    uint64_t answers;
} worker;

static void *serve(void *argument)
{
    worker *self = argument;
    self->status = self->work(self->context, self->job, &self->answers);
    return NULL;
}

/* Does one job on every thread at once, and then alone, which must give the same bits. */
static void do_together(worker alone)
{
    worker workers[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = alone;
        assert_ok(toise_context_new(toise_context_runtime(context), &workers[i].context));
        assert_int_equal(pthread_create(&threads[i], NULL, serve, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    assert_ok(alone.work(context, alone.job, &alone.answers));
    for (int i = 0; i < THREADS; i++) {
        assert_string_equal(toise_error(workers[i].context), "");
        assert_int_equal(workers[i].status, TOISE_OK);
        assert_int_equal(workers[i].answers, alone.answers);
        toise_context_free(workers[i].context);
    }
}

typedef struct {
    const toise_data *data;
    const char *learner;
    const toise_model *model;
} request;

static toise_status answer_each_row(toise_context *own, const void *job, uint64_t *answers)
{
    const request *asked = job;
    const toise_matrix x = asked->data->x;
    for (int64_t i = 0; i < ROWS; i++) {
        int32_t label = 0;
        double distance = 0;
        TOISE_TRY(toise_predict(own, asked->model, toise_rows(x, i, 1), &label));
        TOISE_TRY(
            toise_distance(own, asked->model, toise_rows(x, i, 1), toise_rows(x, 0, 1), &distance));
        *answers = toise_value_hash(toise_number(distance), toise_mix(*answers, (uint64_t)label));
    }
    return TOISE_OK;
}

/* Every thread replaces the same file, which must always be whole. */
static toise_status fit_save_and_load(toise_context *own, const void *job, uint64_t *answers)
{
    request asked = *(const request *)job;
    toise_part *learner = NULL;
    toise_model *model = NULL;
    const char *path = NULL;
    TOISE_HOLD(own, learner, toise_part_parse(own, asked.learner, &learner));
    TOISE_HOLD(own, model, toise_fit(own, learner, asked.data, 1, &model));
    TOISE_TRY(toise_sprintf(own, &path, "%s/model.npz", getenv("TMPDIR")));
    TOISE_TRY(toise_model_save(own, model, path));
    TOISE_HOLD(own, model, toise_model_load(own, path, &model));
    asked.model = model;
    return answer_each_row(own, &asked, answers);
}

static void threads_share_a_model(void **state)
{
    const toise_data *data = random_data(ROWS, COLUMNS, CLASSES);
    assert_ok(toise_configure(context, "threads", "1"));
    for (size_t i = 0; i < sizeof learners / sizeof learners[0]; i++) {
        const toise_model *model = fit_model(learners[i], data);
        do_together((worker){.work = answer_each_row, .job = &(request){data, .model = model}});
    }
}

static void threads_open_plugins_fit_save_and_load_at_once(void **state)
{
    const toise_data *data = random_data(ROWS, COLUMNS, CLASSES);
    assert_ok(toise_configure(context, "threads", "1"));
    for (size_t i = 0; i < sizeof learners / sizeof learners[0]; i++) {
        do_together(
            (worker){.work = fit_save_and_load, .job = &(request){data, .learner = learners[i]}});
    }
}

RUN_TESTS(TEST(threads_open_plugins_fit_save_and_load_at_once), TEST(threads_share_a_model));
