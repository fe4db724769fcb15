/* An objective's curvature in L is close to the scatter of neighbours' differences, so whitening by
 * the scatter inside the classes saves most of the steps where columns are correlated. */
#include "coordinates.h"

#include <math.h>
#include <toise/kit/statistics.h>
#include <toise/linalg.h>
#include <toise/vector.h>

/* The covariance inside the classes, if any, of standardised rows, shrunk towards the identity: the
 * fewer the rows, the less its small eigenvalues mean. */
static toise_status pool_covariance(toise_context *context, const toise_data *data, toise_matrix x,
                                    toise_matrix covariance)
{
    toise_matrix sums;
    TOISE_TRY(toise_scratch_matrix(context, data->class_count, x.columns, &sums));
    for (int64_t i = 0; data->labels && i < x.rows; i++) {
        const int64_t label = data->labels[i];
        toise_add_scaled(context, x.columns, 1 / sqrt((double)data->class_sizes[label]),
                         toise_row(x, i), toise_row(sums, label));
    }
    const double weight = 1 / (double)(x.rows + x.columns);
    toise_gram_add(context, TOISE_ATB, weight, x, covariance);
    if (data->labels) {
        toise_gram_add(context, TOISE_ATB, -weight, sums, covariance);
    }
    toise_add_diagonal(covariance, weight * (double)x.columns);
    return TOISE_OK;
}

static void scale_columns(const double *scales, toise_matrix x)
{
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t c = 0; c < x.columns; c++) {
            toise_row(x, i)[c] *= scales[c];
        }
    }
}

toise_status enter_coordinates(toise_context *context, const toise_data *data, double unit,
                               coordinates frame, toise_matrix x, toise_matrix map)
{
    /* Only beside its mean can a column be seen to vary by no more than rounding. */
    toise_column_moments moments;
    TOISE_TRY(toise_measure_columns(context, data->x, &moments));
    for (int64_t c = 0; c < x.columns; c++) {
        const double deviation = unit * sqrt(moments.variance[c]);
        frame.scales[c] = deviation > 0 ? 1 / deviation : 0;
        toise_scale(context, map.columns, deviation, toise_row(map, c));
    }
    scale_columns(frame.scales, x);

    if (frame.lower.data) {
        toise_fill(frame.lower, 0);
        TOISE_TRY(pool_covariance(context, data, x, frame.lower));
        TOISE_TRY(toise_cholesky(context, frame.lower));
        toise_solve_lower(context, TOISE_BLT, frame.lower, x);
        toise_multiply_lower(context, TOISE_LTB, frame.lower, map);
    }

    const int64_t count = map.rows * map.columns;
    const double norm2 = toise_dot(context, count, map.data, map.data);
    const double size = norm2 > 0 ? sqrt(norm2 / (double)map.columns) : 1;
    toise_scale(context, count, 1 / size, map.data);
    toise_scale(context, x.rows * x.columns, size, x.data);
    toise_scale(context, x.columns, size, frame.scales);
    return TOISE_OK;
}

void leave_coordinates(toise_context *context, coordinates frame, toise_matrix map)
{
    if (frame.lower.data) {
        toise_solve_lower(context, TOISE_LTB, frame.lower, map);
    }
    for (int64_t c = 0; c < map.rows; c++) {
        toise_scale(context, map.columns, frame.scales[c], toise_row(map, c));
    }
}
