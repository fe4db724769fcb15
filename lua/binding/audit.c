/* The audit of a data set, as a list for each finding. */
#include "binding.h"

#include <toise/audit.h>

static void set_flags(lua_State *L, const char *key, int64_t count, const bool *flags)
{
    lua_createtable(L, (int)count, 0);
    for (int64_t i = 0; i < count; i++) {
        lua_pushboolean(L, flags[i]);
        lua_rawseti(L, -2, i + 1);
    }
    lua_setfield(L, -2, key);
}

static void push_findings(lua_State *L, const toise_data *data, const toise_findings *findings)
{
    const int64_t rows = findings->rows;
    lua_newtable(L);
    lua_createtable(L, (int)rows, 0);
    lua_createtable(L, (int)rows, 0);
    for (int64_t i = 0; i < rows; i++) {
        lua_pushnumber(L, findings->score[i]);
        lua_rawseti(L, -3, i + 1);
        const int64_t first = findings->duplicate_of[i];
        if (first < 0) {
            lua_pushboolean(L, false);
        } else {
            lua_pushinteger(L, first + 1);
        }
        lua_rawseti(L, -2, i + 1);
    }
    lua_setfield(L, -3, "duplicate_of");
    lua_setfield(L, -2, "score");
    push_names(L, rows, findings->suggested, data->classes);
    lua_setfield(L, -2, "suggested");
    set_flags(L, "suspect", rows, findings->suspect);
    set_flags(L, "judged", rows, findings->judged);
    set_flags(L, "conflict", rows, findings->conflict);
    set_flags(L, "outlier", rows, findings->outlier);
    set_field(L, "summary", toise_map_value(findings->summary));
}

static int audit(lua_State *L, toise_context *context)
{
    const toise_data *data = check_handle(L, 1, &data_type);
    check_options(L, 2, "learner quick seed");
    lua_settop(L, 2);
    toise_audit_options options = {.size = sizeof options, .seed = seed_option(L, 2)};
    if (push_option(L, 2, "learner")) {
        options.learner = check_part(L, -1, "learner");
    }
    if (push_option(L, 2, "quick")) {
        if (!lua_isboolean(L, -1)) {
            fail(L, "quick must be true or false, not %s", describe(L, -1));
        }
        options.quick = lua_toboolean(L, -1);
    }
    toise_findings *findings = NULL;
    HOLD(L, context, findings, toise_audit(context, data, &options, &findings));
    push_findings(L, data, findings);
    return 1;
}

const lua_function audit_functions[] = {
    {"audit", audit},
    {0},
};
