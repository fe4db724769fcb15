/* Putting parts together. All results are held in scratch. */
#ifndef AUTO_PARTS_H
#define AUTO_PARTS_H

#include <toise/learner.h>

toise_status parse_part(toise_context *context, const char *text, const toise_part **part);

/* Adds the part of an expression to a list. */
toise_status add_parsed(toise_context *context, const char *text, toise_list *list);

/* Makes a learner whose first option is a list, such as a pipeline. */
toise_status make_composite(toise_context *context, const char *name, const toise_list *learners,
                            const toise_part **part);

/* Replaces a learner by one flat pipeline of its stages and then `last`. */
toise_status append_stage(toise_context *context, const toise_part *last,
                          const toise_part **learner);

/* Replaces a learner by one flat pipeline of the first `count` of these stages and then its own. */
toise_status prepend_stages(toise_context *context, const toise_list *first, int64_t count,
                            const toise_part **learner);

#endif
