/* A model as a tree of plain values, and back. Reading trusts nothing in the tree. */
#include "base/context.h"
#include "model/linear.h"
#include "model/mapped.h"
#include "model/sides.h"
#include "model/validation.h"
#include "plugins/registry.h"
#include "values/value.h"

#include <inttypes.h>
#include <string.h>
#include <toise/rows.h>

/* Every later release must open each of the earlier versions. Version 2 added `columns`, `ids`,
 * `targets`, `source_rows` and `kept_rows`, and moved the mark of a linear stage out of its state.
 * Version 3 added arrays of float32, and keys that an older release would pass over in silence,
 * such as a blend's `sharpness` and `added_rows`. */
enum { FORMAT_VERSION = 3 };

static toise_status set_described(toise_context *context, toise_map *map, const char *key,
                                  toise_value value)
{
    toise_value plain;
    TOISE_TRY(toise_value_describe(context, value, &plain));
    return value.type == TOISE_NIL ? TOISE_OK : toise_map_set(context, map, key, plain);
}

/* Replaces a map by a copy, held in scratch, whose arrays are dense at any depth; but not those
 * under the two keys, which may be "". */
static toise_status make_dense(toise_context *context, const char *spared, const char *also_spared,
                               const toise_map **map)
{
    toise_map *copy = NULL;
    TOISE_HOLD(context, copy, toise_map_new(context, &copy));
    for (int64_t i = 0; i < toise_map_count(*map); i++) {
        const char *key = toise_map_key(*map, i);
        toise_value item = toise_map_at(*map, i);
        if (!*key || (strcmp(key, spared) != 0 && strcmp(key, also_spared) != 0)) {
            TOISE_TRY(value_dense(context, item, &item));
        }
        TOISE_TRY(toise_map_set(context, copy, key, item));
    }
    *map = copy;
    return TOISE_OK;
}

/* Only the rows of a gallery stay as they are: see TOISE_ADDED_ROWS. */
static toise_status dense_state(toise_context *context, const toise_learner *slots,
                                const toise_map **state)
{
    if ((slots->flags & TOISE_READS_BLOCKS) && slots->add_rows &&
        toise_map_find(*state, TOISE_ADDED_ROWS) >= 0) {
        return make_dense(context, "rows", TOISE_ADDED_ROWS, state);
    }
    return make_dense(context, "", "", state);
}

/* Opens a stage of a tree, whose reader may have left any large array in floats. */
static toise_status open_stored(toise_context *context, toise_model *model,
                                const toise_plugin *learner, const toise_learner *slots,
                                const toise_map *options, const toise_map *state)
{
    TOISE_TRY(make_dense(context, "", "", &options));
    TOISE_TRY(dense_state(context, slots, &state));
    return model_open_stage(context, model, learner, slots, options, state);
}

static toise_status write_stage(toise_context *context, const stage *written, toise_list *stages)
{
    toise_map *map = NULL;
    TOISE_HOLD(context, map, toise_map_new(context, &map));
    TOISE_TRY(toise_map_set(context, map, "learner", toise_string(written->plugin->name)));
    if (written->slots != (const toise_learner *)written->plugin) {
        const char *mark = written->slots == &mapped_slots  ? "mapped"
                           : written->slots == &sides_slots ? "sides"
                                                            : "linear";
        TOISE_TRY(toise_map_set(context, map, mark, toise_boolean(true)));
    }
    TOISE_TRY(set_described(context, map, "options", toise_map_value(written->options)));
    const toise_map *state = written->state;
    TOISE_TRY(dense_state(context, written->slots, &state));
    TOISE_TRY(set_described(context, map, "state", toise_map_value(state)));
    return toise_list_add(context, stages, toise_map_value(map));
}

