/* What OpenBLAS asks of the process, answered by toise instead (see cmake/OpenBLAS.cmake).
 *
 * Its own allocator is not safe from several threads, ends the process past 128 callers, and
 * retries for ever when the system refuses. Here each call borrows a work buffer from a table that
 * grows on demand. The first buffer is part of the library, so a call that can get no other waits
 * its turn for one, and no call can fail. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

/* Twice what BLAS_MOST_ROWS needs. Only the few megabytes that calls touch ever take memory. */
enum { BUFFER_BYTES = 32 << 20, MOST_BUFFERS = 1024, CACHE_LINE = 64 };

static _Alignas(4096) char first_buffer[BUFFER_BYTES];

typedef struct {
    _Alignas(CACHE_LINE) _Atomic bool taken;
    char *_Atomic buffer;
} slot;

static slot slots[MOST_BUFFERS];

/* Each thread remembers the slot that it took last, whose buffer is likely still in its cache. It
 * is only a hint. A _Thread_local would end the process if there were no memory for it. */
static pthread_key_t last_slot;
static bool has_key;

static slot *likely_slot(void)
{
    slot *last = has_key ? pthread_getspecific(last_slot) : NULL;
    return last ? last : slots;
}

static bool take(slot *each)
{
    return !atomic_load(&each->taken) && !atomic_exchange(&each->taken, true);
}

/* NULL if there is none now. */
static char *take_any_buffer(void)
{
    slot *each = slots;
    while (!take(each)) {
        if (++each == slots + MOST_BUFFERS) {
            return NULL;
        }
    }
    if (!each->buffer) {
        void *mapped =
            mmap(NULL, BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (mapped == MAP_FAILED) {
            each->taken = false;
            return NULL;
        }
        each->buffer = mapped;
    }
    if (has_key) {
        pthread_setspecific(last_slot, each);
    }
    return each->buffer;
}

void *blas_memory_alloc(int unused);
void blas_memory_free(void *buffer);

/* OpenBLAS holds one buffer at a time on each thread, so waiting for one cannot deadlock. */
void *blas_memory_alloc(int unused)
{
    slot *last = likely_slot();
    char *buffer = take(last) ? last->buffer : take_any_buffer();
    while (!buffer) {
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
        buffer = take_any_buffer();
    }
    return buffer;
}

/* False if the block is none of the buffers. */
static bool give_back(const void *block)
{
    slot *owner = likely_slot();
    for (int i = 0; owner->buffer != block; i++) {
        if (i == MOST_BUFFERS) {
            return false;
        }
        owner = &slots[i];
    }
    atomic_store_explicit(&owner->taken, false, memory_order_release);
    return true;
}

void blas_memory_free(void *buffer)
{
    give_back(buffer);
}

/* Some kernels call malloc and do not check it, so they get a buffer whenever one is large enough.
 * Only the kernel for Arm's SME asks for more: a copy of a whole operand. */
void *blas_malloc(size_t bytes);
void blas_free(void *block);

void *blas_malloc(size_t bytes)
{
    return bytes <= BUFFER_BYTES ? blas_memory_alloc(0) : malloc(bytes);
}

void blas_free(void *block)
{
    if (block && !give_back(block)) {
        free(block);
    }
}

/* In a forked child, the threads that held buffers are gone. */
static void free_all_slots(void)
{
    for (int i = 0; i < MOST_BUFFERS; i++) {
        if (slots[i].taken) {
            slots[i].taken = false;
        }
    }
}

/* Chooses the kernels for this processor, or for the one that OPENBLAS_CORETYPE names. */
void gotoblas_dynamic_init(void);

/* Only a threaded build has this. Unless it is hidden, the loader finds the host's instead. */
__attribute__((weak, visibility("hidden"))) extern int blas_cpu_number;

void gotoblas_init(void);
void gotoblas_quit(void);

/* OpenBLAS's constructor. Its own would read the host's thread settings, and start threads. */
void gotoblas_init(void)
{
    gotoblas_dynamic_init();
    if (&blas_cpu_number) {
        blas_cpu_number = 1;
    }
    slots[0].buffer = first_buffer;
    has_key = pthread_key_create(&last_slot, NULL) == 0;
    pthread_atfork(NULL, NULL, free_all_slots);
}

/* Its destructor would pull the kernels from under threads that work on while the process exits. */
void gotoblas_quit(void)
{
}

/* The pthreads build looks for this too, and would otherwise find the host's OpenMP. */
int omp_in_parallel(void);

int omp_in_parallel(void)
{
    return 0;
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
