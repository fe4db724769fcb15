/* The laws of a kernel. */
#include "check.h"

#include <toise/kit/float_kernels.h>
#include <toise/kit/statistics.h>
#include <toise/linalg.h>
#include <toise/vector.h>

/* The rows fill more than one strip of a float tile, and leave a remainder. */
enum { ROWS = 37, COLUMNS = 3, GAP = 2 };

/* How near single precision must come, as a share of the largest number. */
static const double float_tolerance = 1e-3;
/* The step of a central difference, on rows of size 1. */
static const double step = 1e-6;

/* Rows with gaps between them, as a tile's may have, and the kernel resolved on them. */
typedef struct {
    toise_matrix x;
    toise_part *kernel;
} sample;

static toise_status draw(toise_context *context, toise_matrix *x)
{
    return check_rows_with_gaps(context, ROWS, COLUMNS, x);
}

/* Learners centre rows and give them a length of about 1 before they round them to floats. */
static toise_status draw_for_floats(toise_context *context, toise_matrix *x)
{
    toise_column_moments moments;
    TOISE_TRY(draw(context, x));
    if (!check_own_rows(context)) {
        return TOISE_OK;
    }
    TOISE_TRY(toise_measure_columns(context, *x, &moments));
    toise_subtract_row(*x, moments.mean, *x);
    const double unit = 1 / sqrt(toise_sum(context, x->columns, moments.variance));
    for (int64_t i = 0; i < x->rows; i++) {
        toise_scale(context, x->columns, unit, toise_row(*x, i));
    }
    return TOISE_OK;
}

static toise_status resolve(toise_context *context, const toise_part *kernel, sample *rows)
{
    TOISE_HOLD(context, rows->kernel,
               toise_kernel_resolve(context, kernel, rows->x, 1, &rows->kernel));
    return TOISE_OK;
}

/* Fills a tile with gaps, and gives a copy without. */
static toise_status fill(toise_context *context, const toise_part *kernel, toise_matrix a,
                         toise_matrix b, toise_matrix *values)
{
    toise_matrix tile = {NULL, a.rows, b.rows, b.rows + GAP};
    TOISE_TRY(check_room(context, tile.rows * tile.stride, &tile.data));
    /* A tile that ignores the gaps also fails for the entries that it leaves. Name the cause. */
    const toise_status filled = toise_kernel_fill(context, kernel, a, b, tile);
    TOISE_TRY(check_fence(context, "the tile", tile.data, tile.rows * tile.stride));
    for (int64_t i = 0; i < tile.rows; i++) {
        CHECK_THAT(context, isnan(toise_row(tile, i)[tile.columns]),
                   "tile wrote between the rows of `values`: find each row with toise_row");
    }
    TOISE_TRY(filled);
    return toise_scratch_copy(context, tile, values);
}

static toise_status gram_of(toise_context *context, const toise_part *kernel, sample *rows,
                            toise_matrix *gram)
{
    TOISE_TRY(draw(context, &rows->x));
    TOISE_TRY(resolve(context, kernel, rows));
    return fill(context, rows->kernel, rows->x, rows->x, gram);
}

static toise_status float_gram_of(toise_context *context, const sample *rows, bool with_slopes,
                                  toise_float_gram *gram)
{
    toise_floats x;
    TOISE_TRY(toise_scratch_floats(context, rows->x.rows, rows->x.columns + GAP, &x));
    x.columns = rows->x.columns;
    toise_to_floats(context, rows->x, x);
    return toise_fill_float_gram(context, rows->kernel, x, with_slopes, gram);
}

