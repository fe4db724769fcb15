#include "triangle.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* From here on a row spans several pages, and the block comes fresh from the system. */
enum { SPARSE_SIZE = 2048 };

/* The core asks for huge pages, each of which would span the empty ends of many rows. */
static void ask_for_small_pages(toise_matrix square)
{
    if (square.rows >= SPARSE_SIZE) {
        const size_t before = (uintptr_t)square.data % (size_t)getpagesize();
        madvise((char *)square.data - before,
                before + (size_t)(square.rows * square.stride) * sizeof(double), MADV_NOHUGEPAGE);
    }
}

toise_status scratch_triangle(toise_context *context, int64_t size, toise_matrix *square)
{
    TOISE_TRY(toise_scratch_matrix(context, size, size, square));
    ask_for_small_pages(*square);
    return TOISE_OK;
}

toise_status new_triangle(toise_context *context, int64_t size, toise_array **square)
{
    TOISE_TRY(toise_array_new(context, size, size, square));
    ask_for_small_pages((*square)->matrix);
    return TOISE_OK;
}

void copy_triangle(toise_matrix from, toise_matrix to)
{
    for (int64_t i = 0; i < from.rows; i++) {
        memcpy(toise_row(to, i), toise_row(from, i), (size_t)(i + 1) * sizeof(double));
    }
}
