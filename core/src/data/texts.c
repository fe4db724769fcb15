/* Stores of texts, and each runtime's list of those that are shared. */
#include "base/context.h"

#include <math.h>
#include <pthread.h>
#include <string.h>
#include <toise/texts.h>

enum {
    CELL_BITS = 52, /* A double holds every whole number of this size. */
    FIRST_SLOTS = 8,
};

/* A text's place in `bytes`. A length of 0 marks a free slot: the empty text is never stored. */
typedef struct {
    uint64_t hash;
    int64_t start;
    int64_t length;
} slot;

struct toise_texts {
    slot *slots; /* A hash table with linear probing. Its size is a power of two. */
    int64_t slot_count;
    int64_t count;
    char *bytes;
    int64_t bytes_used;
    int64_t bytes_room;
    toise_runtime *runtime;
    bool shared;
    toise_texts *next;
    toise_texts **link; /* The pointer to this store in the runtime's list. */
};

/* Guards the list of every runtime. A fork takes it too, or else the child could inherit it locked
 * by a thread that the child does not have. */
static pthread_mutex_t lists_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_lists(void)
{
    pthread_mutex_lock(&lists_lock);
}

static void unlock_lists(void)
{
    pthread_mutex_unlock(&lists_lock);
}

__attribute__((constructor)) static void guard_forks(void)
{
    pthread_atfork(lock_lists, unlock_lists, unlock_lists);
}

double toise_cell_hash(const char *bytes, size_t length)
{
    return (double)(toise_hash_bytes(bytes, length, 0) >> (64 - CELL_BITS));
}

/* The slot that holds this hash, or the free one where it belongs. */
static slot *slot_of(const toise_texts *texts, uint64_t hash)
{
    const uint64_t mask = (uint64_t)texts->slot_count - 1;
    uint64_t at = hash & mask;
    while (texts->slots[at].length > 0 && texts->slots[at].hash != hash) {
        at = (at + 1) & mask;
    }
    return &texts->slots[at];
}

static void destroy(void *object)
{
    toise_texts *texts = object;
    lock_lists();
    if (texts->shared) {
        *texts->link = texts->next;
        if (texts->next) {
            texts->next->link = texts->link;
        }
    }
    unlock_lists();
    toise_release(texts->slots);
    toise_release(texts->bytes);
}

static toise_status resize_table(toise_context *context, toise_texts *texts, int64_t slot_count)
{
    slot *slots = toise_object_new(context, slot_count, sizeof *slots, NULL);
    if (!slots) {
        return TOISE_NO_MEMORY;
    }
    const slot *old = texts->slots;
    const int64_t old_count = texts->slot_count;
    texts->slots = slots;
    texts->slot_count = slot_count;
    for (int64_t i = 0; i < old_count; i++) {
        if (old[i].length > 0) {
            *slot_of(texts, old[i].hash) = old[i];
        }
    }
    toise_release(old);
    return TOISE_OK;
}

toise_status toise_texts_new(toise_context *context, toise_texts **texts)
{
    toise_texts *made = toise_object_new(context, 1, sizeof *made, destroy);
    if (!made) {
        return TOISE_NO_MEMORY;
    }
    made->runtime = context->runtime;
    if (resize_table(context, made, FIRST_SLOTS) != TOISE_OK) {
        toise_release(made);
        return TOISE_NO_MEMORY;
    }
    *texts = made;
    return TOISE_OK;
}

