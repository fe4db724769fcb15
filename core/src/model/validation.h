/* What a model keeps of its left-out predictions. */
#ifndef MODEL_VALIDATION_H
#define MODEL_VALIDATION_H

#include "model/model.h"

#include <toise/validation.h>

/* Gives the model its `validation`. Here `seen` has all its `rows`. */
toise_status model_keep_validation(toise_context *context, toise_model *model,
                                   const toise_data *data, const toise_validation *seen);

/* After the fit: takes the single rows out of it, unless the model holds rows anyway. */
toise_status model_finish_validation(toise_context *context, toise_model *model);

/* Gives a model of targets its `errors`, before the stages that predict are added. Here `seen` has
 * its `x` too. */
toise_status model_keep_errors(toise_context *context, toise_model *model,
                               const toise_fitting *fitting, const toise_validation *seen);

toise_status model_write_errors(toise_context *context, const toise_model *model, toise_map *tree);
toise_status model_read_errors(toise_context *context, const toise_map *tree, toise_model *model);

#endif
