/* The laws that a manifold's flags promise, at a projected point and at a retracted one. */
#include "places.h"

typedef toise_status (*matrix_law)(toise_context *context, const place *at, const double *point,
                                   toise_matrix matrix);

static toise_status at_each_point(toise_context *context, const toise_part *manifold,
                                  matrix_law law)
{
    const place *at = NULL;
    TOISE_TRY(places_on(context, manifold, &at));
    for (; at; at = at->next) {
        const double *points[] = {at->point, at->other};
        for (int i = 0; i < 2; i++) {
            toise_matrix matrix;
            TOISE_TRY(place_matrix(context, at, points[i], &matrix));
            TOISE_TRY(law(context, at, points[i], matrix));
        }
    }
    return TOISE_OK;
}

static toise_status log_volume(toise_context *context, toise_matrix a, double *logarithm)
{
    toise_matrix gram;
    toise_matrix values;
    TOISE_TRY(toise_scratch_matrix(context, a.columns, a.columns, &gram));
    TOISE_TRY(toise_scratch_matrix(context, 1, a.columns, &values));
    toise_gram(context, TOISE_ATB, a, gram);
    TOISE_TRY(toise_eigen(context, gram, values.data, gram));
    toise_log(context, a.columns, values.data);
    *logarithm = toise_sum(context, a.columns, values.data) / 2;
    return TOISE_OK;
}

static toise_status is_positive_definite(toise_context *context, const place *at,
                                         const double *point, toise_matrix matrix)
{
    toise_matrix transposed;
    TOISE_TRY(toise_scratch_matrix(context, matrix.rows, matrix.rows, &transposed));
    toise_transpose(matrix, transposed);
    TOISE_TRY(check_same(context,
                         "a point is not symmetric: take the symmetric part of the Euclidean "
                         "gradient, or drop the flag positive_definite",
                         matrix.data, transposed.data, at->entries));
    CHECK_THAT(context, toise_cholesky(context, matrix) == TOISE_OK,
               "a point has an eigenvalue that is not positive: mend project and retract, or drop "
               "the flag positive_definite");
    return TOISE_OK;
}

static toise_status has_unit_determinant(toise_context *context, const place *at,
                                         const double *point, toise_matrix matrix)
{
    double logarithm = 0;
    TOISE_TRY(log_volume(context, matrix, &logarithm));
    CHECK_THAT(context, fabs(logarithm) <= 1e-6,
               "a point has the determinant %.8g: rescale in project and retract, or drop the flag "
               "unit_determinant",
               exp(logarithm));
    return TOISE_OK;
}

static toise_status is_diagonal(toise_context *context, const place *at, const double *point,
                                toise_matrix matrix)
{
    for (int64_t i = 0; i < at->entries; i++) {
        CHECK_THAT(context, i % (matrix.columns + 1) == 0 || fabs(matrix.data[i]) <= 1e-12,
                   "a point has %g off its diagonal: drop the flag axis_aligned", matrix.data[i]);
    }
    return TOISE_OK;
}

static toise_status factors_multiply_out(toise_context *context, const place *at,
                                         const double *point, toise_matrix matrix)
{
    toise_matrix factor = matrix;
    toise_matrix inverse = matrix;
    toise_matrix product;
    toise_matrix identity;
    double claimed = 0;
    double logarithm = 0;
    TOISE_TRY(check_room(context, at->entries, &factor.data));
    TOISE_TRY(check_room(context, at->entries, &inverse.data));
    TOISE_TRY(toise_space_factor(context, &at->space, point, factor.data, inverse.data, &claimed));
    TOISE_TRY(check_filled(context, "factor's F", factor.data, at->entries));
    TOISE_TRY(check_filled(context, "factor's inverse of F", inverse.data, at->entries));

    TOISE_TRY(toise_scratch_matrix(context, matrix.rows, matrix.rows, &product));
    toise_gram(context, TOISE_ABT, factor, product);
    TOISE_TRY(check_same(context, "factor's F F^T is not the point's matrix", product.data,
                         matrix.data, at->entries));

    TOISE_TRY(toise_scratch_matrix(context, matrix.rows, matrix.rows, &identity));
    toise_set_identity(identity);
    toise_multiply(context, TOISE_AB, inverse, factor, product);
    TOISE_TRY(check_same(context, "factor's second result is not the inverse of F", product.data,
                         identity.data, at->entries));

    TOISE_TRY(log_volume(context, matrix, &logarithm));
    CHECK_THAT(context, fabs(claimed - logarithm) <= 1e-6,
               "factor's value is %.8g, but log det A is %.8g", claimed, logarithm);
    return TOISE_OK;
}

static toise_status gradients_agree(toise_context *context, const place *at, const double *point,
                                    toise_matrix matrix)
{
    toise_matrix factor;
    toise_matrix euclidean;
    toise_matrix half;
    toise_matrix whitened;
    double logarithm = 0;
    double *expected = NULL;
    double *actual = NULL;
    TOISE_TRY(check_random_spd(context, matrix.rows, &euclidean));
    TOISE_TRY(toise_scratch_copy(context, matrix, &factor));
    TOISE_TRY(toise_scratch_copy(context, matrix, &half));
    TOISE_TRY(toise_scratch_copy(context, matrix, &whitened));
    TOISE_TRY(toise_space_factor(context, &at->space, point, factor.data, NULL, &logarithm));
    toise_multiply(context, TOISE_AB, euclidean, factor, half);
    toise_multiply(context, TOISE_ATB, factor, half, whitened);
    TOISE_TRY(place_gradient(context, at, point, euclidean, &expected));
    TOISE_TRY(check_room(context, at->space.tangent_size, &actual));
    TOISE_TRY(toise_space_whitened_gradient(context, &at->space, point, whitened, actual));
    return check_same(context, "whitened_gradient of F^T G F is not `gradient` of G", actual,
                      expected, at->space.tangent_size);
}

toise_status check_positive_definite(toise_context *context, const toise_part *manifold)
{
    return at_each_point(context, manifold, is_positive_definite);
}

toise_status check_unit_determinant(toise_context *context, const toise_part *manifold)
{
    return at_each_point(context, manifold, has_unit_determinant);
}

toise_status check_axis_aligned(toise_context *context, const toise_part *manifold)
{
    return at_each_point(context, manifold, is_diagonal);
}

toise_status check_factor(toise_context *context, const toise_part *manifold)
{
    return at_each_point(context, manifold, factors_multiply_out);
}

toise_status check_whitened_gradient(toise_context *context, const toise_part *manifold)
{
    return at_each_point(context, manifold, gradients_agree);
}

toise_status check_unconstrained(toise_context *context, const toise_part *manifold)
{
    const place *at = NULL;
    TOISE_TRY(places_on(context, manifold, &at));
    for (; at; at = at->next) {
        toise_matrix given;
        toise_matrix projected;
        double *point = NULL;
        TOISE_TRY(check_random(context, at->space.rows, at->space.columns, &given));
        TOISE_TRY(place_project(context, at, given, &point));
        TOISE_TRY(place_matrix(context, at, point, &projected));
        TOISE_TRY(check_same(context, "project moves a matrix: drop the flag unconstrained",
                             projected.data, given.data, at->entries));
    }
    return TOISE_OK;
}
