/* With a = V^T diag(l) V, f(a) is V^T diag(f(l)) V. Its derivative multiplies item i, j of V da V^T
 * by the divided difference of f between l_i and l_j (Daleckii and Krein). */
#include "spectral.h"

#include "session.h"

#include <string.h>
#include <toise/kit/geometry.h>

typedef struct {
    enum { EXPONENTIAL, LOGARITHM, POWER } kind;
    double power;
} curve;

static double image_at(curve f, double x)
{
    return f.kind == EXPONENTIAL ? exp(x) : f.kind == LOGARITHM ? log(x) : pow(x, f.power);
}

/* Whether f is infinite at 0 and undefined below, so that the least eigenvalues matter most. */
static bool needs_definite(curve f)
{
    return f.kind == LOGARITHM || (f.kind == POWER && f.power < 0 && f.power != floor(f.power));
}

static void decompose(lua_State *L, curve f, toise_matrix a, double *values, toise_matrix vectors)
{
    toise_context *context = current_context(L);
    if (needs_definite(f)) {
        check(L, toise_require_definite(context, a));
        check(L, toise_positive_eigen(context, a, values, vectors));
    } else {
        check(L, toise_eigen(context, a, values, vectors));
    }
}

static int push_image(lua_State *L, toise_context *context, curve f)
{
    const toise_matrix a = push_copy(L, check_symmetric(L));
    if (f.kind == EXPONENTIAL) {
        check(L, toise_symmetric_exp(context, a, a));
        return 1;
    }
    if (!needs_definite(f)) {
        check(L, toise_symmetric_power(context, a, f.power, a));
        return 1;
    }
    toise_matrix vectors;
    double *values = new_scratch(L, a.rows, sizeof(double));
    check(L, toise_scratch_matrix(context, a.rows, a.rows, &vectors));
    decompose(L, f, a, values, vectors);
    for (int64_t i = 0; i < a.rows; i++) {
        values[i] = image_at(f, values[i]);
    }
    if (!toise_is_finite(toise_view(values, 1, a.rows))) {
        fail_with(L, TOISE_FAIL(context, TOISE_DOMAIN, "a function of a matrix overflows"));
    }
    check(L, toise_compose(context, values, vectors, a));
    return 1;
}

int matrix_exp(lua_State *L, toise_context *context)
{
    return push_image(L, context, (curve){EXPONENTIAL});
}

int matrix_log(lua_State *L, toise_context *context)
{
    return push_image(L, context, (curve){LOGARITHM});
}

int matrix_power(lua_State *L, toise_context *context)
{
    return push_image(L, context, (curve){POWER, check_number(L, 2, "the power")});
}

int matrix_root(lua_State *L, toise_context *context)
{
    return push_image(L, context, (curve){POWER, 0.5});
}

/* ---- Derivatives ---- */

static double slope_at(curve f, double x)
{
    if (f.kind == POWER) {
        return f.power == 0 ? 0 : f.power * pow(x, f.power - 1);
    }
    return f.kind == EXPONENTIAL ? exp(x) : 1 / x;
}

/* For close eigenvalues the divided difference loses its digits, so the derivative is used instead.
 * Either way about ten digits are right. */
static void divide_differences(curve f, const double *values, const double *images, toise_matrix to)
{
    for (int64_t i = 0; i < to.rows; i++) {
        const double close = 1e-5 * (f.kind == EXPONENTIAL ? 1 : fabs(values[i]));
        for (int64_t j = 0; j <= i; j++) {
            const double gap = values[i] - values[j];
            toise_row(to, i)[j] =
                gap > close ? (images[i] - images[j]) / gap : slope_at(f, values[i] - gap / 2);
        }
    }
    toise_mirror(to);
}

/* The third argument names the method, and errors take that name. */
static curve check_curve(lua_State *L)
{
    const char *name = check_text(L, 3, "the method");
    session_of(L)->frame->name = name;
    if (strcmp(name, "expm") == 0 || strcmp(name, "logm") == 0) {
        return (curve){name[0] == 'e' ? EXPONENTIAL : LOGARITHM};
    }
    return (curve){POWER, strcmp(name, "sqrtm") == 0 ? 0.5 : check_number(L, 2, "the power")};
}

/* Pushes f(a), and a matrix with V above the divided differences. */
static int spectral(lua_State *L, toise_context *context)
{
    const curve f = check_curve(L);
    const toise_matrix a = check_symmetric(L);
    const toise_matrix saved = push_zeros(L, 2 * a.rows, a.rows);
    const toise_matrix vectors = toise_rows(saved, 0, a.rows);
    double *values = new_scratch(L, a.rows, sizeof(double));
    double *images = new_scratch(L, a.rows, sizeof(double));
    decompose(L, f, a, values, vectors);
    for (int64_t i = 0; i < a.rows; i++) {
        images[i] = image_at(f, values[i]);
    }
    divide_differences(f, values, images, toise_rows(saved, a.rows, a.rows));
    if (f.kind == EXPONENTIAL || values[0] > 0) {
        check(L, toise_compose(context, images, vectors, push_zeros(L, a.rows, a.rows)));
    } else {
        push_image(L, context, f); /* It judges whether f takes such a matrix. */
    }
    lua_insert(L, -2);
    return 2;
}

/* The gradient in a, from the gradient in f(a) and the second result of `spectral`. */
static int spectral_gradient(lua_State *L, toise_context *context)
{
    const toise_matrix given = check_matrix(L, 1);
    const toise_matrix saved = check_matrix(L, 2);
    const int64_t order = given.rows;
    if (given.columns != order || saved.columns != order || saved.rows != 2 * order) {
        refuse_shapes(L, "a gradient and what spectral saved", given, saved);
    }
    const toise_matrix vectors = toise_rows(saved, 0, order);
    const toise_matrix result = push_zeros(L, order, order);
    toise_matrix half;
    check(L, toise_scratch_matrix(context, order, order, &half));
    toise_multiply(context, TOISE_AB, vectors, given, half);
    toise_multiply(context, TOISE_ABT, half, vectors, result);
    for (int64_t i = 0; i < order; i++) {
        for (int64_t j = 0; j <= i; j++) {
            const double symmetric = (toise_row(result, i)[j] + toise_row(result, j)[i]) / 2;
            toise_row(result, i)[j] = symmetric * toise_row(saved, order + i)[j];
        }
    }
    toise_mirror(result);
    toise_multiply(context, TOISE_ATB, vectors, result, half);
    toise_multiply(context, TOISE_AB, half, vectors, result);
    toise_mirror(result);
    return 1;
}

const lua_function spectral_functions[] = {
    {"spectral", spectral},
    {"spectral_gradient", spectral_gradient},
    {0},
};
