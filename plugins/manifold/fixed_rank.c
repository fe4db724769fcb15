/* The matrices of one rank, with the Frobenius inner product (Vandereycken, 2013).
 *
 * A point X keeps orthonormal bases U and V of its columns and rows, and X V. A tangent
 * A V^T + U B^T keeps A and B, with B orthogonal to V. Only `project`, `gradient` and `matrix`
 * touch a matrix of the full size. */
#include <inttypes.h>
#include <toise/kit/geometry.h>

typedef struct {
    int64_t rank;
} fixed_rank;

static const toise_option options[] = {
    TOISE_COUNT(fixed_rank, rank, 1, 1, "The rank of the matrices"),
    {0},
};

/* U, V and X V of a point; or A and B of a tangent. */
typedef struct {
    toise_matrix left;
    toise_matrix right;
    toise_matrix image;
} factors;

static factors factors_of(const void *self, const toise_manifold_call *call, const double *data)
{
    const int64_t rank = ((const fixed_rank *)self)->rank;
    return (factors){toise_view(data, call->rows, rank),
                     toise_view(data + call->rows * rank, call->columns, rank),
                     toise_view(data + (call->rows + call->columns) * rank, call->rows, rank)};
}

/* result += factor a b^T c */
static toise_status add_triple_product(toise_context *context, double factor, toise_matrix a,
                                       toise_matrix b, toise_matrix c, toise_matrix result)
{
    toise_matrix small;
    TOISE_TRY(toise_scratch_matrix(context, b.columns, c.columns, &small));
    toise_multiply(context, TOISE_ATB, b, c, small);
    toise_multiply_add(context, TOISE_AB, factor, a, small, result);
    return TOISE_OK;
}

static toise_status sizes(const void *self, toise_context *context, toise_manifold_call *call)
{
    const int64_t rank = ((const fixed_rank *)self)->rank;
    if (rank > call->rows || rank > call->columns) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "manifold.fixed_rank: no %" PRId64 " x %" PRId64
                          " matrix has the rank %" PRId64,
                          call->rows, call->columns, rank);
    }
    call->tangent_size = (call->rows + call->columns) * rank;
    call->point_size = call->tangent_size + call->rows * rank;
    return TOISE_OK;
}

/* Keeps the leading singular vectors, which come from the smaller of the two Gram matrices. */
static toise_status project(const void *self, toise_context *context, toise_manifold_call *call)
{
    const factors to = factors_of(self, call, call->result);
    const bool tall = call->rows >= call->columns;
    const int64_t order = tall ? call->columns : call->rows;
    toise_matrix gram;
    toise_matrix vectors;
    double *values = NULL;
    TOISE_TRY(toise_scratch_matrix(context, order, order, &gram));
    TOISE_TRY(toise_scratch_matrix(context, to.left.columns, order, &vectors));
    TOISE_SCRATCH(context, values, vectors.rows);
    toise_gram(context, tall ? TOISE_ATB : TOISE_ABT, call->matrix, gram);
    TOISE_TRY(toise_leading_eigen(context, gram, values, vectors));
    toise_transpose(vectors, tall ? to.right : to.left);
    if (!tall) {
        toise_multiply(context, TOISE_ATB, call->matrix, to.left, to.right);
        TOISE_TRY(toise_orthonormalize(context, to.right));
    }
    toise_multiply(context, TOISE_AB, call->matrix, to.right, to.image);
    toise_copy(to.image, to.left);
    return toise_orthonormalize(context, to.left);
}

/* With Y the point plus the step, the new U spans Y V and the new point is U U^T Y. That agrees
 * with the truncated decomposition of Y to the second order. */
static toise_status retract(const void *self, toise_context *context, toise_manifold_call *call)
{
    const factors from = factors_of(self, call, call->point);
    const factors along = factors_of(self, call, call->tangent);
    const factors to = factors_of(self, call, call->result);
    toise_matrix yv;
    toise_matrix ytu;
    TOISE_TRY(toise_scratch_copy(context, from.image, &yv));
    toise_add_scaled(context, yv.rows * yv.columns, call->step, along.left.data, yv.data);
    toise_copy(yv, to.left);
    TOISE_TRY(toise_orthonormalize(context, to.left));

    TOISE_TRY(toise_scratch_matrix(context, call->columns, yv.columns, &ytu));
    TOISE_TRY(add_triple_product(context, 1, from.right, yv, to.left, ytu));
    TOISE_TRY(add_triple_product(context, call->step, along.right, from.left, to.left, ytu));
    toise_copy(ytu, to.right);
    TOISE_TRY(toise_orthonormalize(context, to.right));
    toise_fill(to.image, 0);
    return add_triple_product(context, 1, to.left, ytu, to.right, to.image);
}

static toise_status gradient(const void *self, toise_context *context, toise_manifold_call *call)
{
    const factors at = factors_of(self, call, call->point);
    const factors result = factors_of(self, call, call->result);
    toise_multiply(context, TOISE_AB, call->matrix, at.right, result.left);
    toise_multiply(context, TOISE_ATB, call->matrix, at.left, result.right);
    return toise_remove_span(context, at.right, result.right);
}

/* As `gradient` at the other point, with the tangent for the matrix. */
static toise_status transport(const void *self, toise_context *context, toise_manifold_call *call)
{
    const factors from = factors_of(self, call, call->point);
    const factors to = factors_of(self, call, call->other_point);
    const factors given = factors_of(self, call, call->tangent);
    const factors result = factors_of(self, call, call->result);
    toise_fill(toise_view(call->result, 1, call->tangent_size), 0);
    TOISE_TRY(add_triple_product(context, 1, given.left, from.right, to.right, result.left));
    TOISE_TRY(add_triple_product(context, 1, from.left, given.right, to.right, result.left));
    TOISE_TRY(add_triple_product(context, 1, from.right, given.left, to.left, result.right));
    TOISE_TRY(add_triple_product(context, 1, given.right, from.left, to.left, result.right));
    return toise_remove_span(context, to.right, result.right);
}

static toise_status matrix(const void *self, toise_context *context, toise_manifold_call *call)
{
    const factors at = factors_of(self, call, call->point);
    toise_multiply(context, TOISE_ABT, at.image, at.right, toise_shaped(call, call->result));
    return TOISE_OK;
}

static toise_status velocity(const void *self, toise_context *context, toise_manifold_call *call)
{
    const factors at = factors_of(self, call, call->point);
    const factors along = factors_of(self, call, call->tangent);
    const toise_matrix result = toise_shaped(call, call->result);
    toise_multiply(context, TOISE_ABT, along.left, at.right, result);
    toise_multiply_add(context, TOISE_ABT, 1, at.left, along.right, result);
    return TOISE_OK;
}

TOISE_MANIFOLD(fixed_rank, .help = "Matrices of one rank, such as the answer to a completion",
               .options = options, .sizes = sizes, .project = project, .retract = retract,
               .gradient = gradient, .transport = transport, .matrix = matrix,
               .velocity = velocity);