/* Only the ids of the training rows are written, and not all those of their source. */
static toise_status write_rows(toise_context *context, const toise_model *model, toise_map *tree)
{
    if (model->targets) {
        TOISE_TRY(toise_map_set_matrix(context, tree, "targets",
                                       toise_view(model->targets, 1, model->row_count)));
    }
    if (model->ids || model->added_ids) {
        toise_list *ids = NULL;
        TOISE_HOLD(context, ids, toise_list_new(context, &ids));
        for (int64_t i = 0; i < model->row_count; i++) {
            const char *id = NULL;
            TOISE_TRY(toise_neighbor_id(context, model, i, &id));
            TOISE_TRY(toise_list_add(context, ids, toise_string(id)));
        }
        return toise_map_set(context, tree, "ids", toise_list_value(ids));
    }
    if (!model->source_rows) {
        return TOISE_OK;
    }
    toise_array *sources = NULL;
    TOISE_HOLD(context, sources, toise_array_new(context, 1, model->row_count, &sources));
    for (int64_t i = 0; i < model->row_count; i++) {
        sources->matrix.data[i] = (double)model->source_rows[i];
    }
    return toise_map_set(context, tree, "source_rows", toise_array_value(sources));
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
    if (origin->row_shape.rows > 0) {
        TOISE_TRY(toise_map_set(context, map, "matrix_rows", toise_number(origin->row_shape.rows)));
    }
    TOISE_TRY(toise_map_set(context, map, "stages", toise_list_value(stages)));
    TOISE_TRY(set_described(context, map, "report", toise_map_value(model->report)));
    TOISE_TRY(set_described(context, map, "columns", toise_array_value(model->columns)));
    TOISE_TRY(set_described(context, map, "background", toise_array_value(model->background)));
    TOISE_TRY(set_described(context, map, "kept_rows", toise_array_value(model->kept_rows)));
    TOISE_TRY(model_write_profile(context, model, map));
    TOISE_TRY(set_described(context, map, "validation", toise_map_value(model->validation)));
    TOISE_TRY(model_write_errors(context, model, map));
    if (model_finds_rows(model)) {
        TOISE_TRY(write_rows(context, model, map));
        TOISE_TRY(
            set_described(context, map, "fingerprints", toise_array_value(model->fingerprints)));
    }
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
    return toise_list_is_strings(value.list)
               ? TOISE_OK
               : TOISE_FAIL(context, TOISE_INVALID, "\"%s\" must hold only strings", key);
}

static toise_status read_row_shape(toise_context *context, const toise_map *tree,
                                   model_origin *origin)
{
    if (toise_map_get(tree, "matrix_rows").type == TOISE_NIL) {
        return TOISE_OK;
    }
    int64_t rows = 0;
    TOISE_TRY(toise_expect_integer(context, tree, "matrix_rows", 1, origin->inputs, &rows));
    if (origin->inputs % rows != 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "\"matrix_rows\" must divide \"inputs\"");
    }
    origin->row_shape = (toise_row_shape){(int32_t)rows, (int32_t)(origin->inputs / rows)};
    return TOISE_OK;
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
    return read_row_shape(context, tree, origin);
}

/* An optional row or two of whole numbers from 0. */
static toise_status read_positions(toise_context *context, const toise_map *tree, const char *key,
                                   const toise_array **positions)
{
    toise_matrix row = {0};
    if (toise_map_get(tree, key).type == TOISE_NIL) {
        return TOISE_OK;
    }
    TOISE_TRY(toise_expect_matrix(context, tree, key, -1, -1, &row));
    TOISE_TRY(toise_expect_matrix(context, tree, key, row.rows == 2 ? 2 : 1, -1, &row));
    for (int64_t i = 0; i < row.rows * row.columns; i++) {
        if (row.data[i] < 0 || row.data[i] > 0x1p53 || row.data[i] != floor(row.data[i])) {
            return TOISE_FAIL(context, TOISE_INVALID, "\"%s\" must hold positions of rows", key);
        }
    }
    *positions = toise_map_get(tree, key).array;
    return TOISE_OK;
}

/* For rows that the file does not name. A stage tells how many it has by refusing to find more. */
static toise_status count_unnamed_rows(toise_context *context, toise_model *model)
{
    if (model->kept_rows) {
        const toise_matrix kept = model->kept_rows->matrix;
        for (int64_t i = 0; i < kept.columns; i++) {
            model->row_count = (int64_t)fmax((double)model->row_count, kept.data[i] + 1);
        }
        return TOISE_OK;
    }
    const stage *last = last_stage(model);
    toise_query query = {.x = toise_view(NULL, 0, last->inputs), .k = INT32_MAX};
    const toise_status status = stage_call(context, last, last->slots->neighbors, &query);
    model->row_count = status == TOISE_INVALID && query.k < INT32_MAX ? query.k : 0;
    if (status == TOISE_NO_MEMORY) {
        return status;
    }
    context->error[0] = '\0'; /* The refusal was the answer. */
    return TOISE_OK;
}

