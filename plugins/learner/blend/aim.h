/* Aims a blend's numbers at its measure. Its members predict the mean, which is what the squared
 * error wants; the absolute error, for one, wants the median. */
#ifndef BLEND_AIM_H
#define BLEND_AIM_H

#include <toise/kit/calibration.h>
#include <toise/measure.h>

/* Scores predictions for the rows of `data`. The columns of classes that it lacks come last. */
typedef struct {
    const toise_data *data;
    const toise_part *measure;
    toise_matrix emphasis; /* Multiplies each class's probability in the vote. */
} scorer;

toise_status score_predictions(toise_context *context, const scorer *self, toise_matrix predicted,
                               double *score);

/* Fits a calibration to the left-out numbers, and applies it to them. */
toise_status aim_at_measure(toise_context *context, const scorer *self, toise_matrix left_out,
                            toise_number_calibration *fitted);

#endif
