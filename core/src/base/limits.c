/* A runtime's limits: threads, memory and the instruction set. */
#include "base/context.h"
#include "base/system.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { MOST_THREADS = 1024 };

static const char *const isa_names[] = {"reference", "baseline", "avx2", "avx512"};

static toise_isa best_isa(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2")) {
        return TOISE_ISA_BASELINE;
    }
    const bool wide = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw");
    return wide ? TOISE_ISA_AVX512 : TOISE_ISA_AVX2;
#else
    return TOISE_ISA_BASELINE;
#endif
}

/* The limits of ulimit are each process's own, so they are not divided. */
static int64_t default_memory(long processes)
{
    double bytes = system_shared_memory() / (double)processes;
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0) {
        bytes = fmin(bytes, (double)limit.rlim_cur);
    }
    if (getrlimit(RLIMIT_DATA, &limit) == 0) {
        bytes = fmin(bytes, (double)limit.rlim_cur);
    }
    return (int64_t)(0.8 * bytes);
}

/* Job schedulers set OpenMP's variables for any threaded program. Of a list, the first counts. */
static long threads_from(const char *variable, long otherwise)
{
    const char *text = getenv(variable);
    const long threads = text ? strtol(text, NULL, 10) : 0;
    return threads < 1 ? otherwise : threads < MOST_THREADS ? threads : MOST_THREADS;
}

static int default_threads(void)
{
    const long cores = (long)fmax(1, fmin(system_cores(), ceil(system_core_quota())));
    const long wanted = threads_from("OMP_NUM_THREADS", cores);
    const long allowed = threads_from("OMP_THREAD_LIMIT", MOST_THREADS);
    return (int)(wanted < allowed ? wanted : allowed);
}

static bool set_threads(toise_runtime *runtime, const char *text)
{
    char *end = NULL;
    const long threads = strtol(text, &end, 10);
    if (*end != '\0' || threads < 1 || threads > MOST_THREADS) {
        return false;
    }
    runtime->threads = (int)threads;
    return true;
}

static bool set_memory(toise_runtime *runtime, const char *text)
{
    static const char units[] = "kKmMgGtT";
    char *end = NULL;
    double bytes = strtod_l(text, &end, runtime->c_locale);
    end += strspn(end, " ");
    const char *unit = *end ? strchr(units, *end) : NULL;
    if (unit) {
        bytes = ldexp(bytes, 10 * (1 + (int)(unit - units) / 2));
        end += end[1] == 'i' ? 2 : 1;
    }
    if ((*end != '\0' && strcasecmp(end, "B") != 0) || !(bytes >= 1 && bytes <= 1e18)) {
        return false;
    }
    runtime->memory_limit = (int64_t)bytes;
    return true;
}

static bool set_processes(toise_runtime *runtime, const char *text)
{
    char *end = NULL;
    const long processes = strtol(text, &end, 10);
    if (*end != '\0' || processes < 1) {
        return false;
    }
    runtime->memory_limit = default_memory(processes);
    return true;
}

static bool set_isa(toise_runtime *runtime, const char *text)
{
    for (toise_isa isa = TOISE_ISA_REFERENCE; isa <= best_isa(); isa++) {
        if (strcmp(text, isa_names[isa]) == 0) {
            runtime->isa = isa;
            return true;
        }
    }
    return false;
}

typedef struct {
    const char *name;
    const char *variable;
    bool (*set)(toise_runtime *runtime, const char *text);
    const char *expected;
} limit;

static const limit limits[] = {
    {"threads", NULL, set_threads, "a whole number from 1 to 1024"},
    {"memory", "TOISE_MEMORY", set_memory, "a size such as 512M or 8G"},
    {"processes", NULL, set_processes, "a whole number from 1"},
    {"isa", "TOISE_ISA", set_isa, "reference, baseline, or avx2 or avx512 if the processor has it"},
    {0},
};

/* Applies every variable that it can, and returns one that it cannot, or NULL. */
static const limit *apply_environment(toise_runtime *runtime)
{
    const limit *refused = NULL;
    for (const limit *each = limits; each->name; each++) {
        const char *text = each->variable ? getenv(each->variable) : NULL;
        if (text && *text && !each->set(runtime, text)) {
            refused = each;
        }
    }
    return refused;
}

void limits_set_defaults(toise_runtime *runtime)
{
    runtime->threads = default_threads();
    runtime->memory_limit = default_memory(1);
    runtime->isa = best_isa();
    apply_environment(runtime);
}

toise_status toise_configure_from_environment(toise_context *context)
{
    const limit *refused = apply_environment(context->runtime);
    return refused ? TOISE_FAIL(context, TOISE_INVALID, "%s must be %s, not \"%s\"",
                                refused->variable, refused->expected, getenv(refused->variable))
                   : TOISE_OK;
}

toise_status toise_configure(toise_context *context, const char *name, const char *text)
{
    for (const limit *each = limits; each->name; each++) {
        if (strcmp(name, each->name) == 0) {
            return each->set(context->runtime, text)
                       ? TOISE_OK
                       : TOISE_FAIL(context, TOISE_INVALID, "%s must be %s, not \"%s\"", name,
                                    each->expected, text);
        }
    }
    return TOISE_FAIL(context, TOISE_INVALID,
                      "unknown limit \"%s\": the limits are threads, memory, processes and isa",
                      name);
}

int toise_threads(const toise_context *context)
{
    return context->scope.threads > 0 ? context->scope.threads : context->runtime->threads;
}

int64_t toise_memory_limit(const toise_context *context)
{
    return context->runtime->memory_limit;
}

int64_t toise_memory_used(const toise_context *context)
{
    return atomic_load(&context->runtime->memory_used);
}

toise_isa toise_instruction_set(const toise_context *context)
{
    return context->runtime->isa;
}

const char *toise_isa_name(toise_isa isa)
{
    return (unsigned)isa <= TOISE_ISA_AVX512 ? isa_names[isa] : "unknown";
}
