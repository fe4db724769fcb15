/* Matrices: the constructors. */
#include "binding.h"

#include <toise/random.h>

/* BLAS counts rows and columns in 32 bits. */
#define LONGEST_SIDE INT32_MAX

static int matrix(lua_State *L, toise_context *context)
{
    push_array(L, check_array(L, 1));
    return 1;
}

/* Pushes zeros of the shape in the first two arguments; one alone gives a square. */
static toise_matrix push_shaped(lua_State *L)
{
    const int64_t rows = check_integer(L, 1, "the number of rows", 1, LONGEST_SIDE);
    const int side = lua_isnoneornil(L, 2) ? 1 : 2;
    return push_zeros(L, rows, check_integer(L, side, "the number of columns", 1, LONGEST_SIDE));
}

static int zeros(lua_State *L, toise_context *context)
{
    push_shaped(L);
    return 1;
}

static int ones(lua_State *L, toise_context *context)
{
    toise_fill(push_shaped(L), 1);
    return 1;
}

static int eye(lua_State *L, toise_context *context)
{
    toise_set_identity(push_shaped(L));
    return 1;
}

/* Without a seed it draws from the context's stream, which inside a slot is the fit's. */
static int randn(lua_State *L, toise_context *context)
{
    toise_random seeded;
    toise_random *random = toise_stream(context);
    if (!lua_isnoneornil(L, 3)) {
        seeded = toise_random_from(check_integer(L, 3, "the seed", INT64_MIN, INT64_MAX));
        random = &seeded;
    }
    const toise_matrix a = push_shaped(L);
    for (int64_t i = 0; i < item_count(a); i++) {
        a.data[i] = toise_random_normal(random);
    }
    return 1;
}

/* A column. The last item is `last` if a whole number of steps leads there, to within rounding. */
static int range(lua_State *L, toise_context *context)
{
    const double first = check_number(L, 1, "the first item");
    const double last = check_number(L, 2, "the last item");
    const double step = lua_isnoneornil(L, 3) ? 1 : check_number(L, 3, "the step");
    const double steps = floor((last - first) / step + 1e-9);
    if (!(steps >= 0 && steps < LONGEST_SIDE && isfinite(step))) {
        fail(L, "range needs a step that leads from %g to %g in fewer than 2^31 items, not %g",
             first, last, step);
    }
    const toise_matrix column = push_zeros(L, (int64_t)steps + 1, 1);
    for (int64_t i = 0; i < column.rows; i++) {
        column.data[i] = first + (double)i * step;
    }
    return 1;
}

/* A matrix in the shape of another, with one value in every item. */
static int filled(lua_State *L, toise_context *context)
{
    const toise_matrix like = check_matrix(L, 1);
    const double value = check_number(L, 2, "the value");
    toise_fill(push_unfilled(L, like.rows, like.columns), value);
    return 1;
}

const lua_function matrix_functions[] = {
    {"matrix", matrix}, {"zeros", zeros}, {"ones", ones},     {"eye", eye},
    {"randn", randn},   {"range", range}, {"filled", filled}, {0},
};
