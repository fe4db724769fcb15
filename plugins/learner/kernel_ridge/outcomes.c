#include "outcomes.h"

#include <toise/generator.h>
#include <toise/kit/calibration.h>
#include <toise/kit/statistics.h>
#include <toise/kit/weights.h>
#include <toise/learner.h>
#include <toise/vector.h>

/* It keeps the squares finite, also in single precision. Returns the divisor. */
static double divide_by_largest(int64_t count, double *numbers)
{
    const double largest = toise_largest_size(count, numbers);
    for (int64_t i = 0; largest > 0 && i < count; i++) {
        numbers[i] /= largest;
    }
    return largest;
}

static toise_status standardise(toise_context *context, const double *weights, outcomes *found)
{
    double *targets = found->points.data;
    const int64_t count = found->points.rows;
    const double largest = divide_by_largest(count, targets);
    toise_column_moments moments;
    TOISE_TRY(toise_measure_weighted(context, found->points, weights, &moments));
    const double deviation = sqrt(moments.variance[0]);
    for (int64_t i = 0; i < count; i++) {
        targets[i] = deviation > 0 ? (targets[i] - moments.mean[0]) / deviation : 0;
    }
    found->center.data[0] = largest * moments.mean[0];
    found->unit = largest * deviation;
    if (deviation == 0) {
        return toise_warn(context, "the target is constant, so there is nothing to learn");
    }
    return TOISE_OK;
}

static toise_status average_copies(toise_context *context, const toise_data *data,
                                   const toise_copies *copies, outcomes *found)
{
    const toise_matrix of_rows = found->points;
    if (copies->count == of_rows.rows) {
        return TOISE_OK;
    }
    double *totals = NULL;
    TOISE_TRY(toise_weigh_copies(context, data, copies, &totals));
    TOISE_TRY(toise_scratch_matrix(context, copies->count, of_rows.columns, &found->points));
    for (int64_t i = 0; i < of_rows.rows; i++) {
        const int64_t set = copies->set[i];
        toise_add_scaled(context, of_rows.columns, toise_row_weight(data, i) / totals[set],
                         toise_row(of_rows, i), toise_row(found->points, set));
    }
    return TOISE_OK;
}

toise_status outcomes_of_targets(toise_context *context, const toise_data *data,
                                 const double *targets, const toise_copies *copies, outcomes *found)
{
    *found = (outcomes){0};
    TOISE_TRY(toise_scratch_copy(context, toise_view(targets, data->x.rows, 1), &found->points));
    TOISE_TRY(toise_scratch_matrix(context, 1, 1, &found->center));
    TOISE_TRY(standardise(context, data->weights, found));
    return average_copies(context, data, copies, found);
}

/* A generator that reads only the labels gets a column of zeros, which saves coding the rows. */
static toise_status generate(toise_context *context, const toise_data *data,
                             const toise_part *generator, const toise_model *coder,
                             toise_array **points)
{
    toise_data *coded = NULL;
    if (toise_part_is(generator, TOISE_BY_LABEL)) {
        toise_array *zeros = NULL;
        TOISE_HOLD(context, zeros, toise_array_new(context, data->x.rows, 1, &zeros));
        TOISE_HOLD(context, coded, toise_data_embed(context, data, zeros, &coded));
    } else {
        TOISE_HOLD(context, coded, toise_transform_data(context, coder, data, &coded));
    }
    return toise_generator_points(context, generator, coded,
                                  toise_random_bits(toise_stream(context)), points);
}

toise_status outcomes_of_classes(toise_context *context, const toise_data *data,
                                 const toise_part *generator, const toise_model *coder,
                                 const toise_copies *copies, outcomes *found)
{
    *found = (outcomes){.unit = 1};
    toise_array *generated = NULL;
    TOISE_HOLD(context, generated, generate(context, data, generator, coder, &generated));
    /* The generator may keep a reference to its array, so this changes a copy. */
    TOISE_TRY(toise_scratch_copy(context, generated->matrix, &found->points));
    const toise_matrix points = found->points;
    divide_by_largest(points.rows * points.columns, points.data);
    TOISE_TRY(toise_make_decoder(context, data, copies->set, points, &found->classes));

    toise_column_moments moments;
    TOISE_TRY(toise_measure_weighted(context, points, data->weights, &moments));
    found->center = toise_view(moments.mean, 1, points.columns);
    toise_subtract_row(points, moments.mean, points);
    return average_copies(context, data, copies, found);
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
    if (toise_has_prototypes(&wanted->classes)) {
        const toise_matrix of_rows = *predicted;
        TOISE_TRY(toise_scratch_matrix(context, data->x.rows, data->class_count, predicted));
        return toise_decode(context, &wanted->classes, of_rows, copies->set, *predicted);
    }
    return TOISE_OK;
}

toise_status save_outcomes(toise_context *context, const outcomes *wanted, const toise_data *data,
                           toise_matrix left_out, toise_map *state)
{
    const double *targets = data->targets;
    TOISE_TRY(toise_map_set_matrix(context, state, "center", wanted->center));
    if (targets) {
        const toise_number_calibration fitted = toise_keep_sign(data, left_out.data);
        toise_calibrate_numbers(fitted, left_out);
        TOISE_TRY(toise_save_number_calibration(context, state, fitted));
        return toise_map_set_matrix(context, state, "unit", toise_view(&wanted->unit, 1, 1));
    }
    TOISE_TRY(toise_save_decoder(context, &wanted->classes, state));
    toise_calibration fitted;
    toise_array *labels = NULL;
    TOISE_TRY(toise_fit_calibration(context, left_out, data, &fitted));
    toise_calibrate(context, fitted, left_out);
    TOISE_HOLD(context, labels, toise_array_new(context, 1, left_out.rows, &labels));
    for (int64_t i = 0; i < left_out.rows; i++) {
        labels->matrix.data[i] = data->labels[i];
    }
    TOISE_TRY(toise_map_set(context, state, "labels", toise_array_value(labels)));
    return toise_map_set_matrix(context, state, "calibration",
                                toise_view((double[]){fitted.sharpness, fitted.power}, 1, 2));
}
