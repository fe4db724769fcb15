/* Matrices: linear algebra. */
#include "spectral.h"

#include <toise/kit/geometry.h>
#include <toise/neighbors.h>

static toise_matrix check_square(lua_State *L)
{
    const toise_matrix a = check_matrix(L, 1);
    if (a.rows != a.columns) {
        fail(L, "%s needs a square matrix, not %lld x %lld", function_name(L), (long long)a.rows,
             (long long)a.columns);
    }
    return a;
}

/* The factorisations read one triangle, and would give a wrong answer in silence. The tolerance
 * lets through the rounding of a product such as F^-1 A F^-T. */
toise_matrix check_symmetric(lua_State *L)
{
    const double relative_tolerance = 1e-4;
    const double absolute_tolerance = 1e-12;
    const toise_matrix a = check_square(L);
    double largest = 0;
    double skew = 0;
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = 0; j <= i; j++) {
            largest = fmax(largest, fabs(toise_row(a, i)[j]));
            skew = fmax(skew, fabs(toise_row(a, i)[j] - toise_row(a, j)[i]));
        }
    }
    if (skew > relative_tolerance * largest + absolute_tolerance) {
        toise_set_error(current_context(L), "%s needs a symmetric matrix: :sym() makes one",
                        function_name(L));
        fail_with(L, TOISE_DOMAIN);
    }
    return a;
}

static toise_matrix scratch_copy(lua_State *L, toise_context *context, toise_matrix a)
{
    toise_matrix copy;
    check(L, toise_scratch_copy(context, a, &copy));
    return copy;
}

static int trace(lua_State *L, toise_context *context)
{
    lua_pushnumber(L, toise_trace(check_square(L)));
    return 1;
}

static int sym(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_square(L);
    toise_symmetrize(a, push_zeros(L, a.rows, a.rows));
    return 1;
}

static int solve(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_square(L);
    toise_matrix b = check_matrix(L, 2);
    if (lua_istable(L, 2) && b.rows == 1 && b.columns == a.rows) {
        b = toise_view(b.data, b.columns, 1);
    }
    if (b.rows != a.rows) {
        refuse_shapes(L, "matrices of one height", a, b);
    }
    check(L, toise_solve(context, scratch_copy(L, context, a), push_copy(L, b)));
    return 1;
}

static int inverse(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_square(L);
    const toise_matrix result = push_zeros(L, a.rows, a.rows);
    toise_set_identity(result);
    check(L, toise_solve(context, scratch_copy(L, context, a), result));
    return 1;
}

static int cholesky(lua_State *L, toise_context *context)
{
    const toise_matrix lower = push_copy(L, check_symmetric(L));
    check(L, toise_cholesky(context, lower));
    for (int64_t i = 0; i < lower.rows; i++) {
        toise_fill(toise_columns(toise_rows(lower, i, 1), i + 1, lower.columns), 0);
    }
    return 1;
}

double log_determinant(lua_State *L, toise_matrix a)
{
    toise_context *context = current_context(L);
    const toise_matrix lower = scratch_copy(L, context, a);
    check(L, toise_cholesky(context, lower));
    double sum = 0;
    for (int64_t i = 0; i < lower.rows; i++) {
        sum += 2 * log(toise_row(lower, i)[i]);
    }
    return sum;
}

static int logdet(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_symmetric(L);
    check(L, toise_require_definite(context, a));
    lua_pushnumber(L, log_determinant(L, a));
    return 1;
}

static int det(lua_State *L, toise_context *context)
{
    const toise_matrix a = check_square(L);
    double determinant = NAN;
    if (toise_is_finite(a)) {
        check(L, toise_determinant(context, a, &determinant));
    }
    lua_pushnumber(L, determinant);
    return 1;
}

static int eigh(lua_State *L, toise_context *context)
{
    const toise_matrix a = scratch_copy(L, context, check_symmetric(L));
    check(L, toise_eigen(context, a, push_zeros(L, a.rows, 1).data, a));
    toise_transpose(a, push_zeros(L, a.rows, a.rows));
    return 2;
}

static int svd(lua_State *L, toise_context *context)
{
    const toise_matrix a = scratch_copy(L, context, check_matrix(L, 1));
    const int64_t rank = a.rows < a.columns ? a.rows : a.columns;
    const toise_matrix u = push_zeros(L, a.rows, rank);
    const toise_matrix values = push_zeros(L, rank, 1);
    check(L, toise_svd(context, a, u, values.data, push_zeros(L, rank, a.columns)));
    return 3;
}

/* Whether each column of Q R adds more than rounding to the span of those before it. */
static bool has_full_rank(toise_matrix r)
{
    const double rounding = 1e-14;
    for (int64_t j = 0; j < r.columns; j++) {
        double length = 0;
        for (int64_t i = 0; i <= j; i++) {
            length = hypot(length, toise_row(r, i)[j]);
        }
        if (toise_row(r, j)[j] <= rounding * length) {
            return false;
        }
    }
    return true;
}

/* R's diagonal is positive, as a retraction needs. */
static int qr(lua_State *L, toise_context *context)
{
    const toise_matrix q = push_copy(L, check_matrix(L, 1));
    if (q.columns <= q.rows && toise_is_finite(q)) {
        const toise_matrix r = push_zeros(L, q.columns, q.columns);
        check(L, toise_qr(context, q, r));
        if (has_full_rank(r)) {
            return 2;
        }
    }
    fail_with(L, TOISE_FAIL(context, TOISE_DOMAIN,
                            "qr needs finite columns that are independent: use :svd()"));
}

static int distance2(lua_State *L, toise_context *context)
{
    const toise_matrix b = check_matrix(L, lua_isnoneornil(L, 2) ? 1 : 2);
    const toise_matrix a = check_matrix(L, 1);
    if (a.columns != b.columns) {
        refuse_shapes(L, "rows of one width", a, b);
    }
    check(L, toise_distance_tile(context, a, b, push_zeros(L, a.rows, b.rows)));
    return 1;
}

const lua_function algebra_methods[] = {
    {"trace", trace},
    {"sym", sym},
    {"solve", solve},
    {"inverse", inverse},
    {"cholesky", cholesky},
    {"logdet", logdet},
    {"det", det},
    {"eigh", eigh},
    {"svd", svd},
    {"qr", qr},
    {"expm", matrix_exp},
    {"logm", matrix_log},
    {"powm", matrix_power},
    {"sqrtm", matrix_root},
    {"distance2", distance2},
    {0},
};
