/* For learners whose result is another learner's model. */
#ifndef SUPPORT_ADOPT_H
#define SUPPORT_ADOPT_H

#include <toise/learner.h>

/* Adds a model's stages to a fit, and its report to the fit's. */
toise_status adopt_model(toise_context *context, toise_fitting *fitting, const toise_model *model);

#endif