static toise_status insert(toise_context *context, toise_texts *texts, uint64_t hash,
                           toise_text text)
{
    if (texts->shared) {
        return TOISE_FAIL(context, TOISE_INVALID, "a store of texts cannot grow once it is shared");
    }
    if (text.length == 0 || slot_of(texts, hash)->length > 0) {
        return TOISE_OK;
    }
    /* Probing slows down sharply in a table that is over three quarters full. */
    if (4 * (texts->count + 1) > 3 * texts->slot_count) {
        TOISE_TRY(resize_table(context, texts, 2 * texts->slot_count));
    }
    const int64_t needed = texts->bytes_used + text.length;
    if (needed > texts->bytes_room) {
        const int64_t room = needed + needed / 2;
        char *bytes = toise_object_resize(context, texts->bytes, room, 1);
        if (!bytes) {
            return TOISE_NO_MEMORY;
        }
        texts->bytes = bytes;
        texts->bytes_room = room;
    }
    memcpy(texts->bytes + texts->bytes_used, text.bytes, (size_t)text.length);
    *slot_of(texts, hash) = (slot){hash, texts->bytes_used, text.length};
    texts->bytes_used = needed;
    texts->count++;
    return TOISE_OK;
}

toise_status toise_texts_add(toise_context *context, toise_texts *texts, const char *bytes,
                             size_t length, double *cell)
{
    const double hash = toise_cell_hash(bytes, length);
    TOISE_TRY(insert(context, texts, (uint64_t)hash, (toise_text){bytes, (int64_t)length}));
    *cell = hash;
    return TOISE_OK;
}

static toise_text text_in(const toise_texts *texts, const slot *place)
{
    return (toise_text){texts->bytes + place->start, place->length};
}

toise_status toise_texts_merge(toise_context *context, toise_texts *texts, const toise_texts *from)
{
    if (!from) {
        return TOISE_OK;
    }
    /* The texts arrive in the order of their hashes, and would pile up in a smaller table. */
    if (!texts->shared && texts->slot_count < from->slot_count) {
        TOISE_TRY(resize_table(context, texts, from->slot_count));
    }
    for (int64_t i = 0; i < from->slot_count; i++) {
        const slot *place = &from->slots[i];
        if (place->length > 0) {
            TOISE_TRY(insert(context, texts, place->hash, text_in(from, place)));
        }
    }
    return TOISE_OK;
}

void toise_texts_share(const toise_texts *texts)
{
    if (!texts) {
        return;
    }
    toise_texts *store = (toise_texts *)texts;
    lock_lists();
    if (!store->shared) {
        store->shared = true;
        store->link = &store->runtime->texts;
        store->next = *store->link;
        if (store->next) {
            store->next->link = &store->next;
        }
        *store->link = store;
    }
    unlock_lists();
}

/* A new reference to a shared store that has this hash, or NULL. */
static const toise_texts *store_with(const toise_runtime *runtime, uint64_t hash)
{
    lock_lists();
    const toise_texts *store = runtime->texts;
    while (store && !(slot_of(store, hash)->length > 0 && object_retain_if_alive(store))) {
        store = store->next;
    }
    unlock_lists();
    return store;
}

toise_status toise_texts_find(toise_context *context, toise_matrix cells, toise_text *texts)
{
    const double empty = toise_cell_hash("", 0);
    const toise_texts *store = NULL; /* That of the last cell, which most likely has the next. */
    for (int64_t i = 0; i < cells.rows; i++) {
        const double cell = *toise_row(cells, i);
        if (isnan(cell) || cell == empty) {
            texts[i] = (toise_text){"", 0};
            continue;
        }
        const bool is_hash = cell >= 0 && cell < (double)((int64_t)1 << CELL_BITS);
        const uint64_t hash = is_hash ? (uint64_t)cell : UINT64_MAX;
        if (!store || slot_of(store, hash)->length == 0) {
            store = store_with(context->runtime, hash);
            if (!store) {
                return TOISE_FAIL(context, TOISE_INVALID,
                                  "a column of text holds the number %.17g, which stands for no "
                                  "text in memory: pass the data set that was loaded, or keep it "
                                  "alive while its matrix is in use",
                                  cell);
            }
            TOISE_TRY(toise_hold(context, store));
        }
        texts[i] = text_in(store, slot_of(store, hash));
    }
    return TOISE_OK;
}
