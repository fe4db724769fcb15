/* Memory, all of it counted against the runtime's limit: objects, and scratch.
 *
 * Scratch is a stack in the context. The core rewinds it after each slot returns, unless the slot's
 * comment says otherwise, so a plugin takes what it needs and an error path is a plain `return`. */
#ifndef TOISE_MEMORY_H
#define TOISE_MEMORY_H

#include <toise/runtime.h>

/* Refuses a job before it starts if `bytes` more do not fit in the limit. The message reads
 * "<job> needs 298 GB, but the memory limit is 19 GB: <advice>". */
TOISE_API toise_status toise_require_memory(toise_context *context, double bytes, const char *job,
                                            const char *advice);

/* ---- Scratch ---- */

/* Zeroed room for `count` items, aligned to 64 bytes. NULL, with the error set, means
 * TOISE_NO_MEMORY. A count of 0 gives a valid pointer. */
TOISE_API void *toise_scratch(toise_context *context, int64_t count, size_t item_size);

/* The same, not zeroed: for tiles that are written before they are read. */
TOISE_API void *toise_scratch_raw(toise_context *context, int64_t count, size_t item_size);

/* Points `pointer` at `count` zeroed items of scratch, or returns from the calling function. */
#define TOISE_SCRATCH(context, pointer, count)                                                     \
    TOISE_TRY(((pointer) = (__typeof__(pointer))toise_scratch(context, count,                      \
                                                              sizeof(__typeof__(*(pointer)))))     \
                  ? TOISE_OK                                                                       \
                  : TOISE_NO_MEMORY)

/* The numbers from 0 to count - 1, in scratch. */
static inline toise_status toise_scratch_range(toise_context *context, int64_t count,
                                               int64_t **range)
{
    TOISE_SCRATCH(context, *range, count);
    for (int64_t i = 0; i < count; i++) {
        (*range)[i] = i;
    }
    return TOISE_OK;
}

/* Formats a string in scratch. Numbers have a decimal point in any locale. */
TOISE_API toise_status toise_sprintf(toise_context *context, const char **text, const char *format,
                                     ...) TOISE_PRINTF(3, 4);

/* Takes over a reference, and releases it when scratch is rewound, or at once on failure. */
TOISE_API toise_status toise_hold(toise_context *context, const void *object);

/* The same for the two results of one call. Neither leaks if it fails. */
static inline toise_status toise_hold_both(toise_context *context, const void *first,
                                           const void *second)
{
    const toise_status held = toise_hold(context, first);
    TOISE_TRY(toise_hold(context, second));
    return held;
}

/* Makes `call`, which writes a new reference to `object`, and holds that; or returns from the
 * calling function. `TOISE_HOLD(context, map, toise_map_new(context, &map));` */
#define TOISE_HOLD(context, object, call)                                                          \
    do {                                                                                           \
        TOISE_TRY(call);                                                                           \
        TOISE_TRY(toise_hold(context, object));                                                    \
    } while (0)

typedef struct {
    int64_t position;
} toise_mark;

TOISE_API toise_mark toise_scratch_mark(const toise_context *context);

/* Frees the scratch, and releases the objects held, since `mark`. Returns `status`, so that
 * `return toise_rewind(context, mark, work(context));` cleans up after any outcome. */
TOISE_API toise_status toise_rewind(toise_context *context, toise_mark mark, toise_status status);

/* ---- Objects of your own ---- */

/* A zeroed block for toise_retain and toise_release. `destroy`, which may be NULL, runs before it
 * is freed. NULL, with the error set, means TOISE_NO_MEMORY. */
TOISE_API void *toise_object_new(toise_context *context, int64_t count, size_t item_size,
                                 void (*destroy)(void *object));

/* Resizes a block that has one reference, as realloc does: new bytes are not zeroed, NULL makes a
 * new block, and a failure leaves the old one. */
TOISE_API void *toise_object_resize(toise_context *context, void *object, int64_t count,
                                    size_t item_size);

#endif
