/* Lists of matrices, each of which becomes one row. */
#ifndef BINDING_STACKS_H
#define BINDING_STACKS_H

#include "binding.h"

/* A data set's rows: from a list of matrices, which also sets `shape`, or from what check_array
 * takes. Rows that are mapped or sparse stay so. */
const toise_array *check_stack(lua_State *L, int index, toise_row_shape *shape);

/* Dense rows for a model: as above, or one matrix in the shape of the model's rows. */
toise_matrix check_model_rows(lua_State *L, int index, const toise_model *model);

/* Pushes { rows, columns }, or nil for rows that are no matrices. */
void push_row_shape(lua_State *L, toise_row_shape shape);

#endif
