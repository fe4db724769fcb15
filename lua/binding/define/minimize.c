/* toise.minimize: a cost written in Lua, on a manifold or a product of several. */
#include "define.h"

#include "part_slots.h"
#include "reports.h"

#include <toise/kit/geometry.h>
#include <toise/minimize.h>

enum { MOST_BLOCKS = 1000 };

typedef struct {
    session *own;
    const reference *cost;
    const reference *draw; /* These two may be NULL. */
    const reference *callback;
    bool is_product;
    bool start_was_moved;
    int count;
    toise_space *blocks;

    /* The evaluation that is under way. */
    const double *point;
    double value;
    double *gradient;

    toise_step *step; /* For the callback. */
} lua_problem;

/* Pushes the matrix of each block. */
static void push_matrices(lua_State *L, const lua_problem *problem, const double *point)
{
    luaL_checkstack(L, problem->count + LUA_MINSTACK, NULL);
    for (int i = 0; i < problem->count; i++) {
        const toise_space *block = &problem->blocks[i];
        const toise_matrix matrix = push_zeros(L, block->rows, block->columns);
        check(L, toise_space_matrix(current_context(L), block, point, matrix.data));
        point += block->point_size;
    }
}

/* Pushes the point's matrix, or for a product a list of them. */
static void push_point(lua_State *L, const lua_problem *problem, const double *point)
{
    if (!problem->is_product) {
        push_matrices(L, problem, point);
        return;
    }
    lua_newtable(L);
    const int list = lua_gettop(L);
    push_matrices(L, problem, point);
    for (int i = problem->count; i > 0; i--) {
        lua_rawseti(L, list, i);
    }
}

static void call_cost(lua_State *L, void *argument)
{
    lua_problem *problem = argument;
    toise_context *context = current_context(L);
    relieve_memory(L, problem->own);
    push_reference(L, problem->cost);
    push_matrices(L, problem, problem->point);
    lua_call(L, problem->count, 1 + problem->count);
    problem->value = take_number(L, 1, "its value");
    const double *point = problem->point;
    double *gradient = problem->gradient;
    for (int i = 0; i < problem->count && isfinite(problem->value); i++) {
        const toise_space *block = &problem->blocks[i];
        toise_matrix euclidean;
        check(L, toise_scratch_matrix(context, block->rows, block->columns, &euclidean));
        take_matrix(L, 2 + i, "the Euclidean gradient", euclidean);
        check(L, toise_space_gradient(context, block, point, euclidean, gradient));
        point += block->point_size;
        gradient += block->tangent_size;
    }
}

static toise_status evaluate(void *state, toise_context *context, const double *point, double *cost,
                             double *gradient)
{
    lua_problem *problem = state;
    problem->point = point;
    problem->gradient = gradient;
    TOISE_TRY(call_lua(problem->own, context, "cost", call_cost, problem, 0));
    *cost = problem->value;
    return TOISE_OK;
}

static void call_draw(lua_State *L, void *argument)
{
    const lua_problem *problem = argument;
    push_reference(L, problem->draw);
    lua_call(L, 0, 0);
}

static toise_status draw(void *state, toise_context *context, int64_t count)
{
    lua_problem *problem = state;
    const toise_status status = call_lua(problem->own, context, "batches", call_draw, problem, 0);
    /* The minimiser would take TOISE_DOMAIN for a step that went too far. */
    return status == TOISE_DOMAIN ? TOISE_INVALID : status;
}

static void call_callback(lua_State *L, void *argument)
{
    const lua_problem *problem = argument;
    toise_step *step = problem->step;
    push_reference(L, problem->callback);
    lua_newtable(L);
    lua_pushinteger(L, step->iteration);
    lua_setfield(L, -2, "iteration");
    lua_pushnumber(L, step->cost);
    lua_setfield(L, -2, "cost");
    lua_pushnumber(L, step->gradient_norm);
    lua_setfield(L, -2, "gradient");
    push_point(L, problem, step->point);
    lua_setfield(L, -2, "point");
    lua_call(L, 1, 1);
    step->stop = lua_toboolean(L, -1);
}

static toise_status callback(void *state, toise_context *context, toise_step *step)
{
    lua_problem *problem = state;
    problem->step = step;
    return call_lua(problem->own, context, "callback", call_callback, problem, 0);
}

/* Pushes item i of a list, or the value itself if there is no product. */
static void push_block(lua_State *L, int index, bool product, int i)
{
    if (product) {
        lua_rawgeti(L, index, i + 1);
    } else {
        lua_pushvalue(L, index);
    }
}

/* On a manifold of positive definite matrices, a start that is not one is replaced by a multiple of
 * the identity. Projecting it would give a nearly singular matrix, where the gradient vanishes and
 * the run would stop at once. */
