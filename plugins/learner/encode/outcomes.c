#include "outcomes.h"

#include <toise/kit/statistics.h>
#include <toise/kit/supervision.h>
#include <toise/kit/weights.h>
#include <toise/vector.h>

static toise_status sort_into_blocks(toise_context *context, int64_t rows, const int32_t *block_of,
                                     partition *blocks)
{
    int64_t *ends = NULL;
    TOISE_SCRATCH(context, ends, blocks->count + 2);
    TOISE_SCRATCH(context, blocks->rows, rows);
    for (int64_t i = 0; i < rows; i++) {
        ends[block_of[i] + 2]++;
    }
    for (int64_t block = 0; block < blocks->count; block++) {
        ends[block + 2] += ends[block + 1];
    }
    for (int64_t i = 0; i < rows; i++) {
        blocks->rows[ends[block_of[i] + 1]++] = i;
    }
    blocks->starts = ends;
    return TOISE_OK;
}

static toise_status find_units(toise_context *context, const toise_data *data,
                               const toise_copies *copies, partition *units)
{
    if (data->groups) {
        units->count = data->group_count;
        return sort_into_blocks(context, data->x.rows, data->groups, units);
    }
    int32_t *sets = NULL;
    TOISE_SCRATCH(context, sets, data->x.rows);
    for (int64_t i = 0; i < data->x.rows; i++) {
        sets[i] = (int32_t)copies->set[i];
    }
    units->count = copies->count;
    return sort_into_blocks(context, data->x.rows, sets, units);
}

/* Units take turns whatever their size, so a row of weight 2 lands where two copies would. The
 * folds are not stratified, as each fold's share of a class would then depend on the row's own
 * label. */
toise_status deal_rows(toise_context *context, const toise_data *data, bool reserves,
                       outcomes *self)
{
    *self = (outcomes){.data = data, .folds.count = FOLDS, .reserves = reserves};
    toise_copies copies;
    double *weights = NULL;
    TOISE_TRY(toise_find_copies(context, data, &copies));
    TOISE_TRY(toise_weigh_copies(context, data, &copies, &weights));
    self->unit = toise_median(copies.count, weights);
    TOISE_TRY(find_units(context, data, &copies, &self->units));
    const partition units = self->units;
    int64_t *order = NULL;
    TOISE_TRY(toise_scratch_range(context, units.count, &order));
    TOISE_SCRATCH(context, self->fold_of, data->x.rows);
    toise_shuffle(toise_stream(context), units.count, order);
    for (int64_t turn = 0; turn < units.count; turn++) {
        for (int64_t i = units.starts[order[turn]]; i < units.starts[order[turn] + 1]; i++) {
            self->fold_of[units.rows[i]] = (int32_t)(turn % FOLDS);
        }
    }
    return sort_into_blocks(context, data->x.rows, self->fold_of, &self->folds);
}

/* Each class has an axis, but two classes share one. If the axes are too few, a class gets a random
 * point of about length 1 instead. */
static void place_class(int32_t label, int64_t class_count, int64_t width, double *point)
{
    if (class_count == 2) {
        point[0] = label;
    } else if (class_count == width) {
        point[label] = 1;
    } else {
        toise_random random = toise_random_from((uint64_t)label);
        for (int64_t k = 0; k < width; k++) {
            point[k] = (2 * toise_random_uniform(&random) - 1) * sqrt(3 / (double)width);
        }
    }
}

static toise_status center(toise_context *context, const toise_data *data, toise_matrix points)
{
    double *mean = NULL;
    double total = 0;
    TOISE_SCRATCH(context, mean, points.columns);
    for (int64_t i = 0; i < points.rows; i++) {
        total += toise_row_weight(data, i);
        const double share = toise_row_weight(data, i) / total;
        for (int64_t k = 0; k < points.columns; k++) {
            mean[k] += share * (toise_row(points, i)[k] - mean[k]);
        }
    }
    for (int64_t i = 0; i < points.rows; i++) {
        for (int64_t k = 0; k < points.columns; k++) {
            toise_row(points, i)[k] -= mean[k];
        }
    }
    return TOISE_OK;
}

/* The targets are first brought below 1, so that no square overflows. */
static toise_status standardise_targets(toise_context *context, const toise_data *data,
                                        toise_matrix points)
{
    const double largest = toise_largest_size(points.rows, data->targets);
    for (int64_t i = 0; largest > 0 && i < points.rows; i++) {
        points.data[i] = data->targets[i] / largest;
    }
    TOISE_TRY(center(context, data, points));
    double squares = 0;
    for (int64_t i = 0; i < points.rows; i++) {
        squares += toise_row_weight(data, i) * points.data[i] * points.data[i];
    }
    toise_scale(context, points.rows, squares > 0 ? sqrt(toise_total_weight(data) / squares) : 0,
                points.data);
    return TOISE_OK;
}

toise_status virtual_points(toise_context *context, const toise_data *data, int64_t most,
                            toise_matrix *points)
{
    const int64_t classes = data->class_count;
    if (toise_has_tuples(data) || (!data->targets && classes < 2)) {
        *points = (toise_matrix){.rows = data->x.rows};
        return TOISE_OK;
    }
    if (data->targets) {
        TOISE_TRY(toise_scratch_matrix(context, data->x.rows, 1, points));
        return standardise_targets(context, data, *points);
    }
    const int64_t axes = classes == 2 ? 1 : classes;
    TOISE_TRY(toise_scratch_matrix(context, data->x.rows, axes < most ? axes : most, points));
    for (int64_t i = 0; i < points->rows; i++) {
        place_class(data->labels[i], classes, points->columns, toise_row(*points, i));
    }
    return center(context, data, *points);
}
