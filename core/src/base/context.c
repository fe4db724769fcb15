/* A context's life, and what it tells the host: errors, warnings and progress. */
#include "base/context.h"

#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <toise/checking.h>

/* A fit keeps this many distinct warnings, and drops the later ones. */
enum { MOST_WARNINGS = 100 };

toise_status toise_context_new(toise_runtime *runtime, toise_context **context)
{
    toise_context *made = calloc(1, sizeof *made);
    if (!made) {
        return TOISE_NO_MEMORY;
    }
    made->runtime = toise_retain(runtime);
    made->scope.stream = toise_random_from(1);
    made->scope.effort = 1;
    *context = made;
    return TOISE_OK;
}

void toise_context_free(toise_context *context)
{
    while (context) {
        toise_context *next = context->next;
        pool_free(context->pool);
        scratch_free(context);
        toise_release(context->runtime);
        free(context);
        context = next;
    }
}

toise_runtime *toise_context_runtime(const toise_context *context)
{
    return context->runtime;
}

toise_random *toise_stream(toise_context *context)
{
    return &context->scope.stream;
}

void **toise_checking(toise_context *context)
{
    return &context->checking;
}

const char *toise_error(const toise_context *context)
{
    return context->error;
}

/* Control characters in users' text must neither break the line nor drive a terminal. */
TOISE_PRINTF(3, 0)
static void format_line(const toise_context *context, char line[ERROR_SIZE], const char *format,
                        va_list arguments)
{
    line[0] = '\0';
    text_format(context, line, ERROR_SIZE, format, arguments);
    for (char *c = line; *c; c++) {
        if ((unsigned char)*c < ' ') {
            *c = ' ';
        }
    }
}

void toise_set_error(toise_context *context, const char *format, ...)
{
    char line[ERROR_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_line(context, line, format, arguments);
    va_end(arguments);
    memcpy(context->error, line, strlen(line) + 1);
}

void toise_set_callbacks(toise_context *context, const toise_callbacks *callbacks)
{
    const toise_callbacks none = {0};
    toise_copy_sized(&context->callbacks, sizeof none, callbacks ? callbacks : &none);
}

toise_status warnings_add(toise_context *context, toise_list *warnings, const char *message)
{
    const int64_t count = toise_list_count(warnings);
    for (int64_t i = 0; i < count; i++) {
        if (toise_is_word(toise_list_get(warnings, i), message)) {
            return TOISE_OK;
        }
    }
    return count < MOST_WARNINGS ? toise_list_add(context, warnings, toise_string(message))
                                 : TOISE_OK;
}

toise_status toise_fail_with_errno(toise_context *context, const char *action)
{
    char room[128];
    return TOISE_FAIL(context, TOISE_FILE, "cannot %s: %s", action,
                      strerror_r(errno, room, sizeof room));
}

toise_list *toise_collect_warnings(toise_context *context, toise_list *list)
{
    toise_list *outer = context->scope.warnings;
    context->scope.warnings = list;
    return outer;
}

toise_status toise_warn_all(toise_context *context, const toise_list *warnings)
{
    for (int64_t i = 0; i < toise_list_count(warnings); i++) {
        const toise_value message = toise_list_get(warnings, i);
        if (message.type == TOISE_STRING) {
            TOISE_TRY(toise_warn(context, "%s", message.string));
        }
    }
    return TOISE_OK;
}

toise_status toise_warn(toise_context *context, const char *format, ...)
{
    char line[ERROR_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_line(context, line, format, arguments);
    va_end(arguments);
    if (context->scope.warnings) {
        return warnings_add(context, context->scope.warnings, line);
    }
    if (context->team) {
        return team_warn(context, line);
    }
    if (context->callbacks.warning) {
        context->callbacks.warning(context->callbacks.host, line);
    }
    return TOISE_OK;
}

toise_status toise_poll(toise_context *context)
{
    if (context->team) {
        return team_poll(context);
    }
    if (context->callbacks.cancelled && context->callbacks.cancelled(context->callbacks.host)) {
        return TOISE_FAIL(context, TOISE_CANCELLED, "interrupted");
    }
    return TOISE_OK;
}

toise_status toise_progress(toise_context *context, const char *task, int64_t done, int64_t total)
{
    if (context->callbacks.progress && !context->scope.in_loop) {
        context->callbacks.progress(context->callbacks.host, task, done, total);
    }
    return toise_poll(context);
}
