/* The laws of a kernel. */
#include "check.h"

#include <toise/kernel.h>
#include <toise/linalg.h>

enum { ROWS = 21, COLUMNS = 3, GAP = 2 };

/* Rows with gaps between them, as a tile's may have, and the kernel resolved on them. */
typedef struct {
    toise_matrix x;
    toise_part *kernel;
} sample;

static toise_status draw(toise_context *context, toise_matrix *x)
{
    const toise_data *data = NULL;
    TOISE_TRY(check_data(context, ROWS, COLUMNS + GAP, 3, &data));
    *x = toise_columns(data->x, 0, COLUMNS);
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
    TOISE_TRY(toise_kernel_fill(context, kernel, a, b, tile));
    TOISE_TRY(check_fence(context, "the tile", tile.data, tile.rows * tile.stride));
    for (int64_t i = 0; i < tile.rows; i++) {
        CHECK_THAT(context, isnan(toise_row(tile, i)[tile.columns]),
                   "tile wrote between the rows of `values`: find each row with toise_row");
    }
    CHECK_THAT(context, toise_is_finite(tile), "tile left an entry unwritten, or not finite");
    return toise_scratch_copy(context, tile, values);
}

static toise_status gram_of(toise_context *context, const toise_part *kernel, sample *rows,
                            toise_matrix *gram)
{
    TOISE_TRY(draw(context, &rows->x));
    TOISE_TRY(resolve(context, kernel, rows));
    return fill(context, rows->kernel, rows->x, rows->x, gram);
}

static toise_status exercise(toise_context *context, const toise_part *kernel, check_record *record)
{
    sample rows;
    toise_matrix values;
    TOISE_TRY(draw(context, &rows.x));
    TOISE_TRY(check_watch_matrix(context, record, "the rows", rows.x));
    TOISE_TRY(resolve(context, kernel, &rows));
    TOISE_TRY(fill(context, rows.kernel, toise_rows(rows.x, 2, 5), rows.x, &values));
    check_note(record, values.data, values.rows * values.columns);
    return TOISE_OK;
}

static toise_status treats_pairs_alone(toise_context *context, const toise_part *kernel)
{
    sample rows;
    toise_matrix gram;
    toise_matrix pairs;
    TOISE_TRY(gram_of(context, kernel, &rows, &gram));
    TOISE_TRY(toise_scratch_matrix(context, ROWS, ROWS, &pairs));
    for (int64_t i = 0; i < ROWS * ROWS; i++) {
        toise_matrix value;
        TOISE_TRY(fill(context, rows.kernel, toise_rows(rows.x, i / ROWS, 1),
                       toise_rows(rows.x, i % ROWS, 1), &value));
        pairs.data[i] = value.data[0];
    }
    return check_same(context,
                      "an entry depends on the rest of its tile: fix what depends on the data in "
                      "`resolve`, and mind the rows' stride",
                      gram.data, pairs.data, ROWS * ROWS);
}

static toise_status is_symmetric(toise_context *context, const toise_part *kernel)
{
    sample rows;
    toise_matrix gram;
    toise_matrix transposed;
    TOISE_TRY(gram_of(context, kernel, &rows, &gram));
    TOISE_TRY(toise_scratch_matrix(context, ROWS, ROWS, &transposed));
    toise_transpose(gram, transposed);
    return check_same(context, "it is not symmetric: k(a, b) must equal k(b, a)", gram.data,
                      transposed.data, ROWS * ROWS);
}

static toise_status is_positive(toise_context *context, const toise_part *kernel)
{
    sample rows;
    toise_matrix gram;
    double values[ROWS];
    TOISE_TRY(gram_of(context, kernel, &rows, &gram));
    TOISE_TRY(toise_eigen(context, gram, values, gram));
    CHECK_THAT(context, values[ROWS - 1] > 0 && values[0] >= -1e-6 * values[ROWS - 1],
               "a Gram matrix has eigenvalues from %.3g to %.3g: a kernel is a positive "
               "semidefinite similarity, not a distance",
               values[0], values[ROWS - 1]);
    return TOISE_OK;
}

static const check_law laws[] = {
    {.name = "an entry depends on its two rows alone", .run = treats_pairs_alone},
    {.name = "it is symmetric", .run = is_symmetric},
    {.name = "it is positive semidefinite", .run = is_positive},
    {0},
};

const check_suite check_kernel = {"kernel", exercise, laws};
