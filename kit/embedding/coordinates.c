/* An objective's curvature in L is close to the scatter of neighbours' differences, so whitening by
 * the scatter inside the classes saves most of the steps where columns are correlated. */
#include "embedding/coordinates.h"

#include <math.h>
#include <toise/linalg.h>
#include <toise/vector.h>

/* With more columns than this for each of the map's, whitening costs more than it saves. */
enum { WIDEST_RATIO = 64 };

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

toise_status enter_coordinates(toise_context *context, const toise_data *data,
                               const double *variances, toise_matrix x, toise_matrix map,
                               coordinates *made)
{
    *made = (coordinates){0};
    TOISE_SCRATCH(context, made->scales, x.columns);
    for (int64_t c = 0; c < x.columns; c++) {
        made->scales[c] = variances[c] > 0 ? 1 / sqrt(variances[c]) : 0;
        toise_scale(context, map.columns, sqrt(variances[c]), toise_row(map, c));
    }
    scale_columns(made->scales, x);

    if (x.columns <= x.rows && x.columns <= WIDEST_RATIO * map.columns) {
        TOISE_TRY(toise_scratch_matrix(context, x.columns, x.columns, &made->lower));
        TOISE_TRY(pool_covariance(context, data, x, made->lower));
        TOISE_TRY(toise_cholesky(context, made->lower));
        toise_solve_lower(context, TOISE_BLT, made->lower, x);
        toise_multiply_lower(context, TOISE_LTB, made->lower, map);
    }

    const int64_t count = map.rows * map.columns;
    const double norm2 = toise_dot(context, count, map.data, map.data);
    const double size = norm2 > 0 ? sqrt(norm2 / (double)map.columns) : 1;
    toise_scale(context, count, 1 / size, map.data);
    toise_scale(context, x.rows * x.columns, size, x.data);
    toise_scale(context, x.columns, size, made->scales);
    return TOISE_OK;
}

void leave_coordinates(toise_context *context, const coordinates *self, toise_matrix map)
{
    if (self->lower.data) {
        toise_solve_lower(context, TOISE_LTB, self->lower, map);
    }
    for (int64_t c = 0; c < map.rows; c++) {
        toise_scale(context, map.columns, self->scales[c], toise_row(map, c));
    }
}
