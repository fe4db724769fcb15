/* A model as a tree of plain values, and back. Reading trusts nothing in the tree. */
#include "models/linear.h"
#include "values/value.h"

#include <inttypes.h>

/* Every later release must open each of the earlier versions. */
enum { FORMAT_VERSION = 1 };

static toise_status set_described(toise_context *context, toise_map *map, const char *key,
                                  toise_value value)
{
    toise_value plain;
    TOISE_TRY(toise_value_describe(context, value, &plain));
    return value.type == TOISE_NIL ? TOISE_OK : toise_map_set(context, map, key, plain);
}

static toise_status write_stage(toise_context *context, const stage *written, toise_list *stages)
{
    toise_map *map = NULL;
    TOISE_HOLD(context, map, toise_map_new(context, &map));
    TOISE_TRY(toise_map_set(context, map, "learner", toise_string(written->plugin->name)));
    TOISE_TRY(set_described(context, map, "options", toise_map_value(written->options)));
    TOISE_TRY(set_described(context, map, "state", toise_map_value(written->state)));
    return toise_list_add(context, stages, toise_map_value(map));
}

static toise_status write_tree(toise_context *context, const toise_model *model, toise_map **tree)
{
    const model_origin *origin = &model->origin;
    toise_list *stages = NULL;
    TOISE_HOLD(context, stages, toise_list_new(context, &stages));
    for (int64_t i = 0; i < model->stage_count; i++) {
        TOISE_TRY(write_stage(context, model->stages[i], stages));
    }
    toise_map *map = NULL;
    TOISE_HOLD(context, map, toise_map_new(context, &map));
    TOISE_TRY(toise_map_set(context, map, "version", toise_number(FORMAT_VERSION)));
    TOISE_TRY(toise_map_set(context, map, "inputs", toise_number((double)origin->inputs)));
    TOISE_TRY(set_described(context, map, "features", toise_list_value(origin->features)));
    TOISE_TRY(set_described(context, map, "classes", toise_list_value(origin->classes)));
    TOISE_TRY(set_described(context, map, "schema", toise_map_value(origin->schema)));
    TOISE_TRY(toise_map_set(context, map, "stages", toise_list_value(stages)));
    TOISE_TRY(set_described(context, map, "report", toise_map_value(model->report)));
    *tree = toise_retain(map);
    return TOISE_OK;
}

toise_status toise_model_to_tree(toise_context *context, const toise_model *model, toise_map **tree)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, write_tree(context, model, tree));
}

/* Leaves `value` nil, whose pointers are NULL, if the key is absent. */
static toise_status read_optional(toise_context *context, const toise_map *map, const char *key,
                                  toise_type type, toise_value *value)
{
    *value = toise_string(NULL);
    return toise_map_get(map, key).type == TOISE_NIL ? TOISE_OK
                                                     : toise_expect(context, map, key, type, value);
}

static toise_status read_strings(toise_context *context, const toise_map *map, const char *key,
                                 const toise_list **strings)
{
    toise_value value;
    TOISE_TRY(read_optional(context, map, key, TOISE_LIST, &value));
    *strings = value.list;
    return list_is_strings(value.list)
               ? TOISE_OK
               : TOISE_FAIL(context, TOISE_INVALID, "\"%s\" must hold only strings", key);
}

static toise_status read_origin(toise_context *context, const toise_map *tree, model_origin *origin)
{
    int64_t version = 0;
    TOISE_TRY(toise_expect_integer(context, tree, "version", 1, INT32_MAX, &version));
    if (version > FORMAT_VERSION) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the model has format version %" PRId64 ", and this toise reads up to "
                          "version %d: use a newer toise",
                          version, FORMAT_VERSION);
    }
    toise_value schema;
    TOISE_TRY(toise_expect_integer(context, tree, "inputs", 1, INT32_MAX, &origin->inputs));
    TOISE_TRY(read_strings(context, tree, "features", &origin->features));
    TOISE_TRY(read_strings(context, tree, "classes", &origin->classes));
    TOISE_TRY(read_optional(context, tree, "schema", TOISE_MAP, &schema));
    origin->schema = schema.map;
    if (origin->features && toise_list_count(origin->features) != origin->inputs) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the model has %" PRId64 " inputs, but names %" PRId64 " features",
                          origin->inputs, toise_list_count(origin->features));
    }
    return TOISE_OK;
}

static toise_status read_stage(toise_context *context, toise_value item, toise_model *model)
{
    const toise_map *map = item.type == TOISE_MAP ? item.map : NULL;
    toise_value name;
    toise_value options;
    toise_value state;
    const toise_plugin *learner = NULL;
    TOISE_TRY(toise_expect(context, map, "learner", TOISE_STRING, &name));
    TOISE_TRY(toise_expect(context, map, "options", TOISE_MAP, &options));
    TOISE_TRY(toise_expect(context, map, "state", TOISE_MAP, &state));
    TOISE_TRY(toise_plugin_find(context, "learner", name.string, &learner));
    TOISE_TRY(value_revive(context, state, &state));
    if (state.type != TOISE_MAP) {
        return TOISE_FAIL(context, TOISE_INVALID, "\"state\" must be a map");
    }
    const bool linear = toise_map_get(state.map, "linear").type == TOISE_BOOLEAN;
    return model_open_stage(context, model, learner,
                            linear ? linear_slots_for(state.map) : (const toise_learner *)learner,
                            options.map, state.map);
}

static toise_status read_tree(toise_context *context, const toise_map *tree, toise_model **model)
{
    model_origin origin = {0};
    toise_value stages;
    toise_value report;
    toise_value warnings;
    toise_model *made = NULL;
    TOISE_TRY(read_origin(context, tree, &origin));
    TOISE_TRY(toise_expect(context, tree, "report", TOISE_MAP, &report));
    TOISE_TRY(toise_expect(context, report.map, "warnings", TOISE_LIST, &warnings));
    TOISE_TRY(read_strings(context, report.map, "warnings", &warnings.list));
    TOISE_TRY(toise_expect(context, tree, "stages", TOISE_LIST, &stages));
    if (toise_list_count(stages.list) == 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "the model has no stages");
    }
    TOISE_TRY(model_start(context, &origin, &made));
    made->report = toise_retain(report.map);
    for (int64_t i = 0; i < toise_list_count(stages.list); i++) {
        const toise_status status = read_stage(context, toise_list_get(stages.list, i), made);
        if (status != TOISE_OK) {
            return TOISE_FAIL(context, status, "stage %" PRId64 " of the model: %s", i + 1,
                              toise_error(context));
        }
    }
    *model = toise_retain(made);
    return TOISE_OK;
}

toise_status toise_model_from_tree(toise_context *context, const toise_map *tree,
                                   toise_model **model)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, read_tree(context, tree, model));
}
