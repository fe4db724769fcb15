#include "model/walks.h"

#include <inttypes.h>

enum {
    BATCH_ROWS = 1024,     /* The model is asked about so many steps at once... */
    BATCH_CELLS = 1 << 20, /* ...unless they are too wide. */
};

toise_status count_up(toise_context *context, int64_t count, int64_t **numbers)
{
    TOISE_SCRATCH(context, *numbers, count);
    for (int64_t i = 0; i < count; i++) {
        (*numbers)[i] = i;
    }
    return TOISE_OK;
}

toise_status make_batch(toise_context *context, const toise_model *model, toise_matrix *rows,
                        toise_matrix *answers)
{
    const int64_t inputs = model->origin.inputs;
    const int64_t classes = toise_list_count(toise_model_classes(model));
    const int64_t width = toise_model_predicts(model) && classes > 0 ? classes : 1;
    const int64_t count = 2 + (int64_t)fmin(BATCH_ROWS, BATCH_CELLS / (double)(inputs + width));
    TOISE_TRY(toise_scratch_matrix(context, count, inputs, rows));
    return toise_scratch_matrix(context, count, width, answers);
}

toise_status model_answer(toise_context *context, const toise_model *model, toise_matrix rows,
                          toise_matrix answers)
{
    if (toise_list_count(toise_model_classes(model)) > 0) {
        return toise_probabilities(context, model, rows, answers);
    }
    return toise_predict_numbers(context, model, rows, answers.data);
}

toise_status column_name(toise_context *context, table_column column, const char **name)
{
    *name = column.name;
    if (*name) {
        return TOISE_OK;
    }
    return toise_sprintf(context, name, "x%" PRId64, column.position + 1);
}
