/* Stores of texts: what their cells are, who keeps them alive, and who can find them. */
#include "support/harness.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <toise/random.h>
#include <unistd.h>

static toise_texts *store_of(const char *text, double *cell)
{
    toise_texts *store = NULL;
    assert_ok(toise_texts_new(context, &store));
    assert_ok(toise_texts_add(context, store, text, strlen(text), cell));
    return store;
}

static toise_status find_equal(toise_context *own, double cell, const char *expected)
{
    toise_text text;
    TOISE_TRY(toise_texts_find(own, toise_view(&cell, 1, 1), &text));
    if (text.length != (int64_t)strlen(expected) ||
        memcmp(text.bytes, expected, strlen(expected)) != 0) {
        return TOISE_FAIL(own, TOISE_DOMAIN, "that is not the text \"%s\"", expected);
    }
    return TOISE_OK;
}

/* Finds the text, and keeps no store alive. */
static toise_status look_up(toise_context *own, double cell, const char *expected)
{
    const toise_mark mark = toise_scratch_mark(own);
    return toise_rewind(own, mark, find_equal(own, cell, expected));
}

static void texts_hash_to_the_cells_that_saved_models_hold(void **state)
{
    assert_true(toise_cell_hash("", 0) == 583871958264960.0);
    assert_true(toise_cell_hash("a text of some length", 21) == 182193813422486.0);
}

static void every_text_is_found_among_merged_and_separate_stores(void **state)
{
    enum { COUNT = 3000, STORES = 3 };
    toise_texts *stores[STORES];
    double cells[COUNT];
    char text[16];
    for (int s = 0; s < STORES; s++) {
        stores[s] = store_of("common", cells);
    }
    for (int i = 0; i < COUNT; i++) {
        const int length = snprintf(text, sizeof text, "%d%c\xff", i / 2, '\0');
        toise_texts *store = stores[toise_random_below(toise_stream(context), STORES)];
        assert_ok(toise_texts_add(context, store, text, (size_t)length, &cells[i]));
    }
    assert_ok(toise_texts_merge(context, stores[0], stores[2]));
    toise_release(stores[2]);
    toise_texts_share(stores[0]);
    toise_texts_share(stores[1]);
    static toise_text found[COUNT];
    assert_ok(toise_texts_find(context, toise_view(cells, COUNT, 1), found));
    toise_release(stores[0]);
    toise_release(stores[1]);
    for (int i = 0; i < COUNT; i++) {
        const int length = snprintf(text, sizeof text, "%d%c\xff", i / 2, '\0');
        assert_int_equal(found[i].length, length);
        assert_memory_equal(found[i].bytes, text, (size_t)length);
    }
}

static void the_empty_text_needs_no_store(void **state)
{
    assert_ok(look_up(context, NAN, ""));
    assert_ok(look_up(context, toise_cell_hash("", 0), ""));
    assert_fails(look_up(context, -1.5, ""), TOISE_INVALID, "-1.5, which stands for no text");
    assert_fails(look_up(context, 1e300, ""), TOISE_INVALID, "stands for no text");
}

static void a_store_is_either_filled_or_shared(void **state)
{
    double cell = 0;
    toise_texts *store = store_of("one", &cell);
    assert_fails(look_up(context, cell, "one"), TOISE_INVALID, "stands for no text");
    toise_texts_share(store);
    assert_ok(look_up(context, cell, "one"));
    assert_fails(toise_texts_add(context, store, "two", 3, &cell), TOISE_INVALID, "shared");
    toise_release(store);
}

static void subsets_keep_the_texts_alive_and_embeddings_do_not(void **state)
{
    double cell = 0;
    toise_texts *store = store_of("kept", &cell);
    toise_array *array = NULL;
    toise_array *numbers = NULL;
    toise_data *data = NULL;
    toise_data *subset = NULL;
    toise_data *embedded = NULL;
    assert_ok(toise_array_copy(context, toise_view(&cell, 1, 1), &array));
    assert_ok(toise_array_new(context, 1, 2, &numbers));
    assert_ok(toise_hold_both(context, array, numbers));
    const toise_column_type type = TOISE_COLUMN_TEXT;
    const toise_data description = {
        .size = sizeof description, .array = array, .column_types = &type, .texts = store};
    assert_ok(toise_data_new(context, &description, &data));
    assert_ok(toise_data_rows(context, data, 1, (int64_t[]){0}, &subset));
    assert_ok(toise_data_embed(context, data, numbers, &embedded));
    toise_release(store);
    toise_release(data);
    assert_ok(look_up(context, cell, "kept"));
    toise_release(subset);
    assert_fails(look_up(context, cell, "kept"), TOISE_INVALID, "keep it alive");
    toise_release(embedded);
}

typedef struct {
    toise_context *context;
    atomic_bool stop;
    toise_status status;
} churner;

static toise_status share_find_and_free(toise_context *own)
{
    toise_texts *store = NULL;
    double cell = 0;
    TOISE_HOLD(own, store, toise_texts_new(own, &store));
    TOISE_TRY(toise_texts_add(own, store, "brief", 5, &cell));
    toise_texts_share(store);
    return find_equal(own, cell, "brief");
}

static toise_status churn_once(toise_context *own)
{
    const toise_mark mark = toise_scratch_mark(own);
    return toise_rewind(own, mark, share_find_and_free(own));
}

static void *churn(void *argument)
{
    churner *job = argument;
    while (!atomic_load(&job->stop) && job->status == TOISE_OK) {
        job->status = churn_once(job->context);
    }
    return NULL;
}

static void stores_come_and_go_beside_other_threads_and_forks(void **state)
{
    double cell = 0;
    toise_texts *store = store_of("lasting", &cell);
    toise_texts_share(store);
    assert_ok(toise_hold(context, store));
    assert_ok(look_up(context, cell, "lasting"));
    churner job = {0};
    pthread_t thread;
    assert_int_equal(toise_context_new(toise_context_runtime(context), &job.context), TOISE_OK);
    assert_int_equal(pthread_create(&thread, NULL, churn, &job), 0);
    for (int round = 0; round < 30; round++) {
        for (int i = 0; i < 1000; i++) {
            assert_ok(churn_once(context));
        }
        const pid_t child = fork();
        if (child == 0) {
            alarm(60); /* Ends a child that waits for a lock which nobody will open. */
            /* This takes that lock without allocating, which a sanitizer's child may not do. */
            toise_texts_share(store);
            _exit(0);
        }
        int outcome = -1;
        assert_int_equal(waitpid(child, &outcome, 0), child);
        assert_int_equal(outcome, 0);
    }
    atomic_store(&job.stop, true);
    pthread_join(thread, NULL);
    assert_int_equal(job.status, TOISE_OK);
    toise_context_free(job.context);
}

RUN_TESTS(TEST(texts_hash_to_the_cells_that_saved_models_hold),
          TEST(every_text_is_found_among_merged_and_separate_stores),
          TEST(the_empty_text_needs_no_store), TEST(a_store_is_either_filled_or_shared),
          TEST(subsets_keep_the_texts_alive_and_embeddings_do_not),
          TEST(stores_come_and_go_beside_other_threads_and_forks));
