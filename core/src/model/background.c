/* A model's background: a few made-up rows whose columns vary, alone and together, as those of the
 * training rows do. Questions about a column's effect are asked against it.
 *
 * No training row enters it. A sample is dealt into small random groups, and each group gives one
 * row. In each column the sample's values are sorted and averaged in runs of a group's size, and
 * the groups take those means in the order of their own mean ranks. The means keep the column's
 * distribution, with its gaps and levels, and the ranks keep its correlations.
 *
 * A model holds no text, so a text's cell is -1, -2... Each of these stands for a made-up text, of
 * which the stage that reads the column keeps only the codes. */
#include "data/deferred.h"
#include "model/walks.h"

enum {
    GROUP_SIZE = 4,
    MOST_ROWS = 128,
    FEWEST_ROWS = 16,
    /* This many cells are always sorted, which takes about a millisecond. Larger data get more, in
       proportion to their size. */
    FREE_CELLS = 16384,
    CELLS_OF_DATA_PER_SORTED_CELL = 32,
};

typedef struct {
    toise_matrix x;
    int64_t group_size;
    int64_t *rows; /* Of x: the first group, then the second... */
    toise_keyed_row *cells;
    double *ranks;
    toise_keyed_row *groups;
} grouped_sample;

/* Writes what stands for a run of sorted cells: its middle level, or the mean of its numbers. */
static void write_run(const grouped_sample *sample, table_column column, const toise_keyed_row *run,
                      double *row)
{
    const toise_keyed_row middle = run[sample->group_size / 2];
    const double *from = toise_row(sample->x, sample->rows[middle.row]);
    for (int64_t j = column.first; j < column.first + column.width; j++) {
        row[j] = from[j];
    }
    if (column.is_category || isinf(middle.key)) {
        return;
    }
    double *mean = &row[column.first];
    for (int64_t i = 0; i < sample->group_size && !isinf(run[i].key); i++) {
        *mean += run[i].key / (double)(i + 1) - *mean / (double)(i + 1);
    }
}

static void write_column(const grouped_sample *sample, table_column column, toise_matrix background)
{
    if (column.type == TOISE_COLUMN_TEXT) {
        for (int64_t i = 0; i < background.rows; i++) {
            toise_row(background, i)[column.first] = (double)(-1 - i);
        }
        return;
    }
    const int64_t count = background.rows * sample->group_size;
    sort_column(column, sample->x, count, sample->rows, sample->cells);
    toise_rank_rows(count, sample->cells, sample->ranks);
    for (int64_t group = 0; group < background.rows; group++) {
        sample->groups[group] = (toise_keyed_row){0, group};
        for (int64_t i = 0; i < sample->group_size; i++) {
            sample->groups[group].key += sample->ranks[group * sample->group_size + i];
        }
    }
    toise_sort_rows(background.rows, sample->groups);
    for (int64_t i = 0; i < background.rows; i++) {
        write_run(sample, column, sample->cells + i * sample->group_size,
                  toise_row(background, sample->groups[i].row));
    }
}

static int64_t affordable_rows(int64_t data_rows, int64_t columns)
{
    const double sampled = fmax((double)FREE_CELLS / (double)columns,
                                (double)data_rows / CELLS_OF_DATA_PER_SORTED_CELL);
    return (int64_t)toise_clamp(sampled / GROUP_SIZE, FEWEST_ROWS, MOST_ROWS);
}

bool model_needs_background(const toise_model *model)
{
    bool linear = !toise_model_predicts(model);
    for (int64_t i = 0; i < model->stage_count; i++) {
        const stage *next = model->stages[i];
        const bool bends = next->slots->transform && (!next->slots->affine || next->holds_rows);
        linear &= !bends && !next->distance;
    }
    const toise_value levels = toise_map_get(model->origin.schema, "levels");
    return !linear || (levels.type == TOISE_LIST && toise_list_count(levels.list) > 0);
}

toise_status model_keep_background(toise_context *context, toise_model *model,
                                   const toise_array *rows, const toise_column_type *types)
{
    if (model->background || !model_needs_background(model) ||
        model->origin.inputs > MOST_BACKGROUND_INPUTS) {
        return TOISE_OK;
    }
    table_columns columns;
    TOISE_TRY(find_columns(context, &model->origin, &columns));
    set_column_types(types, &columns);
    int64_t count = affordable_rows(rows->matrix.rows, columns.count);
    if (deferred(rows)) {
        toise_array *dense = NULL;
        TOISE_HOLD(context, dense, sample_deferred(context, rows, count * GROUP_SIZE, &dense));
        rows = dense;
    }
    grouped_sample sample = {.x = rows->matrix};
    sample.group_size = sample.x.rows < 2 * GROUP_SIZE ? 2 : GROUP_SIZE;
    if (count * sample.group_size > sample.x.rows) {
        count = sample.x.rows / sample.group_size;
    }
    if (count < 2) {
        return TOISE_OK;
    }
    TOISE_SCRATCH(context, sample.rows, count * sample.group_size);
    TOISE_SCRATCH(context, sample.cells, count * sample.group_size);
    TOISE_SCRATCH(context, sample.ranks, count * sample.group_size);
    TOISE_SCRATCH(context, sample.groups, count);
    draw_rows(sample.x.rows, count * sample.group_size, sample.rows);
    bool in_logarithms = false;
    if (model->origin.row_shape.rows > 0) {
        toise_matrix drawn;
        TOISE_TRY(
            toise_scratch_matrix(context, count * sample.group_size, sample.x.columns, &drawn));
        toise_gather(sample.x, sample.rows, drawn);
        TOISE_TRY(take_logarithms(context, model, &drawn, &in_logarithms));
        TOISE_TRY(toise_scratch_range(context, drawn.rows, &sample.rows));
        sample.x = drawn;
    }
    toise_array *background = NULL;
    TOISE_TRY(toise_array_new(context, count, sample.x.columns, &background));
    for (int64_t j = 0; j < columns.count; j++) {
        write_column(&sample, columns.items[j], background->matrix);
    }
    model->background = background;
    return in_logarithms ? undo_logarithms(context, model, background->matrix) : TOISE_OK;
}
