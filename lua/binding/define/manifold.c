/* A manifold written in Lua. Its points and tangents are matrices of the learner's shape. */
#include "define.h"

static toise_matrix shaped(const slot_call *call, const double *items)
{
    const toise_manifold_call *given = call->arguments;
    return toise_view(items, given->rows, given->columns);
}

static void take_point(lua_State *L, slot_call *call)
{
    const toise_manifold_call *given = call->arguments;
    call->outside = !lua_toboolean(L, 1);
    if (!call->outside) {
        take_matrix(L, 1, "the point", shaped(call, given->result));
        call->outside = !toise_is_finite(shaped(call, given->result));
    }
}

static void project(lua_State *L, slot_call *call)
{
    const toise_manifold_call *given = call->arguments;
    push_copy(L, given->matrix);
    invoke(L, call, 1);
    take_point(L, call);
}

static void retract(lua_State *L, slot_call *call)
{
    const toise_manifold_call *given = call->arguments;
    push_copy(L, shaped(call, given->point));
    const toise_matrix step = push_copy(L, shaped(call, given->tangent));
    toise_scale(call->context, item_count(step), given->step, step.data);
    invoke(L, call, 1);
    take_point(L, call);
}

static void gradient(lua_State *L, slot_call *call)
{
    const toise_manifold_call *given = call->arguments;
    push_copy(L, shaped(call, given->point));
    push_copy(L, given->matrix);
    invoke(L, call, 1);
    take_matrix(L, 1, "the tangent", shaped(call, given->result));
}

static void matrix(lua_State *L, slot_call *call)
{
    const toise_manifold_call *given = call->arguments;
    push_copy(L, shaped(call, given->point));
    invoke(L, call, 1);
    take_matrix(L, 1, "the point's matrix", shaped(call, given->result));
}

/* Lua gives F alone; its inverse and the determinant follow from it. */
static void factor(lua_State *L, slot_call *call)
{
    toise_manifold_call *given = call->arguments;
    toise_context *context = call->context;
    push_copy(L, shaped(call, given->point));
    invoke(L, call, 1);
    const toise_matrix root = push_zeros(L, given->rows, given->rows);
    take_matrix(L, 1, "the factor", root);
    if (given->result) {
        toise_copy(root, shaped(call, given->result));
    }
    const toise_matrix square = push_zeros(L, given->rows, given->rows);
    toise_gram(context, TOISE_ABT, root, square);
    given->value = log_determinant(L, square);
    if (given->other_result) {
        toise_set_identity(shaped(call, given->other_result));
        check(L, toise_solve(context, root, shaped(call, given->other_result)));
    }
}

static void inner(lua_State *L, slot_call *call)
{
    toise_manifold_call *given = call->arguments;
    push_copy(L, shaped(call, given->point));
    push_copy(L, shaped(call, given->tangent));
    push_copy(L, shaped(call, given->other_tangent));
    invoke(L, call, 1);
    given->value = take_number(L, 1, "the inner product");
}

static void transport(lua_State *L, slot_call *call)
{
    const toise_manifold_call *given = call->arguments;
    push_copy(L, shaped(call, given->point));
    push_copy(L, shaped(call, given->other_point));
    push_copy(L, shaped(call, given->tangent));
    invoke(L, call, 1);
    take_matrix(L, 1, "the tangent", shaped(call, given->result));
}

static void distance2(lua_State *L, slot_call *call)
{
    toise_manifold_call *given = call->arguments;
    push_copy(L, shaped(call, given->point));
    push_copy(L, shaped(call, given->other_point));
    invoke(L, call, 3);
    given->value = take_number(L, 1, "the squared distance");
    if (given->result) {
        take_matrix(L, 2, "the gradient at the first point", shaped(call, given->result));
    }
    if (given->other_result) {
        take_matrix(L, 3, "the gradient at the second point", shaped(call, given->other_result));
    }
}

LUA_SLOT(project, toise_manifold_call)
LUA_SLOT(retract, toise_manifold_call)
LUA_SLOT(gradient, toise_manifold_call)
LUA_SLOT(matrix, toise_manifold_call)
LUA_SLOT(factor, toise_manifold_call)
LUA_SLOT(inner, toise_manifold_call)
LUA_SLOT(transport, toise_manifold_call)
LUA_SLOT(distance2, toise_manifold_call)

const toise_manifold lua_manifold = {
    TOISE_DESCRIBE(toise_manifold, "manifold", NULL),
    .project = project_slot,
    .retract = retract_slot,
    .gradient = gradient_slot,
    .matrix = matrix_slot,
    .factor = factor_slot,
    .inner = inner_slot,
    .transport = transport_slot,
    .distance2 = distance2_slot,
};
