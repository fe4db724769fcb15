/* What the binding's files share about pairs, and about rows that are mapped or sparse. */
#ifndef LUA_SEARCH_H
#define LUA_SEARCH_H

#include "binding.h"

#include <toise/rows.h>
#include <toise/search.h>

/* search.c */
extern const lua_function search_methods[];

/* parts.c: the data, with the pairs and triplets among the options in the third argument. */
const toise_data *with_pairs(lua_State *L, toise_context *context, const toise_data *data);

/* matrix.c: the array of a matrix whose rows are still in their source, or else NULL. Every other
 * way to read a matrix makes it dense. */
const toise_array *to_sourced_array(lua_State *L, int index);

#endif
