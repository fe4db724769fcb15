#include "base/pool.h"

#include "base/system.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <toise/runtime.h>

/* Waking a thread takes tens of microseconds, so a waiting one stays awake for this many seconds.
 * An idle helper yields its core meanwhile. The caller does not, since on a busy machine it would
 * lose a whole time slice for each job. */
static const double helper_patience = 2e-3;
static const double caller_patience = 200e-6;

/* A pool's `offer` holds three counts in one word, so that a helper joins in one atomic step: the
 * helpers at work (16 bits), the helpers that are wanted (16 bits), and the jobs so far. */
enum { COUNT_MASK = 0xffff, WANTED_SHIFT = 16, JOB_SHIFT = 32 };

enum { MILLISECOND = 1000000, SECOND = 1000 * MILLISECOND };

typedef struct {
    _Atomic bool asleep;
    sem_t alarm;
} sleeper;

typedef struct helper {
    struct helper *next;
    thread_pool *pool;
    int number;
    pthread_t thread;
    sleeper sleeper;
} helper;

struct thread_pool {
    _Atomic uint64_t offer;
    pool_job job; /* NULL ends the helpers. */
    void *state;
    helper *helpers;
    sleeper caller;
    unsigned generation;
};

/* The forks between the first process and this one. A child has none of its parent's threads. */
static unsigned generation;

static void count_fork(void)
{
    generation++;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, count_fork);
}

/* A sleeper sets `asleep`, checks its condition once more, and then waits for the alarm. It checks
 * again on waking, so an alarm too many does no harm. */
static void wake(sleeper *who)
{
    if (atomic_load(&who->asleep) && atomic_exchange(&who->asleep, false)) {
        sem_post(&who->alarm);
    }
}

/* Waits a microsecond or two for the offer to change. The pause instruction leaves the core's
 * arithmetic to its other hardware thread. */
static void linger(thread_pool *pool)
{
    const uint64_t before = atomic_load(&pool->offer);
    for (int i = 0; i < 100 && atomic_load(&pool->offer) == before; i++) {
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
}

static bool try_to_join(helper *self, uint64_t *last_job)
{
    uint64_t offer = atomic_load(&self->pool->offer);
    while (offer >> JOB_SHIFT != *last_job &&
           self->number <= (int)(offer >> WANTED_SHIFT & COUNT_MASK)) {
        if (atomic_compare_exchange_weak(&self->pool->offer, &offer, offer + 1)) {
            *last_job = offer >> JOB_SHIFT;
            return true;
        }
    }
    return false;
}

static void join_next_job(helper *self, uint64_t *last_job)
{
    const double bedtime = toise_clock() + helper_patience;
    while (!try_to_join(self, last_job)) {
        if (toise_clock() < bedtime) {
            sched_yield();
            linger(self->pool);
        } else if (atomic_exchange(&self->sleeper.asleep, true)) {
            sem_wait(&self->sleeper.alarm);
        }
    }
    atomic_store(&self->sleeper.asleep, false);
}

static void *serve(void *argument)
{
    helper *self = argument;
    thread_pool *pool = self->pool;
    uint64_t last_job = UINT64_MAX;
    for (join_next_job(self, &last_job); pool->job; join_next_job(self, &last_job)) {
        pool->job(pool->state, self->number);
        if ((atomic_fetch_sub(&pool->offer, 1) & COUNT_MASK) == 1) {
            wake(&pool->caller);
        }
    }
    return NULL;
}

/* Returns NULL if the system refuses. Signals sent to the process are left to the host's threads.
 */
static helper *start_helper(thread_pool *pool, int number)
{
    helper *made = calloc(1, sizeof *made);
    if (!made) {
        return NULL;
    }
    made->pool = pool;
    made->number = number;
    sem_init(&made->sleeper.alarm, 0, 0);
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof faults[0]; i++) {
        sigdelset(&blocked, faults[i]);
    }
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    const int error = pthread_create(&made->thread, NULL, serve, made);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error) {
        free(made);
        return NULL;
    }
    system_unbind(made->thread);
    return made;
}

static void publish(thread_pool *pool, int helpers, pool_job job, void *state)
{
    pool->job = job;
    pool->state = state;
    const uint64_t jobs = (atomic_load(&pool->offer) >> JOB_SHIFT) + 1;
    atomic_store(&pool->offer, jobs << JOB_SHIFT | (uint64_t)helpers << WANTED_SHIFT);
    for (helper *each = pool->helpers; each && each->number <= helpers; each = each->next) {
        wake(&each->sleeper);
    }
}

void pool_offer(thread_pool **pool, int helpers, pool_job job, void *state)
{
    if (*pool && (*pool)->generation != generation) {
        pool_free(*pool);
        *pool = NULL;
    }
    if (!*pool) {
        *pool = calloc(1, sizeof **pool);
        if (!*pool) {
            return;
        }
        (*pool)->generation = generation;
        sem_init(&(*pool)->caller.alarm, 0, 0);
    }
    publish(*pool, helpers, job, state);
    helper **link = &(*pool)->helpers;
    for (int number = 1; number <= helpers; number++, link = &(*link)->next) {
        if (!*link) {
            *link = start_helper(*pool, number);
        }
        if (!*link) {
            return;
        }
    }
}

static bool is_idle(thread_pool *pool)
{
    return (atomic_load(&pool->offer) & COUNT_MASK) == 0;
}

bool pool_wait(thread_pool *pool)
{
    if (!pool) {
        return true;
    }
    const uint64_t wanted = (uint64_t)COUNT_MASK << WANTED_SHIFT;
    const bool first_call = (atomic_fetch_and(&pool->offer, ~wanted) & wanted) != 0;
    const double bedtime = first_call ? toise_clock() + caller_patience : 0;
    while (!is_idle(pool) && toise_clock() < bedtime) {
        linger(pool);
    }
    atomic_store(&pool->caller.asleep, true);
    if (!is_idle(pool)) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += MILLISECOND;
        until.tv_sec += until.tv_nsec / SECOND;
        until.tv_nsec %= SECOND;
        sem_timedwait(&pool->caller.alarm, &until);
    }
    atomic_store(&pool->caller.asleep, false);
    return is_idle(pool);
}

void pool_free(thread_pool *pool)
{
    if (!pool) {
        return;
    }
    const bool has_threads = pool->generation == generation;
    if (has_threads) {
        publish(pool, COUNT_MASK, NULL, NULL);
    }
    while (pool->helpers) {
        helper *first = pool->helpers;
        pool->helpers = first->next;
        if (has_threads) {
            pthread_join(first->thread, NULL);
        }
        free(first);
    }
    free(pool);
}
