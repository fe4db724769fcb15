/* A runtime's limits: threads, memory and the instruction set. */
#include "base/context.h"

#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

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

/* The limit in a control group's file: infinite if there is none. */
static double read_limit(const char *root, const char *group, const char *name)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s%s/%s", root, group, name);
    FILE *file = fopen(path, "re");
    if (!file) {
        return INFINITY;
    }
    char line[32];
    const long long bytes = fgets(line, sizeof line, file) ? strtoll(line, NULL, 10) : 0;
    fclose(file);
    return bytes > 0 ? (double)bytes : INFINITY;
}

/* Containers and job schedulers limit a process's control group, or one above it. */
static double control_group_limit(void)
{
    double limit = INFINITY;
    FILE *file = fopen("/proc/self/cgroup", "re");
    char line[PATH_MAX];
    while (file && fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        const bool unified = strncmp(line, "0::/", 4) == 0;
        if (!unified && !strstr(line, ":memory:/")) {
            continue;
        }
        for (char *group = strchr(line, '/');; group = dirname(group)) {
            limit = fmin(limit, unified ? read_limit("/sys/fs/cgroup", group, "memory.max")
                                        : read_limit("/sys/fs/cgroup/memory", group,
                                                     "memory.limit_in_bytes"));
            if (group[strspn(group, "/")] == '\0') {
                break;
            }
        }
    }
    if (file) {
        fclose(file);
    }
    return limit;
}

static double usable_memory(void)
{
    double bytes = fmin((double)sysconf(_SC_PHYS_PAGES) * getpagesize(), control_group_limit());
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0) {
        bytes = fmin(bytes, (double)limit.rlim_cur);
    }
    if (getrlimit(RLIMIT_DATA, &limit) == 0) {
        bytes = fmin(bytes, (double)limit.rlim_cur);
    }
    return bytes;
}

/* OpenBLAS hangs if it is promised more threads than OpenMP will give. */
static int allowed_threads(long threads)
{
    return (int)(threads < omp_get_thread_limit() ? threads : omp_get_thread_limit());
}

static bool set_threads(toise_runtime *runtime, const char *text)
{
    char *end = NULL;
    const long threads = strtol(text, &end, 10);
    if (*end != '\0' || threads < 1 || threads > MOST_THREADS) {
        return false;
    }
    runtime->threads = allowed_threads(threads);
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
    runtime->threads = allowed_threads(omp_get_max_threads());
    runtime->memory_limit = (int64_t)(0.8 * usable_memory());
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
                      "unknown limit \"%s\": the limits are threads, memory and isa", name);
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
