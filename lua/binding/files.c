/* Files: data sets, batches, models and plain bytes. */
#include "binding.h"

#include <string.h>
#include <toise/format.h>

enum { BATCH_ROWS = 10000 };

static const toise_map *check_like(lua_State *L, toise_context *context)
{
    toise_map *like = NULL;
    if (to_handle(L, -1, &model_type)) {
        HOLD(L, context, like, toise_model_like(context, check_handle(L, -1, &model_type), &like));
    } else if (to_handle(L, -1, &data_type)) {
        HOLD(L, context, like, toise_data_like(context, check_handle(L, -1, &data_type), &like));
    } else {
        refuse(L, -1, "a data set or a model for the option like");
    }
    return like;
}

/* The options in the second argument, but for `skipped`, which the caller reads. */
static const toise_map *load_options(lua_State *L, toise_context *context, const char *skipped)
{
    lua_settop(L, 2);
    if (lua_isnil(L, 2)) {
        return NULL;
    }
    if (!lua_istable(L, 2) || lua_rawlen(L, 2) > 0) {
        refuse(L, 2, "options by name, as in { label = \"class\" }");
    }
    lua_newtable(L);
    for (lua_pushnil(L); lua_next(L, 2); lua_pop(L, 1)) {
        const char *name = check_text(L, -2, "an option's name");
        if (strcmp(name, "like") != 0 && !(skipped && strcmp(name, skipped) == 0)) {
            lua_pushvalue(L, -1);
            lua_setfield(L, 3, name);
        }
    }
    toise_map *options = to_map(L, 3);
    if (push_option(L, 2, "like")) {
        check(L, toise_map_set(context, options, "like", toise_map_value(check_like(L, context))));
    }
    return options;
}

static int load(lua_State *L, toise_context *context)
{
    const char *path = check_text(L, 1, "the path");
    toise_data *data = NULL;
    const toise_map *options = load_options(L, context, NULL);
    HOLD(L, context, data, toise_load(context, path, options, &data));
    push_handle(L, &data_type, data);
    return 1;
}

static int dataset(lua_State *L, toise_context *context)
{
    toise_data *data = NULL;
    toise_data *test = NULL;
    check(L, toise_dataset(context, check_text(L, 1, "the name"), &data, &test));
    return push_sides(L, data, test);
}

static int dataset_path(lua_State *L, toise_context *context)
{
    const char *path = NULL;
    check(L, toise_dataset_path(context, check_text(L, 1, "the name"), &path));
    lua_pushstring(L, path);
    return 1;
}

static int model_from_bytes(lua_State *L, toise_context *context)
{
    if (lua_type(L, 1) != LUA_TSTRING) {
        refuse(L, 1, "the string that model:bytes() gave");
    }
    toise_model *model = NULL;
    HOLD(L, context, model,
         toise_model_from_bytes(context, lua_tostring(L, 1), lua_rawlen(L, 1), &model));
    push_handle(L, &model_type, model);
    return 1;
}

static int load_model(lua_State *L, toise_context *context)
{
    toise_model *model = NULL;
    HOLD(L, context, model, toise_model_load(context, check_text(L, 1, "the path"), &model));
    push_handle(L, &model_type, model);
    return 1;
}

static int save_bytes(lua_State *L, toise_context *context)
{
    const char *path = check_text(L, 1, "the path");
    if (lua_type(L, 2) != LUA_TSTRING) {
        refuse(L, 2, "a string for the content");
    }
    const toise_model *model = lua_isnoneornil(L, 3) ? NULL : check_handle(L, 3, &model_type);
    const toise_data *data = lua_isnoneornil(L, 4) ? NULL : check_handle(L, 4, &data_type);
    check(L, toise_derived_save(context, model, data, lua_tostring(L, 2), lua_rawlen(L, 2), path));
    return 0;
}

