/* One weight for all the inputs. */
#include "weighting.h"

static toise_status start(const void *self, toise_context *context, toise_pass *pass)
{
    keep_many_inputs_apart(pass);
    return start_weighting(context, pass, false);
}

static toise_status backward(const void *self, toise_context *context, toise_pass *pass)
{
    return unweigh(context, pass, pass->z_gradient);
}

TOISE_MAPPING(scalar, .help = "One weight for all the columns",
              .flags = TOISE_ISOTROPIC | TOISE_AVERAGES, .start = start,
              .forward = weighting_forward, .backward = backward, .affine = weighting_affine);
