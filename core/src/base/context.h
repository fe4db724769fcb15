/* The inside of a context. */
#ifndef BASE_CONTEXT_H
#define BASE_CONTEXT_H

#include "base/pool.h"
#include "base/runtime.h"

#include <toise/random.h>
#include <toise/value.h>

enum { ERROR_SIZE = 1024 };

typedef struct {
    struct chunk *top;
    struct chunk *spare; /* Rewound chunks, kept so that an iteration allocates nothing. */
    int64_t spare_bytes;
    struct held *held;
} scratch_stack;

/* What a fit or a loop changes while it runs, and then puts back. */
typedef struct {
    toise_random stream;
    int threads;          /* 0 stands for the runtime's. */
    bool in_loop;         /* Further loops run inline, and report no progress. */
    bool serial;          /* A TOISE_SERIAL part is at work: loops stay on this thread. */
    toise_list *warnings; /* The running fit's. */
    toise_map *memo;
    double effort;
} context_scope;

struct toise_context {
    toise_runtime *runtime;
    context_scope scope;
    scratch_stack scratch;
    toise_callbacks callbacks;
    struct team *team;                 /* For a worker: the loop that it serves now. */
    toise_context *next;               /* The workers of this context's loops, as a chain. */
    thread_pool *pool;                 /* The threads behind those. */
    const struct row_names *row_names; /* See data/row_names.h. */
    void *checking;                    /* See toise/checking.h. */
    char error[ERROR_SIZE];
};

void scratch_free(toise_context *context);

/* toise_poll and toise_warn, for a worker. */
toise_status team_poll(toise_context *worker);
toise_status team_warn(toise_context *worker, const char *message);

/* Adds a message to a list of warnings, unless it is there. */
toise_status warnings_add(toise_context *context, toise_list *warnings, const char *message);

#endif
