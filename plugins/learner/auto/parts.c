#include "parts.h"

toise_status parse_part(toise_context *context, const char *text, const toise_part **part)
{
    toise_part *made = NULL;
    TOISE_HOLD(context, made, toise_part_parse(context, text, &made));
    *part = made;
    return TOISE_OK;
}

toise_status add_parsed(toise_context *context, const char *text, toise_list *list)
{
    const toise_part *part = NULL;
    TOISE_TRY(parse_part(context, text, &part));
    return toise_list_add(context, list, toise_part_value(part));
}

toise_status make_composite(toise_context *context, const char *name, const toise_list *learners,
                            const toise_part **part)
{
    toise_part *made = NULL;
    TOISE_HOLD(context, made,
               toise_part_new(context, "learner", name, toise_list_value(learners), &made));
    *part = made;
    return TOISE_OK;
}

/* Adds the stages of a pipeline, or any other learner itself. */
static toise_status add_stages(toise_context *context, const toise_part *learner,
                               toise_list *stages)
{
    const toise_plugin *pipeline = NULL;
    TOISE_TRY(toise_plugin_find(context, "learner", "pipeline", &pipeline));
    if (toise_part_plugin(learner) != pipeline) {
        return toise_list_add(context, stages, toise_part_value(learner));
    }
    const toise_list *own = toise_map_at(toise_part_options(learner), 0).list;
    for (int64_t i = 0; i < toise_list_count(own); i++) {
        TOISE_TRY(toise_list_add(context, stages, toise_list_get(own, i)));
    }
    return TOISE_OK;
}

toise_status append_stage(toise_context *context, const toise_part *last,
                          const toise_part **learner)
{
    toise_list *stages = NULL;
    TOISE_HOLD(context, stages, toise_list_new(context, &stages));
    TOISE_TRY(add_stages(context, *learner, stages));
    TOISE_TRY(toise_list_add(context, stages, toise_part_value(last)));
    return make_composite(context, "pipeline", stages, learner);
}

toise_status prepend_stages(toise_context *context, const toise_list *first, int64_t count,
                            const toise_part **learner)
{
    if (count == 0) {
        return TOISE_OK;
    }
    toise_list *stages = NULL;
    TOISE_HOLD(context, stages, toise_list_new(context, &stages));
    for (int64_t i = 0; i < count; i++) {
        TOISE_TRY(toise_list_add(context, stages, toise_list_get(first, i)));
    }
    TOISE_TRY(add_stages(context, *learner, stages));
    return make_composite(context, "pipeline", stages, learner);
}
