/* Shares a pass over a long array among the context's threads. */
#ifndef TOISE_SPANS_H
#define TOISE_SPANS_H

#include <toise/runtime.h>

/* Works on the items from `first` to before `end`. It cannot fail, and takes no scratch. */
typedef void (*toise_span_task)(const void *state, const toise_context *context, int64_t first,
                                int64_t end);

/* Covers `count` items with spans, for a task that spends a few operations on each item and treats
 * each by itself. A short array stays on this thread. */
TOISE_API void toise_run_spans(toise_context *context, int64_t count, toise_span_task task,
                               const void *state);

#endif
