/* Matrices: operations on two of them, item by item or as a product. */
#include "operations.h"

#include <string.h>
#include <toise/linalg.h>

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

const lua_function arithmetic_operators[] = {
    {"__add", add},
    {"__sub", subtract},
    {"__mul", multiply},
    {"__div", divide},
    {"__pow", power},
    {"__eq", equal},
    {0},
};

const lua_function arithmetic_methods[] = {
    {"times", times}, {"maximum", maximum},  {"minimum", minimum}, {"greater", greater},
    {"less", less},   {"equal", each_equal}, {"where", where},     {0},
};
