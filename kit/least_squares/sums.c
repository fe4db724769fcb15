/* Making and merging the sums of least squares. */
#include "least_squares/sums.h"

#include <toise/vector.h>

toise_status toise_empty_sums(toise_context *context, int64_t width, int64_t targets,
                              toise_sums *total)
{
    *total = (toise_sums){0};
    TOISE_SCRATCH(context, total->origin, width);
    TOISE_SCRATCH(context, total->shift, width);
    TOISE_SCRATCH(context, total->target_mean, targets);
    TOISE_TRY(toise_scratch_matrix(context, width, width, &total->scatter));
    return toise_scratch_matrix(context, width, targets, &total->cross);
}

void add_outer_products(toise_context *context, double factor, const double *a, const double *b,
                        toise_sums *total)
{
    for (int64_t j = 0; j < total->scatter.rows; j++) {
        toise_add_scaled(context, j + 1, factor * a[j], a, toise_row(total->scatter, j));
        toise_add_scaled(context, total->cross.columns, factor * a[j], b,
                         toise_row(total->cross, j));
    }
}

toise_status toise_merge_sums(toise_context *context, const toise_sums *part,
                              const int32_t *positions, toise_sums *total)
{
    const int64_t width = total->cross.rows;
    const int64_t targets = total->cross.columns;
    double *gap;
    double *target_gap;
    TOISE_SCRATCH(context, gap, width);
    TOISE_SCRATCH(context, target_gap, targets);
    for (int64_t j = 0; j < width; j++) {
        if (total->weight == 0) {
            total->origin[j] = part->origin[j];
        }
        gap[j] = (part->origin[j] - total->origin[j]) + (part->shift[j] - total->shift[j]);
        toise_add_scaled(context, j + 1, 1, toise_row(part->scatter, j),
                         toise_row(total->scatter, j));
        for (int64_t t = 0; t < part->cross.columns; t++) {
            toise_row(total->cross, j)[positions ? positions[t] : t] +=
                toise_row(part->cross, j)[t];
        }
    }
    for (int64_t t = 0; t < part->cross.columns; t++) {
        target_gap[positions ? positions[t] : t] = part->target_mean[t];
    }
    toise_add_scaled(context, targets, -1, total->target_mean, target_gap);

    const double share = part->weight / (total->weight + part->weight);
    add_outer_products(context, share * total->weight, gap, target_gap, total);
    toise_add_scaled(context, width, share, gap, total->shift);
    toise_add_scaled(context, targets, share, target_gap, total->target_mean);
    total->target_scatter +=
        part->target_scatter +
        share * total->weight * toise_dot(context, targets, target_gap, target_gap);
    total->weight += part->weight;
    return TOISE_OK;
}

void toise_uncenter_sums(toise_context *context, toise_sums *total)
{
    const int64_t width = total->cross.rows;
    const int64_t targets = total->cross.columns;
    toise_add_scaled(context, width, 1, total->shift, total->origin);
    add_outer_products(context, total->weight, total->origin, total->target_mean, total);
    total->target_scatter +=
        total->weight * toise_dot(context, targets, total->target_mean, total->target_mean);
    toise_fill(toise_view(total->origin, 1, width), 0);
    toise_fill(toise_view(total->shift, 1, width), 0);
    toise_fill(toise_view(total->target_mean, 1, targets), 0);
}
