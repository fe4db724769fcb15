/* Fails each allocation of storing, fitting and coding texts in turn. */
#include "texts.h"

#include "hosts/faults.h"

enum { ROWS = 12, CODES = 3 };

static toise_status store_and_code(toise_context *own, uint64_t *result)
{
    static const char *const texts[] = {"lost card", "Café", "a fee", "",  "猫", "lost card",
                                        "my pin",    "fees", "cards", "x", "y",  "z"};
    double cells[ROWS];
    double points[ROWS];
    double codes[2][ROWS * CODES];
    int32_t folds[ROWS];
    toise_texts *part = NULL;
    toise_texts *store = NULL;
    TOISE_HOLD(own, part, toise_texts_new(own, &part));
    TOISE_HOLD(own, store, toise_texts_new(own, &store));
    for (int i = 0; i < ROWS; i++) {
        TOISE_TRY(toise_texts_add(own, part, texts[i], strlen(texts[i]), &cells[i]));
        points[i] = i % 2;
        folds[i] = i % 3;
    }
    TOISE_TRY(toise_texts_merge(own, store, part));
    toise_texts_share(store);
    const toise_text_problem problem = {.cells = toise_view(cells, ROWS, 1),
                                        .points = toise_view(points, ROWS, 1),
                                        .folds = folds,
                                        .fold_count = 3,
                                        .axes = CODES - 1};
    toise_map *state = NULL;
    toise_text_coder *coder = NULL;
    TOISE_HOLD(own, state,
               toise_text_fit(own, &problem, toise_view(codes[0], ROWS, CODES), &state));
    TOISE_HOLD(own, coder, toise_text_open(own, state, &coder));
    TOISE_TRY(toise_text_transform(own, coder, problem.cells, toise_view(codes[1], ROWS, CODES)));
    const toise_array all = {toise_view(codes[0], 2, sizeof codes[0] / sizeof(double))};
    *result = toise_value_hash(toise_array_value(&all), 0);
    return TOISE_OK;
}

static toise_status run(uint64_t *result)
{
    toise_context *own = NULL;
    const int64_t used = toise_memory_used(context);
    assert_int_equal(toise_context_new(toise_context_runtime(context), &own), TOISE_OK);
    const toise_mark mark = toise_scratch_mark(own);
    faults.count = 0;
    faults.failed = -1;
    faults.armed = true;
    const toise_status status = toise_rewind(own, mark, store_and_code(own, result));
    faults.armed = false;
    toise_context_free(own);
    assert_int_equal(toise_memory_used(context), used);
    return status;
}

static void each_failure_is_an_error_that_leaks_nothing(void **state)
{
    uint64_t expected = 0;
    assert_ok(toise_configure(context, "threads", "1"));
    faults.exhaustive = true;
    faults.spared = INT64_MAX;
    assert_int_equal(run(&expected), TOISE_OK);
    const int64_t allocations = faults.count;
    assert_true(allocations > 100);
    for (faults.spared = 0; faults.spared < allocations; faults.spared++) {
        uint64_t result = 0;
        const toise_status status = run(&result);
        assert_true(status == TOISE_NO_MEMORY || (status == TOISE_OK && result == expected));
    }
}

RUN_TESTS(TEST(each_failure_is_an_error_that_leaks_nothing));
