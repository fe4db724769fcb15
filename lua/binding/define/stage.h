/* The stage of a learner whose `transform`, `predict` or `distance` is written in Lua. */
#ifndef STAGE_H
#define STAGE_H

#include "define.h"

toise_status stage_transform(const void *stage, toise_context *context, toise_query *query);
toise_status stage_predict(const void *stage, toise_context *context, toise_query *query);
toise_status stage_distance(const void *stage, toise_context *context, toise_query *query);

/* Gives a descriptor the slots that follow from those of the three that it has. */
void complete_stage_slots(toise_learner *descriptor);

bool has_lua_stage(const toise_part *learner);

/* Adds the stage to the fit that `call` is running, from the table at an index. */
void add_lua_stage(lua_State *L, const slot_call *call, int fitted);

/* Reads the result of `predict`, at index 1, as a share of each class for each row. Returns false
 * if it only named the classes. */
bool take_classes(lua_State *L, const toise_list *classes, toise_matrix shares);

#endif
