/* A positive weight for each input. */
#include "weighting.h"

/* The rows' worth of evidence that holds the codes of one column together. */
static const double within_column = 1;

static toise_status start(const void *self, toise_context *context, toise_pass *pass)
{
    keep_many_inputs_apart(pass);
    return start_weighting(context, pass, true);
}

static toise_status backward(const void *self, toise_context *context, toise_pass *pass)
{
    TOISE_TRY(unweigh(context, pass, pass->z_gradient));
    hold_weights(context, pass, within_column);
    return TOISE_OK;
}

TOISE_MAPPING(diagonal, .help = "A weight for each column", .flags = TOISE_AVERAGES, .start = start,
              .forward = weighting_forward, .backward = backward, .affine = weighting_affine);
