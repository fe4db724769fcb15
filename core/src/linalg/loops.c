#include "linalg/loops.h"

static void plain_exp(int64_t count, float *x)
{
    for (int64_t i = 0; i < count; i++) {
        x[i] = x[i] < -87 ? 0 : expf(x[i]);
    }
}

static void add_symmetric_rows(toise_matrix a, bool upper, int64_t first, int64_t count,
                               const double *x, double *y)
{
    for (int64_t i = first; i < first + count; i++) {
        add_symmetric_entries(a, i, upper ? i : 0, upper ? a.rows : i + 1, x, y);
    }
}

const linalg_loop_table linalg_loops_reference = {
    .narrow = narrow_each,
    .widen = widen_each,
    .exp = plain_exp,
    .add_symmetric_rows = add_symmetric_rows,
};
