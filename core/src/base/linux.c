/* Containers and job schedulers set their limits on a control group, of version 1 or 2. */
#include "base/system.h"

#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The number in a control group's file, over the second if it has two. "max", -1 and a missing file
 * all mean that there is no limit. */
static double read_limit(const char *controller, const char *group, const char *name)
{
    char path[PATH_MAX];
    const int length =
        snprintf(path, sizeof path, "/sys/fs/cgroup/%s%s/%s", controller, group, name);
    FILE *file = length < PATH_MAX ? fopen(path, "re") : NULL;
    if (!file) {
        return INFINITY;
    }
    char line[64];
    char *rest = NULL;
    const long long limit = fgets(line, sizeof line, file) ? strtoll(line, &rest, 10) : 0;
    fclose(file);
    return limit > 0 ? (double)limit / fmax(1, (double)strtoll(rest, NULL, 10)) : INFINITY;
}

static double memory_limit(bool version_2, const char *group)
{
    return version_2 ? read_limit("", group, "memory.max")
                     : read_limit("memory", group, "memory.limit_in_bytes");
}

static double cpu_limit(bool version_2, const char *group)
{
    if (version_2) {
        return read_limit("", group, "cpu.max");
    }
    const double period = read_limit("cpu", group, "cpu.cfs_period_us");
    return isfinite(period) ? read_limit("cpu", group, "cpu.cfs_quota_us") / period : INFINITY;
}

static bool is_listed(const char *name, char *names)
{
    for (const char *each = strsep(&names, ","); each; each = strsep(&names, ",")) {
        if (strcmp(each, name) == 0) {
            return true;
        }
    }
    return false;
}

/* The least limit of this process's group and those above it. The file's lines are
 * "ID:CONTROLLERS:GROUP", and version 2 lists no controllers. */
static double least_limit(const char *controller, double (*limit_of)(bool, const char *))
{
    double limit = INFINITY;
    FILE *file = fopen("/proc/self/cgroup", "re");
    char line[PATH_MAX];
    while (file && fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        char *group = line;
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        const bool version_2 = group && controllers[0] == '\0';
        if (!group || group[0] != '/' || !(version_2 || is_listed(controller, controllers))) {
            continue;
        }
        for (; group[strspn(group, "/")] != '\0'; group = dirname(group)) {
            limit = fmin(limit, limit_of(version_2, group));
        }
        limit = fmin(limit, limit_of(version_2, ""));
    }
    if (file) {
        fclose(file);
    }
    return limit;
}

double system_core_quota(void)
{
    return least_limit("cpu", cpu_limit);
}

double system_shared_memory(void)
{
    return fmin((double)sysconf(_SC_PHYS_PAGES) * getpagesize(),
                least_limit("memory", memory_limit));
}

void system_use_huge_pages(void *block, size_t bytes)
{
    const size_t before = (uintptr_t)block % (size_t)getpagesize();
    madvise((char *)block - before, bytes + before, MADV_HUGEPAGE);
}
