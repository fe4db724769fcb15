/* The allocator that OpenBLAS's kernels get in place of malloc. */
#include "support/harness.h"

#include <string.h>

void *blas_malloc(size_t bytes);
void blas_free(void *block);
void gotoblas_dynamic_init(void);

/* This program has the allocator without OpenBLAS. */
void gotoblas_dynamic_init(void)
{
}

static void blocks_have_the_size_that_was_asked_for(void **state)
{
    /* The last is a copy of 2,048 x 5,000 floats. */
    static const size_t sizes[] = {1, 4096, 32 << 20, (32 << 20) + 1, (size_t)2048 * 5000 * 4};
    enum { COUNT = sizeof sizes / sizeof sizes[0] };
    unsigned char *blocks[COUNT];
    for (int i = 0; i < COUNT; i++) {
        blocks[i] = blas_malloc(sizes[i]);
        assert_non_null(blocks[i]);
        memset(blocks[i], i, sizes[i]);
    }
    for (int i = 0; i < COUNT; i++) {
        assert_int_equal(blocks[i][0], i);
        assert_int_equal(blocks[i][sizes[i] - 1], i);
        blas_free(blocks[i]);
    }
}

static void a_buffer_is_lent_again_only_once_it_is_freed(void **state)
{
    void *held = blas_malloc(8);
    blas_free(NULL);
    blas_free(blas_malloc(64 << 20));
    void *other = blas_malloc(8);
    assert_ptr_not_equal(other, held);
    blas_free(other);
    assert_ptr_equal(blas_malloc(8), other);
}

RUN_TESTS(TEST(blocks_have_the_size_that_was_asked_for),
          TEST(a_buffer_is_lent_again_only_once_it_is_freed));
