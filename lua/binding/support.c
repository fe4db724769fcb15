/* What only the modules that are written in Lua need: errors, reports, expressions and
 * derivatives. */
#include "part_slots.h"
#include "reports.h"
#include "session.h"

void push_module(lua_State *L, const char *name)
{
    lua_getglobal(L, "require");
    lua_pushstring(L, name);
    lua_call(L, 1, 1);
}

static int raise_at_user(lua_State *L, toise_context *context)
{
    fail(L, "%s", check_text(L, 1, "the message"));
}

static int check_names(lua_State *L, toise_context *context)
{
    const char *names = check_text(L, 2, "the names");
    session_of(L)->frame->name = check_text(L, 3, "the owner");
    check_options(L, 1, names);
    return 0;
}

/* The learner that an expression names. No code is run. */
static int parse_learner(lua_State *L, toise_context *context)
{
    toise_part *part = NULL;
    HOLD(L, context, part, toise_part_parse(context, check_text(L, 1, "the expression"), &part));
    push_handle(L, &part_type, part);
    return 1;
}

const lua_function support_functions[] = {
    {"fail", raise_at_user},
    {"check_options", check_names},
    {"printable", printable},
    {"parse_learner", parse_learner},
    {"distance2_slope", distance2_slope},
    {0},
};