static toise_status exercise(toise_context *context, const toise_part *kernel, check_record *record)
{
    sample rows;
    toise_matrix values;
    TOISE_TRY(draw(context, &rows.x));
    TOISE_TRY(check_watch_matrix(context, record, "the rows", rows.x));
    TOISE_TRY(resolve(context, kernel, &rows));
    TOISE_TRY(fill(context, rows.kernel, toise_rows(rows.x, 1, 5), rows.x, &values));
    check_note(record, values.data, values.rows * values.columns);
    if (((const toise_kernel *)toise_part_plugin(kernel))->float_tile) {
        toise_float_gram gram;
        TOISE_TRY(draw_for_floats(context, &rows.x));
        TOISE_TRY(check_watch_matrix(context, record, "the rows", rows.x));
        TOISE_TRY(resolve(context, kernel, &rows));
        TOISE_TRY(float_gram_of(context, &rows, true, &gram));
        toise_from_floats(context, toise_floats_rows(gram.values, 0, values.rows), values);
        check_note(record, values.data, values.rows * values.columns);
    }
    return TOISE_OK;
}

static toise_status treats_pairs_alone(toise_context *context, const toise_part *kernel)
{
    sample rows;
    toise_matrix gram;
    toise_matrix pairs;
    TOISE_TRY(gram_of(context, kernel, &rows, &gram));
    TOISE_TRY(toise_scratch_matrix(context, gram.rows, gram.rows, &pairs));
    for (int64_t i = 0; i < gram.rows * gram.rows; i++) {
        const toise_mark mark = toise_scratch_mark(context);
        toise_matrix value;
        TOISE_TRY(fill(context, rows.kernel, toise_rows(rows.x, i / gram.rows, 1),
                       toise_rows(rows.x, i % gram.rows, 1), &value));
        pairs.data[i] = value.data[0];
        TOISE_TRY(toise_rewind(context, mark, TOISE_OK));
    }
    return check_same(context,
                      "an entry depends on the rest of its tile: fix what depends on the data in "
                      "`resolve`, and mind the rows' stride",
                      gram.data, pairs.data, gram.rows * gram.rows);
}

static toise_status is_symmetric(toise_context *context, const toise_part *kernel)
{
    sample rows;
    toise_matrix gram;
    toise_matrix transposed;
    TOISE_TRY(gram_of(context, kernel, &rows, &gram));
    TOISE_TRY(toise_scratch_matrix(context, gram.rows, gram.rows, &transposed));
    toise_transpose(gram, transposed);
    return check_same(context, "it is not symmetric: k(a, b) must equal k(b, a)", gram.data,
                      transposed.data, gram.rows * gram.rows);
}

static toise_status is_positive(toise_context *context, const toise_part *kernel)
{
    sample rows;
    toise_matrix gram;
    double *values = NULL;
    TOISE_TRY(gram_of(context, kernel, &rows, &gram));
    TOISE_SCRATCH(context, values, gram.rows);
    TOISE_TRY(toise_eigen(context, gram, values, gram));
    const double largest = values[gram.rows - 1];
    CHECK_THAT(context, largest > 0 && values[0] >= -1e-6 * largest,
               "a Gram matrix has eigenvalues from %.3g to %.3g: a kernel is a positive "
               "semidefinite similarity, not a distance",
               values[0], largest);
    return TOISE_OK;
}

static toise_status check_floats(toise_context *context, const char *what, toise_floats actual,
                                 toise_matrix expected)
{
    const double largest = toise_largest_size(expected.rows * expected.columns, expected.data);
    for (int64_t i = 0; i < expected.rows; i++) {
        for (int64_t j = 0; j < expected.columns; j++) {
            const double found = toise_floats_row(actual, i)[j];
            const double wanted = toise_row(expected, i)[j];
            CHECK_THAT(context, fabs(found - wanted) <= float_tolerance * largest,
                       "%s: row %d, column %d is %.6g, where `tile` gives %.6g", what, (int)i + 1,
                       (int)j + 1, found, wanted);
        }
    }
    return TOISE_OK;
}