static void keep_inside_cone(lua_State *L, lua_problem *problem, const toise_space *block,
                             toise_matrix *start)
{
    toise_context *context = current_context(L);
    if (!toise_part_is(block->manifold, TOISE_POSITIVE_DEFINITE) || !toise_is_finite(*start)) {
        return;
    }
    const toise_status status = toise_require_definite(context, *start);
    if (status != TOISE_DOMAIN) {
        check(L, status);
        return;
    }
    const double mean = toise_trace(*start) / (double)start->rows;
    check(L, toise_scratch_matrix(context, start->rows, start->rows, start));
    toise_fill(*start, 0);
    toise_add_diagonal(*start, mean > 0 ? mean : 1);
    problem->start_was_moved = true;
}

/* Makes the blocks from the manifolds and starts at these indices, and returns the first point. */
static double *open_blocks(lua_State *L, lua_problem *problem, int manifolds, int starts)
{
    toise_context *context = current_context(L);
    const bool product = lua_istable(L, manifolds);
    const lua_Unsigned count = product ? lua_rawlen(L, manifolds) : 1;
    if (product && (count < 1 || count > MOST_BLOCKS || !lua_istable(L, starts) ||
                    lua_rawlen(L, starts) != count)) {
        fail(L, "minimize: a list of 1 to %d manifolds needs a list of as many starts",
             MOST_BLOCKS);
    }
    problem->is_product = product;
    problem->count = (int)count;
    problem->blocks = new_scratch(L, problem->count, sizeof(toise_space));
    toise_matrix *matrices = new_scratch(L, problem->count, sizeof(toise_matrix));
    int64_t size = 0;
    for (int i = 0; i < problem->count; i++) {
        push_block(L, starts, product, i);
        matrices[i] = check_matrix(L, -1);
        push_block(L, manifolds, product, i);
        check(L, toise_space_of(context, check_part(L, -1, "manifold"), matrices[i].rows,
                                matrices[i].columns, &problem->blocks[i]));
        size += problem->blocks[i].point_size;
        lua_pop(L, 2);
    }
    double *point = new_scratch(L, size, sizeof(double));
    double *next = point;
    for (int i = 0; i < problem->count; i++) {
        keep_inside_cone(L, problem, &problem->blocks[i], &matrices[i]);
        check(L, toise_space_project(context, &problem->blocks[i], matrices[i], next));
        next += problem->blocks[i].point_size;
    }
    return point;
}

static void push_option_or(lua_State *L, const char *name, const char *fallback)
{
    if (!push_option(L, 1, name)) {
        lua_pushstring(L, fallback);
    }
}

#define MOVED_START                                                                                \
    "minimize: the start is not positive definite, so a multiple of the identity takes its "       \
    "place. To start near it, shrink it"

/* As in a model's report, `warnings` is always there. */
static void push_report(lua_State *L, const lua_problem *problem, const toise_map *report)
{
    push_value(L, toise_map_value(report));
    lua_newtable(L);
    lua_pushstring(L, problem->start_was_moved ? MOVED_START : NULL);
    lua_rawseti(L, -2, 1);
    push_value(L, toise_map_get(report, "reason"));
    lua_rawseti(L, -2, problem->start_was_moved ? 2 : 1);
    lua_setfield(L, -2, "warnings");
    make_printable(L);
}

static int minimize(lua_State *L, toise_context *context)
{
    enum { MANIFOLD = 2, START };
    lua_settop(L, 1);
    check_options(L, 1, "manifold optimizer start cost draw callback");
    push_option_or(L, "manifold", "euclidean");
    push_required(L, 1, "start");
    push_option_or(L, "optimizer", "lbfgs");
    const toise_part *optimizer = check_part(L, -1, "optimizer");
    push_required(L, 1, "cost");
    if (!lua_isfunction(L, -1)) {
        refuse(L, -1, "a function as its cost");
    }
    lua_problem state = {.own = session_of(L), .cost = hold_reference(L)};
    state.draw = push_option(L, 1, "draw") ? hold_reference(L) : NULL;
    state.callback = push_option(L, 1, "callback") ? hold_reference(L) : NULL;
    double *point = open_blocks(L, &state, MANIFOLD, START);
    if (state.start_was_moved) {
        check(L, toise_warn(context, MOVED_START));
    }
    const toise_problem problem = {.size = sizeof problem,
                                   .block_count = state.count,
                                   .blocks = state.blocks,
                                   .state = &state,
                                   .evaluate = evaluate,
                                   .draw = state.draw ? draw : NULL,
                                   .row_count =
                                       INT64_MAX, /* Only the Lua function knows the rows. */
                                   .callback = state.callback ? callback : NULL};
    toise_map *report = NULL;
    HOLD(L, context, report, toise_map_new(context, &report));
    warn_once(L, true);
    check(L, toise_minimize(context, optimizer, &problem, point, report));
    push_point(L, &state, point);
    push_report(L, &state, report);
    return 2;
}

const lua_function minimize_functions[] = {{"minimize", minimize}, {0}};

/* optimizer:step(problem) */
static int step(lua_State *L, toise_context *context)
{
    check_part(L, 1, "optimizer");
    lua_settop(L, 2);
    push_module(L, "toise.problem");
    lua_getfield(L, -1, "step");
    lua_pushvalue(L, 1);
    lua_pushvalue(L, 2);
    lua_call(L, 2, 2);
    return 2;
}

const lua_function optimizer_methods[] = {{"step", step}, {0}};
