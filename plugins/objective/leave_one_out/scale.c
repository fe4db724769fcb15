#include "scale.h"

#include <toise/kit/kernels.h>

enum {
    SAMPLED_ROWS = 64,
    OCTAVES = 40, /* The search goes so many doublings each way from a mean distance of 1... */
    HALVINGS = 4, /* ...and ends within a sixteenth of one. */
};

static const double wanted_similarity = 0.5;

typedef struct {
    const toise_part *kernel;
    toise_matrix rows;
    toise_matrix scaled;
    toise_matrix values;
} sample;

static toise_status too_similar(toise_context *context, const sample *drawn, double scale,
                                bool *similar)
{
    const int64_t count = drawn->rows.rows;
    toise_copy(drawn->rows, drawn->scaled);
    toise_scale(context, count * drawn->rows.columns, scale, drawn->scaled.data);
    TOISE_TRY(
        toise_kernel_fill(context, drawn->kernel, drawn->scaled, drawn->scaled, drawn->values));
    const double trace = toise_trace(drawn->values);
    const double others = toise_sum(context, count * count, drawn->values.data) - trace;
    *similar = others > wanted_similarity * trace * (double)(count - 1);
    return TOISE_OK;
}

static toise_status draw(toise_context *context, toise_matrix z, sample *drawn)
{
    const int64_t count = z.rows < SAMPLED_ROWS ? z.rows : SAMPLED_ROWS;
    TOISE_TRY(toise_scratch_matrix(context, count, z.columns, &drawn->rows));
    TOISE_TRY(toise_scratch_matrix(context, count, z.columns, &drawn->scaled));
    for (int64_t i = 0; i < count; i++) {
        toise_copy(toise_rows(z, i * z.rows / count, 1), toise_rows(drawn->rows, i, 1));
    }
    return toise_scratch_matrix(context, count, count, &drawn->values);
}

toise_status find_scale(toise_context *context, const toise_part *kernel, toise_matrix z,
                        double *scale)
{
    sample drawn = {.kernel = kernel};
    double mean = 0;
    TOISE_TRY(draw(context, z, &drawn));
    TOISE_TRY(toise_mean_distance(context, drawn.rows, &mean));
    *scale = mean > 0 ? 1 / mean : 1;

    /* Walk out from the mean distance until the answer changes, and then halve that last step. */
    bool at_first = false;
    TOISE_TRY(too_similar(context, &drawn, *scale, &at_first));
    double step = at_first ? 2 : 0.5;
    double near = *scale;
    bool similar = at_first;
    for (int octave = 0; octave < OCTAVES; octave++) {
        TOISE_TRY(too_similar(context, &drawn, near * step, &similar));
        if (similar != at_first) {
            break;
        }
        near *= step;
    }
    if (similar == at_first) {
        return TOISE_OK;
    }
    for (int halving = 0; halving < HALVINGS; halving++) {
        step = sqrt(step);
        TOISE_TRY(too_similar(context, &drawn, near * step, &similar));
        if (similar == at_first) {
            near *= step;
        }
    }
    *scale = near;
    return TOISE_OK;
}
