#include "blocks.h"

#include <math.h>
#include <string.h>
#include <toise/kit/bisection.h>
#include <toise/random.h>
#include <toise/vector.h>

enum { SAMPLE = 256, POWER_STEPS = 12 };

typedef struct {
    toise_floats z;
    toise_matrix splits;
} cutting;

static double project(const double *direction, const float *row, int64_t width)
{
    double sum = 0;
    for (int64_t c = 0; c < width; c++) {
        sum += direction[c] * row[c];
    }
    return sum;
}

/* The first principal axis of a sample of the rows, by power iteration. */
static toise_status find_direction(toise_context *context, toise_floats z,
                                   const toise_bisection_cut *cut, double *direction)
{
    const int64_t width = z.columns;
    toise_matrix sample;
    double *sum = NULL;
    TOISE_TRY(toise_scratch_matrix(context, SAMPLE, width, &sample));
    TOISE_SCRATCH(context, sum, width);
    for (int64_t i = 0; i < SAMPLE; i++) {
        const int64_t row = cut->rows[toise_random_below(toise_stream(context), cut->count)].row;
        toise_from_floats(context, toise_floats_rows(z, row, 1), toise_rows(sample, i, 1));
        toise_add_scaled(context, width, 1.0 / SAMPLE, toise_row(sample, i), sum);
    }
    toise_subtract_row(sample, sum, sample);
    for (int64_t c = 0; c < width; c++) {
        direction[c] = toise_random_normal(toise_stream(context));
    }
    for (int step = 0; step < POWER_STEPS; step++) {
        memset(sum, 0, (size_t)width * sizeof *sum);
        for (int64_t i = 0; i < SAMPLE; i++) {
            const double *row = toise_row(sample, i);
            toise_add_scaled(context, width, toise_dot(context, width, row, direction), row, sum);
        }
        const double length = sqrt(toise_dot(context, width, sum, sum));
        for (int64_t c = 0; length > 0 && c < width; c++) {
            direction[c] = sum[c] / length;
        }
    }
    return TOISE_OK;
}

static toise_status set_keys(const void *state, toise_context *context, toise_bisection_cut *cut)
{
    const cutting *self = state;
    const toise_floats z = self->z;
    double *split = toise_row(self->splits, toise_branch_child(cut->at, true).first - 1);
    TOISE_TRY(find_direction(context, z, cut, split));
    for (int64_t i = 0; i < cut->count; i++) {
        cut->rows[i].key = project(split, toise_floats_row(z, cut->rows[i].row), z.columns);
    }
    cut->threshold = split + z.columns;
    return TOISE_OK;
}

toise_status cut_blocks(toise_context *context, toise_floats z, toise_matrix splits, int64_t *order)
{
    const int64_t blocks = splits.rows + 1;
    int64_t *starts = NULL;
    TOISE_SCRATCH(context, starts, blocks + 1);
    for (int64_t block = 0; block <= blocks; block++) {
        starts[block] = block_start(z.rows, blocks, block);
    }
    for (int64_t i = 0; i < z.rows; i++) {
        order[i] = i;
    }
    const toise_bisection bisection = {.size = sizeof bisection,
                                       .leaf_count = blocks,
                                       .starts = starts,
                                       .set_keys = set_keys,
                                       .state = &(cutting){z, splits},
                                       .work_per_row = 10.0 * (double)z.columns};
    return toise_bisect(context, &bisection, order);
}

int64_t find_block(toise_matrix splits, const float *row)
{
    const int64_t width = splits.columns - 1;
    int64_t first = 0;
    for (int64_t end = splits.rows + 1; end - first > 1;) {
        const int64_t middle = (first + end) / 2;
        const double *split = toise_row(splits, middle - 1);
        if (project(split, row, width) < split[width]) {
            end = middle;
        } else {
            first = middle;
        }
    }
    return first;
}
