/* The positive definite matrices under the Bures-Wasserstein distance, which is the cost of optimal
 * transport between two centred Gaussians (Bhatia, Jain and Lim, 2019).
 *
 * A point A = F F^T keeps its eigenvectors, as the rows of V, and the roots r of its eigenvalues;
 * F = V^T diag(r). The geodesic along a symmetric L is (I + t L) A (I + t L), and its squared speed
 * is tr(L A L). A tangent is L with entry i, j of V L V^T multiplied by
 * w_ij = sqrt((r_i^2 + r_j^2) / 2), packed. That frame is orthonormal, and moves smoothly with A.
 */
#include <toise/kit/geometry.h>

typedef struct {
    toise_matrix vectors;
    double *roots;
} spectrum;

static spectrum spectrum_of(const toise_manifold_call *call, const double *point)
{
    const toise_matrix vectors = toise_shaped(call, point);
    return (spectrum){vectors, toise_row(vectors, call->rows)};
}

static double weight(spectrum at, int64_t i, int64_t j)
{
    return sqrt((at.roots[i] * at.roots[i] + at.roots[j] * at.roots[j]) / 2);
}

/* F^T, in scratch. */
static toise_status transposed_factor(toise_context *context, spectrum at, toise_matrix *result)
{
    TOISE_TRY(toise_scratch_copy(context, at.vectors, result));
    for (int64_t i = 0; i < result->rows; i++) {
        toise_scale(context, result->columns, at.roots[i], toise_row(*result, i));
    }
    return TOISE_OK;
}

/* Packs the symmetric part of V^T a V, and destroys a. */
static toise_status leave_basis(toise_context *context, spectrum at, toise_matrix a, double *packed)
{
    TOISE_TRY(toise_congruence(context, TOISE_ATB, at.vectors, a));
    toise_pack_symmetric(a, packed);
    return TOISE_OK;
}

/* In place: entry i, j of V a V^T, times 2 w_ij. */
static toise_status enter_weighted(toise_context *context, spectrum at, toise_matrix a)
{
    TOISE_TRY(toise_congruence(context, TOISE_ABT, at.vectors, a));
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = 0; j < a.rows; j++) {
            toise_row(a, i)[j] *= 2 * weight(at, i, j);
        }
    }
    return TOISE_OK;
}

static toise_status sizes(const void *self, toise_context *context, toise_manifold_call *call)
{
    call->point_size = call->rows * (call->rows + 1);
    call->tangent_size = toise_packed_size(call->rows);
    return TOISE_OK;
}

static toise_status project(const void *self, toise_context *context, toise_manifold_call *call)
{
    const spectrum to = spectrum_of(call, call->result);
    TOISE_TRY(toise_positive_eigen(context, call->matrix, to.roots, to.vectors));
    toise_sqrt(context, call->rows, to.roots);
    return TOISE_OK;
}

/* The geodesic, for as long as I + t L is positive definite. */
static toise_status retract(const void *self, toise_context *context, toise_manifold_call *call)
{
    const spectrum from = spectrum_of(call, call->point);
    const spectrum to = spectrum_of(call, call->result);
    toise_matrix stretch;
    toise_matrix moved;
    TOISE_TRY(toise_scratch_matrix(context, call->rows, call->rows, &stretch));
    TOISE_TRY(toise_scratch_matrix(context, call->rows, call->rows, &moved));
    toise_unpack_symmetric(call->tangent, call->step, stretch);
    TOISE_TRY(toise_congruence(context, TOISE_ABT, from.vectors, stretch));
    for (int64_t i = 0; i < call->rows; i++) {
        for (int64_t j = 0; j < call->rows; j++) {
            toise_row(stretch, i)[j] = (i == j) + toise_row(stretch, i)[j] / weight(from, i, j);
        }
    }
    toise_multiply(context, TOISE_AB, stretch, from.vectors, moved);
    TOISE_TRY(toise_cholesky(context, stretch));
    for (int64_t i = 0; i < call->rows; i++) {
        toise_scale(context, call->rows, from.roots[i], toise_row(moved, i));
    }
    toise_gram(context, TOISE_ATB, moved, to.vectors);
    TOISE_TRY(toise_eigen(context, to.vectors, to.roots, to.vectors));
    if (!(to.roots[0] > 0)) {
        return TOISE_FAIL(context, TOISE_DOMAIN, "the step ends at a singular matrix");
    }
    toise_sqrt(context, call->rows, to.roots);
    return TOISE_OK;
}

