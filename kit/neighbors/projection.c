/* Projecting wide rows on their principal axes. The choice decides only how fast a search is. */
#include "neighbors/index.h"

#include <toise/kit/statistics.h>
#include <toise/linalg.h>
#include <toise/parallel.h>
#include <toise/vector.h>

enum {
    /* Below these, finding the axes costs more than a search of a few hundred rows saves. */
    FEWEST_ROWS = 8192,
    ROWS_PER_COLUMN = 16,

    COLUMNS_PER_AXIS = 8,
    MOST_AXES = 128,
    SAMPLED_ROWS = 1024,
    TILE_ROWS = 256,
};

/* Axes that hold less of the variance than this rule out too few rows. */
static const double useful_share = 0.6;

/* Axes with a smaller share of the first one's variance may not be quite orthogonal. */
static const double least_share = 1e-6;

/* The full images of the rows, as doubles in scratch. */
static toise_status take_images(toise_context *context, const toise_index *index, row_view x,
                                toise_matrix *images)
{
    float *image = NULL;
    TOISE_SCRATCH(context, image, x.columns);
    TOISE_TRY(toise_scratch_matrix(context, x.rows, x.columns, images));
    for (int64_t i = 0; i < x.rows; i++) {
        double *row = toise_row(*images, i);
        index_image(context, &index->full, row_in_doubles(context, x, i, row), image);
        for (int64_t j = 0; j < x.columns; j++) {
            row[j] = image[j];
        }
    }
    return TOISE_OK;
}

static toise_status find_axes(toise_context *context, toise_index *index)
{
    row_view sample = index->x;
    sample.stride *= sample.rows / SAMPLED_ROWS;
    sample.rows = SAMPLED_ROWS;
    const int64_t wanted = sample.columns / COLUMNS_PER_AXIS;
    toise_matrix images;
    toise_column_moments columns;
    toise_axes found;
    TOISE_TRY(take_images(context, index, sample, &images));
    TOISE_TRY(toise_measure_columns(context, images, &columns));
    TOISE_TRY(toise_principal_axes(context, images, columns.mean,
                                   wanted < MOST_AXES ? wanted : MOST_AXES, &found));
    int64_t count = found.vectors.rows;
    while (count > 0 && found.values[count - 1] < least_share * found.values[0]) {
        count--;
    }
    const double total = toise_sum(context, images.columns, columns.variance);
    return toise_sum(context, count, found.values) > useful_share * total
               ? toise_array_copy(context, toise_rows(found.vectors, 0, count), &index->axes)
               : TOISE_OK;
}

bool index_may_project(int64_t rows, int64_t columns)
{
    return columns >= FEWEST_PROJECTED_COLUMNS && rows >= FEWEST_ROWS &&
           rows >= ROWS_PER_COLUMN * columns;
}

toise_status index_choose_axes(toise_context *context, toise_index *index)
{
    if (!index_may_project(index->distinct, index->x.columns)) {
        return TOISE_OK;
    }
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, find_axes(context, index));
}

typedef struct {
    const toise_index *index;
    row_view x;
    toise_matrix projections;
} projecting;

static toise_status project_tile(void *state, toise_context *context, int64_t tile)
{
    const projecting *job = state;
    toise_matrix images;
    TOISE_TRY(
        take_images(context, job->index, some_rows(job->x, tile * TILE_ROWS, TILE_ROWS), &images));
    toise_multiply(context, TOISE_ABT, images, job->index->axes->matrix,
                   toise_rows(job->projections, tile * TILE_ROWS, TILE_ROWS));
    return toise_poll(context);
}

toise_status index_project(toise_context *context, const toise_index *index, row_view x,
                           row_view *projections)
{
    *projections = x;
    if (!index->axes) {
        return TOISE_OK;
    }
    const int64_t count = index->axes->matrix.rows;
    toise_matrix room;
    TOISE_TRY(toise_scratch_matrix(context, x.rows, count, &room));
    *projections = view_of(room);
    return toise_parallel(context, (x.rows + TILE_ROWS - 1) / TILE_ROWS,
                          2.0 * (double)x.rows * (double)(x.columns * count), project_tile,
                          &(projecting){index, x, room});
}