static toise_status read_rows(toise_context *context, const toise_map *tree, toise_model *model)
{
    const toise_array *kept = NULL;
    const toise_array *sources = NULL;
    const toise_list *ids = NULL;
    TOISE_TRY(read_positions(context, tree, "kept_rows", &kept));
    TOISE_TRY(read_positions(context, tree, "source_rows", &sources));
    TOISE_TRY(read_strings(context, tree, "ids", &ids));
    model->kept_rows = toise_retain(kept);
    model->ids = toise_retain(ids);
    model->row_count = toise_list_count(ids);
    if (sources && !ids) {
        int64_t *rows = toise_object_new(context, sources->matrix.columns, sizeof *rows, NULL);
        if (!rows) {
            return TOISE_NO_MEMORY;
        }
        model->source_rows = rows;
        model->row_count = sources->matrix.columns;
        for (int64_t i = 0; i < model->row_count; i++) {
            rows[i] = (int64_t)sources->matrix.data[i];
        }
    }
    if (toise_map_get(tree, "targets").type != TOISE_NIL) {
        toise_matrix targets;
        TOISE_TRY(toise_expect_matrix(context, tree, "targets", 1,
                                      sources || ids ? model->row_count : -1, &targets));
        model->row_count = targets.columns;
        double *copy = toise_object_new(context, targets.columns, sizeof *copy, NULL);
        if (!copy) {
            return TOISE_NO_MEMORY;
        }
        toise_copy(targets, toise_view(copy, 1, targets.columns));
        model->targets = copy;
    }
    if (model->row_count == 0 && last_stage(model)->slots->add_rows) {
        TOISE_TRY(count_unnamed_rows(context, model));
    }
    return TOISE_OK;
}

static toise_status read_training_data(toise_context *context, const toise_map *tree,
                                       toise_model *model)
{
    /* A tree from which the search was cut still names the rows that it had. */
    if (model_finds_rows(model)) {
        TOISE_TRY(read_rows(context, tree, model));
    }
    if (toise_map_get(tree, "columns").type != TOISE_NIL) {
        toise_matrix columns;
        TOISE_TRY(toise_expect_matrix(context, tree, "columns", COLUMN_SUMMARIES,
                                      model->origin.inputs, &columns));
        model->columns = toise_retain(toise_map_get(tree, "columns").array);
    }
    return TOISE_OK;
}

/* It may have gaps. */
static toise_status read_background(toise_context *context, const toise_map *tree,
                                    toise_model *model)
{
    toise_value rows;
    TOISE_TRY(read_optional(context, tree, "background", TOISE_ARRAY, &rows));
    if (rows.array && (!rows.array->matrix.data || rows.array->matrix.rows < 1 ||
                       rows.array->matrix.columns != model->origin.inputs)) {
        return TOISE_FAIL(context, TOISE_INVALID, "\"background\" must hold rows of the inputs");
    }
    model->background = toise_retain(rows.array);
    return TOISE_OK;
}

/* A linear or mapped stage runs without the learner that fitted it, which may have been written in
 * Lua. */
static toise_status find_learner(toise_context *context, const char *name, bool is_optional,
                                 const toise_plugin **learner)
{
    static const toise_learner stand_in = {TOISE_DESCRIBE(toise_learner, "learner", "linear")};
    const toise_status status = toise_plugin_find(context, "learner", name, learner);
    if (status == TOISE_BAD_PLUGIN && is_optional) {
        *learner = (const toise_plugin *)&stand_in;
        return TOISE_OK;
    }
    return status;
}

