/* Squared distances as |a|^2 + |b|^2 - 2 a . b, about a point among the rows. The few in which too
 * many digits cancel are taken again from the differences. */
#include "neighbors/tile.h"

#include "neighbors/loops.h"

#include <toise/floats.h>
#include <toise/vector.h>

/* Rows centred at a time, and the fewest for which centring costs less than it saves. */
enum { BLOCK = 768, FEW = 4 };

/* A distance above this share of its norms has lost at most five of its sixteen digits. */
static const double TRUSTED = 1e-5;

/* The same in single precision, for two of its seven digits. */
static const double TRUSTED_IN_FLOATS = 1e-2;

/* Single precision pays for rows of this width, and is safe for squared norms within these limits.
 */
enum { FLOAT_COLUMNS = 48 };
static const double FLOAT_SMALLEST = 1e-24;
static const double FLOAT_LARGEST = 1e30;

typedef struct {
    toise_matrix given;
    toise_matrix centered;
    double *norms;
    toise_floats rounded; /* The centred rows, in single precision. */
} block;

/* Every entry is written before it is read. */
static toise_status make_room(toise_context *context, toise_matrix x, bool single_precision,
                              block *room)
{
    const int64_t rows = x.rows < BLOCK ? x.rows : BLOCK;
    const int64_t kept = single_precision ? 1 : rows; /* Floats need only a row of doubles. */
    float *floats =
        single_precision ? toise_scratch_raw(context, rows * x.columns, sizeof(float)) : NULL;
    room->norms = toise_scratch_raw(context, rows + kept * x.columns, sizeof(double));
    if (!room->norms || (single_precision && !floats)) {
        return TOISE_NO_MEMORY;
    }
    room->centered =
        (toise_matrix){room->norms + rows, rows, x.columns, single_precision ? 0 : x.columns};
    room->rounded = toise_floats_view(floats, rows, x.columns);
    return TOISE_OK;
}

/* Returns false for a block in single precision whose values do not fit it. */
static bool take_block(toise_context *context, toise_matrix x, int64_t first, const double *center,
                       block *room)
{
    room->given = toise_rows(x, first, BLOCK);
    room->centered.rows = room->given.rows;
    room->rounded.rows = room->given.rows;
    double largest = 0;
    for (int64_t i = 0; i < room->given.rows; i++) {
        const toise_matrix row = toise_rows(room->centered, i, 1);
        toise_subtract_row(toise_rows(room->given, i, 1), center, row);
        room->norms[i] = toise_dot(context, x.columns, row.data, row.data);
        if (room->rounded.data) {
            toise_to_floats(context, row, toise_floats_rows(room->rounded, i, 1));
            largest = fmax(largest, room->norms[i]);
        }
    }
    return !room->rounded.data || (largest > FLOAT_SMALLEST && largest < FLOAT_LARGEST);
}

/* The median of three rows, column by column: one outlier does not move it. */
static void choose_center(toise_matrix x, double *center)
{
    const double *first = toise_row(x, 0);
    const double *middle = toise_row(x, x.rows / 2);
    const double *last = toise_row(x, x.rows - 1);
    for (int64_t j = 0; j < x.columns; j++) {
        const double low = first[j] < last[j] ? first[j] : last[j];
        const double high = first[j] < last[j] ? last[j] : first[j];
        center[j] = middle[j] < low ? low : middle[j] > high ? high : middle[j];
    }
}

static void fill_block(toise_context *context, const block *a, const block *b, float *products,
                       toise_matrix result)
{
    const neighbor_loops *loops = TOISE_SIMD_SELECT(context, neighbor_loops);
    const bool single_precision = a->rounded.data;
    const toise_floats rounded = toise_floats_view(products, result.rows, result.columns);
    if (single_precision) {
        toise_floats_multiply(context, TOISE_ABT, a->rounded, b->rounded, rounded);
    } else {
        toise_multiply(context, TOISE_ABT, a->centered, b->centered, result);
    }
    for (int64_t i = 0; i < result.rows; i++) {
        double *row = toise_row(result, i);
        if (single_precision) {
            toise_from_floats(context, toise_floats_rows(rounded, i, 1), toise_rows(result, i, 1));
        }
        if (!loops->expand(result.columns, a->norms[i], b->norms,
                           single_precision ? TRUSTED_IN_FLOATS : TRUSTED, row)) {
            continue;
        }
        for (int64_t j = 0; j < result.columns; j++) {
            if (row[j] < 0) {
                row[j] = toise_distance2(context, a->given.columns, toise_row(a->given, i),
                                         toise_row(b->given, j));
            }
        }
    }
}

static toise_status fill_by_products(toise_context *context, toise_matrix a, toise_matrix b,
                                     bool single_precision, toise_matrix distances2)
{
    double *center;
    block left;
    block right;
    TOISE_SCRATCH(context, center, b.columns);
    TOISE_TRY(make_room(context, a, single_precision, &left));
    TOISE_TRY(make_room(context, b, single_precision, &right));
    float *products = toise_scratch_raw(
        context, single_precision ? left.centered.rows * right.centered.rows : 0, sizeof(float));
    if (!products) {
        return TOISE_NO_MEMORY;
    }
    choose_center(b, center);
    for (int64_t i = 0; i < a.rows; i += BLOCK) {
        const bool fits = take_block(context, a, i, center, &left);
        for (int64_t j = 0; j < b.rows; j += BLOCK) {
            if (!take_block(context, b, j, center, &right) || !fits) {
                return fill_by_products(context, a, b, false, distances2);
            }
            fill_block(context, &left, &right, products,
                       toise_columns(toise_rows(distances2, i, BLOCK), j, BLOCK));
        }
        TOISE_TRY(toise_poll(context));
    }
    return TOISE_OK;
}

static toise_status fill(toise_context *context, toise_matrix a, toise_matrix b,
                         bool single_precision, toise_matrix distances2)
{
    if (a.columns != b.columns || distances2.rows != a.rows || distances2.columns != b.rows) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "distances need two matrices of one width, and room for each pair of "
                          "their rows");
    }
    if (a.rows > FEW && b.rows > FEW) {
        const toise_mark mark = toise_scratch_mark(context);
        return toise_rewind(context, mark,
                            fill_by_products(context, a, b, single_precision, distances2));
    }
    for (int64_t i = 0; i < a.rows; i++) {
        double *row = toise_row(distances2, i);
        for (int64_t j = 0; j < b.rows; j++) {
            row[j] = toise_distance2(context, a.columns, toise_row(a, i), toise_row(b, j));
        }
    }
    return TOISE_OK;
}

toise_status toise_distance_tile(toise_context *context, toise_matrix a, toise_matrix b,
                                 toise_matrix distances2)
{
    return fill(context, a, b, false, distances2);
}

toise_status float_distance_tile(toise_context *context, toise_matrix a, toise_matrix b,
                                 toise_matrix distances2)
{
    return fill(context, a, b, a.columns >= FLOAT_COLUMNS, distances2);
}
