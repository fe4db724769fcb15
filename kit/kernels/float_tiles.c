/* Kernel values in single precision, from the slot `float_tile` or else from `tile`. */
#include <toise/kit/float_kernels.h>

#include <toise/parallel.h>

/* Smaller values, as a share of the diagonal, become 0: their products could be subnormal. */
static const double negligible = 1e-9;

/* Rounding never needs a ridge as large as the kernel's diagonal. */
static const double largest_needed_ridge = 1;

static const toise_kernel *slots_of(const toise_part *kernel)
{
    return (const toise_kernel *)toise_part_plugin(kernel);
}

toise_status toise_padded_floats(toise_context *context, int64_t rows, int64_t columns,
                                 toise_floats *matrix)
{
    /* An odd count of groups keeps the rows of a column in different sets of the cache. */
    const int64_t groups = (toise_padded(columns) / TOISE_PADDING) | 1;
    TOISE_TRY(toise_scratch_floats(context, rows, groups * TOISE_PADDING, matrix));
    matrix->columns = columns;
    return TOISE_OK;
}

toise_status toise_padded_block(toise_context *context, int64_t rows, int64_t columns,
                                toise_floats *matrix)
{
    TOISE_TRY(toise_padded_floats(context, toise_padded(rows), columns, matrix));
    matrix->rows = rows;
    return TOISE_OK;
}

toise_status toise_padded_square(toise_context *context, int64_t order, toise_floats *matrix)
{
    return toise_padded_block(context, order, order, matrix);
}

static toise_status padded_transpose(toise_context *context, toise_floats from, toise_floats *to)
{
    TOISE_TRY(toise_padded_floats(context, from.columns, from.rows, to));
    for (int64_t first = 0; first < from.rows; first += TOISE_PADDING) {
        const toise_floats strip = toise_floats_rows(from, first, TOISE_PADDING);
        for (int64_t c = 0; c < from.columns; c++) {
            for (int64_t i = 0; i < strip.rows; i++) {
                toise_floats_row(*to, c)[first + i] = toise_floats_row(strip, i)[c];
            }
        }
    }
    return TOISE_OK;
}

static toise_status fill_from_doubles(toise_context *context, const toise_part *kernel,
                                      const toise_float_tile *tile)
{
    toise_matrix a;
    toise_matrix b;
    toise_matrix values;
    TOISE_TRY(toise_scratch_matrix(context, tile->a.rows, tile->a.columns, &a));
    TOISE_TRY(toise_scratch_matrix(context, tile->b_transposed.columns, a.columns, &b));
    TOISE_TRY(toise_scratch_matrix(context, a.rows, b.rows, &values));
    toise_from_floats(context, tile->a, a);
    for (int64_t j = 0; j < b.rows; j++) {
        for (int64_t c = 0; c < b.columns; c++) {
            toise_row(b, j)[c] = toise_floats_row(tile->b_transposed, c)[j];
        }
    }
    TOISE_TRY(toise_kernel_fill(context, kernel, a, b, values));
    toise_to_floats(context, values, tile->values);
    return TOISE_OK;
}

toise_status toise_kernel_fill_floats(toise_context *context, const toise_part *kernel,
                                      toise_floats a, toise_floats b_transposed,
                                      toise_floats values)
{
    toise_float_tile tile = {
        .size = sizeof tile, .a = a, .b_transposed = b_transposed, .values = values};
    const toise_mark mark = toise_scratch_mark(context);
    if (!slots_of(kernel)->float_tile) {
        return toise_rewind(context, mark, fill_from_doubles(context, kernel, &tile));
    }
    return toise_rewind(context, mark,
                        slots_of(kernel)->float_tile(toise_part_self(kernel), context, &tile));
}

/* The rows from `first`, against the columns from `first` on. */
static toise_floats strip_of(toise_floats square, int64_t first)
{
    if (!square.data) {
        return square;
    }
    return toise_floats_columns(toise_floats_rows(square, first, TOISE_PADDING), first,
                                square.columns);
}

