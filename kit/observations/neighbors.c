/* Every row's nearest other rows, in a time that grows about as the rows do: large data are cut
 * into cells along their widest directions, and each cell is searched exactly. */
#include "observations/steps.h"

#include <math.h>
#include <toise/kit/statistics.h>
#include <toise/kit/voting.h>
#include <toise/sort.h>

enum { CELL_ROWS = 10000, SMALLEST_CELL = 500, SAMPLE_ROWS = 1000 };

static toise_status search_cell(toise_context *context, const int32_t *groups, int64_t count,
                                const int64_t *rows, const toise_neighbor_lists *found)
{
    toise_array *cell = NULL;
    int32_t *tags = NULL;
    TOISE_HOLD(context, cell, toise_array_new(context, count, found->x.columns, &cell));
    TOISE_SCRATCH(context, tags, count);
    toise_gather(found->x, rows, cell->matrix);
    for (int64_t i = 0; i < count; i++) {
        tags[i] = groups ? groups[rows[i]] : (int32_t)i;
    }
    toise_index *index = NULL;
    toise_lookup lookup;
    TOISE_HOLD(context, index, toise_index_new(context, cell, &index));
    TOISE_TRY(toise_lookup_new(context, cell->matrix, TOISE_LISTED_NEIGHBORS, &lookup));
    lookup.query_tags = lookup.row_tags = tags;
    TOISE_TRY(toise_index_search(context, index, &lookup));
    for (int64_t i = 0; i < count; i++) {
        for (int64_t j = 0; j < TOISE_LISTED_NEIGHBORS; j++) {
            const int64_t place = lookup.rows[i * TOISE_LISTED_NEIGHBORS + j];
            found->rows[rows[i] * TOISE_LISTED_NEIGHBORS + j] =
                place < 0 ? -1 : (int32_t)rows[place];
        }
    }
    return TOISE_OK;
}

/* Moves to the front about this share of the rows: those that lie lowest along the first principal
 * axis of a sample. Equal rows stay together. */
static toise_status split(toise_context *context, toise_matrix x, double share, int64_t count,
                          int64_t *rows, int64_t *front)
{
    toise_matrix sample;
    double *positions = NULL;
    TOISE_TRY(toise_scratch_matrix(context, SAMPLE_ROWS, x.columns, &sample));
    TOISE_SCRATCH(context, positions, SAMPLE_ROWS);
    for (int64_t i = 0; i < SAMPLE_ROWS; i++) {
        const int64_t row = rows[toise_random_below(toise_stream(context), count)];
        toise_copy(toise_rows(x, row, 1), toise_rows(sample, i, 1));
    }
    toise_column_moments moments;
    toise_axes axis;
    TOISE_TRY(toise_measure_columns(context, sample, &moments));
    TOISE_TRY(toise_principal_axes(context, sample, moments.mean, 1, &axis));
    if (axis.vectors.rows == 0) {
        return TOISE_OK;
    }
    for (int64_t i = 0; i < SAMPLE_ROWS; i++) {
        positions[i] = toise_dot(context, x.columns, toise_row(sample, i), axis.vectors.data);
    }
    toise_sort_rising(SAMPLE_ROWS, positions);
    double cut = positions[(int64_t)(share * SAMPLE_ROWS)];
    cut = cut > positions[0] ? cut : nextafter(cut, INFINITY);
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = rows[i];
        if (toise_dot(context, x.columns, toise_row(x, row), axis.vectors.data) < cut) {
            rows[i] = rows[*front];
            rows[(*front)++] = row;
        }
    }
    return TOISE_OK;
}

static toise_status search_cells(toise_context *context, const int32_t *groups, int64_t count,
                                 int64_t *rows, const toise_neighbor_lists *found)
{
    const toise_mark mark = toise_scratch_mark(context);
    const int64_t cells = (count + CELL_ROWS / 2) / CELL_ROWS;
    int64_t front = 0;
    TOISE_TRY(toise_poll(context));
    if (cells > 1) {
        const double share = floor((double)cells / 2) / (double)cells;
        TOISE_TRY(
            toise_rewind(context, mark, split(context, found->x, share, count, rows, &front)));
    }
    if (front < SMALLEST_CELL || count - front < SMALLEST_CELL) {
        return toise_rewind(context, mark, search_cell(context, groups, count, rows, found));
    }
    TOISE_TRY(search_cells(context, groups, front, rows, found));
    return search_cells(context, groups, count - front, rows + front, found);
}

toise_status toise_list_neighbors(toise_context *context, toise_matrix x, const int32_t *groups,
                                  toise_neighbor_lists *found)
{
    found->x = x;
    TOISE_SCRATCH(context, found->rows, x.rows * TOISE_LISTED_NEIGHBORS);
    TOISE_TRY(toise_scratch_range(context, x.rows, &found->by_cell));
    /* Ties go to the earlier row, which must not favour a label in a file that is sorted by it. */
    toise_shuffle(toise_stream(context), x.rows, found->by_cell);
    return search_cells(context, groups, x.rows, found->by_cell, found);
}