static toise_status floats_agree(toise_context *context, const toise_part *kernel)
{
    static const char what[] = "float_tile has other values (mind that b is transposed)";
    sample rows;
    toise_matrix expected;
    toise_float_gram gram;
    TOISE_TRY(draw_for_floats(context, &rows.x));
    TOISE_TRY(resolve(context, kernel, &rows));
    TOISE_TRY(fill(context, rows.kernel, rows.x, rows.x, &expected));
    TOISE_TRY(float_gram_of(context, &rows, true, &gram));
    toise_mirror_upper(context, gram.values);
    TOISE_TRY(check_floats(context, what, gram.values, expected));

    toise_floats values; /* A tile that is not square, and has no slopes. */
    TOISE_TRY(toise_padded_floats(context, 5, rows.x.rows, &values));
    TOISE_TRY(toise_kernel_fill_floats(context, rows.kernel, toise_floats_rows(gram.x, 1, 5),
                                       gram.x_transposed, values));
    return check_floats(context, what, values, toise_rows(expected, 1, 5));
}

/* The gradient of the sum of weights times values, by central differences of `tile`. It takes two
 * Gram matrices a column, so wide rows get only their first columns. */
static toise_status differentiate(toise_context *context, const sample *rows, toise_matrix weights,
                                  toise_matrix *gradient)
{
    enum { MOST_COLUMNS = 16 };
    const int64_t count = rows->x.rows;
    const int64_t columns = rows->x.columns < MOST_COLUMNS ? rows->x.columns : MOST_COLUMNS;
    TOISE_TRY(toise_scratch_matrix(context, count, columns, gradient));
    for (int64_t c = 0; c < columns; c++) {
        for (int sign = -1; sign <= 1; sign += 2) {
            toise_matrix moved;
            toise_matrix values;
            TOISE_TRY(toise_scratch_copy(context, rows->x, &moved));
            for (int64_t i = 0; i < count; i++) {
                toise_row(moved, i)[c] += sign * step;
            }
            TOISE_TRY(fill(context, rows->kernel, moved, rows->x, &values));
            for (int64_t i = 0; i < count; i++) {
                toise_row(*gradient, i)[c] +=
                    sign * toise_dot(context, count, toise_row(weights, i), toise_row(values, i)) /
                    step;
            }
        }
    }
    return TOISE_OK;
}

static toise_status slopes_are_right(toise_context *context, const toise_part *kernel)
{
    sample rows;
    toise_matrix weights;
    toise_matrix expected;
    TOISE_TRY(draw_for_floats(context, &rows.x));
    TOISE_TRY(resolve(context, kernel, &rows));
    TOISE_TRY(check_random(context, rows.x.rows, rows.x.rows, &weights));
    toise_mirror(weights);
    TOISE_TRY(differentiate(context, &rows, weights, &expected));

    toise_float_gram gram;
    toise_floats by_values;
    toise_floats gradient;
    TOISE_TRY(float_gram_of(context, &rows, true, &gram));
    TOISE_TRY(toise_padded_square(context, rows.x.rows, &by_values));
    TOISE_TRY(toise_scratch_floats(context, rows.x.rows, rows.x.columns, &gradient));
    toise_to_floats(context, weights, by_values);
    TOISE_TRY(toise_float_gram_gradient(context, &gram, by_values, gradient));
    return check_floats(
        context,
        "the slopes give a wrong gradient (a function of the Euclidean distance has "
        "the slope -k'(d) / d, and any other kernel needs float_gradient)",
        gradient, expected);
}

static const check_law laws[] = {
    {.name = "an entry depends on its two rows alone", .run = treats_pairs_alone},
    {.name = "it is symmetric", .run = is_symmetric},
    {.name = "it is positive semidefinite", .run = is_positive},
    {.name = "float_tile agrees with tile",
     .run = floats_agree,
     .slot = offsetof(toise_kernel, float_tile)},
    {.name = "the slopes are those of the values",
     .run = slopes_are_right,
     .slot = offsetof(toise_kernel, float_tile)},
    {0},
};

const check_suite check_kernel = {"kernel", exercise, laws};