static toise_status fill_strip(void *state, toise_context *context, int64_t index)
{
    const toise_float_gram *gram = state;
    const int64_t first = index * TOISE_PADDING;
    toise_float_tile tile = {.size = sizeof tile,
                             .a = toise_floats_rows(gram->x, first, TOISE_PADDING),
                             .b_transposed =
                                 toise_floats_columns(gram->x_transposed, first, gram->x.rows),
                             .values = strip_of(gram->values, first),
                             .slopes = strip_of(gram->slopes, first)};
    return slots_of(gram->kernel)->float_tile(toise_part_self(gram->kernel), context, &tile);
}

static toise_status fill_strips(toise_context *context, toise_float_gram *gram)
{
    const double count = (double)gram->x.rows;
    const toise_loop loop = {.size = sizeof loop,
                             .count = toise_padded(gram->x.rows) / TOISE_PADDING,
                             .work = count * count * (double)(gram->x.columns + 10) / 2,
                             .state = gram,
                             .task = fill_strip,
                             .serial = toise_part_is(gram->kernel, TOISE_SERIAL)};
    return toise_run_loop(context, &loop);
}

static toise_status fill_gram_from_doubles(toise_context *context, const toise_float_gram *gram)
{
    toise_matrix x;
    toise_matrix lower;
    TOISE_TRY(toise_scratch_matrix(context, gram->x.rows, gram->x.columns, &x));
    TOISE_TRY(toise_scratch_matrix(context, x.rows, x.rows, &lower));
    toise_from_floats(context, gram->x, x);
    TOISE_TRY(toise_kernel_gram(context, gram->kernel, x, lower));
    const double least = negligible * toise_trace(lower) / (double)x.rows;
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t j = 0; j <= i; j++) {
            const double value = toise_row(lower, i)[j];
            toise_floats_row(gram->values, j)[i] = fabs(value) < least ? 0 : (float)value;
        }
    }
    return TOISE_OK;
}

toise_status toise_fill_float_gram(toise_context *context, const toise_part *kernel, toise_floats x,
                                   bool with_slopes, toise_float_gram *gram)
{
    *gram = (toise_float_gram){.kernel = kernel, .x = x};
    TOISE_TRY(padded_transpose(context, x, &gram->x_transposed));
    TOISE_TRY(toise_padded_square(context, x.rows, &gram->values));
    if (slots_of(kernel)->float_tile) {
        if (with_slopes) {
            TOISE_TRY(toise_padded_square(context, x.rows, &gram->slopes));
        }
        TOISE_TRY(fill_strips(context, gram));
    } else {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, fill_gram_from_doubles(context, gram)));
    }
    double trace = 0;
    for (int64_t i = 0; i < x.rows; i++) {
        trace += toise_floats_row(gram->values, i)[i];
    }
    gram->diagonal = trace == 0 ? 1 : trace / (double)x.rows;
    if (!(gram->diagonal > 0 && isfinite(gram->diagonal))) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "kernel %s gives a row the similarity %g to itself, which must be "
                          "positive and fit in a float",
                          slots_of(kernel)->name, gram->diagonal);
    }
    return TOISE_OK;
}

toise_status toise_raise_ridge(toise_context *context, const toise_part *kernel, double *ridge)
{
    if (*ridge >= largest_needed_ridge) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "kernel %s gives a matrix that is not positive semidefinite: run toise "
                          "check on it",
                          slots_of(kernel)->name);
    }
    *ridge *= 4;
    return TOISE_OK;
}

toise_status toise_needs_intercept(toise_context *context, const toise_part *kernel, int64_t width,
                                   bool *needed)
{
    toise_matrix origin;
    double value = 0;
    TOISE_TRY(toise_scratch_matrix(context, 1, width, &origin));
    toise_fill(origin, 0);
    const toise_status status =
        toise_kernel_fill(context, kernel, origin, origin, toise_view(&value, 1, 1));
    /* A kernel of directions has no value at the origin, and no constant term either. */
    *needed = status != TOISE_OK || !(value > 0);
    return status == TOISE_NO_MEMORY || status == TOISE_CANCELLED ? status : TOISE_OK;
}
