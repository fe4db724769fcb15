/* What every other header needs: versions, statuses and reference counting.
 *
 * Conventions of the whole API:
 * - A call that can fail takes a context first, returns a status, and leaves a message in the
 *   context. Its results come last, and are untouched or NULL after a failure.
 * - Arguments are borrowed. An object returned through a `**` argument is a new reference, which
 *   the caller releases. An object returned by a getter is borrowed from its owner.
 * - Indices start at 0 in C. In options, reports and messages, which users read, they start at 1.
 * - Only a struct that starts with `size`, or says so, may gain fields. Whoever makes one zeroes it
 *   and sets `size` to its sizeof; the library reads the fields that an older one lacks as zero. */
#ifndef TOISE_BASE_H
#define TOISE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TOISE_VERSION "2.0.0"

/* A plugin loads if its major number is the library's, and its minor number, which counts
 * additions, is no higher than the library's. */
#define TOISE_ABI_MAJOR 2
#define TOISE_ABI_MINOR 0

#ifdef __cplusplus
#define TOISE_API extern "C" __attribute__((visibility("default")))
#else
#define TOISE_API extern __attribute__((visibility("default")))
#endif

/* A function that only the library itself calls, as when the kit calls the core. It is not
 * exported, and may change in any release. */
#define TOISE_INTERNAL extern __attribute__((visibility("hidden")))

#define TOISE_PRINTF(text, first) __attribute__((format(printf, text, first)))

typedef enum {
    TOISE_OK = 0,
    TOISE_INVALID,    /* Bad data, a bad option, or parts that do not fit together. */
    TOISE_NO_MEMORY,  /* Past the runtime's limit, or the system's. */
    TOISE_DOMAIN,     /* Outside a function's domain: a line search backs off. */
    TOISE_CANCELLED,  /* The host asked to stop. */
    TOISE_FILE,       /* A file could not be opened, read or written. */
    TOISE_BAD_PLUGIN, /* A plugin is missing, or broke its contract. */
} toise_status;

/* Returns from the calling function if `call` fails. */
#define TOISE_TRY(call)                                                                            \
    do {                                                                                           \
        const toise_status toise_tried = (call);                                                   \
        if (toise_tried != TOISE_OK) {                                                             \
            return toise_tried;                                                                    \
        }                                                                                          \
    } while (0)

typedef struct toise_context toise_context;

/* These are objects. Each is counted, and keeps alive the runtime that it was made in. */
typedef struct toise_runtime toise_runtime;
typedef struct toise_array toise_array;
typedef struct toise_list toise_list;
typedef struct toise_map toise_map;
typedef struct toise_data toise_data;
typedef struct toise_part toise_part;
typedef struct toise_model toise_model;

/* The version of the library that is running. */
TOISE_API const char *toise_version(void);

/* Adds a reference to any object and returns it. Any thread; NULL is allowed. */
TOISE_API void *toise_retain(const void *object);

/* Drops a reference; the last one frees the object. Any thread; NULL is allowed. */
TOISE_API void toise_release(const void *object);

/* Copies a struct that starts with `size`, and may come from a program built for another release,
 * to one of `size` bytes. Fields that `from` lacks become zero. */
TOISE_API void toise_copy_sized(void *to, size_t size, const void *from);

/* Seconds on a steady clock, from an arbitrary origin. */
TOISE_API double toise_clock(void);

/* The nearest number to `value` within the bounds. NaN gives `least`, and if the bounds cross,
 * `greatest` wins. */
static inline double toise_clamp(double value, double least, double greatest)
{
    const double raised = value > least ? value : least;
    return raised < greatest ? raised : greatest;
}

#endif
