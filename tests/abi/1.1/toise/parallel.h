/* The parallel loop: the only source of threads, and at one level only. */
#ifndef TOISE_PARALLEL_H
#define TOISE_PARALLEL_H

#include <toise/memory.h>

/* One step of a loop. Its context is its own, with one thread and a random stream that depends on
 * the index and the caller's stream alone. Its scratch is rewound when it returns. */
typedef toise_status (*toise_task)(void *state, toise_context *context, int64_t index);

/* Runs `task` for each index below `count`, in any order, and stops at the first failure. `work`
 * is the whole loop's rough count of arithmetic operations: small work stays on this thread. A loop
 * of one task runs it with all of the context's threads.
 *
 * For the same bits on every run, give each index its own result, and add those up afterwards. */
TOISE_API toise_status toise_parallel(toise_context *context, int64_t count, double work,
                                      toise_task task, void *state);

/* How many threads such a loop would use: a good count of partial sums. */
TOISE_API int toise_lanes(const toise_context *context, double work);

typedef struct {
    size_t size;
    int64_t count;
    double work;
    void *state;
    toise_task task;
    /* Optional: the name under which the loop reports its progress. */
    const char *name;
    /* Optional: called on the calling thread for each task that has succeeded, soon after it has,
     * even if the loop then fails. */
    toise_task finished;
    /* Gives even a lone task one thread, so that no result depends on the number of threads. */
    bool one_thread_each;
    /* Keeps every task on the calling thread. */
    bool serial;
} toise_loop;

/* toise_parallel, with the rarer choices. */
TOISE_API toise_status toise_run_loop(toise_context *context, const toise_loop *loop);

#endif
