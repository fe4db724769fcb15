/* Matrices: functions of each item. */
#include "binding.h"

#include <toise/vector.h>

#define TUNED_FUNCTION(name, loop)                                                                 \
    static int name(lua_State *L, toise_context *context)                                          \
    {                                                                                              \
        const toise_matrix a = push_copy(L, check_matrix(L, 1));                                   \
        loop(context, item_count(a), a.data);                                                      \
        return 1;                                                                                  \
    }

TUNED_FUNCTION(each_exp, toise_exp)
TUNED_FUNCTION(each_log, toise_log)
TUNED_FUNCTION(each_log1p, toise_log1p)
TUNED_FUNCTION(each_sqrt, toise_sqrt)

#define PLAIN_FUNCTION(name, formula)                                                              \
    static int name(lua_State *L, toise_context *context)                                          \
    {                                                                                              \
        const toise_matrix a = push_copy(L, check_matrix(L, 1));                                   \
        for (int64_t i = 0; i < item_count(a); i++) {                                              \
            const double x = a.data[i];                                                            \
            a.data[i] = (formula);                                                                 \
        }                                                                                          \
        return 1;                                                                                  \
    }

PLAIN_FUNCTION(negate, -x)
PLAIN_FUNCTION(each_abs, fabs(x))
PLAIN_FUNCTION(each_sign, x > 0 ? 1 : x < 0 ? -1 : x)
PLAIN_FUNCTION(each_tanh, tanh(x))
PLAIN_FUNCTION(each_sin, sin(x))
PLAIN_FUNCTION(each_cos, cos(x))
PLAIN_FUNCTION(each_atanh, atanh(x))

/* The hyperbolic distance from a point to itself is acosh(1), and rounding may leave that 1 short
 * by about the square of the point's length times 1e-16. */
static const double acosh_rounding = 1e-8;

PLAIN_FUNCTION(each_acosh, x < 1 && x >= 1 - acosh_rounding ? 0 : acosh(x))

static int map(lua_State *L, toise_context *context)
{
    if (!lua_isfunction(L, 2)) {
        refuse(L, 2, "a function");
    }
    const toise_matrix a = push_copy(L, check_matrix(L, 1));
    for (int64_t i = 0; i < item_count(a); i++) {
        lua_pushvalue(L, 2);
        lua_pushnumber(L, a.data[i]);
        lua_call(L, 1, 1);
        a.data[i] = check_number(L, -1, "the function's result");
        lua_pop(L, 1);
    }
    return 1;
}

const lua_function elementwise_operators[] = {{"__unm", negate}, {0}};

const lua_function elementwise_methods[] = {
    {"exp", each_exp},
    {"log", each_log},
    {"log1p", each_log1p},
    {"sqrt", each_sqrt},
    {"abs", each_abs},
    {"sign", each_sign},
    {"tanh", each_tanh},
    {"sin", each_sin},
    {"cos", each_cos},
    {"acosh", each_acosh},
    {"atanh", each_atanh},
    {"map", map},
    {0},
};
