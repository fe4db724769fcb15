/* What the files of a model's methods share. */
#ifndef MODELS_H
#define MODELS_H

#include "binding.h"

#include <toise/search.h>

/* The first argument. */
static inline const toise_model *check_model(lua_State *L)
{
    return check_handle(L, 1, &model_type);
}

extern const lua_function query_methods[], search_methods[];

/* The model, or its map for documents if the options at an index say `documents = true`. */
const toise_model *check_model_side(lua_State *L, toise_context *context, int index);

#endif
