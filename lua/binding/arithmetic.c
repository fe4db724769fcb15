/* Matrices: element-wise operations, the product, and sums. */
#include "binding.h"

#include <string.h>
#include <toise/linalg.h>
#include <toise/vector.h>

typedef enum {
    ADD,
    SUBTRACT,
    TIMES,
    DIVIDE,
    POWER,
    MAXIMUM,
    MINIMUM,
    GREATER,
    LESS,
    EQUAL
} operation;

/* Each caller inlines this with a constant operation, and so gets a loop that vectorises. */
#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED double apply(operation which, double a, double b)
{
    switch (which) {
    case ADD:
        return a + b;
    case SUBTRACT:
        return a - b;
    case TIMES:
        return a * b;
    case DIVIDE:
        return a / b;
    case POWER:
        return b == 2 ? a * a : pow(a, b);
    case MAXIMUM:
        return a > b || isnan(a) ? a : b;
    case MINIMUM:
        return a < b || isnan(a) ? a : b;
    case GREATER:
        return a > b;
    case LESS:
        return a < b;
    default:
        return a == b;
    }
}

static toise_matrix check_operand(lua_State *L, int index)
{
    if (!lua_istable(L, index) && !to_handle(L, index, &matrix_type)) {
        refuse(L, index, "a matrix or a number");
    }
    return check_matrix(L, index);
}

/* A number becomes a 1 x 1 matrix over `number`. */
static toise_matrix check_broadcast_operand(lua_State *L, int index, double *number)
{
    *number = lua_tonumber(L, index);
    return lua_type(L, index) == LUA_TNUMBER ? toise_view(number, 1, 1) : check_operand(L, index);
}

/* The shape of a result, without data: a side of 1 is repeated to match the other operand's. */
static toise_matrix broadcast_shape(lua_State *L, toise_matrix a, toise_matrix b)
{
    if ((a.rows != b.rows && a.rows != 1 && b.rows != 1) ||
        (a.columns != b.columns && a.columns != 1 && b.columns != 1)) {
        refuse_shapes(L, "shapes whose sides are equal or 1", a, b);
    }
    return toise_view(NULL, a.rows == 1 ? b.rows : a.rows, a.columns == 1 ? b.columns : a.columns);
}

static const double *broadcast_row(toise_matrix a, int64_t row)
{
    return toise_row(a, a.rows == 1 ? 0 : row);
}

/* Each operand has `count` items, or one that stands for all. */
SPECIALISED void combine_items(operation which, int64_t count, const double *a, int64_t a_count,
                               const double *b, int64_t b_count, double *restrict result)
{
    if (a_count == b_count) {
        for (int64_t i = 0; i < count; i++) {
            result[i] = apply(which, a[i], b[i]);
        }
    } else if (a_count == 1) {
        const double number = *a;
        for (int64_t i = 0; i < count; i++) {
            result[i] = apply(which, number, b[i]);
        }
    } else {
        const double number = *b;
        for (int64_t i = 0; i < count; i++) {
            result[i] = apply(which, a[i], number);
        }
    }
}

SPECIALISED int combine(lua_State *L, operation which)
{
    double numbers[2];
    toise_matrix a = check_broadcast_operand(L, 1, &numbers[0]);
    toise_matrix b = check_broadcast_operand(L, 2, &numbers[1]);
    const toise_matrix shape = broadcast_shape(L, a, b);
    toise_matrix result = push_unfilled(L, shape.rows, shape.columns);
    const bool alike = a.rows == b.rows && a.columns == b.columns;
    if (alike || item_count(a) == 1 || item_count(b) == 1) {
        a = toise_view(a.data, 1, item_count(a));
        b = toise_view(b.data, 1, item_count(b));
        result = toise_view(result.data, 1, item_count(result));
    }
    for (int64_t i = 0; i < result.rows; i++) {
        combine_items(which, result.columns, broadcast_row(a, i), a.columns, broadcast_row(b, i),
                      b.columns, toise_row(result, i));
    }
    return 1;
}

static double broadcast_item(toise_matrix a, int64_t row, int64_t column)
{
    return broadcast_row(a, row)[a.columns == 1 ? 0 : column];
}

static int where(lua_State *L, toise_context *context)
{
    double numbers[2];
    const toise_matrix mask = check_matrix(L, 1);
    const toise_matrix a = check_broadcast_operand(L, 2, &numbers[0]);
    const toise_matrix b = check_broadcast_operand(L, 3, &numbers[1]);
    const toise_matrix shape = broadcast_shape(L, broadcast_shape(L, mask, a), b);
    const toise_matrix result = push_unfilled(L, shape.rows, shape.columns);
    for (int64_t i = 0; i < result.rows; i++) {
        for (int64_t j = 0; j < result.columns; j++) {
            toise_row(result, i)[j] =
                broadcast_item(mask, i, j) != 0 ? broadcast_item(a, i, j) : broadcast_item(b, i, j);
        }
    }
    return 1;
}

#define COMBINATION(name, which)                                                                   \
    static int name(lua_State *L, toise_context *context)                                          \
    {                                                                                              \
        return combine(L, which);                                                                  \
    }

COMBINATION(add, ADD)
COMBINATION(subtract, SUBTRACT)
COMBINATION(times, TIMES)
COMBINATION(divide, DIVIDE)
COMBINATION(power, POWER)
COMBINATION(maximum, MAXIMUM)
COMBINATION(minimum, MINIMUM)
COMBINATION(greater, GREATER)
COMBINATION(less, LESS)
COMBINATION(each_equal, EQUAL)

