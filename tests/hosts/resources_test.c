/* toise in a process that is short of stack, address space, threads or cores. */
#include "support/harness.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <toise/linalg.h>
#include <toise/parallel.h>
#include <unistd.h>

typedef struct {
    const toise_part *learner;
    const toise_data *data;
    toise_model *model;
    toise_matrix x;
    int32_t *labels;
    toise_status status;
} request;

static toise_status through_files(request *job)
{
    const char *path = NULL;
    toise_data *data = NULL;
    TOISE_TRY(toise_sprintf(context, &path, "%s/data.csv", getenv("TMPDIR")));
    TOISE_TRY(toise_data_save(context, job->data, path));
    TOISE_HOLD(context, data, toise_load(context, path, NULL, &data));
    TOISE_HOLD(context, job->model, toise_fit(context, job->learner, data, 1, &job->model));
    TOISE_TRY(toise_sprintf(context, &path, "%s/model.npz", getenv("TMPDIR")));
    TOISE_TRY(toise_model_save(context, job->model, path));
    TOISE_HOLD(context, job->model, toise_model_load(context, path, &job->model));
    return TOISE_OK;
}

static void *fit_save_and_load(void *argument)
{
    request *job = argument;
    job->status = through_files(job);
    return NULL;
}

static void *predict(void *argument)
{
    request *job = argument;
    job->status = toise_predict(context, job->model, job->x, job->labels);
    return NULL;
}

