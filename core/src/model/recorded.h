/* Predictions that were made earlier, for a measure that expects to ask a model for them. */
#ifndef MODEL_RECORDED_H
#define MODEL_RECORDED_H

#include <toise/measure.h>

/* A model that gives these predictions for the data's rows, and refuses every other question. It is
 * held in scratch. */
toise_status model_of_predictions(toise_context *context, const toise_data *data,
                                  const toise_predictions *predictions, toise_model **model);

#endif
