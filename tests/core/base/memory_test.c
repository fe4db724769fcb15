#include "support/harness.h"
#include <string.h>

static void count_destruction(void *object)
{
    ++**(int **)object;
}

static int **counted_object(int *destroyed)
{
    int **object = toise_object_new(context, 1, sizeof(int *), count_destruction);
    assert_non_null(object);
    *object = destroyed;
    return object;
}

static void scratch_is_zeroed_and_aligned_even_when_reused(void **state)
{
    for (int64_t bytes = 1; bytes < 50000000; bytes = 7 * bytes + 1) {
        for (int round = 0; round < 2; round++) {
            const toise_mark mark = toise_scratch_mark(context);
            char *block = toise_scratch(context, bytes, 1);
            assert_int_equal((uintptr_t)block % 64, 0);
            assert_true(block[0] == 0 && memcmp(block, block + 1, (size_t)bytes - 1) == 0);
            memset(block, 1, (size_t)bytes);
            toise_rewind(context, mark, TOISE_OK);
        }
    }
}

static void a_rewind_frees_only_what_came_after_its_mark(void **state)
{
    int destroyed = 0;
    assert_ok(toise_hold(context, counted_object(&destroyed)));
    const toise_matrix kept = zeros(10, 10);
    toise_fill(kept, 3);
    const int64_t used = toise_memory_used(context);
    const toise_mark mark = toise_scratch_mark(context);
    assert_ok(toise_hold(context, counted_object(&destroyed)));
    zeros(1000, 1000);
    assert_true(toise_memory_used(context) >= used + 8000000);
    assert_int_equal(toise_rewind(context, mark, TOISE_FILE), TOISE_FILE);
    assert_int_equal(destroyed, 1);
    assert_int_equal(toise_memory_used(context), used);
    assert_near(toise_trace(kept), 30, 0);
    toise_rewind(context, (toise_mark){0}, TOISE_OK);
    assert_int_equal(destroyed, 2);
}

static void the_last_reference_frees_an_object(void **state)
{
    int destroyed = 0;
    const void *object = toise_retain(counted_object(&destroyed));
    toise_release(object);
    assert_int_equal(destroyed, 0);
    toise_release(object);
    assert_int_equal(destroyed, 1);
}

static void requests_past_the_limit_are_refused_with_their_size(void **state)
{
    toise_array *array = NULL;
    assert_ok(toise_configure(context, "memory", "1M"));
    assert_fails(toise_array_new(context, 1024, 1024, &array), TOISE_NO_MEMORY, "memory limit");
    assert_fails(toise_require_memory(context, 3e12, "a job", "ask less"), TOISE_NO_MEMORY,
                 "TB, but the memory limit");
    assert_null(toise_scratch(context, INT64_MAX / 2, 8));
    assert_null(toise_scratch(context, -1, 8));
    assert_int_not_equal(toise_array_new(context, 1LL << 33, 1LL << 33, &array), TOISE_OK);
    assert_null(array);
    assert_ok(toise_require_memory(context, 1e5, "a job", "ask less"));
}

static void a_failed_resize_leaves_the_block_and_the_budget(void **state)
{
    assert_ok(toise_configure(context, "memory", "1M"));
    char *block = toise_object_resize(context, NULL, 6, 1);
    memcpy(block, "whole", 6);
    const int64_t used = toise_memory_used(context);
    assert_null(toise_object_resize(context, block, 2000000, 1));
    assert_int_equal(toise_memory_used(context), used);
    block = toise_object_resize(context, block, 1006, 1);
    assert_string_equal(block, "whole");
    assert_int_equal(toise_memory_used(context), used + 1000);
    toise_release(block);
}

static void limits_are_read_from_text(void **state)
{
    assert_ok(toise_configure(context, "memory", "1.5 GiB"));
    assert_int_equal(toise_memory_limit(context), 3LL << 29);
    assert_ok(toise_configure(context, "threads", "3"));
    assert_int_equal(toise_threads(context), 3);
    assert_fails(toise_configure(context, "memory", "lots"), TOISE_INVALID, "512M");
    assert_fails(toise_configure(context, "threads", "0"), TOISE_INVALID, "from 1");
    assert_fails(toise_configure(context, "isa", "z80"), TOISE_INVALID, "baseline");
    assert_fails(toise_configure(context, "cores", "1"), TOISE_INVALID, "threads");
}

RUN_TESTS(TEST(scratch_is_zeroed_and_aligned_even_when_reused),
          TEST(a_rewind_frees_only_what_came_after_its_mark),
          TEST(the_last_reference_frees_an_object),
          TEST(requests_past_the_limit_are_refused_with_their_size),
          TEST(a_failed_resize_leaves_the_block_and_the_budget), TEST(limits_are_read_from_text));
