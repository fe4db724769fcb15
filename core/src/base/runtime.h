/* The inside of a runtime, and the budget that all memory is drawn from. */
#ifndef BASE_RUNTIME_H
#define BASE_RUNTIME_H

#include <locale.h>
#include <stdatomic.h>
#include <toise/runtime.h>

struct toise_runtime {
    int threads;
    toise_isa isa;
    int64_t memory_limit;
    _Atomic int64_t memory_used;
    locale_t c_locale;
    struct plugin_entry *_Atomic plugins;
    struct toise_texts *texts; /* The shared stores, newest first. data/texts.c guards them. */
};

void limits_set_defaults(toise_runtime *runtime);

/* Takes room for `count` items from the budget, and gives their size in bytes. */
toise_status budget_reserve(toise_context *context, int64_t count, size_t item_size,
                            int64_t *bytes);
void budget_return(toise_runtime *runtime, int64_t bytes);

/* malloc or calloc, with the error set on failure. Large blocks ask for huge pages. */
void *allocate_block(toise_context *context, size_t bytes, bool zeroed);

/* An object outside any runtime and its budget. */
void *object_new_alone(size_t bytes, void (*destroy)(void *object));

/* Adds a reference, unless the last one is gone and the object is being destroyed. */
bool object_retain_if_alive(const void *object);

#endif
