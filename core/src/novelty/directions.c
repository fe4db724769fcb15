/* The directions of training vectors, at a byte a cell.
 *
 * The cosine to the nearest row tells a new topic better than any centres do. It is taken between
 * the rows as they came, since a learned map draws its own training rows together, and new rows
 * would then all look far. */
#include "novelty/profile.h"

#include <toise/linalg.h>
#include <toise/row_source.h>
#include <toise/sort.h>
#include <toise/vector.h>

enum {
    FEWEST_COLUMNS = 64,
    /* Larger data give evenly spaced rows. This bounds the file's size and a query's time. */
    MOST_CELLS = 1 << 22,
    RANKED_ROWS = 1024, /* So many rows are left out in turn. */
    INSPECTED_ROWS = 64,
    BATCH_ROWS = 256,
    CELL_BITS = 8,
    LARGEST_CELL = 127,
    CELLS_PER_NUMBER = 6, /* A double holds whole numbers of 48 bits exactly. */
};
/* An encoder's vectors are dense, and no column has so many times the mean column's variance. */
#define MOST_ZEROS 0.1
#define MOST_VARIANCE_RATIO 16.0

static int64_t packed_width(int64_t width)
{
    return (width + CELLS_PER_NUMBER - 1) / CELLS_PER_NUMBER;
}

static void pack_row(int64_t width, const double *row, double *packed)
{
    double largest = 0;
    for (int64_t j = 0; j < width; j++) {
        largest = fabs(row[j]) > largest ? fabs(row[j]) : largest;
    }
    const double scale = isnormal(largest / LARGEST_CELL) ? LARGEST_CELL / largest : 0;
    for (int64_t first = 0; first < width; first += CELLS_PER_NUMBER) {
        int64_t bits = 0;
        for (int64_t k = 0; k < CELLS_PER_NUMBER && first + k < width; k++) {
            bits |= (int64_t)(scale * row[first + k] + LARGEST_CELL + 0.5) << (CELL_BITS * k);
        }
        *packed++ = (double)bits;
    }
}

/* What scales a row to length 1, or 0 if it has no direction. */
static double inverse_length(toise_context *context, int64_t width, const double *row)
{
    const double square = toise_dot(context, width, row, row);
    return isnormal(square) ? 1 / sqrt(square) : 0;
}

static void unpack_row(int64_t width, const double *packed, double *row)
{
    for (int64_t first = 0; first < width; first += CELLS_PER_NUMBER) {
        uint64_t bits = hash_in(*packed++);
        for (int64_t j = first; j < first + CELLS_PER_NUMBER && j < width; j++) {
            row[j] = (uint8_t)bits - LARGEST_CELL;
            bits >>= CELL_BITS;
        }
    }
}

static toise_status are_vectors(toise_context *context, const toise_data *data, bool *answer)
{
    const int64_t width = data->x.columns;
    toise_matrix rows;
    TOISE_TRY(toise_scratch_matrix(context, INSPECTED_ROWS, width, &rows));
    for (int64_t i = 0; i < rows.rows; i++) {
        TOISE_TRY(toise_array_read(context, data->array, i * data->x.rows / rows.rows,
                                   toise_rows(rows, i, 1)));
    }
    double zeros = 0, largest = 0, total = 0;
    for (int64_t j = 0; j < width; j++) {
        double sum = 0, squares = 0;
        for (int64_t i = 0; i < rows.rows; i++) {
            const double cell = toise_row(rows, i)[j];
            zeros += cell == 0;
            sum += cell;
            squares += cell * cell;
        }
        const double scatter = squares - sum * sum / INSPECTED_ROWS;
        largest = fmax(largest, scatter);
        total += scatter;
    }
    *answer = zeros < MOST_ZEROS * INSPECTED_ROWS * (double)width &&
              largest < MOST_VARIANCE_RATIO * total / (double)width;
    return TOISE_OK;
}

