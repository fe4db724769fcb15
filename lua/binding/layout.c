/* Matrices: moving their items about. */
#include "binding.h"

static int copy(lua_State *L, toise_context *context)
{
    push_copy(L, check_matrix(L, 1));
    return 1;
}

static int transpose(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_matrix(L, 1);
    toise_transpose(a, push_zeros(L, a.columns, a.rows));
    return 1;
}

static int row(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_matrix(L, 1);
    push_copy(L, toise_rows(a, check_integer(L, 2, "the row", 1, a.rows) - 1, 1));
    return 1;
}

static int column(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_matrix(L, 1);
    push_copy(L, toise_columns(a, check_integer(L, 2, "the column", 1, a.columns) - 1, 1));
    return 1;
}

/* The shape in the second and third arguments, without data. */
static toise_matrix check_shape(lua_State *L)
{
    const int64_t height = check_integer(L, 2, "the number of rows", 1, INT32_MAX);
    return toise_view(NULL, height, check_integer(L, 3, "the number of columns", 1, INT32_MAX));
}

static int reshape(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_matrix(L, 1);
    const toise_matrix shape = check_shape(L);
    if (item_count(shape) != item_count(a)) {
        refuse_shapes(L, "shapes with as many items", a, shape);
    }
    push_copy(L, toise_view(a.data, shape.rows, shape.columns));
    return 1;
}

static int expand(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_matrix(L, 1);
    const toise_matrix shape = check_shape(L);
    if ((a.rows != 1 && a.rows != shape.rows) || (a.columns != 1 && a.columns != shape.columns)) {
        refuse_shapes(L, "each side to be 1 or the new size", a, shape);
    }
    const toise_matrix result = push_zeros(L, shape.rows, shape.columns);
    for (int64_t i = 0; i < result.rows; i++) {
        const double *from = toise_row(a, a.rows == 1 ? 0 : i);
        for (int64_t j = 0; j < result.columns; j++) {
            toise_row(result, i)[j] = from[a.columns == 1 ? 0 : j];
        }
    }
    return 1;
}

static int beside(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_matrix(L, 1);
    const toise_matrix b = check_matrix(L, 2);
    if (a.rows != b.rows) {
        refuse_shapes(L, "matrices of one height", a, b);
    }
    const toise_matrix result = push_zeros(L, a.rows, a.columns + b.columns);
    toise_copy(a, toise_columns(result, 0, a.columns));
    toise_copy(b, toise_columns(result, a.columns, b.columns));
    return 1;
}

static int above(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_matrix(L, 1);
    const toise_matrix b = check_matrix(L, 2);
    if (a.columns != b.columns) {
        refuse_shapes(L, "matrices of one width", a, b);
    }
    const toise_matrix result = push_zeros(L, a.rows + b.rows, a.columns);
    toise_copy(a, toise_rows(result, 0, a.rows));
    toise_copy(b, toise_rows(result, a.rows, b.rows));
    return 1;
}

/* The diagonal as a column: a view whose rows are one item further apart. */
static toise_matrix diagonal_of(toise_matrix a)
{
    return (toise_matrix){a.data, a.rows < a.columns ? a.rows : a.columns, 1, a.stride + 1};
}

static int diag(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_matrix(L, 1);
    if (a.rows == 1 || a.columns == 1) {
        const int64_t size = item_count(a);
        toise_copy(toise_view(a.data, size, 1), diagonal_of(push_zeros(L, size, size)));
    } else {
        push_copy(L, diagonal_of(a));
    }
    return 1;
}

const lua_function layout_methods[] = {
    {"copy", copy},
    {"t", transpose},
    {"row", row},
    {"column", column},
    {"detach", copy},
    {"diag", diag},
    {"reshape", reshape},
    {"expand", expand},
    {"beside", beside},
    {"above", above},
    {0},
};
