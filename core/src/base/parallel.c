/* The parallel loop. Threads claim indices from one counter, each with a worker context. The
 * calling thread works too, and between polls it attends to the host: callbacks run on it alone. */
#include "base/context.h"

#include <pthread.h>
#include <string.h>
#include <toise/parallel.h>

/* The least work, in operations, for which a thread is used: about ten times the cost of waking
 * one. */
static const double WORK_FOR_A_THREAD = 1e5;

struct team {
    const toise_loop *loop;
    toise_context *parent;
    uint64_t seed;
    double effort;
    const struct row_names *row_names;
    _Atomic int64_t claimed;
    _Atomic bool stopping;

    /* Each success appends its index plus one; the calling thread reads up to the first zero. */
    _Atomic int64_t *successes;
    _Atomic int64_t appended;
    int64_t delivered;
    bool delivery_failed;

    pthread_mutex_t lock; /* Guards the rest. */
    toise_list *warnings;
    toise_status status; /* The first failure. */
    char error[ERROR_SIZE];
};

int toise_lanes(const toise_context *context, double work)
{
    const int threads = context->scope.serial ? 1 : toise_threads(context);
    const double worth = work / WORK_FOR_A_THREAD;
    return worth >= threads ? threads : worth >= 1 ? (int)worth : 1;
}

/* The tasks' seed. The stream does not move, so later draws do not depend on which loops ran. */
static uint64_t seed_of_tasks(const toise_context *context)
{
    toise_random copy = context->scope.stream;
    return toise_random_bits(&copy);
}

static toise_status call(toise_context *context, const toise_loop *loop, toise_task task,
                         int64_t index)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, task(loop->state, context, index));
}

static toise_status run_task(toise_context *context, const toise_loop *loop, uint64_t seed,
                             int64_t index)
{
    TOISE_TRY(toise_poll(context));
    const context_scope outer = context->scope;
    context->scope.stream = toise_random_from(toise_mix(seed, (uint64_t)index));
    context->scope.memo = NULL;
    context->scope.serial |= loop->serial;
    if (loop->count > 1 || loop->one_thread_each) {
        context->scope.threads = 1;
        context->scope.in_loop = true;
    }
    const toise_status status = call(context, loop, loop->task, index);
    context->scope = outer;
    return status;
}

static void report_progress(const toise_context *context, const toise_loop *loop, int64_t done)
{
    if (loop->name && context->callbacks.progress) {
        context->callbacks.progress(context->callbacks.host, loop->name, done, loop->count);
    }
}

static toise_status run_inline(toise_context *context, const toise_loop *loop)
{
    const uint64_t seed = seed_of_tasks(context);
    for (int64_t index = 0; index < loop->count; index++) {
        TOISE_TRY(run_task(context, loop, seed, index));
        if (loop->finished) {
            TOISE_TRY(call(context, loop, loop->finished, index));
        }
        if (!context->scope.in_loop) {
            report_progress(context, loop, index + 1);
        }
    }
    return TOISE_OK;
}

static void stop(struct team *team, toise_status status, const toise_context *failed)
{
    pthread_mutex_lock(&team->lock);
    if (team->status == TOISE_OK) {
        team->status = status;
        memcpy(team->error, failed->error, ERROR_SIZE);
    }
    pthread_mutex_unlock(&team->lock);
    atomic_store(&team->stopping, true);
}

static toise_status deliver(struct team *team)
{
    const toise_loop *loop = team->loop;
    while (team->successes && !team->delivery_failed && team->successes[team->delivered] != 0) {
        const int64_t index = team->successes[team->delivered++] - 1;
        const toise_status status =
            loop->finished ? call(team->parent, loop, loop->finished, index) : TOISE_OK;
        team->delivery_failed = status != TOISE_OK;
        TOISE_TRY(status);
        report_progress(team->parent, loop, team->delivered);
    }
    return TOISE_OK;
}

static void attend(struct team *team)
{
    toise_status status = deliver(team);
    if (status == TOISE_OK) {
        status = toise_poll(team->parent);
    }
    if (status != TOISE_OK) {
        stop(team, status, team->parent);
    }
}

toise_status team_poll(toise_context *worker)
{
    struct team *team = worker->team;
    if (worker == team->parent->next) {
        attend(team);
    }
    return atomic_load(&team->stopping) ? TOISE_FAIL(worker, TOISE_CANCELLED, "interrupted")
                                        : TOISE_OK;
}

toise_status team_warn(toise_context *worker, const char *message)
{
    struct team *team = worker->team;
    pthread_mutex_lock(&team->lock);
    toise_status status = team->warnings ? TOISE_OK : toise_list_new(worker, &team->warnings);
    if (status == TOISE_OK) {
        status = warnings_add(worker, team->warnings, message);
    }
    pthread_mutex_unlock(&team->lock);
    return status;
}

static void work(void *state, int thread)
{
    struct team *team = state;
    toise_context *worker = team->parent->next;
    for (int i = 0; i < thread; i++) {
        worker = worker->next;
    }
    worker->team = team;
    worker->scope.effort = team->effort;
    worker->row_names = team->row_names;
    for (int64_t index = team->claimed++; index < team->loop->count; index = team->claimed++) {
        const toise_status status = run_task(worker, team->loop, team->seed, index);
        if (status != TOISE_OK) {
            stop(team, status, worker);
            break;
        }
        if (team->successes) {
            team->successes[team->appended++] = index + 1;
        }
    }
    worker->team = NULL;
}

static toise_status make_workers(toise_context *context, int threads)
{
    toise_context *last = context;
    for (int i = 0; i < threads; i++, last = last->next) {
        if (!last->next && toise_context_new(context->runtime, &last->next) != TOISE_OK) {
            return TOISE_FAIL(context, TOISE_NO_MEMORY, "there is no memory for another thread");
        }
    }
    return TOISE_OK;
}

static toise_status run_team(toise_context *context, const toise_loop *loop, int threads)
{
    TOISE_TRY(make_workers(context, threads));
    struct team team = {.loop = loop,
                        .parent = context,
                        .seed = seed_of_tasks(context),
                        .effort = context->scope.effort,
                        .row_names = context->row_names,
                        .lock = PTHREAD_MUTEX_INITIALIZER};
    if (loop->finished || loop->name) {
        team.successes = toise_scratch(context, loop->count + 1, sizeof(int64_t));
        if (!team.successes) {
            return TOISE_NO_MEMORY;
        }
    }
    /* A callback may use the parent, but must not start another loop on its workers. */
    const context_scope outer = context->scope;
    context->scope.threads = 1;
    context->scope.in_loop = true;
    pool_offer(&context->pool, threads - 1, work, &team);
    work(&team, 0);
    while (!pool_wait(context->pool)) {
        attend(&team);
    }
    attend(&team);
    context->scope = outer;

    const toise_status warned = toise_warn_all(context, team.warnings);
    toise_release(team.warnings);
    return team.status == TOISE_OK ? warned : TOISE_FAIL(context, team.status, "%s", team.error);
}

toise_status toise_run_loop(toise_context *context, const toise_loop *loop)
{
    const int lanes = loop->serial ? 1 : toise_lanes(context, loop->work);
    const int threads = lanes < loop->count ? lanes : (int)loop->count;
    if (threads <= 1) {
        return run_inline(context, loop);
    }
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, run_team(context, loop, threads));
}

toise_status toise_parallel(toise_context *context, int64_t count, double work, toise_task task,
                            void *state)
{
    const toise_loop loop = {
        .size = sizeof loop, .count = count, .work = work, .task = task, .state = state};
    return toise_run_loop(context, &loop);
}