toise_status pack_directions(toise_context *context, const toise_data *data, toise_array **packed)
{
    const int64_t width = data->x.columns;
    bool is_wanted = false;
    *packed = NULL;
    if (width >= FEWEST_COLUMNS && !data->column_types && !data->has_missing) {
        TOISE_TRY(are_vectors(context, data, &is_wanted));
    }
    if (!is_wanted) {
        return TOISE_OK;
    }
    const int64_t most = data->x.rows < MOST_CELLS / width ? data->x.rows : MOST_CELLS / width;
    toise_matrix row, rows;
    int64_t count = 0;
    TOISE_TRY(toise_scratch_matrix(context, 1, width, &row));
    TOISE_TRY(toise_scratch_matrix(context, most, packed_width(width), &rows));
    for (int64_t i = 0; i < most; i++) {
        const int64_t picked = i * data->x.rows / most;
        TOISE_TRY(toise_array_read(context, data->array, picked, row));
        if (toise_row_weight(data, picked) > 0 && inverse_length(context, width, row.data) > 0) {
            pack_row(width, row.data, toise_row(rows, count++));
        }
    }
    if (count > 1) {
        TOISE_HOLD(context, *packed, toise_array_copy(context, toise_rows(rows, 0, count), packed));
    }
    return TOISE_OK;
}

toise_status cosine_distances(toise_context *context, toise_matrix packed, toise_matrix x,
                              const int64_t *skipped, double *distances)
{
    toise_matrix stored, products;
    double scales[BATCH_ROWS];
    double *largest = distances; /* Until the end, each row's largest product with a unit row. */
    TOISE_TRY(toise_scratch_matrix(context, BATCH_ROWS, x.columns, &stored));
    TOISE_TRY(toise_scratch_matrix(context, BATCH_ROWS, BATCH_ROWS, &products));
    toise_fill(toise_view(largest, 1, x.rows), -INFINITY);
    for (int64_t start = 0; start < packed.rows; start += BATCH_ROWS) {
        const int64_t count = toise_rows(packed, start, BATCH_ROWS).rows;
        for (int64_t r = 0; r < count; r++) {
            unpack_row(x.columns, toise_row(packed, start + r), toise_row(stored, r));
            scales[r] = inverse_length(context, x.columns, toise_row(stored, r));
        }
        for (int64_t first = 0; first < x.rows; first += BATCH_ROWS) {
            const toise_matrix batch = toise_rows(x, first, BATCH_ROWS);
            const toise_matrix tile = toise_view(products.data, batch.rows, count);
            toise_multiply(context, TOISE_ABT, batch, toise_rows(stored, 0, count), tile);
            for (int64_t i = first; i < first + batch.rows; i++) {
                for (int64_t r = 0; r < count; r++) {
                    const double product = scales[r] * toise_row(tile, i - first)[r];
                    if (product > largest[i] && !(skipped && skipped[i] == start + r)) {
                        largest[i] = product;
                    }
                }
            }
        }
        TOISE_TRY(toise_poll(context));
    }
    for (int64_t i = 0; i < x.rows; i++) {
        const double scale = inverse_length(context, x.columns, toise_row(x, i));
        distances[i] = scale > 0 ? 1 - scale * largest[i] : 1;
    }
    return TOISE_OK;
}

toise_status add_directions(toise_context *context, const toise_array *packed, int64_t width,
                            toise_map *tree)
{
    const toise_matrix rows = packed->matrix;
    const int64_t count = rows.rows < RANKED_ROWS ? rows.rows : RANKED_ROWS;
    toise_matrix left_out, distances;
    toise_map *map = NULL;
    int64_t *picked = NULL;
    TOISE_SCRATCH(context, picked, count);
    TOISE_TRY(toise_scratch_matrix(context, count, width, &left_out));
    TOISE_TRY(toise_scratch_matrix(context, 1, count, &distances));
    for (int64_t i = 0; i < count; i++) {
        picked[i] = i * rows.rows / count;
        unpack_row(width, toise_row(rows, picked[i]), toise_row(left_out, i));
    }
    TOISE_TRY(cosine_distances(context, rows, left_out, picked, distances.data));
    toise_sort_rising(count, distances.data);
    TOISE_HOLD(context, map, toise_map_new(context, &map));
    TOISE_TRY(toise_map_set_matrix(context, map, "packed", rows));
    TOISE_TRY(toise_map_set_matrix(context, map, "distances", distances));
    return toise_map_set(context, tree, "directions", toise_map_value(map));
}

toise_status open_directions(toise_context *context, const toise_map *tree, int64_t width,
                             toise_matrix *packed, toise_matrix *distances)
{
    toise_value stored;
    *packed = *distances = (toise_matrix){0};
    if (toise_map_get(tree, "directions").type == TOISE_NIL) {
        return TOISE_OK;
    }
    TOISE_TRY(toise_expect(context, tree, "directions", TOISE_MAP, &stored));
    TOISE_TRY(toise_expect_matrix(context, stored.map, "packed", -1, packed_width(width), packed));
    return toise_expect_matrix(context, stored.map, "distances", 1, -1, distances);
}
