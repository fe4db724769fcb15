/* Opens toise.core, and leaves the bridge that toise/lua.h uses. */
#include "session.h"
#include "spectral.h"

#include <string.h>

static void set_host_callbacks(lua_State *L, const toise_callbacks *callbacks)
{
    toise_callbacks *host = &session_of(L)->host;
    *host = (toise_callbacks){0};
    if (callbacks) {
        memcpy(host, callbacks, callbacks->size < sizeof *host ? callbacks->size : sizeof *host);
    }
}

static int push_host_array(lua_State *L, toise_context *context)
{
    push_array(L, lua_touserdata(L, 1));
    return 1;
}

static void push_object(lua_State *L, const char *type, const void *object)
{
    static const lua_function copier = {"matrix", push_host_array};
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    if (type_named(type) == &matrix_type) {
        /* It may have to copy the array, and so needs the guard. */
        push_function(L, &copier, false);
        lua_pushlightuserdata(L, (void *)object);
        lua_call(L, 1, 1);
    } else {
        push_handle(L, type_named(type), object);
        relieve_memory(L, session_of(L));
    }
}

static int make_dense(lua_State *L, toise_context *context)
{
    handle *owner = to_handle(L, 1, &data_type);
    if (!owner) {
        check_matrix(L, 1);
        return 0;
    }
    toise_data *dense = NULL;
    check(L, toise_data_dense(context, owner->object, &dense));
    toise_release(owner->object);
    owner->object = dense;
    return 0;
}

static const void *to_object(lua_State *L, int index, const char *type)
{
    handle *owner = to_handle(L, index, type_named(type));
    if (!owner) {
        return NULL;
    }
    const toise_data *data = type_named(type) == &data_type ? owner->object : NULL;
    if (to_sourced_array(L, index) || (data && toise_array_source(data->array, NULL))) {
        /* A host reads rows directly, so it gets them dense. Copying them needs the guard. */
        static const lua_function copier = {"matrix", make_dense};
        const int object = lua_absindex(L, index);
        luaL_checkstack(L, LUA_MINSTACK, NULL);
        push_function(L, &copier, false);
        lua_pushvalue(L, object);
        lua_call(L, 1, 0);
    }
    owner->shared = true;
    return owner->object;
}

static const toise_lua_bridge bridge = {
    .size = sizeof bridge,
    .context = current_context,
    .set_callbacks = set_host_callbacks,
    .push = push_object,
    .to = to_object,
};

static const lua_function *const functions[] = {
    matrix_functions,  data_functions,       file_functions,      part_functions,
    plugin_functions,  trial_functions,      runtime_functions,   system_functions,
    define_functions,  minimize_functions,   check_functions,     disk_functions,
    support_functions, arithmetic_functions, selection_functions, spectral_functions,
    audit_functions,   text_functions,       json_functions,
};

TOISE_API int luaopen_toise_core(lua_State *L);

int luaopen_toise_core(lua_State *L)
{
    luaL_checkversion(L);
    open_session(L);
    register_handles(L);
    lua_pushlightuserdata(L, (void *)&bridge);
    lua_setfield(L, LUA_REGISTRYINDEX, TOISE_LUA_BRIDGE);

    lua_newtable(L);
    for (size_t i = 0; i < sizeof functions / sizeof(const lua_function *); i++) {
        set_functions(L, functions[i], false);
    }
    set_field(L, "version", toise_string(toise_version()));
    set_field(L, "prefix", toise_string(toise_prefix(current_context(L))));
    lua_newtable(L);
    for (int64_t i = 0; toise_kind_at(i); i++) {
        lua_pushstring(L, toise_kind_at(i)->name);
        lua_rawseti(L, -2, i + 1);
    }
    lua_setfield(L, -2, "kinds");
    return 1;
}
