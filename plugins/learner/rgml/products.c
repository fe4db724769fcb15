/* The matrix products of a pass over a class. Tall ones go in slabs, with a poll between. */
#include "rgml.h"

#include <toise/floats.h>

/* Up to this order, products need no packing, and narrow panels are as quick as any. */
enum { LOW_ORDER = 64 };

/* The rows of a slab that stays in the cache while each panel reads it. */
enum { CACHED_ROWS = 256 };

/* The rows that are rounded to single precision at a time, and the width of a panel of their
 * product. */
enum { FLOAT_ROWS = 768, FLOAT_PANEL = 128 };

toise_status take_rows(toise_context *context, const rgml_fit *fit, int64_t count,
                       toise_matrix *rows)
{
    *rows = toise_view(toise_scratch_raw(context, count * fit->padded, sizeof(double)), count,
                       fit->padded);
    return rows->data ? TOISE_OK : TOISE_NO_MEMORY;
}

/* z = x b, in single precision. */
static toise_status map_in_floats(toise_context *context, toise_matrix x, toise_matrix b,
                                  toise_matrix z)
{
    toise_floats factor;
    toise_floats from;
    toise_floats to;
    TOISE_TRY(toise_scratch_floats(context, b.rows, b.columns, &factor));
    TOISE_TRY(toise_scratch_floats(context, toise_rows(x, 0, FLOAT_ROWS).rows, x.columns, &from));
    TOISE_TRY(toise_scratch_floats(context, from.rows, z.columns, &to));
    toise_to_floats(context, b, factor);
    for (int64_t i = 0; i < x.rows; i += FLOAT_ROWS) {
        from.rows = to.rows = toise_rows(x, i, FLOAT_ROWS).rows;
        toise_to_floats(context, toise_rows(x, i, FLOAT_ROWS), from);
        toise_floats_multiply(context, TOISE_AB, from, factor, to);
        toise_from_floats(context, to, toise_rows(z, i, FLOAT_ROWS));
        TOISE_TRY(toise_poll(context));
    }
    return TOISE_OK;
}

toise_status map_rows_into(toise_context *context, const rgml_fit *fit, toise_matrix x,
                           toise_matrix factor, toise_matrix z)
{
    if (fit->diagonal) {
        double *scales = NULL;
        TOISE_SCRATCH(context, scales, fit->order);
        for (int64_t j = 0; j < fit->order; j++) {
            scales[j] = toise_row(factor, j)[j];
        }
        for (int64_t i = 0; i < x.rows; i++) {
            for (int64_t j = 0; j < fit->padded; j++) {
                toise_row(z, i)[j] = j < fit->order ? toise_row(x, i)[j] * scales[j] : 0;
            }
        }
        return TOISE_OK;
    }
    toise_matrix transposed;
    TOISE_TRY(toise_scratch_matrix(context, fit->order, fit->padded, &transposed));
    toise_transpose(factor, toise_columns(transposed, 0, fit->order));
    if (fit->single_precision) {
        const toise_mark mark = toise_scratch_mark(context);
        return toise_rewind(context, mark,
                            map_in_floats(context, toise_columns(x, 0, fit->order), transposed, z));
    }
    const int64_t slab = 512 + ((int64_t)1 << 30) / (fit->padded * fit->padded);
    for (int64_t i = 0; i < x.rows; i += slab) {
        toise_multiply(context, TOISE_AB, toise_columns(toise_rows(x, i, slab), 0, fit->order),
                       transposed, toise_rows(z, i, slab));
        TOISE_TRY(toise_poll(context));
    }
    return TOISE_OK;
}

toise_status map_rows(toise_context *context, const rgml_fit *fit, toise_matrix x,
                      toise_matrix factor, toise_matrix *z)
{
    TOISE_TRY(take_rows(context, fit, x.rows, z));
    return map_rows_into(context, fit, x, factor, *z);
}

