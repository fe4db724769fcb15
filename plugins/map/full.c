/* A positive weight for each input, and then the square matrix I + Q, which mixes the axes. */
#include "weighting.h"

enum { MIXING = WEIGHTS + 1, MOST_AXES = 2048 };

/* The step of a column of Q, as a share of that of a weight. */
static const double mixing_rate = 0.3;
/* The rows' worth of evidence that holds the codes of one column together. */
static const double within_column = 5;

/* What the backward pass needs again. */
typedef struct {
    toise_floats weighed;
    toise_floats mixer; /* I + Q */
} kept;

static toise_status start(const void *self, toise_context *context, toise_pass *pass)
{
    toise_parameter_block *mixing = NULL;
    TOISE_TRY(start_weighting(context, pass, true));
    if (pass->outputs > MOST_AXES) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "a full map takes at most %d columns, not %lld: reduce them with pca{ "
                          "dims = 100 }, or use map = \"diagonal\"",
                          MOST_AXES, (long long)pass->outputs);
    }
    TOISE_TRY(toise_add_block(context, pass, "mixing", pass->outputs, pass->outputs, &mixing));
    mixing->rate = mixing_rate;
    mixing->isotropic = true;
    return TOISE_OK;
}

static toise_status forward(const void *self, toise_context *context, toise_pass *pass)
{
    kept *made = NULL;
    TOISE_SCRATCH(context, made, 1);
    TOISE_TRY(toise_scratch_floats(context, pass->x.rows, pass->outputs, &made->weighed));
    TOISE_TRY(toise_scratch_floats(context, pass->outputs, pass->outputs, &made->mixer));
    TOISE_TRY(weigh(context, pass, made->weighed));
    toise_to_floats(context, pass->blocks[MIXING]->matrix, made->mixer);
    for (int64_t j = 0; j < pass->outputs; j++) {
        toise_floats_row(made->mixer, j)[j] += 1;
    }
    toise_floats_multiply(context, TOISE_AB, made->weighed, made->mixer, pass->z);
    pass->kept = made;
    return TOISE_OK;
}

static void hold_mixing(const toise_context *context, toise_pass *pass)
{
    const toise_parameter_block *mixing = pass->blocks[MIXING];
    const int64_t count = pass->outputs * pass->outputs;
    const double weight = pass->prior * (double)pass->outputs / (double)pass->row_count;
    pass->penalty +=
        weight * toise_dot(context, count, mixing->matrix.data, mixing->matrix.data) / 2;
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        mixing->gradient.data[i] += (float)weight * mixing->value.data[i];
    }
}

static toise_status backward(const void *self, toise_context *context, toise_pass *pass)
{
    const kept *made = pass->kept;
    toise_floats_multiply(context, TOISE_ATB, made->weighed, pass->z_gradient,
                          pass->blocks[MIXING]->gradient);
    const toise_floats by_weighed = made->weighed;
    toise_floats_multiply(context, TOISE_ABT, pass->z_gradient, made->mixer, by_weighed);
    TOISE_TRY(unweigh(context, pass, by_weighed));
    hold_weights(context, pass, within_column);
    hold_mixing(context, pass);
    return TOISE_OK;
}

static toise_status affine(const void *self, toise_context *context, toise_pass *pass)
{
    TOISE_TRY(write_scales(context, pass));
    TOISE_TRY(write_sums(context, pass));
    for (int64_t j = 0; j < pass->inputs; j++) {
        toise_add_scaled(context, pass->outputs, 1,
                         toise_row(pass->blocks[MIXING]->matrix, axis_of(pass, j)),
                         toise_row(pass->components, j));
    }
    return TOISE_OK;
}

TOISE_MAPPING(full, .help = "A weight for each column, and then a square matrix near the identity",
              .flags = TOISE_AVERAGES, .start = start, .forward = forward, .backward = backward,
              .affine = affine);
