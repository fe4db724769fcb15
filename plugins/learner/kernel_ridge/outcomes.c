#include "outcomes.h"

#include <toise/kit/calibration.h>
#include <toise/kit/statistics.h>
#include <toise/learner.h>

static toise_status standardise(toise_context *context, outcomes *found)
{
    double *targets = found->points.data;
    const int64_t count = found->points.rows;
    double largest = 0; /* Dividing by it first keeps the squares finite. */
    for (int64_t i = 0; i < count; i++) {
        largest = fmax(largest, fabs(targets[i]));
    }
    for (int64_t i = 0; largest > 0 && i < count; i++) {
        targets[i] /= largest;
    }
    toise_column_moments moments;
    TOISE_TRY(toise_measure_columns(context, found->points, &moments));
    const double deviation = sqrt(moments.variance[0]);
    for (int64_t i = 0; i < count; i++) {
        targets[i] = deviation > 0 ? (targets[i] - moments.mean[0]) / deviation : 0;
    }
    found->center.data[0] = largest * moments.mean[0];
    found->unit = largest * deviation;
    return deviation > 0
               ? TOISE_OK
               : toise_warn(context, "the target is constant, so there is nothing to learn");
}

static toise_status find_points(toise_context *context, const toise_data *data,
                                const double *targets, outcomes *found)
{
    const int64_t count = data->x.rows;
    const int64_t width = targets ? 1 : data->class_count;
    TOISE_TRY(toise_scratch_matrix(context, count, width, &found->points));
    TOISE_TRY(toise_scratch_matrix(context, 1, width, &found->center));
    if (targets) {
        toise_copy(toise_view(targets, count, 1), found->points);
        return standardise(context, found);
    }
    for (int64_t k = 0; k < width; k++) {
        found->center.data[k] = (double)data->class_sizes[k] / (double)count;
    }
    for (int64_t i = 0; i < count; i++) {
        toise_row(found->points, i)[data->labels[i]] = 1;
    }
    toise_subtract_row(found->points, found->center.data, found->points);
    found->unit = 1;
    return TOISE_OK;
}

/* Weights are relative to their geometric mean, which one very large set hardly moves. */
static toise_status merge_copies(toise_context *context, const toise_copies *copies,
                                 outcomes *found)
{
    const toise_matrix of_rows = found->points;
    TOISE_TRY(toise_scratch_matrix(context, copies->count, of_rows.columns, &found->points));
    for (int64_t i = 0; i < of_rows.rows; i++) {
        const int64_t set = copies->set[i];
        toise_add_scaled(context, of_rows.columns, 1 / (double)copies->sizes[set],
                         toise_row(of_rows, i), toise_row(found->points, set));
    }
    double typical = 0;
    for (int64_t set = 0; set < copies->count; set++) {
        typical += log((double)copies->sizes[set]) / (double)copies->count;
    }
    TOISE_SCRATCH(context, found->weights, copies->count);
    for (int64_t set = 0; set < copies->count; set++) {
        found->weights[set] = (double)copies->sizes[set] / exp(typical);
    }
    return TOISE_OK;
}

toise_status find_outcomes(toise_context *context, const toise_data *data, const double *targets,
                           const toise_copies *copies, outcomes *found)
{
    found->weights = NULL;
    TOISE_TRY(find_points(context, data, targets, found));
    return copies->count < data->x.rows ? merge_copies(context, copies, found) : TOISE_OK;
}

toise_status restore_outcomes(toise_context *context, const outcomes *wanted,
                              const toise_data *data, const toise_copies *copies,
                              toise_matrix points, toise_matrix *predicted)
{
    TOISE_TRY(toise_scratch_matrix(context, data->x.rows, points.columns, predicted));
    for (int64_t i = 0; i < data->x.rows; i++) {
        toise_copy(wanted->center, toise_rows(*predicted, i, 1));
        toise_add_scaled(context, points.columns, wanted->unit, toise_row(points, copies->set[i]),
                         toise_row(*predicted, i));
    }
    return TOISE_OK;
}

toise_status save_outcomes(toise_context *context, const outcomes *wanted, const toise_data *data,
                           toise_matrix left_out, toise_map *state)
{
    const double *targets = data->targets;
    TOISE_TRY(toise_map_set_matrix(context, state, "center", wanted->center));
    if (targets) {
        const toise_number_calibration fitted =
            toise_keep_sign(left_out.rows, targets, left_out.data);
        toise_calibrate_numbers(fitted, left_out);
        TOISE_TRY(toise_save_number_calibration(context, state, fitted));
        return toise_map_set_matrix(context, state, "unit", toise_view(&wanted->unit, 1, 1));
    }
    toise_calibration fitted;
    toise_array *labels = NULL;
    TOISE_TRY(toise_fit_calibration(context, left_out, data->labels, &fitted));
    toise_calibrate(context, fitted, left_out);
    TOISE_HOLD(context, labels, toise_array_new(context, 1, left_out.rows, &labels));
    for (int64_t i = 0; i < left_out.rows; i++) {
        labels->matrix.data[i] = data->labels[i];
    }
    TOISE_TRY(toise_map_set(context, state, "labels", toise_array_value(labels)));
    return toise_map_set_matrix(context, state, "calibration",
                                toise_view((double[]){fitted.sharpness, fitted.power}, 1, 2));
}
