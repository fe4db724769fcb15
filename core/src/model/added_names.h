/* The names of rows that are added to a model. */
#ifndef MODEL_ADDED_NAMES_H
#define MODEL_ADDED_NAMES_H

#include "model/model.h"

/* An object: the ids of the rows from `first` on. Models share the earlier ones. */
struct added_ids {
    const added_ids *earlier;
    int64_t first;
    toise_list *ids;
};

/* Gives `extended` the names of the model's `count` rows, and then those of the data's. */
toise_status join_names(toise_context *context, const toise_model *model, int64_t count,
                        const toise_data *data, toise_model *extended);

#endif
