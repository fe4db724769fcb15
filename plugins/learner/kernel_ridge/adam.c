#include "adam.h"

#include <math.h>
#include <toise/vector.h>

static const double momentum = 0.8;
static const double smoothing = 0.95;

toise_status make_parameters(toise_context *context, int64_t count, parameters *made)
{
    made->count = count;
    TOISE_SCRATCH(context, made->values, count);
    TOISE_SCRATCH(context, made->gradient, count);
    TOISE_SCRATCH(context, made->first, count);
    TOISE_SCRATCH(context, made->second, count);
    return TOISE_OK;
}

void adam_step(const toise_context *context, parameters *self, int64_t step, double length,
               double floor)
{
    for (int64_t i = 0; i < self->count; i++) {
        const double slope = self->gradient[i];
        self->first[i] = momentum * self->first[i] + (1 - momentum) * slope;
        self->second[i] = smoothing * self->second[i] + (1 - smoothing) * slope * slope;
    }
    const double mean = toise_sum(context, self->count, self->second) / (double)self->count;
    const double first_share = 1 - pow(momentum, (double)step);
    const double second_share = 1 - pow(smoothing, (double)step);
    for (int64_t i = 0; i < self->count; i++) {
        const double second = isinf(floor) ? mean : fmax(self->second[i], floor * mean);
        self->values[i] -=
            length * self->first[i] / first_share / (sqrt(second / second_share) + 1e-9);
    }
}
