/* The farthest-point traversal (Gonzalez, 1985). It would start with the outliers, so rows far from
 * the median are left out first. */
#include "spread.h"

#include <toise/kit/kernels.h>
#include <toise/kit/statistics.h>

/* An outlier lies more than this many median distances from the coordinate-wise median. */
static const double outlier_distances = 5;

static toise_status distances_to_median(toise_context *context, toise_matrix x, double *distances)
{
    double *center;
    TOISE_SCRATCH(context, center, x.columns);
    for (int64_t j = 0; j < x.columns; j++) {
        toise_copy(toise_columns(x, j, 1), toise_view(distances, x.rows, 1));
        center[j] = toise_median(x.rows, distances);
        TOISE_TRY(toise_poll(context));
    }
    for (int64_t i = 0; i < x.rows; i++) {
        distances[i] = sqrt(toise_distance2(context, x.columns, toise_row(x, i), center));
    }
    return TOISE_OK;
}

/* The rows that are not outliers, and which of them is farthest from the median. */
static toise_status find_inliers(toise_context *context, toise_matrix x, toise_matrix *inliers,
                                 int64_t *farthest)
{
    double *distances;
    int64_t *rows;
    toise_matrix copy;
    TOISE_SCRATCH(context, distances, x.rows);
    TOISE_SCRATCH(context, rows, x.rows);
    TOISE_TRY(distances_to_median(context, x, distances));
    TOISE_TRY(toise_scratch_copy(context, toise_view(distances, 1, x.rows), &copy));
    /* Where most rows are one and the same, the others are the data, and no outliers. */
    const double typical = toise_median(x.rows, copy.data);
    int64_t count = 0;
    for (int64_t i = 0; i < x.rows; i++) {
        if (typical == 0 || distances[i] <= outlier_distances * typical) {
            rows[count] = i;
            *farthest = distances[i] > distances[rows[*farthest]] ? count : *farthest;
            count++;
        }
    }
    *inliers = x;
    if (count < x.rows) {
        TOISE_TRY(toise_scratch_matrix(context, count, x.columns, inliers));
        toise_gather(x, rows, *inliers);
    }
    return TOISE_OK;
}

toise_status spread_landmarks(toise_context *context, toise_matrix x, int64_t least,
                              toise_matrix *landmarks)
{
    toise_matrix inliers;
    int64_t next = 0;
    double mean = 0;
    TOISE_TRY(find_inliers(context, x, &inliers, &next));
    TOISE_TRY(toise_mean_distance(context, inliers, &mean));
    double *gaps2; /* From each row to its nearest landmark. */
    int64_t *chosen;
    TOISE_SCRATCH(context, gaps2, inliers.rows);
    TOISE_SCRATCH(context, chosen, inliers.rows);
    toise_fill(toise_view(gaps2, 1, inliers.rows), INFINITY);
    int64_t count = 0;
    /* The margin keeps rounding from deciding where all the rows are equally far apart. */
    const double enough2 = mean * mean * (1 + 1e-9);
    while (count < inliers.rows && gaps2[next] > (count < least ? 0 : enough2)) {
        const double *landmark = toise_row(inliers, next);
        chosen[count++] = next;
        next = 0;
        for (int64_t i = 0; i < inliers.rows; i++) {
            gaps2[i] = fmin(gaps2[i],
                            toise_distance2(context, x.columns, toise_row(inliers, i), landmark));
            next = gaps2[i] > gaps2[next] ? i : next;
        }
        TOISE_TRY(toise_poll(context));
    }
    TOISE_TRY(toise_scratch_matrix(context, count, x.columns, landmarks));
    toise_gather(inliers, chosen, *landmarks);
    return TOISE_OK;
}
