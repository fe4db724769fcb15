/* A part is a plugin with its options fixed. It never changes, and many threads may use it. */
#ifndef TOISE_PART_H
#define TOISE_PART_H

#include <toise/plugin.h>

/* `options` is nil, a map, or a list, which stands for the plugin's first option. */
TOISE_API toise_status toise_part_new(toise_context *context, const char *kind, const char *name,
                                      toise_value options, toise_part **part);

/* The same from a plugin that the registry gave. */
TOISE_API toise_status toise_part_of(toise_context *context, const toise_plugin *plugin,
                                     toise_value options, toise_part **part);

/* Replaces a part by one with another value of an option, held in scratch. */
TOISE_API toise_status toise_change_option(toise_context *context, const char *name,
                                           toise_value value, const toise_part **part);

/* Makes a part of this kind from a part, a name, or a map from toise_value_describe. */
TOISE_API toise_status toise_part_from(toise_context *context, const char *kind, toise_value value,
                                       toise_part **part);

/* Makes a part from the text that a user would write in Lua, limited to names, strings, numbers,
 * booleans and tables: "pipeline{ rgml{ loss = loss.student{ dof = 5 } }, knn{ k = 3 } }". Learners
 * have bare names. No code is run. */
TOISE_API toise_status toise_part_parse(toise_context *context, const char *text,
                                        toise_part **part);

/* The reverse, in scratch: a part as a user would write it, without the options at their defaults.
 */
TOISE_API toise_status toise_part_expression(toise_context *context, const toise_part *part,
                                             const char **text);

TOISE_API const toise_plugin *toise_part_plugin(const toise_part *part);

/* Every option that is not nil, defaults included, in the schema's order. */
TOISE_API const toise_map *toise_part_options(const toise_part *part);

/* Whether it has all these flags: its plugin's, and TOISE_SERIAL from any part inside it. */
TOISE_API bool toise_part_is(const toise_part *part, uint32_t flags);

/* The `self` that its slots take, and back. */
TOISE_API const void *toise_part_self(const toise_part *part);
TOISE_API const toise_part *toise_self_part(const void *self);

/* Refuses NULL, or a part of another kind. */
TOISE_API toise_status toise_part_expect(toise_context *context, const toise_part *part,
                                         const char *kind);

#endif