/* Calls the function at index 2, and leaves its string at index 3, or its error at 4. */
static toise_status next_string(void *state, toise_context *context, const char **bytes,
                                size_t *size)
{
    lua_State *L = state;
    lua_settop(L, 3);
    lua_pushvalue(L, 2);
    if (lua_pcall(L, 0, 1, 0) != LUA_OK) {
        return TOISE_FAIL(context, TOISE_INVALID, "the content could not be made");
    }
    lua_replace(L, 3);
    *bytes = lua_type(L, 3) == LUA_TSTRING ? lua_tolstring(L, 3, size) : NULL;
    return TOISE_OK;
}

static int save_stream(lua_State *L, toise_context *context)
{
    const char *path = check_text(L, 1, "the path");
    if (lua_type(L, 2) != LUA_TFUNCTION) {
        refuse(L, 2, "a function that gives the content");
    }
    lua_settop(L, 3);
    const toise_status status = toise_stream_save(context, next_string, L, path);
    if (lua_gettop(L) > 3) {
        return lua_error(L);
    }
    check(L, status);
    return 0;
}

static int load_cells(lua_State *L, toise_context *context)
{
    const char *path = check_text(L, 1, "the path");
    const int64_t most = check_integer(L, 3, "the count of cells", 1, TOISE_MAX_COLUMNS);
    const toise_map *options = load_options(L, context, NULL);
    toise_list *lines = NULL;
    HOLD(L, context, lines, toise_load_cells(context, path, options, most, &lines));
    push_list(L, lines);
    return 1;
}

static int is_formula(lua_State *L, toise_context *context)
{
    if (lua_type(L, 1) != LUA_TSTRING) {
        refuse(L, 1, "a string");
    }
    const toise_cell cell = {.text = lua_tostring(L, 1), .length = (int64_t)lua_rawlen(L, 1)};
    lua_pushboolean(L, toise_is_formula(cell));
    return 1;
}

static int describe_load_options(lua_State *L, toise_context *context)
{
    push_schema(L, toise_load_options());
    return 1;
}

/* ---- Batches ---- */

typedef struct {
    toise_batches *file;
    int64_t rows;
    bool reading; /* A hook could otherwise ask for a batch in the middle of one. */
} iterator;

static void destroy_iterator(void *object)
{
    toise_release(((iterator *)object)->file);
}

/* As with io.lines, the fourth result closes the file when a `for` loop ends. */
static int batches(lua_State *L, toise_context *context)
{
    const char *path = check_text(L, 1, "the path");
    const toise_map *options = load_options(L, context, "rows");
    iterator *reader = toise_object_new(context, 1, sizeof(iterator), destroy_iterator);
    HOLD(L, context, reader, reader ? TOISE_OK : TOISE_NO_MEMORY);
    reader->rows =
        push_option(L, 2, "rows") ? check_integer(L, -1, "rows", 1, INT32_MAX) : BATCH_ROWS;
    check(L, toise_batches_open(context, path, options, &reader->file));
    push_handle(L, &batches_type, reader);
    lua_pushnil(L);
    lua_pushnil(L);
    lua_pushvalue(L, -3);
    return 4;
}

static int next_batch(lua_State *L, toise_context *context)
{
    iterator *reader = check_handle(L, 1, &batches_type);
    if (reader->reading) {
        fail(L, "this file is in the middle of a batch");
    }
    toise_data *batch = NULL;
    reader->reading = true;
    const toise_status status = toise_batches_next(context, reader->file, reader->rows, &batch);
    reader->reading = false;
    HOLD(L, context, batch, status);
    push_handle(L, &data_type, batch);
    return 1;
}

static const lua_function metamethods[] = {{"__call", next_batch, .once = true}, {0}};

const handle_type batches_type = {
    .name = "batches",
    .key = "toise.batches",
    .words = "a file of batches",
    .metamethods = {metamethods},
};

const lua_function file_functions[] = {
    {"load", load, .once = true},
    {"batches", batches, .once = true},
    {"load_model", load_model, .once = true},
    {"save_bytes", save_bytes, .once = true},
    {"save_stream", save_stream, .once = true},
    {"load_cells", load_cells, .once = true},
    {"is_formula", is_formula},
    {"dataset", dataset},
    {"dataset_path", dataset_path},
    {"model_from_bytes", model_from_bytes},
    {"load_options", describe_load_options},
    {0},
};
