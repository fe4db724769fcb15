/* What OpenBLAS asks of the process, answered by toise instead (see cmake/OpenBLAS.cmake).
 *
 * Its own allocator is not safe from several threads, ends the process past 128 callers, and
 * retries for ever when the system refuses. Here each call borrows a work buffer from a table that
 * grows on demand. The first buffer is part of the library, so a call that can get no other waits
 * its turn for one, and no call can fail. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>
#include <time.h>

/* Twice what BLAS_MOST_ROWS needs. Only the few megabytes that calls touch ever take memory. */
enum { BUFFER_BYTES = 32 << 20, MOST_BUFFERS = 1024, CACHE_LINE = 64 };

static _Alignas(4096) char first_buffer[BUFFER_BYTES];

static struct {
    _Alignas(CACHE_LINE) _Atomic bool taken;
    char *buffer;
} slots[MOST_BUFFERS];

/* The slot that this thread holds, or held last: its buffer is likely still in the cache. This
 * model of thread-local storage allocates nothing on first use. */
static _Thread_local int own_slot __attribute__((tls_model("initial-exec")));

static bool try_slot(int slot)
{
    if (atomic_load(&slots[slot].taken) || atomic_exchange(&slots[slot].taken, true)) {
        return false;
    }
    own_slot = slot;
    return true;
}

static char *buffer_of(int slot)
{
    if (slot > 0 && !slots[slot].buffer) {
        void *mapped =
            mmap(NULL, BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        slots[slot].buffer = mapped == MAP_FAILED ? NULL : mapped;
    }
    return slot == 0 ? first_buffer : slots[slot].buffer;
}

void *blas_memory_alloc(int unused);
void blas_memory_free(void *buffer);

/* OpenBLAS holds one buffer at a time on each thread. */
void *blas_memory_alloc(int unused)
{
    for (;;) {
        bool found = try_slot(own_slot);
        for (int slot = 0; slot < MOST_BUFFERS && !found; slot++) {
            found = try_slot(slot);
        }
        if (found) {
            char *buffer = buffer_of(own_slot);
            if (buffer) {
                return buffer;
            }
            blas_memory_free(NULL);
        }
        own_slot = 0;
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    }
}

void blas_memory_free(void *buffer)
{
    atomic_store_explicit(&slots[own_slot].taken, false, memory_order_release);
}

/* The kernels for small products call malloc, for less than a buffer, and do not check it. */
void *blas_malloc(size_t bytes);
void blas_free(void *block);

void *blas_malloc(size_t bytes)
{
    return blas_memory_alloc(0);
}

void blas_free(void *block)
{
    blas_memory_free(block);
}

/* In a forked child, the threads that held buffers are gone. */
static void free_all_slots(void)
{
    for (int slot = 0; slot < MOST_BUFFERS; slot++) {
        if (slots[slot].taken) {
            slots[slot].taken = false;
        }
    }
}

/* Only a build for several processors has the first, and only a threaded build the second. */
__attribute__((weak)) void gotoblas_dynamic_init(void);
__attribute__((weak)) extern int blas_cpu_number;

void gotoblas_init(void);
void gotoblas_quit(void);

/* OpenBLAS's constructor. Its own would read the host's settings, and might start threads. */
void gotoblas_init(void)
{
    if (gotoblas_dynamic_init) {
        gotoblas_dynamic_init();
    }
    if (&blas_cpu_number) {
        blas_cpu_number = 1;
    }
    pthread_atfork(NULL, NULL, free_all_slots);
}

/* Its destructor would pull the kernels from under threads that work on while the process exits. */
void gotoblas_quit(void)
{
}

/* LAPACK's handler of bad arguments, which would print. Its callers return an error as well. */
void xerbla_(const char *routine, const int *argument, size_t length);

void xerbla_(const char *routine, const int *argument, size_t length)
{
}

/* Fortran's a // b: all that LAPACK needs of libgfortran. */
void blas_concatenate(size_t length, char *to, size_t a_length, const char *a, size_t b_length,
                      const char *b);

void blas_concatenate(size_t length, char *to, size_t a_length, const char *a, size_t b_length,
                      const char *b)
{
    for (size_t i = 0; i < length; i++) {
        to[i] = (char)(i < a_length ? a[i] : i - a_length < b_length ? b[i - a_length] : ' ');
    }
}
