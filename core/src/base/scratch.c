/* Scratch memory: a stack of chunks. A position counts the bytes in use below it. */
#include "base/context.h"

#include <stdlib.h>
#include <string.h>

/* Under AddressSanitizer each request is a chunk of its own, so that overruns are seen. */
#ifdef __has_feature
#if __has_feature(address_sanitizer) && !defined(__SANITIZE_ADDRESS__)
#define __SANITIZE_ADDRESS__
#endif
#endif
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { CHUNK_BYTES = 0, MOST_SPARE_BYTES = 0 };
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) ((void)0)
enum { CHUNK_BYTES = 256 << 10, MOST_SPARE_BYTES = 32 << 20 };
#endif

enum { ALIGNMENT = 64 };

struct chunk {
    struct chunk *below;
    char *bytes;
    int64_t capacity;
    int64_t position; /* Of its first byte. */
    int64_t used;
    int64_t reserved; /* From the budget. */
};

struct held {
    struct held *below;
    const void *object;
    int64_t position;
};

toise_mark toise_scratch_mark(const toise_context *context)
{
    const struct chunk *top = context->scratch.top;
    return (toise_mark){top ? top->position + top->used : 0};
}

static struct chunk *take_spare(scratch_stack *stack, int64_t capacity)
{
    for (struct chunk **link = &stack->spare; *link; link = &(*link)->below) {
        struct chunk *chunk = *link;
        if (chunk->capacity >= capacity && chunk->capacity / 2 <= capacity) {
            *link = chunk->below;
            stack->spare_bytes -= chunk->capacity;
            return chunk;
        }
    }
    return NULL;
}

static struct chunk *new_chunk(toise_context *context, int64_t capacity, bool zeroed)
{
    struct chunk *chunk =
        allocate_block(context, sizeof *chunk + ALIGNMENT + (size_t)capacity, zeroed);
    if (chunk) {
        char *start = (char *)(chunk + 1);
        chunk->bytes = start + (ALIGNMENT - (uintptr_t)start % ALIGNMENT);
        chunk->capacity = capacity;
    }
    return chunk;
}

static int64_t padded(int64_t bytes)
{
    return bytes == 0 ? ALIGNMENT : (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static void *push_chunk(toise_context *context, int64_t count, size_t item_size, bool zeroed)
{
    scratch_stack *stack = &context->scratch;
    const bool small = (double)(uint64_t)count * (double)item_size <= CHUNK_BYTES;
    /* The bottom chunk is outside the budget, so that threads share no counter for small calls. */
    int64_t reserved = 0;
    if (!small) {
        if (budget_reserve(context, count, item_size, &reserved) != TOISE_OK) {
            return NULL;
        }
    } else if (stack->top && budget_reserve(context, CHUNK_BYTES, 1, &reserved) != TOISE_OK) {
        return NULL;
    }
    const int64_t bytes = count * (int64_t)item_size;
    const int64_t capacity = padded(small ? CHUNK_BYTES : bytes);
    struct chunk *chunk = take_spare(stack, capacity);
    const bool fresh_zeros = !chunk && !small && zeroed;
    if (!chunk) {
        chunk = new_chunk(context, capacity, fresh_zeros);
    }
    if (!chunk) {
        budget_return(context->runtime, reserved);
        return NULL;
    }
    chunk->position = toise_scratch_mark(context).position;
    chunk->used = padded(bytes);
    chunk->reserved = reserved;
    chunk->below = stack->top;
    stack->top = chunk;
    ASAN_POISON_MEMORY_REGION(chunk->bytes + bytes,
                              (char *)(chunk + 1) + ALIGNMENT + capacity - (chunk->bytes + bytes));
    return zeroed && !fresh_zeros ? memset(chunk->bytes, 0, (size_t)bytes) : chunk->bytes;
}

static void *take(toise_context *context, int64_t count, size_t item_size, bool zeroed)
{
    struct chunk *top = context->scratch.top;
    const int64_t room = top ? top->capacity - top->used : 0;
    if (room == 0 || (double)(uint64_t)count * (double)item_size > (double)room) {
        return push_chunk(context, count, item_size, zeroed);
    }
    const int64_t bytes = count * (int64_t)item_size;
    char *start = top->bytes + top->used;
    top->used += padded(bytes);
    return zeroed ? memset(start, 0, (size_t)bytes) : start;
}

void *toise_scratch(toise_context *context, int64_t count, size_t item_size)
{
    return take(context, count, item_size, true);
}

void *toise_scratch_raw(toise_context *context, int64_t count, size_t item_size)
{
    return take(context, count, item_size, false);
}

toise_status toise_hold(toise_context *context, const void *object)
{
    const toise_mark mark = toise_scratch_mark(context);
    struct held *held = toise_scratch_raw(context, 1, sizeof *held);
    if (!held) {
        toise_release(object);
        return TOISE_NO_MEMORY;
    }
    *held = (struct held){context->scratch.held, object, mark.position};
    context->scratch.held = held;
    return TOISE_OK;
}

static void pop_chunk(toise_context *context)
{
    scratch_stack *stack = &context->scratch;
    struct chunk *chunk = stack->top;
    stack->top = chunk->below;
    if (chunk->reserved > 0) {
        budget_return(context->runtime, chunk->reserved);
    }
    if (chunk->capacity > MOST_SPARE_BYTES / 2) {
        free(chunk);
        return;
    }
    while (stack->spare && stack->spare_bytes + chunk->capacity > MOST_SPARE_BYTES) {
        free(take_spare(stack, stack->spare->capacity));
    }
    chunk->below = stack->spare;
    stack->spare = chunk;
    stack->spare_bytes += chunk->capacity;
}

toise_status toise_rewind(toise_context *context, toise_mark mark, toise_status status)
{
    scratch_stack *stack = &context->scratch;
    while (stack->held && stack->held->position >= mark.position) {
        const void *object = stack->held->object;
        stack->held = stack->held->below;
        toise_release(object);
    }
    while (stack->top && stack->top->position >= mark.position) {
        pop_chunk(context);
    }
    if (stack->top && mark.position - stack->top->position < stack->top->used) {
        stack->top->used = mark.position - stack->top->position;
    }
    return status;
}

void scratch_free(toise_context *context)
{
    toise_rewind(context, (toise_mark){0}, TOISE_OK);
    while (context->scratch.spare) {
        struct chunk *chunk = context->scratch.spare;
        context->scratch.spare = chunk->below;
        free(chunk);
    }
}
