/* Runtimes, and the contexts through which threads use them.
 *
 * A runtime holds the plugins and the limits, and any number of threads may share it. A context
 * belongs to one thread at a time, and holds its error, scratch memory and random stream. */
#ifndef TOISE_RUNTIME_H
#define TOISE_RUNTIME_H

#include <toise/base.h>

/* Makes a runtime; release it with toise_release. Fails only with TOISE_NO_MEMORY. */
TOISE_API toise_status toise_runtime_new(toise_runtime **runtime);

/* Makes a context, which keeps the runtime alive. Fails only with TOISE_NO_MEMORY. */
TOISE_API toise_status toise_context_new(toise_runtime *runtime, toise_context **context);

/* Frees a context that no call is using. NULL is allowed. */
TOISE_API void toise_context_free(toise_context *context);

TOISE_API toise_runtime *toise_context_runtime(const toise_context *context);

/* The folder under which toise is installed: it holds lib/ and share/. */
TOISE_API const char *toise_prefix(const toise_context *context);

/* ---- Limits. They belong to the runtime; set them while no other thread is using it. ---- */

/* The instruction set of the tuned loops. REFERENCE is their plain C versions. */
typedef enum {
    TOISE_ISA_REFERENCE,
    TOISE_ISA_BASELINE,
    TOISE_ISA_AVX2,
    TOISE_ISA_AVX512,
} toise_isa;

/* Sets one limit from its text:
 * - "threads": a count. The default is OMP_NUM_THREADS, or else the cores that the affinity mask
 *   and the container's quota allow.
 * - "memory": bytes, or a size such as "512M" or "8G". The default is TOISE_MEMORY, or 80 % of
 *   what the process may use.
 * - "processes": how many processes share this machine or container. It sets the memory limit to
 *   80 % of one's share.
 * - "isa": "reference", "baseline", "avx2" or "avx512". The default is TOISE_ISA, or the best that
 *   the processor has. */
TOISE_API toise_status toise_configure(toise_context *context, const char *name, const char *text);

/* Applies TOISE_MEMORY and TOISE_ISA again. A new runtime ignores a value that it cannot use; this
 * call says what is wrong with it. */
TOISE_API toise_status toise_configure_from_environment(toise_context *context);

/* The threads that this context may use: 1 inside a parallel loop. */
TOISE_API int toise_threads(const toise_context *context);

TOISE_API int64_t toise_memory_limit(const toise_context *context);

/* The bytes that the runtime's objects and scratch memory hold now. */
TOISE_API int64_t toise_memory_used(const toise_context *context);

TOISE_API toise_isa toise_instruction_set(const toise_context *context);

/* The name that toise_configure takes. */
TOISE_API const char *toise_isa_name(toise_isa isa);

/* ---- Errors ---- */

/* The message of the last failure: one line, valid until the context's next failure. */
TOISE_API const char *toise_error(const toise_context *context);

/* Sets the message. Its arguments may include toise_error(context). */
TOISE_API void toise_set_error(toise_context *context, const char *format, ...) TOISE_PRINTF(2, 3);

/* `return TOISE_FAIL(context, TOISE_INVALID, "k is %d", k);` */
#define TOISE_FAIL(context, status, ...) (toise_set_error(context, __VA_ARGS__), (status))

/* Fails with TOISE_FILE and "cannot <action>: <errno's text>". */
TOISE_INTERNAL toise_status toise_fail_with_errno(toise_context *context, const char *action);

/* ---- Warnings, progress and cancelling ---- */

/* The host's callbacks. They run on the thread that called the library, and must return normally
 * without using the context. Any may be NULL. */
typedef struct {
    size_t size;
    void *host;
    /* A fit's warnings arrive when it ends, and stay in the model's report. */
    void (*warning)(void *host, const char *message);
    /* `done` of `total` steps of `task` are finished. Tasks may nest, and may end early. */
    void (*progress)(void *host, const char *task, int64_t done, int64_t total);
    /* Asked often during long work: true ends the call with TOISE_CANCELLED. */
    bool (*cancelled)(void *host);
} toise_callbacks;

/* Copies the callbacks; NULL removes them. */
TOISE_API void toise_set_callbacks(toise_context *context, const toise_callbacks *callbacks);

/* Tells the user of something that does not stop the work. A fit keeps each text once. */
TOISE_API toise_status toise_warn(toise_context *context, const char *format, ...)
    TOISE_PRINTF(2, 3);

/* Gives each string of a list to toise_warn. */
TOISE_INTERNAL toise_status toise_warn_all(toise_context *context, const toise_list *warnings);

/* From now on this context's warnings go to `list`, each text once, and not to the host or the
 * running fit. A fit started meanwhile is an inner one: only its report has its warnings. Returns
 * the list that had them before, or NULL; pass that to a second call to stop collecting. */
TOISE_INTERNAL toise_list *toise_collect_warnings(toise_context *context, toise_list *list);

/* Fails with TOISE_CANCELLED if the work should stop. Call it at least every half second. */
TOISE_API toise_status toise_poll(toise_context *context);

/* Reports progress, except from inside a parallel loop, and polls. */
TOISE_API toise_status toise_progress(toise_context *context, const char *task, int64_t done,
                                      int64_t total);

#endif
