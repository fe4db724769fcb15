/* Calibration of predicted numbers. */
#include <math.h>
#include <toise/kit/calibration.h>
#include <toise/plugin.h>

enum { BISECTIONS = 50 };

static double shared_sign(int64_t count, const double *targets)
{
    bool positive = false;
    bool negative = false;
    for (int64_t i = 0; i < count; i++) {
        positive |= targets[i] > 0;
        negative |= targets[i] < 0;
    }
    return (double)positive - (double)negative;
}

/* What cutting the predictions off at `shift`, and then taking it from each, adds to their mean. */
static double added_mean(const toise_data *data, const double *predicted, double sign, double shift)
{
    const double total = toise_total_weight(data);
    double added = 0;
    for (int64_t i = 0; i < data->x.rows; i++) {
        added += fmax(-shift, -sign * predicted[i]) / (total / toise_row_weight(data, i));
    }
    return added;
}

toise_number_calibration toise_keep_sign(const toise_data *data, const double *predicted)
{
    const int64_t count = data->x.rows;
    const double sign = shared_sign(count, data->targets);
    double low = 0;
    double high = 0;
    for (int64_t i = 0; i < count; i++) {
        high = fmax(high, -sign * predicted[i]);
    }
    for (int step = 0; high > 0 && step < BISECTIONS; step++) {
        const double middle = low / 2 + high / 2;
        if (added_mean(data, predicted, sign, middle) > 0) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return (toise_number_calibration){.offset = -sign * low, .slope = 1, .sign = sign};
}

void toise_calibrate_numbers(toise_number_calibration calibration, toise_matrix predicted)
{
    for (int64_t i = 0; i < predicted.rows; i++) {
        double *value = toise_row(predicted, i);
        *value = calibration.offset + calibration.slope * *value;
        *value = calibration.sign * *value < 0 ? 0 : *value;
    }
}

toise_status toise_save_number_calibration(toise_context *context, toise_map *state,
                                           toise_number_calibration calibration)
{
    const double fields[] = {calibration.offset, calibration.slope, calibration.sign};
    return toise_map_set_matrix(context, state, "number_calibration", toise_view(fields, 1, 3));
}

toise_status toise_open_number_calibration(toise_context *context, const toise_map *state,
                                           toise_number_calibration *calibration)
{
    toise_matrix fields;
    *calibration = (toise_number_calibration){.slope = 1};
    if (toise_map_find(state, "number_calibration") >= 0) {
        TOISE_TRY(toise_expect_matrix(context, state, "number_calibration", 1, 3, &fields));
        *calibration = (toise_number_calibration){fields.data[0], fields.data[1], fields.data[2]};
    }
    return TOISE_OK;
}
