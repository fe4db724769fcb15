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

toise_status set_option(toise_context *context, const char *name, toise_value value,
                        const toise_part **part)
{
    toise_map *options = NULL;
    toise_part *made = NULL;
    TOISE_HOLD(context, options, toise_map_copy(context, toise_part_options(*part), &options));
    TOISE_TRY(toise_map_set(context, options, name, value));
    TOISE_HOLD(context, made,
               toise_part_of(context, toise_part_plugin(*part), toise_map_value(options), &made));
    *part = made;
    return TOISE_OK;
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

toise_status append_stage(toise_context *context, const toise_part *last,
                          const toise_part **learner)
{
    const toise_plugin *pipeline = NULL;
    toise_list *stages = NULL;
    TOISE_TRY(toise_plugin_find(context, "learner", "pipeline", &pipeline));
    TOISE_HOLD(context, stages, toise_list_new(context, &stages));
    if (toise_part_plugin(*learner) == pipeline) {
        const toise_list *earlier = toise_map_at(toise_part_options(*learner), 0).list;
        for (int64_t i = 0; i < toise_list_count(earlier); i++) {
            TOISE_TRY(toise_list_add(context, stages, toise_list_get(earlier, i)));
        }
    } else {
        TOISE_TRY(toise_list_add(context, stages, toise_part_value(*learner)));
    }
    TOISE_TRY(toise_list_add(context, stages, toise_part_value(last)));
    return make_composite(context, pipeline->name, stages, learner);
}
