#include "support/harness.h"
#include <pthread.h>
#include <stdatomic.h>
#include <toise/parallel.h>
#include <toise/random.h>

enum { COUNT = 200 };

typedef struct {
    pthread_t caller;
    _Atomic int strays; /* Calls on another thread that belong on the caller's. */
    int runs[COUNT];
    int threads[COUNT];
    uint64_t draws[COUNT];
    int finished;
    int warnings;
    int64_t progress;
    int polls_left;
} record;

static void expect_caller(record *seen)
{
    seen->strays += !pthread_equal(pthread_self(), seen->caller);
}

static toise_status note(void *state, toise_context *worker, int64_t index)
{
    record *seen = state;
    seen->runs[index]++;
    seen->threads[index] = toise_threads(worker);
    seen->draws[index] = toise_random_bits(toise_stream(worker));
    return toise_warn(worker, "careful");
}

static void each_task_runs_once_with_one_thread_and_its_own_stream(void **state)
{
    record one = {0};
    record four = {0};
    assert_ok(toise_configure(context, "threads", "1"));
    assert_ok(toise_parallel(context, COUNT, INFINITY, note, &one));
    assert_ok(toise_configure(context, "threads", "4"));
    assert_ok(toise_parallel(context, COUNT, INFINITY, note, &four));
    for (int i = 0; i < COUNT; i++) {
        assert_int_equal(four.runs[i], 1);
        assert_int_equal(four.threads[i], 1);
        assert_true(four.draws[i] == one.draws[i]);
        assert_true(four.draws[i] != four.draws[(i + 1) % COUNT]);
    }
    assert_ok(toise_parallel(context, 1, INFINITY, note, &four));
    assert_int_equal(four.threads[0], 4);
}

static toise_status fail_at_seven(void *state, toise_context *worker, int64_t index)
{
    return index == 7 ? TOISE_FAIL(worker, TOISE_DOMAIN, "task %d broke", (int)index) : TOISE_OK;
}

static void the_loop_fails_with_the_error_of_its_task(void **state)
{
    assert_ok(toise_configure(context, "threads", "4"));
    assert_fails(toise_parallel(context, COUNT, INFINITY, fail_at_seven, NULL), TOISE_DOMAIN,
                 "task 7 broke");
}

static toise_status stay(void *state, toise_context *worker, int64_t index)
{
    expect_caller(state);
    ((record *)state)->finished++;
    return TOISE_OK;
}

static void hear_warning(void *host, const char *message)
{
    expect_caller(host);
    ((record *)host)->warnings++;
}

static void hear_progress(void *host, const char *task, int64_t done, int64_t total)
{
    expect_caller(host);
    ((record *)host)->progress = done;
}

static void the_host_hears_everything_on_its_own_thread(void **state)
{
    record seen = {.caller = pthread_self()};
    toise_set_callbacks(context, &(toise_callbacks){.size = sizeof(toise_callbacks),
                                                    .host = &seen,
                                                    .warning = hear_warning,
                                                    .progress = hear_progress});
    assert_ok(toise_configure(context, "threads", "4"));
    const toise_loop loop = {.size = sizeof loop,
                             .count = COUNT,
                             .work = INFINITY,
                             .state = &seen,
                             .task = note,
                             .name = "notes",
                             .finished = stay};
    assert_ok(toise_run_loop(context, &loop));
    assert_int_equal(seen.finished, COUNT);
    assert_int_equal(seen.progress, COUNT);
    assert_int_equal(seen.warnings, 1);
    assert_int_equal(seen.strays, 0);
}

static void small_and_serial_work_stays_on_the_calling_thread(void **state)
{
    record seen = {.caller = pthread_self()};
    assert_ok(toise_configure(context, "threads", "4"));
    assert_int_equal(toise_lanes(context, 100), 1);
    assert_int_equal(toise_lanes(context, 1e12), 4);
    const toise_loop loop = {.size = sizeof loop,
                             .count = COUNT,
                             .work = INFINITY,
                             .state = &seen,
                             .task = stay,
                             .serial = true};
    assert_ok(toise_run_loop(context, &loop));
    assert_ok(toise_parallel(context, COUNT, 100, stay, &seen));
    assert_int_equal(seen.finished, 2 * COUNT);
    assert_int_equal(seen.strays, 0);
}

static bool cancel_soon(void *host)
{
    expect_caller(host);
    return --((record *)host)->polls_left < 0;
}

static toise_status never_end(void *state, toise_context *worker, int64_t index)
{
    for (;;) {
        TOISE_TRY(toise_poll(worker));
    }
}

static void cancelling_stops_every_thread(void **state)
{
    record seen = {.caller = pthread_self(), .polls_left = 1000};
    toise_set_callbacks(context, &(toise_callbacks){.size = sizeof(toise_callbacks),
                                                    .host = &seen,
                                                    .cancelled = cancel_soon});
    assert_ok(toise_configure(context, "threads", "4"));
    assert_fails(toise_parallel(context, COUNT, INFINITY, never_end, NULL), TOISE_CANCELLED,
                 "interrupted");
    assert_int_equal(seen.strays, 0);
}

RUN_TESTS(TEST(each_task_runs_once_with_one_thread_and_its_own_stream),
          TEST(the_loop_fails_with_the_error_of_its_task),
          TEST(the_host_hears_everything_on_its_own_thread),
          TEST(small_and_serial_work_stays_on_the_calling_thread),
          TEST(cancelling_stops_every_thread));