static toise_status map_twice(toise_context *context, const rgml_fit *fit, toise_matrix factor,
                              toise_matrix a)
{
    for (int side = 0; side < 2; side++) {
        toise_matrix mapped;
        TOISE_TRY(map_rows(context, fit, a, factor, &mapped));
        toise_transpose(toise_columns(mapped, 0, fit->order), a);
    }
    return TOISE_OK;
}

toise_status map_symmetric(toise_context *context, const rgml_fit *fit, toise_matrix factor,
                           toise_matrix a)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, map_twice(context, fit, factor, a));
}

static toise_status add_diagonal(toise_context *context, double weight, toise_matrix z,
                                 toise_matrix y, toise_matrix sum)
{
    double *dots = NULL;
    TOISE_SCRATCH(context, dots, z.columns);
    for (int64_t i = 0; i < z.rows; i++) {
        for (int64_t j = 0; j < z.columns; j++) {
            dots[j] += toise_row(z, i)[j] * toise_row(y, i)[j];
        }
    }
    for (int64_t j = 0; j < sum.rows; j++) {
        toise_row(sum, j)[j] += weight * dots[j];
    }
    return TOISE_OK;
}

/* sum += weight z^T y, in single precision. */
static toise_status add_in_floats(toise_context *context, double weight, toise_matrix z,
                                  toise_matrix y, toise_matrix sum)
{
    toise_floats left;
    toise_floats right;
    toise_floats product;
    TOISE_TRY(toise_scratch_floats(context, toise_rows(z, 0, FLOAT_ROWS).rows, z.columns, &left));
    TOISE_TRY(toise_scratch_floats(context, left.rows, z.columns, &right));
    TOISE_TRY(toise_scratch_floats(context, sum.rows, sum.columns, &product));
    for (int64_t i = 0; i < z.rows; i += FLOAT_ROWS) {
        left.rows = right.rows = toise_rows(z, i, FLOAT_ROWS).rows;
        toise_to_floats(context, toise_rows(z, i, FLOAT_ROWS), left);
        toise_to_floats(context, toise_rows(y, i, FLOAT_ROWS), right);
        for (int64_t j = 0; j < sum.rows; j += FLOAT_PANEL) {
            const toise_floats panel = toise_floats_columns(
                toise_floats_rows(product, j, FLOAT_PANEL), 0, j + FLOAT_PANEL);
            toise_floats_multiply_add(context, TOISE_ATB, 1,
                                      toise_floats_columns(left, j, panel.rows),
                                      toise_floats_columns(right, 0, panel.columns), panel);
        }
        TOISE_TRY(toise_poll(context));
    }
    for (int64_t i = 0; i < sum.rows; i++) {
        for (int64_t j = 0; j <= i; j++) {
            toise_row(sum, i)[j] += weight * toise_floats_row(product, i)[j];
        }
    }
    toise_mirror(sum);
    return TOISE_OK;
}

toise_status add_product(toise_context *context, const rgml_fit *fit, double weight, toise_matrix z,
                         toise_matrix y, toise_matrix sum)
{
    if (fit->diagonal) {
        return add_diagonal(context, weight, z, y, sum);
    }
    if (fit->single_precision) {
        const toise_mark mark = toise_scratch_mark(context);
        return toise_rewind(context, mark, add_in_floats(context, weight, z, y, sum));
    }
    const int64_t width = fit->order <= LOW_ORDER ? 16 : 128;
    for (int64_t i = 0; i < z.rows; i += CACHED_ROWS) {
        /* Wide panels, which BLAS packs faster than tall ones, cover the lower triangle. */
        for (int64_t j = 0; j < fit->order; j += width) {
            const toise_matrix panel = toise_columns(toise_rows(sum, j, width), 0, j + width);
            toise_multiply_add(context, TOISE_ATB, weight,
                               toise_columns(toise_rows(z, i, CACHED_ROWS), j, panel.rows),
                               toise_columns(toise_rows(y, i, CACHED_ROWS), 0, panel.columns),
                               panel);
        }
        TOISE_TRY(toise_poll(context));
    }
    toise_mirror(sum);
    return TOISE_OK;
}
