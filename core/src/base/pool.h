/* The threads that help one context. They start when first needed, and sleep between jobs. */
#ifndef BASE_POOL_H
#define BASE_POOL_H

#include <toise/base.h>

typedef struct thread_pool thread_pool;

/* `helper` counts from 1, which leaves 0 for the calling thread. */
typedef void (*pool_job)(void *state, int helper);

/* Offers a job to `helpers` threads, making the pool if *pool is NULL. A helper that cannot be
 * started, or that finds no free core in time, stays out. So the caller must work on the job too,
 * and be able to finish it alone. */
void pool_offer(thread_pool **pool, int helpers, pool_job job, void *state);

/* Withdraws the offer, and waits for the helpers that took it. Returns false if some are still at
 * work after about a millisecond: call it again. */
bool pool_wait(thread_pool *pool);

void pool_free(thread_pool *pool);

#endif
