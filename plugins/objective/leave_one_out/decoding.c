#include "decoding.h"

#include <toise/vector.h>

/* The distinct points of each class. */
typedef struct {
    int64_t count;
    int64_t *rows;     /* The first row that has each. */
    bool *shared;      /* Whether another row has it too. */
    int64_t *of_class; /* How many each class has. */
} prototypes;

static double distance2(const toise_context *context, toise_matrix points, int64_t row,
                        const double *point)
{
    return toise_distance2(context, points.columns, toise_row(points, row), point);
}

static toise_status find_prototypes(toise_context *context, toise_matrix points,
                                    const int32_t *labels, int64_t classes, prototypes *found)
{
    TOISE_SCRATCH(context, found->rows, points.rows);
    TOISE_SCRATCH(context, found->shared, points.rows);
    TOISE_SCRATCH(context, found->of_class, classes);
    for (int64_t i = 0; i < points.rows; i++) {
        int64_t same = 0;
        while (same < found->count &&
               (labels[found->rows[same]] != labels[i] ||
                distance2(context, points, found->rows[same], toise_row(points, i)) > 0)) {
            same++;
        }
        if (same < found->count) {
            found->shared[same] = true;
        } else {
            found->rows[found->count++] = i;
            found->of_class[labels[i]]++;
        }
    }
    return TOISE_OK;
}

static double find_spacing(const toise_context *context, toise_matrix points, const int32_t *labels,
                           const prototypes *known)
{
    double sum = 0;
    for (int64_t i = 0; i < known->count; i++) {
        const double *point = toise_row(points, known->rows[i]);
        double least = INFINITY;
        for (int64_t j = 0; j < known->count; j++) {
            if (labels[known->rows[j]] != labels[known->rows[i]]) {
                least = fmin(least, distance2(context, points, known->rows[j], point));
            }
        }
        sum += least;
    }
    return sum > 0 && isfinite(sum) ? sum / (double)known->count : 1;
}

toise_status decode_residuals(toise_context *context, const left_out_fit *fit, toise_matrix points,
                              const int32_t *labels, int64_t classes, decoded_fit *decoded)
{
    prototypes known = {0};
    double *predicted;
    TOISE_TRY(find_prototypes(context, points, labels, classes, &known));
    decoded->points = points;
    decoded->spacing = find_spacing(context, points, labels, &known);
    TOISE_SCRATCH(context, predicted, points.columns);
    TOISE_SCRATCH(context, decoded->nearest, points.rows * classes);
    TOISE_TRY(toise_scratch_matrix(context, points.rows, classes, &decoded->residuals));
    TOISE_TRY(toise_scratch_matrix(context, points.rows, classes, &decoded->by_residuals));
    toise_fill(decoded->residuals, INFINITY);
    for (int64_t i = 0; i < points.rows; i++) {
        double *residual = toise_row(decoded->residuals, i);
        for (int64_t c = 0; c < points.columns; c++) {
            predicted[c] = toise_row(points, i)[c] - toise_row(fit->residuals, i)[c];
        }
        for (int64_t j = 0; j < known.count; j++) {
            const int64_t row = known.rows[j];
            const int32_t label = labels[row];
            /* A point that only this row has is left out with it, unless its class has no other. */
            if (row == i && !known.shared[j] && known.of_class[label] > 1) {
                continue;
            }
            const double distance = distance2(context, points, row, predicted) / decoded->spacing;
            if (distance < residual[label]) {
                residual[label] = distance;
                decoded->nearest[i * classes + label] = row;
            }
        }
        residual[labels[i]] += 1;
    }
    return TOISE_OK;
}

void differentiate_decoding(toise_context *context, const decoded_fit *decoded,
                            const left_out_fit *fit)
{
    const int64_t classes = decoded->residuals.columns;
    for (int64_t i = 0; i < decoded->points.rows; i++) {
        for (int64_t k = 0; k < classes; k++) {
            toise_add_scaled(context, decoded->points.columns,
                             2 * toise_row(decoded->by_residuals, i)[k] / decoded->spacing,
                             toise_row(decoded->points, decoded->nearest[i * classes + k]),
                             toise_row(fit->by_residuals, i));
        }
    }
}
