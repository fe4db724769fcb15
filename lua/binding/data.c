/* Data sets: reading one. */
#include "reports.h"
#include "stacks.h"

static const toise_data *check_data(lua_State *L)
{
    return check_handle(L, 1, &data_type);
}

static int length(lua_State *L, toise_context *context)
{
    lua_pushinteger(L, check_data(L)->x.rows);
    return 1;
}

static int matrix(lua_State *L, toise_context *context)
{
    push_array(L, check_data(L)->array);
    return 1;
}

static int features(lua_State *L, toise_context *context)
{
    const toise_data *data = check_data(L);
    push_list(L, data->features);
    for (int64_t j = 1; !data->features && j <= data->x.columns; j++) {
        lua_pushfstring(L, "x%I", (lua_Integer)j);
        lua_rawseti(L, -2, j);
    }
    return 1;
}

static int row_shape(lua_State *L, toise_context *context)
{
    push_row_shape(L, check_data(L)->row_shape);
    return 1;
}

static int classes(lua_State *L, toise_context *context)
{
    push_list(L, check_data(L)->classes);
    return 1;
}

static int group_names(lua_State *L, toise_context *context)
{
    push_list(L, check_data(L)->group_names);
    return 1;
}

static int class_sizes(lua_State *L, toise_context *context)
{
    const toise_data *data = check_data(L);
    lua_newtable(L);
    for (int64_t k = 0; k < data->class_count; k++) {
        lua_pushinteger(L, data->class_sizes[k]);
        lua_rawseti(L, -2, k + 1);
    }
    return 1;
}

static int schema(lua_State *L, toise_context *context)
{
    push_value(L, toise_map_value(check_data(L)->schema));
    return 1;
}

static int has_missing(lua_State *L, toise_context *context)
{
    lua_pushboolean(L, check_data(L)->has_missing);
    return 1;
}

/* Pushes a list of pairs or triplets of rows, which is empty if there are none. */
static void push_tuples(lua_State *L, int64_t count, int width, const int64_t *rows)
{
    lua_createtable(L, (int)count, 0);
    for (int64_t i = 0; i < count; i++) {
        push_positions(L, width, rows + width * i);
        lua_rawseti(L, -2, i + 1);
    }
}

static int relations(lua_State *L, toise_context *context)
{
    const toise_data *data = check_data(L);
    const toise_triplets triplets = data->triplets;
    push_tuples(L, data->similar.count, 2, data->similar.rows);
    push_tuples(L, data->dissimilar.count, 2, data->dissimilar.rows);
    push_tuples(L, triplets.count, 3, triplets.rows);
    return 3;
}

static int report(lua_State *L, toise_context *context)
{
    push_value(L, toise_map_value(check_data(L)->report));
    make_printable(L);
    return 1;
}

void push_names(lua_State *L, int64_t count, const int32_t *positions, const toise_list *names)
{
    if (!positions) {
        lua_pushnil(L);
        return;
    }
    lua_createtable(L, (int)count, 0);
    for (int64_t i = 0; i < count; i++) {
        push_value(L, toise_list_get(names, positions[i]));
        lua_rawseti(L, -2, i + 1);
    }
}

static int labels(lua_State *L, toise_context *context)
{
    const toise_data *data = check_data(L);
    push_names(L, data->x.rows, data->labels, data->classes);
    return 1;
}

static int groups(lua_State *L, toise_context *context)
{
    const toise_data *data = check_data(L);
    push_names(L, data->x.rows, data->groups, data->group_names);
    return 1;
}

void push_numbers(lua_State *L, int64_t count, const double *numbers)
{
    if (!numbers) {
        lua_pushnil(L);
        return;
    }
    lua_createtable(L, (int)count, 0);
    for (int64_t i = 0; i < count; i++) {
        lua_pushnumber(L, numbers[i]);
        lua_rawseti(L, -2, i + 1);
    }
}

void push_positions(lua_State *L, int64_t count, const int64_t *positions)
{
    lua_createtable(L, (int)count, 0);
    for (int64_t i = 0; i < count; i++) {
        lua_pushinteger(L, positions[i] + 1);
        lua_rawseti(L, -2, i + 1);
    }
}

static int targets(lua_State *L, toise_context *context)
{
    const toise_data *data = check_data(L);
    push_numbers(L, data->x.rows, data->targets);
    return 1;
}

static int weights(lua_State *L, toise_context *context)
{
    const toise_data *data = check_data(L);
    push_numbers(L, data->x.rows, data->weights);
    return 1;
}

