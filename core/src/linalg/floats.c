/* Making matrices of floats, and the passes over their entries. */
#include "linalg/loops.h"

#include <toise/floats.h>

toise_status toise_scratch_floats(toise_context *context, int64_t rows, int64_t columns,
                                  toise_floats *matrix)
{
    if (rows < 0 || columns < 0 || rows > INT32_MAX || columns > INT32_MAX) {
        return TOISE_FAIL(context, TOISE_INVALID, "a matrix cannot have %lld rows and %lld columns",
                          (long long)rows, (long long)columns);
    }
    float *entries = NULL;
    TOISE_SCRATCH(context, entries, rows * columns);
    *matrix = toise_floats_view(entries, rows, columns);
    return TOISE_OK;
}

void toise_to_floats(const toise_context *context, toise_matrix from, toise_floats to)
{
    const linalg_loop_table *loops = TOISE_SIMD_SELECT(context, linalg_loops);
    for (int64_t i = 0; i < from.rows; i++) {
        loops->narrow(from.columns, toise_row(from, i), toise_floats_row(to, i));
    }
}

void toise_from_floats(const toise_context *context, toise_floats from, toise_matrix to)
{
    const linalg_loop_table *loops = TOISE_SIMD_SELECT(context, linalg_loops);
    for (int64_t i = 0; i < from.rows; i++) {
        loops->widen(from.columns, toise_floats_row(from, i), toise_row(to, i));
    }
}

void toise_floats_exp(const toise_context *context, int64_t count, float *x)
{
    TOISE_SIMD_SELECT(context, linalg_loops)->exp(count, x);
}
