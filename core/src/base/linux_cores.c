/* The cores of the process. They are those of the calling thread, unless OpenMP has bound it.
 *
 * Linux keeps a set of cores for each thread, and a new thread inherits its maker's. When asked to
 * bind threads, an OpenMP runtime narrows the main thread's set to one core, and GNU's does so as
 * soon as it is loaded. Only that runtime then knows what the process had been given. */
#include "base/system.h"

#include <dlfcn.h>
#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_CORES = 8192 }; /* The most that Linux allows. */

typedef struct {
    cpu_set_t bits[MOST_CORES / CPU_SETSIZE];
} core_set;

/* Written once, before any call can read it. */
static core_set cores_at_load;

static bool openmp_binds_threads(void)
{
    const char *bind = getenv("OMP_PROC_BIND");
    if (bind) {
        return strcasecmp(bind, "false") != 0;
    }
    return getenv("OMP_PLACES") || getenv("GOMP_CPU_AFFINITY") || getenv("KMP_AFFINITY");
}

/* Adds the cores of all the "places" among which a loaded OpenMP runtime shares its threads. */
static void add_places(void *openmp, core_set *cores)
{
    int (*count_places)(void) = NULL;
    int (*count_cores)(int place) = NULL;
    void (*list_cores)(int place, int *ids) = NULL;
    *(void **)&count_places = dlsym(openmp, "omp_get_num_places");
    *(void **)&count_cores = dlsym(openmp, "omp_get_place_num_procs");
    *(void **)&list_cores = dlsym(openmp, "omp_get_place_proc_ids");
    int *ids = count_places && count_cores && list_cores ? calloc(MOST_CORES, sizeof *ids) : NULL;
    for (int place = 0; ids && place < count_places(); place++) {
        list_cores(place, ids);
        for (int i = count_cores(place) - 1; i >= 0; i--) {
            CPU_SET_S(ids[i], sizeof *cores, cores->bits);
        }
    }
    free(ids);
}

/* A runtime that is loaded later has not bound anything yet. One that came earlier is found among
 * the mapped files, since Python's wheels load it privately, under names like libgomp-1a2b.so. */
__attribute__((constructor)) static void note_cores(void)
{
    sched_getaffinity(0, sizeof cores_at_load, cores_at_load.bits);
    FILE *maps = openmp_binds_threads() ? fopen("/proc/self/maps", "re") : NULL;
    if (!maps) {
        return;
    }
    char line[PATH_MAX];
    while (fgets(line, sizeof line, maps)) {
        line[strcspn(line, "\n")] = '\0';
        const bool is_gnu_openmp = strstr(line, " r-xp ") && strstr(line, "/libgomp");
        void *openmp = is_gnu_openmp ? dlopen(strchr(line, '/'), RTLD_LAZY | RTLD_NOLOAD) : NULL;
        if (openmp) {
            add_places(openmp, &cores_at_load);
            dlclose(openmp);
        }
    }
    fclose(maps);
}

static bool read_cores(core_set *cores)
{
    if (sched_getaffinity(0, sizeof *cores, cores->bits) != 0) {
        return false;
    }
    if (openmp_binds_threads()) {
        CPU_OR_S(sizeof *cores, cores->bits, cores->bits, cores_at_load.bits);
    }
    return true;
}

int system_cores(void)
{
    core_set cores;
    return read_cores(&cores) ? CPU_COUNT_S(sizeof cores, cores.bits)
                              : (int)sysconf(_SC_NPROCESSORS_ONLN);
}

void system_unbind(pthread_t thread)
{
    core_set cores;
    if (openmp_binds_threads() && read_cores(&cores)) {
        pthread_setaffinity_np(thread, sizeof cores, cores.bits);
    }
}