static toise_status matrix(const void *self, toise_context *context, toise_manifold_call *call)
{
    toise_matrix transposed;
    TOISE_TRY(transposed_factor(context, spectrum_of(call, call->point), &transposed));
    toise_gram(context, TOISE_ATB, transposed, toise_shaped(call, call->result));
    return TOISE_OK;
}

/* For the Euclidean gradient G, L is G + G^T. */
static toise_status gradient(const void *self, toise_context *context, toise_manifold_call *call)
{
    const spectrum at = spectrum_of(call, call->point);
    toise_matrix inside;
    TOISE_TRY(toise_scratch_copy(context, call->matrix, &inside));
    TOISE_TRY(enter_weighted(context, at, inside));
    return leave_basis(context, at, inside, call->result);
}

/* L A + A L */
static toise_status velocity(const void *self, toise_context *context, toise_manifold_call *call)
{
    const spectrum at = spectrum_of(call, call->point);
    const toise_matrix result = toise_shaped(call, call->result);
    toise_unpack_symmetric(call->tangent, 1, result);
    TOISE_TRY(enter_weighted(context, at, result));
    return toise_congruence(context, TOISE_ATB, at.vectors, result);
}

/* The gradient of |D|^2, for D^T = `gap`, where D = -L F leads from the other point's factor. */
static toise_status gap_gradient(toise_context *context, spectrum at, toise_matrix gap,
                                 double *result)
{
    toise_matrix inside;
    TOISE_TRY(toise_scratch_matrix(context, gap.rows, gap.rows, &inside));
    toise_multiply(context, TOISE_ABT, gap, at.vectors, inside);
    for (int64_t i = 0; i < gap.rows; i++) {
        for (int64_t j = 0; j < gap.rows; j++) {
            toise_row(inside, i)[j] *= 2 * at.roots[i] / weight(at, i, j);
        }
    }
    return leave_basis(context, at, inside, result);
}

/* The least |F_a - F_b R|^2 over orthogonal R. The best R^T is the polar factor of F_a^T F_b. */
static toise_status distance2(const void *self, toise_context *context, toise_manifold_call *call)
{
    const spectrum a = spectrum_of(call, call->point);
    const spectrum b = spectrum_of(call, call->other_point);
    toise_matrix gap;
    toise_matrix other;
    toise_matrix rotation;
    TOISE_TRY(transposed_factor(context, a, &gap));
    TOISE_TRY(transposed_factor(context, b, &other));
    TOISE_TRY(toise_scratch_matrix(context, call->rows, call->rows, &rotation));
    toise_multiply(context, TOISE_ABT, gap, other, rotation);
    TOISE_TRY(toise_orthonormalize(context, rotation));
    toise_multiply_add(context, TOISE_AB, -1, rotation, other, gap);
    call->value = toise_dot(context, call->rows * call->rows, gap.data, gap.data);

    toise_fill(other, 0);
    toise_multiply_add(context, TOISE_ATB, -1, rotation, gap, other);
    TOISE_TRY(gap_gradient(context, a, gap, call->result));
    return gap_gradient(context, b, other, call->other_result);
}

TOISE_MANIFOLD(spd_bures, .help = "Positive definite matrices, with the Bures-Wasserstein distance",
               .flags = TOISE_POSITIVE_DEFINITE | TOISE_BOUNDED_CONE, .sizes = sizes,
               .project = project, .retract = retract, .gradient = gradient, .matrix = matrix,
               .distance2 = distance2, .velocity = velocity, .exp = retract);
