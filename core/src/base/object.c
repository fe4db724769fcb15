/* Reference-counted blocks, and the memory budget. */
#include "base/context.h"
#include "base/system.h"
#include "base/text.h"

#include <stdlib.h>

/* The header of every object. With malloc's own 16 bytes, its 48 align a large block's content to a
 * cache line. */
typedef struct {
    _Atomic int64_t references;
    toise_runtime *runtime;
    void (*destroy)(void *object);
    int64_t bytes;
    int64_t padding[2];
} header;

/* From this size on, page faults cost more than huge pages waste. */
enum { HUGE_BLOCK = 4 << 20 };

static header *header_of(const void *object)
{
    return (header *)object - 1;
}

static toise_status refuse(toise_context *context, double bytes, const char *job,
                           const char *advice)
{
    const double limit = (double)toise_memory_limit(context);
    const double used = (double)toise_memory_used(context);
    if (bytes <= limit) {
        return TOISE_FAIL(context, TOISE_NO_MEMORY,
                          "%s needs %s, but the memory limit is %s, and %s are in use: %s", job,
                          text_of_bytes(context, bytes).text, text_of_bytes(context, limit).text,
                          text_of_bytes(context, used).text, advice);
    }
    return TOISE_FAIL(context, TOISE_NO_MEMORY, "%s needs %s, but the memory limit is %s: %s", job,
                      text_of_bytes(context, bytes).text, text_of_bytes(context, limit).text,
                      advice);
}

toise_status toise_require_memory(toise_context *context, double bytes, const char *job,
                                  const char *advice)
{
    const double room = (double)(toise_memory_limit(context) - toise_memory_used(context));
    return bytes <= room ? TOISE_OK : refuse(context, bytes, job, advice);
}

toise_status budget_reserve(toise_context *context, int64_t count, size_t item_size, int64_t *bytes)
{
    toise_runtime *runtime = context->runtime;
    const double wanted = (double)(uint64_t)count * (double)item_size;
    if (wanted <= (double)runtime->memory_limit) {
        *bytes = count * (int64_t)item_size;
        if (atomic_fetch_add(&runtime->memory_used, *bytes) + *bytes <= runtime->memory_limit) {
            return TOISE_OK;
        }
        budget_return(runtime, *bytes);
    }
    refuse(context, wanted, "an array", "use less data, or raise TOISE_MEMORY");
    return TOISE_NO_MEMORY;
}

void budget_return(toise_runtime *runtime, int64_t bytes)
{
    atomic_fetch_sub(&runtime->memory_used, bytes);
}

static void *exhausted(toise_context *context, size_t bytes)
{
    toise_set_error(context, "the system has no memory left for %s more",
                    text_of_bytes(context, (double)bytes).text);
    return NULL;
}

void *allocate_block(toise_context *context, size_t bytes, bool zeroed)
{
    char *block = zeroed ? calloc(1, bytes) : malloc(bytes);
    if (!block) {
        return exhausted(context, bytes);
    }
    if (bytes >= HUGE_BLOCK) {
        system_use_huge_pages(block, bytes);
    }
    return block;
}

static void *start_object(header *head, toise_runtime *runtime, int64_t bytes,
                          void (*destroy)(void *object))
{
    atomic_init(&head->references, 1);
    head->runtime = toise_retain(runtime);
    head->destroy = destroy;
    head->bytes = bytes;
    return head + 1;
}

void *object_new_alone(size_t bytes, void (*destroy)(void *object))
{
    header *head = calloc(1, sizeof(header) + bytes);
    return head ? start_object(head, NULL, 0, destroy) : NULL;
}

void *toise_object_new(toise_context *context, int64_t count, size_t item_size,
                       void (*destroy)(void *object))
{
    int64_t bytes = 0;
    if (budget_reserve(context, count, item_size, &bytes) != TOISE_OK) {
        return NULL;
    }
    header *head = allocate_block(context, sizeof(header) + (size_t)bytes, true);
    if (!head) {
        budget_return(context->runtime, bytes);
        return NULL;
    }
    return start_object(head, context->runtime, bytes, destroy);
}

void *toise_object_resize(toise_context *context, void *object, int64_t count, size_t item_size)
{
    if (!object) {
        return toise_object_new(context, count, item_size, NULL);
    }
    /* Only the new size has to fit: the system grows a large block without a second copy. */
    toise_runtime *owner = header_of(object)->runtime;
    const int64_t before = header_of(object)->bytes;
    int64_t bytes = 0;
    header *head = NULL;
    budget_return(owner, before);
    if (budget_reserve(context, count, item_size, &bytes) == TOISE_OK) {
        budget_return(context->runtime, bytes);
        head = realloc(header_of(object), sizeof(header) + (size_t)bytes);
        if (head) {
            head->bytes = bytes;
        } else {
            exhausted(context, (size_t)bytes);
        }
    }
    atomic_fetch_add(&owner->memory_used, head ? bytes : before);
    return head ? head + 1 : NULL;
}

void *toise_retain(const void *object)
{
    if (object) {
        atomic_fetch_add_explicit(&header_of(object)->references, 1, memory_order_relaxed);
    }
    return (void *)object;
}

bool object_retain_if_alive(const void *object)
{
    _Atomic int64_t *references = &header_of(object)->references;
    int64_t count = atomic_load(references);
    while (count > 0) {
        if (atomic_compare_exchange_weak(references, &count, count + 1)) {
            return true;
        }
    }
    return false;
}

void toise_release(const void *object)
{
    if (!object || atomic_fetch_sub(&header_of(object)->references, 1) != 1) {
        return;
    }
    header *head = header_of(object);
    toise_runtime *runtime = head->runtime;
    if (head->destroy) {
        head->destroy(head + 1);
    }
    if (runtime) {
        budget_return(runtime, head->bytes);
    }
    free(head);
    toise_release(runtime);
}
