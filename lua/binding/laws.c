/* The conformance checks as Lua sees them: one law at a time, so that results can be shown as they
 * come. */
#include "binding.h"

#include <toise/check.h>

/* laws(part) gives the names of the laws that apply to the part. */
static int laws(lua_State *L, toise_context *context)
{
    const toise_part *part = check_part(L, 1, NULL);
    lua_newtable(L);
    for (int64_t i = 0; toise_law_name(part, i); i++) {
        lua_pushstring(L, toise_law_name(part, i));
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

/* try_law(part, number, data) gives what is wrong, or nil; and why the law skipped the data, or
 * nil. */
static int try_law(lua_State *L, toise_context *context)
{
    const toise_part *part = check_part(L, 1, NULL);
    const int64_t law = check_integer(L, 2, "the law", 1, INT32_MAX) - 1;
    if (!toise_law_name(part, law)) {
        fail(L, "the part has no law of that number");
    }
    const toise_data *data = lua_isnoneornil(L, 3) ? NULL : check_rows(L, 3);
    const char *skipped = NULL;
    warn_once(L, law == 0);
    const toise_status status = toise_check_law_on(context, part, law, data, &skipped);
    if (status == TOISE_CANCELLED || status == TOISE_NO_MEMORY) {
        fail_with(L, status);
    }
    lua_pushstring(L, status == TOISE_OK ? NULL : toise_error(context));
    lua_pushstring(L, skipped);
    return 2;
}

const lua_function check_functions[] = {{"laws", laws}, {"try_law", try_law}, {0}};
