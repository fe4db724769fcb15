/* Matrices: reductions to a number, along axis 1 to a row, or along axis 2 to a column. */
#include "operations.h"

#include <toise/vector.h>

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

/* It overwrites x. The largest item is taken out first, so that no exponential overflows. */
static double log_sum_exp(toise_context *context, int64_t count, double *x)
{
    const double peak = fold(context, MAXIMUM, count, x);
    if (!isfinite(peak)) {
        return peak;
    }
    for (int64_t i = 0; i < count; i++) {
        x[i] -= peak;
    }
    toise_exp(context, count, x);
    return peak + log(toise_sum(context, count, x));
}

static int logsumexp(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_matrix(L, 1);
    if (lua_isnoneornil(L, 2)) {
        lua_pushnumber(L, log_sum_exp(context, item_count(a), push_copy(L, a).data));
        return 1;
    }
    const bool of_rows = check_integer(L, 2, "the axis", 1, 2) == 2;
    const toise_matrix lines = of_rows ? push_copy(L, a) : push_zeros(L, a.columns, a.rows);
    if (!of_rows) {
        toise_transpose(a, lines);
    }
    double *results = push_zeros(L, of_rows ? a.rows : 1, of_rows ? 1 : a.columns).data;
    for (int64_t i = 0; i < lines.rows; i++) {
        results[i] = log_sum_exp(context, lines.columns, toise_row(lines, i));
    }
    return 1;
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

const lua_function reduction_methods[] = {
    {"sum", sum}, {"mean", mean}, {"max", largest},         {"min", smallest},
    {"dot", dot}, {"norm", norm}, {"logsumexp", logsumexp}, {0},
};
