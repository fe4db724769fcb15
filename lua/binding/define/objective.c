/* An objective written in Lua. */
#include "define.h"

typedef struct {
    const reference *state;
    int64_t name_count; /* Of its parameters. */
    bool *is_number;    /* For each name: it was given as a number, and not as a matrix. */
} lua_binding;

/* The data's row for each row of z. */
static void push_batch(lua_State *L, const toise_binding *binding)
{
    lua_createtable(L, (int)binding->z.rows, 0);
    for (int64_t i = 0; i < binding->z.rows; i++) {
        lua_pushinteger(L, (binding->rows ? binding->rows[i] : i) + 1);
        lua_rawseti(L, -2, i + 1);
    }
}

/* toise.define has made sure that the table on top of the stack holds numbers and matrices. */
static void read_parameters(lua_State *L, toise_binding *binding, lua_binding *own)
{
    const toise_map *given = to_map(L, -1);
    own->name_count = toise_map_count(given);
    own->is_number = new_scratch(L, own->name_count, sizeof(bool));
    const char **names = new_scratch(L, own->name_count, sizeof(const char *));
    toise_matrix *starts = new_scratch(L, own->name_count, sizeof(toise_matrix));
    for (int64_t i = 0; i < own->name_count; i++) {
        names[i] = toise_map_key(given, i);
        own->is_number[i] = lua_getfield(L, -1, names[i]) == LUA_TNUMBER;
        starts[i] = own->is_number[i] ? toise_view(NULL, 1, 1) : check_matrix(L, -1);
        binding->parameter_count += item_count(starts[i]);
        lua_pop(L, 1);
    }
    binding->parameter_names = names;
    binding->parameter_shapes = starts;
    binding->parameters = new_scratch(L, binding->parameter_count, sizeof(double));
    double *next = binding->parameters;
    for (int64_t i = 0; i < own->name_count; i++) {
        if (own->is_number[i]) {
            *next = toise_map_at(given, i).number;
        } else {
            toise_copy(starts[i], toise_view(next, starts[i].rows, starts[i].columns));
        }
        next += item_count(starts[i]);
    }
}

/* An objective with parameters gets two more arguments: their table, and the batch. */
static void push_parameters(lua_State *L, const toise_binding *binding)
{
    const lua_binding *own = binding->state;
    if (own->name_count == 0) {
        return;
    }
    lua_newtable(L);
    double *next = binding->parameters;
    for (int64_t i = 0; i < own->name_count; i++) {
        const toise_matrix shape = binding->parameter_shapes[i];
        if (own->is_number[i]) {
            lua_pushnumber(L, *next);
        } else {
            push_copy(L, toise_view(next, shape.rows, shape.columns));
        }
        lua_setfield(L, -2, binding->parameter_names[i]);
        next += item_count(shape);
    }
    push_batch(L, binding);
}

static void take_parameter_gradients(lua_State *L, int table, const toise_binding *binding)
{
    const lua_binding *own = binding->state;
    if (own->name_count > 0 && !lua_istable(L, table)) {
        fail(L, "evaluate must return a table of the parameters' gradients third, not %s",
             describe(L, table));
    }
    double *next = binding->parameter_gradient;
    for (int64_t i = 0; i < own->name_count; i++) {
        const toise_matrix shape = binding->parameter_shapes[i];
        const char *what = lua_pushfstring(L, "the gradient in `%s`", binding->parameter_names[i]);
        lua_getfield(L, table, binding->parameter_names[i]);
        if (own->is_number[i]) {
            *next = take_number(L, lua_gettop(L), what);
        } else {
            take_matrix(L, lua_gettop(L), what, toise_view(next, shape.rows, shape.columns));
        }
        lua_settop(L, table);
        next += item_count(shape);
    }
}

/* For an objective with parameters, toise.define adds a result: the function that starts them. */
static void bind(lua_State *L, slot_call *call)
{
    toise_binding *binding = call->arguments;
    lua_binding *own = new_scratch(L, 1, sizeof *own);
    binding->state = own;
    push_handle(L, &data_type, binding->data);
    if (!lua_isnil(L, 1)) {
        invoke(L, call, 2);
        if (lua_isfunction(L, 2)) {
            push_copy(L, binding->z);
            push_batch(L, binding);
            lua_call(L, 2, 1);
            read_parameters(L, binding, own);
        }
        lua_pop(L, 1);
    }
    own->state = hold_reference(L);
}

static void push_state_and_rows(lua_State *L, const toise_binding *binding)
{
    const lua_binding *own = binding->state;
    push_reference(L, own->state);
    push_copy(L, binding->z);
}

static void evaluate(lua_State *L, slot_call *call)
{
    toise_binding *binding = call->arguments;
    push_state_and_rows(L, binding);
    push_parameters(L, binding);
    invoke(L, call, 3);
    binding->value = take_number(L, 1, "the value");
    take_matrix(L, 2, "the gradient", binding->gradient);
    take_parameter_gradients(L, 3, binding);
}

static void start_scale(lua_State *L, slot_call *call)
{
    toise_binding *binding = call->arguments;
    push_state_and_rows(L, binding);
    push_parameters(L, binding);
    invoke(L, call, 1);
    binding->scale = take_number(L, 1, "the scale");
}

static void refresh(lua_State *L, slot_call *call)
{
    toise_binding *binding = call->arguments;
    push_state_and_rows(L, binding);
    lua_pushboolean(L, binding->last);
    push_parameters(L, binding);
    invoke(L, call, 1);
    binding->changed = lua_toboolean(L, 1);
}

LUA_SLOT(bind, toise_binding)
LUA_SLOT(evaluate, toise_binding)
LUA_SLOT(start_scale, toise_binding)
LUA_SLOT(refresh, toise_binding)

const toise_objective lua_objective = {
    TOISE_DESCRIBE(toise_objective, "objective", NULL),
    .bind = bind_slot,
    .evaluate = evaluate_slot,
    .start_scale = start_scale_slot,
    .refresh = refresh_slot,
};
