/* Makes allocations fail, for the one test program that includes this file.
 *
 * It stands in for malloc, calloc and realloc, and fails only the calls that come from toise, Lua
 * and the formats' libraries. It also stands in for toise_scratch, since most requests for scratch
 * never reach malloc. One thread only. */
#ifndef TESTS_FAULTS_H
#define TESTS_FAULTS_H

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <toise/memory.h>
#include <toise/random.h>

/* These run before a sanitizer has started. */
#define STAND_IN __attribute__((visibility("default"), no_sanitize("address", "thread")))

enum { SITE_DEPTH = 10, SITE_ROOM = 1 << 18 };

static struct {
    bool armed;
    bool lasting;    /* After the first failure, all fail. */
    bool exhaustive; /* Otherwise each call stack fails once, however often a loop reaches it. */
    int64_t spared;  /* So many allocations succeed for certain. */
    int64_t count;
    int64_t failed; /* The number of the first that failed, or -1. */
    uint64_t sites[SITE_ROOM];
} faults;

static bool is_new_site(void)
{
    void *frames[SITE_DEPTH];
    const int depth = backtrace(frames, SITE_DEPTH);
    uint64_t site = faults.lasting;
    for (int i = 0; i < depth; i++) {
        site = toise_mix(site, (uintptr_t)frames[i]);
    }
    size_t slot = site % SITE_ROOM;
    while (faults.sites[slot] && faults.sites[slot] != site) {
        slot = (slot + 1) % SITE_ROOM;
    }
    const bool unseen = !faults.sites[slot];
    faults.sites[slot] = site;
    return unseen;
}

static bool is_in(void *caller, const char *library)
{
#if __GLIBC_MINOR__ >= 35
    struct dl_find_object object;
    return _dl_find_object(caller, &object) == 0 && strstr(object.dlfo_link_map->l_name, library);
#else
    Dl_info object;
    return dladdr(caller, &object) && strstr(object.dli_fname, library);
#endif
}

static bool is_fair_game(void *caller)
{
    static const char *const names[] = {"libtoise", "/toise/",    "liblua", "libzip",
                                        "libz.",    "libjansson", "libcsv"};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        if (is_in(caller, names[i])) {
            return true;
        }
    }
    return false;
}

static bool must_fail(void *caller)
{
    if (!is_fair_game(caller)) {
        return false;
    }
    const int64_t number = faults.count++;
    if (faults.failed < 0 && number >= faults.spared && (faults.exhaustive || is_new_site())) {
        faults.failed = number;
    }
    const bool failing = faults.failed == number || (faults.failed >= 0 && faults.lasting);
    errno = failing ? ENOMEM : errno;
    return failing;
}

#define MUST_FAIL() (faults.armed && must_fail(__builtin_return_address(0)))

/* The allocator behind: a sanitizer's if there is one, or else glibc's. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
__attribute__((weak)) void *__interceptor_malloc(size_t size);
__attribute__((weak)) void *__interceptor_calloc(size_t count, size_t size);
__attribute__((weak)) void *__interceptor_realloc(void *block, size_t size);

__attribute__((weak)) void __lsan_ignore_object(const void *block);

/* When libzip 1.7 has no memory for a layer of a source, it loses the state that it has just made
 * for that layer, up to 160 bytes. Nothing outside can free those, so the leak check passes over
 * that one block. */
static void *excuse_libzip(void *block, size_t size)
{
    static void *last;
    if (!block && last) {
        __lsan_ignore_object(last);
    }
    last = size <= 160 ? block : NULL;
    return block;
}

/* Other calls go straight through, since the leak check knows the loader by its return address. */
STAND_IN void *malloc(size_t size)
{
    if (__lsan_ignore_object && faults.armed && is_in(__builtin_return_address(0), "libzip")) {
        return excuse_libzip(MUST_FAIL() ? NULL : __interceptor_malloc(size), size);
    }
    return MUST_FAIL() ? NULL : (__interceptor_malloc ? __interceptor_malloc : __libc_malloc)(size);
}

STAND_IN void *calloc(size_t count, size_t size)
{
    return MUST_FAIL() ? NULL
                       : (__interceptor_calloc ? __interceptor_calloc : __libc_calloc)(count, size);
}

STAND_IN void *realloc(void *block, size_t size)
{
    return MUST_FAIL()
               ? NULL
               : (__interceptor_realloc ? __interceptor_realloc : __libc_realloc)(block, size);
}

typedef void *(*scratch_function)(toise_context *user, int64_t count, size_t item_size);

/* A request that fails is one for more than any machine has, so the library makes its own error. */
static void *take_scratch(const char *name, scratch_function *real, toise_context *user,
                          int64_t count, size_t item_size)
{
    if (!*real) {
        *(void **)real = dlsym(RTLD_NEXT, name);
    }
    return (*real)(user, count, item_size);
}

void *toise_scratch(toise_context *user, int64_t count, size_t item_size)
{
    static scratch_function real;
    const bool failing = MUST_FAIL();
    return take_scratch(__func__, &real, user, failing ? INT64_MAX : count,
                        failing ? 1 : item_size);
}

void *toise_scratch_raw(toise_context *user, int64_t count, size_t item_size)
{
    static scratch_function real;
    const bool failing = MUST_FAIL();
    return take_scratch(__func__, &real, user, failing ? INT64_MAX : count,
                        failing ? 1 : item_size);
}

#endif
