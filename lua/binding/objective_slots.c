/* The slots of an objective, called from Lua. Each call binds the objective afresh. */
#include "binding.h"
#include "part_slots.h"

#include <toise/objective.h>

enum { DATA = 2, ROWS, OPTIONS };

static toise_matrix check_embedded(lua_State *L, int index, const toise_data *data)
{
    const toise_matrix z = check_matrix(L, index);
    if (z.rows != data->x.rows) {
        refuse_shapes(L, "an embedded row for each of the data's", z, data->x);
    }
    if (!toise_is_finite(z)) {
        fail_with(L, TOISE_FAIL(current_context(L), TOISE_DOMAIN,
                                "%s needs embedded rows that are finite", function_name(L)));
    }
    return z;
}

/* Binds at the option `start`, or else at the embedded rows, which go to `z`. */
static toise_binding *bind(lua_State *L, toise_context *context, toise_matrix *z)
{
    const toise_part *objective = check_part(L, 1, "objective");
    check_options(L, OPTIONS, "start");
    const toise_data *data = check_handle(L, DATA, &data_type);
    *z = check_embedded(L, ROWS, data);
    const toise_matrix start = push_option(L, OPTIONS, "start") ? check_embedded(L, -1, data) : *z;
    if (start.columns != z->columns) {
        refuse_shapes(L, "a start in the shape of the embedded rows", start, *z);
    }
    toise_binding *binding = NULL;
    warn_once(L, false); /* Scripts call this in loops. */
    check(L, toise_objective_bind(context, objective, data, start, &binding));
    return binding;
}

int evaluate_objective(lua_State *L, toise_context *context)
{
    toise_matrix z;
    toise_binding *binding = bind(L, context, &z);
    double value = 0;
    const toise_matrix gradient = push_zeros(L, z.rows, z.columns);
    check(L, toise_objective_evaluate(context, binding, z, &value, gradient));
    lua_pushnumber(L, value);
    lua_insert(L, -2);
    return 2;
}

static int start_scale(lua_State *L, toise_context *context)
{
    toise_matrix z;
    toise_binding *binding = bind(L, context, &z);
    double scale = 1;
    check(L, toise_objective_start_scale(context, binding, z, &scale));
    lua_pushnumber(L, scale);
    return 1;
}

static int refresh(lua_State *L, toise_context *context)
{
    toise_matrix z;
    toise_binding *binding = bind(L, context, &z);
    bool changed = false;
    check(L, toise_objective_refresh(context, binding, z, true, &changed));
    lua_pushboolean(L, changed);
    return 1;
}

const lua_function objective_methods[] = {{"start_scale", start_scale}, {"refresh", refresh}, {0}};
