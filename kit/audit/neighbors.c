/* Every row's nearest other rows, in a time that grows no faster than the rows: large data are cut
 * into cells along their widest directions, and each cell is searched exactly. */
#include "steps.h"

#include <stdlib.h>
#include <toise/kit/statistics.h>
#include <toise/kit/voting.h>

enum { CELL_ROWS = 15000, SMALLEST_CELL = 500, SAMPLE_ROWS = 1000 };

typedef struct {
    double position; /* Along the direction of the latest cut. */
    int64_t row;
    int64_t lot; /* A random order, so that a file sorted by label does not decide ties. */
} entry;

static toise_status search_cell(toise_context *context, const int32_t *groups, int64_t count,
                                const entry *entries, const audit_neighbors *found)
{
    toise_array *cell = NULL;
    int32_t *tags = NULL;
    TOISE_HOLD(context, cell, toise_array_new(context, count, found->x.columns, &cell));
    TOISE_SCRATCH(context, tags, count);
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = entries[i].row;
        toise_copy(toise_rows(found->x, row, 1), toise_rows(cell->matrix, i, 1));
        tags[i] = groups ? groups[row] : (int32_t)i;
    }
    toise_index *index = NULL;
    toise_lookup lookup;
    TOISE_HOLD(context, index, toise_index_new(context, cell, &index));
    TOISE_TRY(toise_lookup_new(context, cell->matrix, AUDIT_NEIGHBORS, &lookup));
    lookup.query_tags = lookup.row_tags = tags;
    TOISE_TRY(toise_index_search(context, index, &lookup));
    for (int64_t i = 0; i < count; i++) {
        for (int64_t j = 0; j < AUDIT_NEIGHBORS; j++) {
            const int64_t place = lookup.rows[i * AUDIT_NEIGHBORS + j];
            found->rows[entries[i].row * AUDIT_NEIGHBORS + j] =
                place < 0 ? -1 : (int32_t)entries[place].row;
        }
    }
    return TOISE_OK;
}

static int by_position(const void *left, const void *right)
{
    const entry *a = left;
    const entry *b = right;
    if (a->position != b->position) {
        return a->position < b->position ? -1 : 1;
    }
    return a->lot < b->lot ? -1 : 1;
}

/* Sorts the entries along the first principal axis of a sample of them. */
static toise_status sort_along_axis(toise_context *context, toise_matrix x, int64_t count,
                                    entry *entries)
{
    toise_matrix sample;
    TOISE_TRY(toise_scratch_matrix(context, SAMPLE_ROWS, x.columns, &sample));
    for (int64_t i = 0; i < SAMPLE_ROWS; i++) {
        const int64_t row = entries[toise_random_below(toise_stream(context), count)].row;
        toise_copy(toise_rows(x, row, 1), toise_rows(sample, i, 1));
    }
    toise_column_moments moments;
    toise_axes axis;
    TOISE_TRY(toise_measure_columns(context, sample, &moments));
    TOISE_TRY(toise_principal_axes(context, sample, moments.mean, 1, &axis));
    const int64_t width = axis.vectors.rows > 0 ? x.columns : 0;
    for (int64_t i = 0; i < count; i++) {
        entries[i].position =
            toise_dot(context, width, toise_row(x, entries[i].row), axis.vectors.data);
    }
    qsort(entries, (size_t)count, sizeof *entries, by_position);
    return TOISE_OK;
}

/* A cut that leaves whole cells on each side, moved as little as will keep equal rows together; or
 * 0 if there is none. */
static int64_t find_cut(int64_t count, const entry *entries)
{
    const int64_t cells = (count + CELL_ROWS - 1) / CELL_ROWS;
    const int64_t ideal = count * (cells / 2) / cells;
    for (int64_t step = 0; step < 2 * count; step++) {
        const int64_t cut = ideal + (step % 2 == 0 ? step / 2 : -(step + 1) / 2);
        if (cut >= SMALLEST_CELL && cut <= count - SMALLEST_CELL &&
            entries[cut - 1].position < entries[cut].position) {
            return cut;
        }
    }
    return 0;
}

static toise_status search_cells(toise_context *context, const int32_t *groups, int64_t count,
                                 entry *entries, const audit_neighbors *found)
{
    const toise_mark mark = toise_scratch_mark(context);
    int64_t cut = 0;
    TOISE_TRY(toise_poll(context));
    if (count > CELL_ROWS) {
        TOISE_TRY(toise_rewind(context, mark, sort_along_axis(context, found->x, count, entries)));
        cut = find_cut(count, entries);
    }
    if (cut == 0) {
        return toise_rewind(context, mark, search_cell(context, groups, count, entries, found));
    }
    TOISE_TRY(search_cells(context, groups, cut, entries, found));
    return search_cells(context, groups, count - cut, entries + cut, found);
}

toise_status audit_find_neighbors(toise_context *context, const toise_array *rows,
                                  const int32_t *groups, audit_neighbors *found)
{
    found->x = rows->matrix;
    TOISE_SCRATCH(context, found->rows, found->x.rows * AUDIT_NEIGHBORS);
    const toise_mark mark = toise_scratch_mark(context);
    entry *entries = NULL;
    int64_t *order = NULL;
    TOISE_SCRATCH(context, entries, found->x.rows);
    TOISE_SCRATCH(context, order, found->x.rows);
    for (int64_t i = 0; i < found->x.rows; i++) {
        order[i] = i;
    }
    toise_shuffle(toise_stream(context), found->x.rows, order);
    for (int64_t i = 0; i < found->x.rows; i++) {
        entries[i] = (entry){.row = order[i], .lot = i};
    }
    return toise_rewind(context, mark,
                        search_cells(context, groups, found->x.rows, entries, found));
}