/* The learner may come from a script, which the registry's own refusal would not suggest. */
static toise_status require_lua_learner(toise_context *context, const char *name)
{
    const toise_plugin *learner = NULL;
    const char *path = NULL;
    const toise_status status = toise_plugin_find(context, "learner", name, &learner);
    if (status != TOISE_BAD_PLUGIN) {
        return status;
    }
    TOISE_TRY(folders_find(context, "learner", name, &path));
    if (path) { /* The message says what is wrong with that file. */
        return status;
    }
    return TOISE_FAIL(context, status,
                      "it needs learner.%s, which is written in Lua, and a model file holds no "
                      "code: put learner/%s.lua in a folder of TOISE_PLUGIN_PATH, or call "
                      "toise.define.learner before loading the model. Only Lua and the toise "
                      "command can run it: Python cannot, nor C without a Lua state",
                      name, name);
}

/* A stage that runs Lua has the key "lua" in its state. It may lie inside another, as in a blend.
 */
static toise_status require_lua_learners(toise_context *context, toise_value tree)
{
    for (int64_t i = 0; tree.type == TOISE_LIST && i < toise_list_count(tree.list); i++) {
        TOISE_TRY(require_lua_learners(context, toise_list_get(tree.list, i)));
    }
    if (tree.type != TOISE_MAP) {
        return TOISE_OK;
    }
    const toise_value name = toise_map_get(tree.map, "learner");
    const toise_value state = toise_map_get(tree.map, "state");
    if (name.type == TOISE_STRING && state.type == TOISE_MAP &&
        toise_map_find(state.map, "lua") >= 0) {
        return require_lua_learner(context, name.string);
    }
    for (int64_t i = 0; i < toise_map_count(tree.map); i++) {
        TOISE_TRY(require_lua_learners(context, toise_map_at(tree.map, i)));
    }
    return TOISE_OK;
}

static toise_status read_stage(toise_context *context, toise_value item, double version,
                               toise_model *model)
{
    const toise_map *map = item.type == TOISE_MAP ? item.map : NULL;
    toise_value name;
    toise_value options;
    toise_value state;
    const toise_plugin *learner = NULL;
    TOISE_TRY(toise_expect(context, map, "learner", TOISE_STRING, &name));
    TOISE_TRY(toise_expect(context, map, "options", TOISE_MAP, &options));
    TOISE_TRY(toise_expect(context, map, "state", TOISE_MAP, &state));
    if (toise_map_get(map, "sides").type == TOISE_BOOLEAN) {
        TOISE_TRY(find_learner(context, name.string, true, &learner));
        return open_stored(context, model, learner, &sides_slots, options.map, state.map);
    }
    TOISE_TRY(require_lua_learners(context, item));
    TOISE_TRY(value_revive(context, state, &state));
    if (state.type != TOISE_MAP) {
        return TOISE_FAIL(context, TOISE_INVALID, "\"state\" must be a map");
    }
    const bool linear =
        toise_map_get(version > 1 ? map : state.map, "linear").type == TOISE_BOOLEAN;
    const bool mapped = toise_map_get(map, "mapped").type == TOISE_BOOLEAN;
    TOISE_TRY(find_learner(context, name.string, mapped || (linear && version > 1), &learner));
    if (mapped) {
        return open_stored(context, model, learner, &mapped_slots, options.map, state.map);
    }
    return open_stored(context, model, learner,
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
    TOISE_TRY(make_dense(context, "stages", "", &tree));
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
        const toise_status status = read_stage(context, toise_list_get(stages.list, i),
                                               toise_map_get(tree, "version").number, made);
        if (status != TOISE_OK) {
            return TOISE_FAIL(context, status, "stage %" PRId64 " of the model: %s", i + 1,
                              toise_error(context));
        }
    }
    TOISE_TRY(read_training_data(context, tree, made));
    TOISE_TRY(model_read_profile(context, tree, made));
    TOISE_TRY(read_background(context, tree, made));
    toise_value validation;
    TOISE_TRY(read_optional(context, tree, "validation", TOISE_MAP, &validation));
    made->validation = toise_retain(validation.map);
    TOISE_TRY(model_read_errors(context, tree, made));
    TOISE_TRY(model_read_fingerprints(context, tree, made));
    *model = toise_retain(made);
    return TOISE_OK;
}

toise_status toise_model_from_tree(toise_context *context, const toise_map *tree,
                                   toise_model **model)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, read_tree(context, tree, model));
}
