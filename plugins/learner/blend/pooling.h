/* How the members' predictions become the blend's. Numbers are averaged. For classes the logarithms
 * of the probabilities are, and a soft-max of that mean times a sharpness gives the blend's. */
#ifndef BLEND_POOLING_H
#define BLEND_POOLING_H

#include <toise/kit/calibration.h>
#include <toise/vector.h>

/* Added to a row's probabilities in all, so that no member can rule a class out alone. */
#define SMOOTHING 2e-4

/* In place. The rows have no gaps between them. */
static inline void take_logarithms(const toise_context *context, toise_matrix probabilities)
{
    const int64_t count = probabilities.rows * probabilities.columns;
    for (int64_t i = 0; i < count; i++) {
        probabilities.data[i] += SMOOTHING / (double)probabilities.columns;
    }
    toise_log(context, count, probabilities.data);
}

/* In place: the weighted mean of those logarithms becomes probabilities. */
static inline void sharpen(const toise_context *context, double sharpness, toise_matrix mean)
{
    toise_scale(context, mean.rows * mean.columns, sharpness, mean.data);
    toise_soft_max(context, mean);
}

#endif
