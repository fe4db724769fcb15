/* Host threads that start runtimes of different thread counts, fork and cancel, all at once, while
 * they check products of whole numbers. It runs for a second, or for TOISE_SOAK seconds. */
#include "support/harness.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <toise/linalg.h>
#include <toise/parallel.h>
#include <toise/random.h>
#include <unistd.h>

enum { HOST_THREADS = 8, SECONDS_TO_HANG = 120 };

static double deadline;
static _Atomic long faults, products, forks, cancellations;

static int64_t below(toise_context *own, int64_t limit)
{
    return (int64_t)(toise_random_bits(toise_stream(own)) % (uint64_t)limit);
}

/* With a_ik = u + i and b_kj = v + j + k, the product has a closed form. */
static toise_status check_product(void *state, toise_context *own, int64_t index)
{
    const int64_t longest = *(const int64_t *)state;
    const int64_t rows = 1 + below(own, longest);
    const int64_t columns = 1 + below(own, longest);
    const int64_t inner = 1 + below(own, longest);
    const int64_t u = below(own, 1000);
    const int64_t v = below(own, 1000);
    toise_matrix a;
    toise_matrix b;
    toise_matrix c;
    TOISE_TRY(toise_scratch_matrix(own, rows, inner, &a));
    TOISE_TRY(toise_scratch_matrix(own, inner, columns, &b));
    TOISE_TRY(toise_scratch_matrix(own, rows, columns, &c));
    for (int64_t i = 0; i < rows; i++) {
        toise_fill(toise_rows(a, i, 1), (double)(u + i));
    }
    for (int64_t k = 0; k < inner; k++) {
        for (int64_t j = 0; j < columns; j++) {
            toise_row(b, k)[j] = (double)(v + j + k);
        }
    }
    toise_multiply(own, TOISE_AB, a, b, c);
    long wrong = 0;
    for (int64_t i = 0; i < rows; i++) {
        for (int64_t j = 0; j < columns; j++) {
            const int64_t exact = (u + i) * (inner * (v + j) + inner * (inner - 1) / 2);
            wrong += toise_row(c, i)[j] != (double)exact;
        }
    }
    faults += wrong;
    products++;
    return TOISE_OK;
}

static toise_status check_products(toise_context *own, int64_t count, int64_t longest)
{
    return toise_parallel(own, count, 1e12, check_product, &longest);
}

/* The child goes on with the context whose threads it has lost. */
static void fork_and_check(toise_context *own)
{
    const pid_t child = fork();
    if (child == 0) {
        alarm(SECONDS_TO_HANG);
        /* Under the sanitizers, a child forked beside other threads may find malloc locked. */
        _exit(!SANITIZED && (check_products(own, 1, 400) || check_products(own, 6, 150) || faults));
    }
    int status = -1;
    faults += child < 0 || waitpid(child, &status, 0) != child || status != 0;
    forks++;
}

static bool count_down(void *polls)
{
    return --*(int64_t *)polls < 0;
}

/* A cancelled loop still leaves no product half done. */
static void cancel_a_loop(toise_context *own)
{
    int64_t polls = below(own, 4);
    toise_set_callbacks(
        own, &(toise_callbacks){sizeof(toise_callbacks), &polls, .cancelled = count_down});
    faults += check_products(own, 1000000, 200) != TOISE_CANCELLED;
    toise_set_callbacks(own, NULL);
    cancellations++;
}

static void use_one_runtime(uint64_t seed)
{
    toise_runtime *runtime = NULL;
    toise_context *own = NULL;
    char threads[8];
    if (toise_runtime_new(&runtime) || toise_context_new(runtime, &own)) {
        abort();
    }
    *toise_stream(own) = toise_random_from(seed);
    snprintf(threads, sizeof threads, "%d", 1 + (int)below(own, 7));
    faults += toise_configure(own, "threads", threads) != TOISE_OK;
    faults += check_products(own, 1, below(own, 20) ? 500 : 1500) != TOISE_OK;
    cancel_a_loop(own);
    fork_and_check(own);
    faults += check_products(own, 30, 100) != TOISE_OK;
    toise_context_free(own);
    toise_release(runtime);
}

static void *serve(void *next_seed)
{
    do {
        use_one_runtime(atomic_fetch_add((_Atomic uint64_t *)next_seed, 1));
    } while (toise_clock() < deadline);
    return NULL;
}

static void no_entry_is_wrong_and_nothing_hangs(void **state)
{
    const char *asked = getenv("TOISE_SOAK");
    const double seconds = asked ? strtod(asked, NULL) : 1;
    _Atomic uint64_t next_seed = 1;
    pthread_t threads[HOST_THREADS];
    deadline = toise_clock() + seconds;
    alarm((unsigned)seconds + 2 * SECONDS_TO_HANG);
    for (int i = 0; i < HOST_THREADS; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, serve, &next_seed), 0);
    }
    for (int i = 0; i < HOST_THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    alarm(0);
    printf("# %ld products, %ld forks, %ld cancellations\n", products, forks, cancellations);
    assert_int_equal(faults, 0);
}

/* OpenBLAS alone would end the process past 128 callers. */
static void hundreds_of_threads_multiply_at_once(void **state)
{
    assert_ok(toise_configure(context, "threads", "300"));
    assert_ok(check_products(context, 600, 200));
    assert_ok(check_products(context, 1, 1000));
    assert_int_equal(faults, 0);
}

RUN_TESTS(TEST(no_entry_is_wrong_and_nothing_hangs), TEST(hundreds_of_threads_multiply_at_once));
