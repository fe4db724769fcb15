/* PLUGIN_NAME: a map for toise. Its contract is in <toise/mapping.h>.
 *
 * A map takes rows X to embedded rows Z, through blocks of parameters that toise learns and saves.
 * This one bends a linear map: Z = tanh(bend X W) / bend. Put your own formula in `forward`, and
 * its gradient in `backward`.
 *
 * To let `toise fit` try it: --also 'kernel_ridge{ map = "PLUGIN_NAME" }' */
#include <toise/mapping.h>

/* toise checks the options against the schema below, and fills this struct with them. */
typedef struct {
    double bend;
} settings;

static const toise_option options[] = {
    TOISE_POSITIVE(settings, bend, 0.5, "How soon the map flattens; near 0 it is linear"),
    {0},
};

/* Adds the blocks, and writes their first values. `outputs` is the width of Z: it comes as the
 * learner's `dims`, or else the number of inputs, and you may change it. */
static toise_status start(const void *self, toise_context *context, toise_pass *pass)
{
    toise_parameter_block *weights = NULL;
    TOISE_TRY(toise_add_block(context, pass, "weights", pass->inputs, pass->outputs, &weights));
    toise_set_identity(weights->matrix);
    return TOISE_OK;
}

/* The rows are centred, and their mean squared length is about 1. */
static toise_status forward(const void *self, toise_context *context, toise_pass *pass)
{
    const float bend = (float)((const settings *)self)->bend;
    toise_floats_multiply(context, TOISE_AB, pass->x, pass->blocks[0]->value, pass->z);
    for (int64_t i = 0; i < pass->z.rows * pass->z.columns; i++) {
        pass->z.data[i] = tanhf(bend * pass->z.data[i]) / bend;
    }
    return TOISE_OK;
}

/* The chain rule, from the cost's gradient in Z to that in each block. `x` and `z` are as `forward`
 * left them. The slope of tanh is 1 - tanh^2. */
static toise_status backward(const void *self, toise_context *context, toise_pass *pass)
{
    const float bend = (float)((const settings *)self)->bend;
    for (int64_t i = 0; i < pass->z.rows * pass->z.columns; i++) {
        const float bent = bend * pass->z.data[i];
        pass->z_gradient.data[i] *= 1 - bent * bent;
    }
    toise_floats_multiply(context, TOISE_ATB, pass->x, pass->z_gradient, pass->blocks[0]->gradient);
    return TOISE_OK;
}

TOISE_MAPPING(PLUGIN_NAME, .help = "A linear map, bent by tanh", .options = options, .start = start,
              .forward = forward, .backward = backward);