static int times(lua_State *L, toise_context *context)
{
    const toise_data *data = check_data(L);
    push_numbers(L, data->x.rows, data->times);
    return 1;
}

static int column_types(lua_State *L, toise_context *context)
{
    static const char *const names[] = {[TOISE_COLUMN_NUMBER] = "number",
                                        [TOISE_COLUMN_CATEGORY] = "category",
                                        [TOISE_COLUMN_DATE] = "date",
                                        [TOISE_COLUMN_TEXT] = "text"};
    const toise_data *data = check_data(L);
    lua_createtable(L, (int)data->x.columns, 0);
    for (int64_t j = 0; j < data->x.columns; j++) {
        lua_pushstring(L, names[data->column_types ? data->column_types[j] : TOISE_COLUMN_NUMBER]);
        lua_rawseti(L, -2, j + 1);
    }
    return 1;
}

static int runs_forward(lua_State *L, toise_context *context)
{
    lua_pushboolean(L, toise_runs_forward(check_data(L)));
    return 1;
}

static int has_targets(lua_State *L, toise_context *context)
{
    lua_pushboolean(L, check_data(L)->targets != NULL);
    return 1;
}

static int document_count(lua_State *L, toise_context *context)
{
    lua_pushinteger(L, check_data(L)->document_count);
    return 1;
}

static int ids(lua_State *L, toise_context *context)
{
    const toise_data *data = check_data(L);
    if (!data->ids) {
        lua_pushnil(L);
        return 1;
    }
    lua_createtable(L, (int)data->x.rows, 0);
    for (int64_t i = 0; i < data->x.rows; i++) {
        lua_pushstring(L, toise_data_id(data, i));
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static int source_rows(lua_State *L, toise_context *context)
{
    const toise_data *data = check_data(L);
    const int64_t *sources = data->source_rows;
    lua_createtable(L, (int)data->x.rows, 0);
    for (int64_t i = 0; i < data->x.rows; i++) {
        lua_pushinteger(L, (sources ? sources[i] : i) + 1);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static const toise_data *check_labelled(lua_State *L)
{
    const toise_data *data = check_data(L);
    if (data->class_count == 0) {
        fail(L, "%s needs data with labels", function_name(L));
    }
    return data;
}

static int label_numbers(lua_State *L, toise_context *context)
{
    const toise_data *data = check_labelled(L);
    lua_createtable(L, (int)data->x.rows, 0);
    for (int64_t i = 0; i < data->x.rows; i++) {
        lua_pushinteger(L, data->labels[i] + 1);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static int indicators(lua_State *L, toise_context *context)
{
    const toise_data *data = check_labelled(L);
    const toise_matrix result = push_zeros(L, data->x.rows, data->class_count);
    for (int64_t i = 0; i < result.rows; i++) {
        toise_row(result, i)[data->labels[i]] = 1;
    }
    return 1;
}

static int save(lua_State *L, toise_context *context)
{
    const toise_data *data = check_data(L);
    check(L, toise_data_save(context, data, check_text(L, 2, "the path")));
    return 0;
}

static int to_string(lua_State *L, toise_context *context)
{
    const toise_data *data = check_data(L);
    lua_pushfstring(
        L, data->targets ? "data set %I x %I, with targets" : "data set %I x %I, classes: %I",
        (lua_Integer)data->x.rows, (lua_Integer)data->x.columns, (lua_Integer)data->class_count);
    return 1;
}

static const lua_function methods[] = {
    {"labels", labels},         {"groups", groups},   {"label_numbers", label_numbers},
    {"indicators", indicators}, {"targets", targets}, {"weights", weights},
    {"times", times},           {"ids", ids},         {"source_rows", source_rows},
    {"relations", relations},   {"save", save},       {0},
};

static const lua_function properties[] = {
    {"x", matrix},
    {"features", features},
    {"row_shape", row_shape},
    {"column_types", column_types},
    {"classes", classes},
    {"class_sizes", class_sizes},
    {"group_names", group_names},
    {"has_missing", has_missing},
    {"has_targets", has_targets},
    {"runs_forward", runs_forward},
    {"document_count", document_count},
    {"schema", schema},
    {"report", report},
    {0},
};

static const lua_function metamethods[] = {{"__len", length}, {"__tostring", to_string}, {0}};

const handle_type data_type = {
    .name = "data",
    .key = "toise.data",
    .words = "a data set",
    .methods = {methods, resampling_methods},
    .properties = properties,
    .metamethods = {metamethods},
};
