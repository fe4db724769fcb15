#include "text/terms.h"

#include "text/characters.h"

#include <toise/parallel.h>

enum {
    CHARACTER_BITS = 21, /* Of a code point. Three fit in 63 bits. */
    TERMS_PER_CHARACTER = 4,
    SLOTS_PER_TERM = 4, /* In a table this empty, few terms meet another. */
};

static uint64_t mix(uint64_t bits)
{
    const uint64_t odd = 0x9fb21c651e98df25U;
    bits *= odd;
    return (bits ^ (bits >> 32)) * odd;
}

static int32_t bucket_of(uint64_t hash)
{
    return (int32_t)(hash >> (64 - BUCKET_BITS));
}

typedef struct {
    int32_t *buckets;
    int64_t count;
    uint64_t last; /* The hash of the last word, or 0 before the first. */
} word_list;

/* Adds a word, and the pair that it makes with the one before. */
static void add_word(word_list *list, uint64_t word)
{
    list->buckets[list->count++] = bucket_of(word);
    if (list->last != 0) {
        list->buckets[list->count++] = bucket_of(mix(mix(list->last) + word));
    }
    list->last = word;
}

/* Where spaces do not mark the words, each character stands for one. */
static int64_t list_words(int64_t length, const int32_t *characters, int32_t *buckets)
{
    word_list list = {.buckets = buckets};
    uint64_t word = 0; /* The hash of the letters so far. */
    for (int64_t i = 0; i < length; i++) {
        const character_class class = class_of(characters[i]);
        if (class == CHARACTER_LETTER) {
            word = mix(word + (uint64_t)characters[i]);
            continue;
        }
        if (word != 0) {
            add_word(&list, word);
            word = 0;
        }
        if (class == CHARACTER_UNSPACED) {
            add_word(&list, mix((uint64_t)characters[i]));
        }
    }
    return list.count;
}

/* An n-gram may start or end with a space, but never has one inside. */
static int64_t list_grams(int64_t length, const int32_t *characters, int32_t *buckets)
{
    int64_t count = 0;
    uint64_t window = ' '; /* The last three characters. */
    int64_t seen = 1;      /* Characters since the last space, with that space. */
    uint64_t trigram = 0;
    for (int64_t i = 0; i < length; i++) {
        const bool is_space = class_of(characters[i]) == CHARACTER_SPACE;
        const uint64_t character = is_space ? ' ' : (uint64_t)characters[i];
        window = (window << CHARACTER_BITS | character) & (UINT64_MAX >> 1);
        seen++;
        /* Each bucket is written, and kept only if its n-gram is whole: that needs no branch. */
        buckets[count] = FIRST_GRAM + bucket_of(mix(trigram + character));
        count += seen >= 4;
        trigram = mix(window);
        buckets[count] = FIRST_GRAM + bucket_of(trigram);
        count += seen >= 3;
        seen = is_space ? 1 : seen;
    }
    return count;
}

/* Counts equal buckets, through a hash table of their positions in `counts`, plus one. */
static toise_status tally(toise_context *context, int64_t count, const int32_t *buckets,
                          sparse_row *counts)
{
    int32_t slot_count = 1;
    while (slot_count < SLOTS_PER_TERM * count && slot_count < BUCKETS) {
        slot_count *= 2;
    }
    int32_t *slots = NULL;
    TOISE_SCRATCH(context, slots, slot_count);
    sparse_entry *entries =
        toise_scratch_raw(context, count < BUCKETS ? count : BUCKETS, sizeof *entries);
    if (!entries) {
        return TOISE_NO_MEMORY;
    }
    int32_t distinct = 0;
    for (int64_t i = 0; i < count; i++) {
        int32_t at = buckets[i] & (slot_count - 1);
        while (slots[at] > 0 && entries[slots[at] - 1].column != buckets[i]) {
            at = (at + 1) & (slot_count - 1);
        }
        if (slots[at] > 0) {
            entries[slots[at] - 1].value++;
        } else {
            entries[distinct++] = (sparse_entry){buckets[i], 1};
            slots[at] = distinct;
        }
    }
    *counts = (sparse_row){distinct, entries};
    return TOISE_OK;
}

toise_status terms_count(toise_context *context, toise_text text, sparse_row *counts)
{
    int32_t *characters = NULL;
    int64_t length = 0;
    TOISE_TRY(characters_read(context, text, &characters, &length));
    int32_t *buckets = toise_scratch_raw(context, TERMS_PER_CHARACTER * length, sizeof *buckets);
    if (!buckets) {
        return TOISE_NO_MEMORY;
    }
    const int64_t words = list_words(length, characters, buckets);
    const int64_t grams = list_grams(length, characters, buckets + words);
    return tally(context, words + grams, buckets, counts);
}

double terms_work(int64_t count, const toise_text *texts)
{
    double bytes = 0;
    for (int64_t i = 0; i < count; i++) {
        bytes += (double)texts[i].length;
    }
    return WORK_PER_BYTE * bytes;
}

typedef struct {
    const toise_text *texts;
    sparse_matrix *counts;
} counting;

/* Notes the size of each row, or writes the rows once the matrix has room for their entries. */
static toise_status count_texts(void *state, toise_context *context, int64_t task)
{
    const counting *job = state;
    sparse_matrix *counts = job->counts;
    const toise_mark mark = toise_scratch_mark(context);
    for (int64_t i = task * TASK_TEXTS; i < (task + 1) * TASK_TEXTS && i < counts->rows; i++) {
        sparse_row row;
        TOISE_TRY(terms_count(context, job->texts[i], &row));
        if (counts->entries) {
            memcpy(counts->entries + counts->starts[i], row.entries,
                   (size_t)row.count * sizeof *row.entries);
        } else {
            counts->starts[i + 1] = row.count;
        }
        toise_rewind(context, mark, TOISE_OK);
    }
    return TOISE_OK;
}

toise_status terms_count_all(toise_context *context, int64_t count, const toise_text *texts,
                             sparse_matrix *counts)
{
    *counts = (sparse_matrix){.rows = count, .columns = BUCKETS};
    counting job = {texts, counts};
    const int64_t tasks = groups_for(count, TASK_TEXTS);
    const double work = terms_work(count, texts);
    TOISE_SCRATCH(context, counts->starts, count + 1);
    TOISE_TRY(toise_parallel(context, tasks, work, count_texts, &job));
    for (int64_t i = 0; i < count; i++) {
        counts->starts[i + 1] += counts->starts[i];
    }
    TOISE_SCRATCH(context, counts->entries, counts->starts[count]);
    return toise_parallel(context, tasks, work, count_texts, &job);
}
