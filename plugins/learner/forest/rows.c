/* Lays the training rows out for the trees. */
#include "cuts.h"
#include "tree.h"

#include <toise/kit/copies.h>
#include <toise/sort.h>
#include <toise/vector.h>

enum { MEDIAN_ROWS = 255 }; /* The centre only has to lie among the usual targets. */

/* As a share of the mean. Floats could not hold the squares of much smaller weights. */
static const double least_weight = 1e-9;

static toise_status lay_out_bins(toise_context *context, training_rows *self)
{
    const toise_bins *bins = &self->bins;
    const int64_t columns = bins->edges.columns;
    self->groups = (columns + CUT_LANES - 1) / CUT_LANES;
    const int64_t width = self->groups * CUT_LANES;
    TOISE_SCRATCH(context, self->row_bins, bins->rows * width);
    TOISE_TRY(toise_scratch_range(context, width, &self->columns));
    TOISE_SCRATCH(context, self->has_gaps, columns);
    toise_shuffle(toise_stream(context), width, self->columns);
    for (int64_t first = 0; first < bins->rows; first += TOISE_ROW_PADDING) {
        const int64_t end =
            first + TOISE_ROW_PADDING < bins->rows ? first + TOISE_ROW_PADDING : bins->rows;
        for (int64_t place = 0; place < width; place++) {
            const int64_t column = self->columns[place];
            for (int64_t i = first; column < columns && i < end; i++) {
                self->row_bins[i * width + place] = bins->bins[column * bins->stride + i];
            }
        }
    }
    for (int64_t column = 0; column < columns; column++) {
        self->has_gaps[column] = memchr(bins->bins + column * bins->stride, 0, (size_t)bins->rows);
    }
    return toise_poll(context);
}

/* Around the median, so that one wild target does not use up the digits of all the others. */
static void scale_targets(const toise_data *data, training_rows *self)
{
    const int64_t rows = data->x.rows;
    const int64_t count = rows < MEDIAN_ROWS ? rows : MEDIAN_ROWS;
    double sample[MEDIAN_ROWS];
    const double largest = toise_largest_size(rows, data->targets);
    for (int64_t i = 0; i < count; i++) {
        sample[i] = data->targets[i * rows / count];
    }
    toise_sort_rising(count, sample);
    self->unit = largest > 0 ? largest : 1;
    self->center = sample[count / 2] / self->unit;
    for (int64_t i = 0; i < rows; i++) {
        self->outcomes[i].target = (float)(data->targets[i] / self->unit - self->center);
    }
}

static void set_outcomes(const toise_data *data, training_rows *self)
{
    const double mean_weight = toise_total_weight(data) / (double)data->x.rows;
    for (int64_t i = 0; i < data->x.rows; i++) {
        self->outcomes[i].weight =
            (float)fmax(toise_row_weight(data, i) / mean_weight, least_weight);
        if (self->outputs > 1) {
            self->outcomes[i].label = data->labels[i];
        } else if (data->labels) {
            self->outcomes[i].target = (float)data->labels[i];
        }
    }
    if (!data->labels) {
        scale_targets(data, self);
    }
}

toise_status prepare_rows(toise_context *context, const toise_data *data, uint64_t seed,
                          training_rows *rows)
{
    toise_edges edges;
    toise_copies copies;
    *rows = (training_rows){.outputs = 1, .unit = 1, .seed = toise_mix(seed, 0)};
    if (data->class_count > 2) {
        rows->outputs = data->class_count;
        rows->order = data->class_rows;
    }
    TOISE_TRY(toise_find_copies(context, data, &copies));
    rows->sets = copies.set;
    TOISE_TRY(toise_find_edges(context, data->x, TOISE_MOST_BINS, &edges));
    TOISE_TRY(toise_bin_rows(context, edges, data->x, &rows->bins));
    TOISE_TRY(lay_out_bins(context, rows));
    TOISE_SCRATCH(context, rows->outcomes, data->x.rows);
    set_outcomes(data, rows);
    return TOISE_OK;
}