static int multiply(lua_State *L, toise_context *context)
{
    if (lua_type(L, 1) == LUA_TNUMBER || lua_type(L, 2) == LUA_TNUMBER) {
        return times(L, context);
    }
    const toise_matrix a = check_operand(L, 1);
    const toise_matrix b = check_operand(L, 2);
    if (a.columns != b.rows) {
        refuse_shapes(
            L, "as many columns on the left as rows on the right (:times is element-wise)", a, b);
    }
    toise_multiply(context, TOISE_AB, a, b, push_zeros(L, a.rows, b.columns));
    return 1;
}

/* a^T b or a b^T, without a copy for the transpose. */
static int transposed_product(lua_State *L, toise_context *context)
{
    const bool left = strcmp(check_text(L, 1, "the form"), "ATB") == 0;
    const toise_matrix a = check_matrix(L, 2);
    const toise_matrix b = check_matrix(L, 3);
    if (left ? a.rows != b.rows : a.columns != b.columns) {
        refuse_shapes(L, "matrices with a side in common", a, b);
    }
    toise_multiply(context, left ? TOISE_ATB : TOISE_ABT, a, b,
                   left ? push_zeros(L, a.columns, b.columns) : push_zeros(L, a.rows, b.rows));
    return 1;
}

const lua_function arithmetic_functions[] = {{"product", transposed_product}, {0}};

static int equal(lua_State *L, toise_context *context)
{
    bool same = to_handle(L, 1, &matrix_type) && to_handle(L, 2, &matrix_type);
    if (same) {
        const toise_matrix a = check_matrix(L, 1);
        const toise_matrix b = check_matrix(L, 2);
        same = a.rows == b.rows && a.columns == b.columns;
        for (int64_t i = 0; same && i < item_count(a); i++) {
            same = a.data[i] == b.data[i];
        }
    }
    lua_pushboolean(L, same);
    return 1;
}

/* ---- Functions of each item ---- */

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

/* ---- Reductions: to a number, or along axis 1 to a row, or along axis 2 to a column ---- */

SPECIALISED double fold(toise_context *context, operation which, int64_t count, const double *x)
{
    if (which == ADD) {
        return toise_sum(context, count, x);
    }
    double result = which == MAXIMUM ? -INFINITY : INFINITY;
    for (int64_t i = 0; i < count; i++) {
        result = apply(which, result, x[i]);
    }
    return result;
}

SPECIALISED int reduce(lua_State *L, toise_context *context, operation which, bool average)
{
    const toise_matrix a = check_matrix(L, 1);
    if (lua_isnoneornil(L, 2)) {
        const double total = fold(context, which, item_count(a), a.data);
        lua_pushnumber(L, average ? total / (double)item_count(a) : total);
    } else if (check_integer(L, 2, "the axis", 1, 2) == 2) {
        double *column = push_zeros(L, a.rows, 1).data;
        for (int64_t i = 0; i < a.rows; i++) {
            const double total = fold(context, which, a.columns, toise_row(a, i));
            column[i] = average ? total / (double)a.columns : total;
        }
    } else {
        const toise_matrix row = push_zeros(L, 1, a.columns);
        toise_fill(row, fold(context, which, 0, a.data));
        for (int64_t i = 0; i < a.rows; i++) {
            for (int64_t j = 0; j < a.columns; j++) {
                row.data[j] = apply(which, row.data[j], toise_row(a, i)[j]);
            }
        }
        for (int64_t j = 0; average && j < a.columns; j++) {
            row.data[j] /= (double)a.rows;
        }
    }
    return 1;
}

static int sum(lua_State *L, toise_context *context)
{
    return reduce(L, context, ADD, false);
}

static int mean(lua_State *L, toise_context *context)
{
    return reduce(L, context, ADD, true);
}

static int largest(lua_State *L, toise_context *context)
{
    return reduce(L, context, MAXIMUM, false);
}

static int smallest(lua_State *L, toise_context *context)
{
    return reduce(L, context, MINIMUM, false);
}

static int dot(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_matrix(L, 1);
    const toise_matrix b = check_operand(L, 2);
    if (a.rows != b.rows || a.columns != b.columns) {
        refuse_shapes(L, "matrices of one shape", a, b);
    }
    lua_pushnumber(L, toise_dot(context, item_count(a), a.data, b.data));
    return 1;
}

static int norm(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_matrix(L, 1);
    double length = sqrt(toise_dot(context, item_count(a), a.data, a.data));
    if (length < 1e-150 || isinf(length)) { /* The squares may have vanished, or overflowed. */
        length = 0;
        for (int64_t i = 0; i < item_count(a); i++) {
            length = hypot(length, a.data[i]);
        }
    }
    lua_pushnumber(L, length);
    return 1;
}

const lua_function arithmetic_operators[] = {
    {"__add", add},   {"__sub", subtract}, {"__mul", multiply}, {"__div", divide},
    {"__pow", power}, {"__unm", negate},   {"__eq", equal},     {0},
};

const lua_function arithmetic_methods[] = {
    {"times", times},     {"maximum", maximum},
    {"minimum", minimum}, {"greater", greater},
    {"less", less},       {"exp", each_exp},
    {"log", each_log},    {"log1p", each_log1p},
    {"sqrt", each_sqrt},  {"abs", each_abs},
    {"sign", each_sign},  {"tanh", each_tanh},
    {"map", map},         {"sum", sum},
    {"mean", mean},       {"max", largest},
    {"min", smallest},    {"dot", dot},
    {"norm", norm},       {"equal", each_equal},
    {"where", where},     {0},
};
