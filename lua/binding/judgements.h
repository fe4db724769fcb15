/* The options `queries` and `qrels`, among those in the third argument. */
#ifndef JUDGEMENTS_H
#define JUDGEMENTS_H

#include "binding.h"

/* `qrels` is a file's path, or a list of { query, document, grade }. If `documents` is NULL, they
 * are the rows that the model searches. */
toise_judgements qrels_option(lua_State *L, toise_context *context, const toise_data *queries,
                              const toise_data *documents, const toise_model *model);

/* The data as documents, joined with those queries; or else with their pairs and triplets. */
const toise_data *with_supervision(lua_State *L, toise_context *context, const toise_data *data);

/* core.retrieval */
int new_retrieval(lua_State *L, toise_context *context);

#endif