static void run_on_a_stack(long bytes, void *(*work)(void *), request *job)
{
    const long least = sysconf(_SC_THREAD_STACK_MIN);
    pthread_attr_t attributes;
    pthread_t thread;
    bytes *= SANITIZED ? 16 : 1; /* The sanitizers' frames are several times larger. */
    pthread_attr_init(&attributes);
    assert_int_equal(pthread_attr_setstacksize(&attributes, bytes > least ? bytes : least), 0);
    /* No frame can step over a guard of this size. */
    pthread_attr_setguardsize(&attributes, 1 << 20);
    assert_int_equal(pthread_create(&thread, &attributes, work, job), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    assert_ok(job->status);
}

static void check_on_a_small_stack(const char *learner, const toise_data *data)
{
    int32_t *labels = toise_scratch(context, 2 * data->x.rows, sizeof *labels);
    int32_t *expected = labels + data->x.rows;
    request job = {.learner = part(learner), .data = data, .labels = labels};
    run_on_a_stack(256 << 10, fit_save_and_load, &job);
    assert_ok(toise_predict(context, job.model, data->x, expected));
    const int64_t counts[] = {1, data->x.rows};
    for (int i = 0; i < 2; i++) {
        job.x = toise_rows(data->x, 0, counts[i]);
        run_on_a_stack(64 << 10, predict, &job);
        assert_memory_equal(labels, expected, (size_t)counts[i] * sizeof *labels);
    }
}

static void fits_run_on_a_stack_of_256_kilobytes_and_predictions_on_64(void **state)
{
    static const char *const learners[] = {
        "knn",
        "pipeline{ impute{}, scale{}, pca{}, knn{ weights = 'distance' } }",
        "pipeline{ rml{ kernel = 'rbf', lambda = 1 }, centroid{} }",
        "pipeline{ normalize{}, kpca{ dims = 3 }, kmeans{ k = 3 } }",
    };
    for (size_t i = 0; i < sizeof learners / sizeof learners[0]; i++) {
        check_on_a_small_stack(learners[i], random_data(400, 12, 3));
        check_on_a_small_stack(learners[i], random_data(200, 90, 3));
    }
    check_on_a_small_stack("knn", random_data(5000, 6, 3));
    const toise_data *data = random_data(60, 5, 3);
    check_on_a_small_stack("pipeline{ gb_lmnn{ trees = 3 }, knn{} }", data);
    check_on_a_small_stack("pipeline{ rgml{}, discriminant{}, centroid{} }", data);
    check_on_a_small_stack("chi2_lmnn", data);
    check_on_a_small_stack("mm_lmnn", data);
    check_on_a_small_stack("auto", data);
}

static rlim_t address_space_in_use(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    assert_non_null(fgets(line, sizeof line, file));
    fclose(file);
    return strtoull(line, NULL, 10) * (rlim_t)getpagesize();
}

static toise_status multiply_block(void *matrices, toise_context *worker, int64_t index)
{
    const toise_matrix *m = matrices;
    toise_multiply(worker, TOISE_AB, toise_rows(m[0], 100 * index, 100), m[0],
                   toise_rows(m[1], 100 * index, 100));
    return TOISE_OK;
}

/* Four threads have started and the rest cannot; and none can get a buffer for BLAS. */
static void products_run_without_room_for_a_thread_or_a_buffer(void **state)
{
    toise_matrix m[] = {zeros(800, 800), zeros(800, 800), zeros(800, 800)};
    struct rlimit before;
    toise_fill(m[0], 2);
    assert_ok(toise_configure(context, "threads", "4"));
    toise_multiply(context, TOISE_AB, toise_columns(m[0], 0, 10), toise_rows(m[0], 0, 10), m[2]);
    assert_ok(toise_configure(context, "threads", "16"));
    getrlimit(RLIMIT_AS, &before);
    if (!SANITIZED) { /* The sanitizers need unlimited address space. */
        setrlimit(RLIMIT_AS, &(struct rlimit){address_space_in_use() + (1 << 20), before.rlim_max});
    }
    toise_multiply(context, TOISE_AB, m[0], m[0], m[2]);
    const toise_status status = toise_parallel(context, 8, 1e12, multiply_block, m);
    setrlimit(RLIMIT_AS, &before);
    assert_ok(status);
    toise_fill(m[0], 3200);
    assert_matrix_near(m[1], m[0], 0);
    assert_matrix_near(m[2], m[0], 0);
}

static int default_threads(void)
{
    harness_reopen();
    return toise_threads(context);
}

static void the_default_threads_follow_the_affinity_mask_and_the_environment(void **state)
{
    cpu_set_t all;
    cpu_set_t one;
    unsetenv("OMP_NUM_THREADS");
    sched_getaffinity(0, sizeof all, &all);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    assert_int_equal(default_threads(), 1);
    setenv("OMP_NUM_THREADS", "5,2", 1);
    assert_int_equal(default_threads(), 5);
    setenv("OMP_NUM_THREADS", "99999999999", 1);
    assert_int_equal(default_threads(), 1024);
    setenv("OMP_NUM_THREADS", "many", 1);
    assert_int_equal(default_threads(), 1);
    unsetenv("OMP_NUM_THREADS");
    sched_setaffinity(0, sizeof all, &all);
}

static void processes_divide_the_memory_of_the_machine(void **state)
{
    assert_ok(toise_configure(context, "processes", "1"));
    const double alone = (double)toise_memory_limit(context);
    assert_ok(toise_configure(context, "processes", "4"));
    assert_near((double)toise_memory_limit(context), alone / 4, 1e-6);
    assert_fails(toise_configure(context, "processes", "0"), TOISE_INVALID, "whole number");
}

static void processes_do_not_divide_a_limit_that_each_has_for_itself(void **state)
{
    /* With skip(), cmocka 1.1.5 prints "not ok", which prove takes for a failure. */
    if (SANITIZED) {
        puts("# not run: the sanitizers need unlimited address space");
        return;
    }
    struct rlimit before;
    assert_ok(toise_configure(context, "processes", "1"));
    const double alone = (double)toise_memory_limit(context);
    getrlimit(RLIMIT_DATA, &before);
    setrlimit(RLIMIT_DATA, &(struct rlimit){(rlim_t)(alone / 8), before.rlim_max});
    const toise_status status = toise_configure(context, "processes", "4");
    setrlimit(RLIMIT_DATA, &before);
    assert_ok(status);
    assert_near((double)toise_memory_limit(context), 0.8 * alone / 8, 1e-6);
}

/* A host that blocks a signal to wait for it must not find that another thread has taken it. */
static void the_threads_of_the_library_take_no_signals(void **state)
{
    const toise_matrix a = zeros(300, 300);
    sigset_t wanted;
    int got = 0;
    assert_ok(toise_configure(context, "threads", "4"));
    toise_multiply(context, TOISE_AB, a, a, zeros(300, 300));
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &wanted, NULL);
    kill(getpid(), SIGUSR1);
    sigwait(&wanted, &got);
    pthread_sigmask(SIG_UNBLOCK, &wanted, NULL);
    assert_int_equal(got, SIGUSR1);
}

RUN_TESTS(TEST(products_run_without_room_for_a_thread_or_a_buffer),
          TEST(fits_run_on_a_stack_of_256_kilobytes_and_predictions_on_64),
          TEST(the_default_threads_follow_the_affinity_mask_and_the_environment),
          TEST(processes_divide_the_memory_of_the_machine),
          TEST(processes_do_not_divide_a_limit_that_each_has_for_itself),
          TEST(the_threads_of_the_library_take_no_signals));
