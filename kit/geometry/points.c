/* Rows of data as points of a manifold, and its tangents as plain vectors. */
#include <toise/kit/geometry.h>
#include <toise/kit/points.h>

/* A share of the largest entry. It allows for a point that was saved with only seven digits. */
static const double point_error = 2e-6;

/* A smaller share may be the rounding of the projection itself. */
static const double rounding = 1e-13;

static double largest_size(int64_t count, const double *values)
{
    double largest = 0;
#pragma omp simd reduction(max : largest)
    for (int64_t i = 0; i < count; i++) {
        largest = fabs(values[i]) > largest ? fabs(values[i]) : largest;
    }
    return largest;
}

/* Projects a matrix, and gives the change in its entries, and the largest of those. */
static toise_status project_by(toise_context *context, const toise_space *space, toise_matrix given,
                               double *point, double *change, double *gap)
{
    const int64_t count = given.rows * given.columns;
    TOISE_TRY(toise_space_project(context, space, given, point));
    TOISE_TRY(toise_space_matrix(context, space, point, change));
    toise_add_scaled(context, count, -1, given.data, change);
    *gap = toise_is_finite(toise_view(change, 1, count)) ? largest_size(count, change) : NAN;
    return TOISE_OK;
}

/* A matrix just past the rim of an open set, such as a ball, is near a point by its entries but not
 * by any distance. It is told from one beside a surface in that its mirror image is a point. */
static toise_status is_past_rim(toise_context *context, const toise_space *space,
                                toise_matrix given, double *change, bool *past)
{
    toise_matrix mirrored;
    double *point = NULL;
    double gap = 0;
    TOISE_TRY(toise_scratch_copy(context, given, &mirrored));
    TOISE_SCRATCH(context, point, space->point_size);
    toise_add_scaled(context, given.rows * given.columns, 2, change, mirrored.data);
    TOISE_TRY(project_by(context, space, mirrored, point, change, &gap));
    *past = gap == 0;
    return TOISE_OK;
}

static toise_status find_point(toise_context *context, const toise_space *space, toise_matrix given,
                               double *point)
{
    if (!toise_is_finite(given)) {
        return TOISE_FAIL(context, TOISE_DOMAIN, "an entry is missing or not finite");
    }
    const bool definite = toise_part_is(space->manifold, TOISE_POSITIVE_DEFINITE);
    if (definite) {
        TOISE_TRY(toise_require_definite(context, given));
    }
    const int64_t count = given.rows * given.columns;
    const double largest = largest_size(count, given.data);
    double *change = NULL;
    double gap = 0;
    TOISE_SCRATCH(context, change, count);
    TOISE_TRY(project_by(context, space, given, point, change, &gap));
    bool outside = !(gap <= point_error * largest);
    if (!outside && !definite && gap > rounding * largest) {
        TOISE_TRY(is_past_rim(context, space, given, change, &outside));
    }
    if (outside) {
        return TOISE_FAIL(context, TOISE_DOMAIN,
                          "an entry is %.3g away from that of the nearest point, which the "
                          "manifold's `project` finds",
                          gap);
    }
    return TOISE_OK;
}

toise_status toise_space_point(toise_context *context, const toise_space *space,
                               const double *entries, double *point)
{
    const toise_matrix given = toise_view(entries, space->rows, space->columns);
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, find_point(context, space, given, point));
}

/* A direction whose singular value is below this share of the largest is rounding. */
static const double least_share = 1e-12;

/* Rows that span the tangents at a point. The gradients of the matrix's entries do. */
static toise_status span_tangents(toise_context *context, const toise_space *space,
                                  const double *point, toise_matrix *basis)
{
    const int64_t count = space->rows * space->columns;
    const int64_t most = count < space->tangent_size ? count : space->tangent_size;
    toise_matrix entry;
    toise_matrix gradients;
    toise_matrix unused;
    double *values = NULL;
    TOISE_TRY(toise_scratch_matrix(context, space->rows, space->columns, &entry));
    TOISE_TRY(toise_scratch_matrix(context, count, space->tangent_size, &gradients));
    TOISE_TRY(toise_scratch_matrix(context, count, most, &unused));
    TOISE_TRY(toise_scratch_matrix(context, most, space->tangent_size, basis));
    TOISE_SCRATCH(context, values, most);
    for (int64_t i = 0; i < count; i++) {
        entry.data[i] = 1;
        TOISE_TRY(toise_space_gradient(context, space, point, entry, toise_row(gradients, i)));
        entry.data[i] = 0;
    }
    TOISE_TRY(toise_svd(context, gradients, unused, values, *basis));
    while (basis->rows > 1 && values[basis->rows - 1] <= least_share * values[0]) {
        basis->rows--;
    }
    return TOISE_OK;
}

/* For a basis B, orthonormal as plain vectors, whose inner products are G, this is G^(1/2) B. */
toise_status toise_space_frame(toise_context *context, const toise_space *space,
                               const double *point, toise_matrix *frame)
{
    *frame = (toise_matrix){0};
    if (!((const toise_manifold *)toise_part_plugin(space->manifold))->inner) {
        return TOISE_OK;
    }
    toise_matrix basis;
    toise_matrix products;
    TOISE_TRY(span_tangents(context, space, point, &basis));
    TOISE_TRY(toise_scratch_matrix(context, basis.rows, basis.rows, &products));
    for (int64_t i = 0; i < basis.rows; i++) {
        for (int64_t j = 0; j <= i; j++) {
            TOISE_TRY(toise_space_inner(context, space, point, toise_row(basis, i),
                                        toise_row(basis, j), &toise_row(products, i)[j]));
        }
    }
    toise_mirror(products);
    TOISE_TRY(toise_symmetric_power(context, products, 0.5, products));
    TOISE_TRY(toise_scratch_matrix(context, basis.rows, basis.columns, frame));
    toise_multiply(context, TOISE_AB, products, basis, *frame);
    return TOISE_OK;
}
