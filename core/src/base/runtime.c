/* Making a runtime, and what the library learns of its process when it is loaded. */
#include "base/runtime.h"

#include "plugins/registry.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Written once, before any call can read it. */
static char prefix[PATH_MAX];

/* At load, because the library's path may be relative to a folder that the host then leaves. */
__attribute__((constructor)) static void on_load(void)
{
    Dl_info library;
    if (dladdr(prefix, &library) && realpath(library.dli_fname, prefix)) {
        dirname(dirname(prefix));
    }
}

const char *toise_prefix(const toise_context *context)
{
    return prefix;
}

const char *toise_version(void)
{
    return TOISE_VERSION;
}

double toise_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void destroy(void *object)
{
    toise_runtime *runtime = object;
    registry_free(runtime->plugins);
    if (runtime->c_locale) {
        freelocale(runtime->c_locale);
    }
}

toise_status toise_runtime_new(toise_runtime **runtime)
{
    toise_runtime *made = object_new_alone(sizeof *made, destroy);
    if (!made) {
        return TOISE_NO_MEMORY;
    }
    made->c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!made->c_locale) {
        toise_release(made);
        return TOISE_NO_MEMORY;
    }
    limits_set_defaults(made);
    *runtime = made;
    return TOISE_OK;
}

void toise_copy_sized(void *to, size_t size, const void *from)
{
    size_t given;
    memcpy(&given, from, sizeof given);
    memset(to, 0, size);
    memcpy(to, from, given < size ? given : size);
    memcpy(to, &size, sizeof size);
}
