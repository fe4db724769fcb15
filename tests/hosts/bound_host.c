/* For environment_test.lua: loads two libraries in order, of which one is toise. Prints the cores
 * of its own thread, those of a thread that toise started, and toise's default number of threads.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <toise/parallel.h>
#include <toise/runtime.h>
#include <unistd.h>

#define CALL(name) (__extension__(__typeof__(&(name))) dlsym(library, #name))

static int cores_of(pid_t thread)
{
    cpu_set_t cores;
    return sched_getaffinity(thread, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 0;
}

static int cores_of_the_other_thread(void)
{
    int cores = 0;
    DIR *threads = opendir("/proc/self/task");
    for (const struct dirent *each = readdir(threads); each; each = readdir(threads)) {
        const pid_t thread = (pid_t)strtol(each->d_name, NULL, 10);
        if (thread > 0 && thread != getpid()) {
            cores = cores_of(thread);
        }
    }
    closedir(threads);
    return cores;
}

static toise_status do_nothing(void *state, toise_context *context, int64_t index)
{
    return TOISE_OK;
}

int main(int count, char **paths)
{
    void *first = dlopen(paths[1], RTLD_NOW);
    void *second = dlopen(paths[2], RTLD_NOW);
    void *library = first && dlsym(first, "toise_version") ? first : second;
    toise_runtime *runtime = NULL;
    toise_context *context = NULL;
    if (!first || !second || CALL(toise_runtime_new)(&runtime) ||
        CALL(toise_context_new)(runtime, &context)) {
        return 1;
    }
    const int threads = CALL(toise_threads)(context);
    const double enough_work_for_threads = 1e12;
    if (CALL(toise_configure)(context, "threads", "2") ||
        CALL(toise_parallel)(context, 2, enough_work_for_threads, do_nothing, NULL)) {
        return 1;
    }
    printf("%d %d %d\n", cores_of(0), cores_of_the_other_thread(), threads);
    return 0;
}
