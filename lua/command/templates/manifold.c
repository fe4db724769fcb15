/* PLUGIN_NAME: a manifold for toise. Its contract is in <toise/manifold.h>.
 *
 * A manifold is a space of matrices to optimise over, or for rows to lie in. This one holds the
 * positive diagonal matrices, which weigh the features, and measures distance between their
 * logarithms.
 *
 * A point is its matrix. A tangent is the change in the logarithm of each weight. That frame is
 * orthonormal, so the slots `inner` and `transport` are not needed. */
#include <toise/manifold.h>

/* The position of the i-th diagonal entry. */
static int64_t diagonal(const toise_manifold_call *call, int64_t i)
{
    return i * (call->columns + 1);
}

static toise_matrix result_of(const toise_manifold_call *call)
{
    return toise_view(call->result, call->rows, call->columns);
}

/* Optional: refuses shapes, and sizes points and tangents. Both are rows x columns by default. */
static toise_status sizes(const void *self, toise_context *context, toise_manifold_call *call)
{
    if (call->rows != call->columns) {
        return TOISE_FAIL(context, TOISE_INVALID, "PLUGIN_NAME has only square matrices");
    }
    call->tangent_size = call->rows;
    return TOISE_OK;
}

/* The point nearest to a matrix. */
static toise_status project(const void *self, toise_context *context, toise_manifold_call *call)
{
    toise_fill(result_of(call), 0);
    for (int64_t i = 0; i < call->rows; i++) {
        call->result[diagonal(call, i)] = fmax(fabs(toise_row(call->matrix, i)[i]), 1e-150);
    }
    return TOISE_OK;
}

/* The point reached along `step` times a tangent. TOISE_DOMAIN makes the line search back off. */
static toise_status retract(const void *self, toise_context *context, toise_manifold_call *call)
{
    toise_fill(result_of(call), 0);
    for (int64_t i = 0; i < call->rows; i++) {
        const double weight = call->point[diagonal(call, i)] * exp(call->step * call->tangent[i]);
        if (!isnormal(weight)) {
            return TOISE_FAIL(context, TOISE_DOMAIN, "the step is too long");
        }
        call->result[diagonal(call, i)] = weight;
    }
    return TOISE_OK;
}

/* From the Euclidean gradient G to the Riemannian one: d f / d log a_i = a_i G_ii. */
static toise_status gradient(const void *self, toise_context *context, toise_manifold_call *call)
{
    for (int64_t i = 0; i < call->rows; i++) {
        call->result[i] = call->point[diagonal(call, i)] * toise_row(call->matrix, i)[i];
    }
    return TOISE_OK;
}

/* Optional: the squared distance, and its gradient at each end. `rgml` needs it. toise derives the
 * slots `log`, `exp` and `mean` from it, so that rows can be searched, averaged and clustered. Give
 * those too if you have formulas: here `retract` follows geodesics, and so serves as `exp`. */
static toise_status distance2(const void *self, toise_context *context, toise_manifold_call *call)
{
    call->value = 0;
    for (int64_t i = 0; i < call->rows; i++) {
        const int64_t entry = diagonal(call, i);
        const double gap = log(call->point[entry] / call->other_point[entry]);
        call->value += gap * gap;
        call->result[i] = 2 * gap;
        call->other_result[i] = -2 * gap;
    }
    return TOISE_OK;
}

/* Learners read the flags to see whether they can use a manifold. `toise check` tests them. */
TOISE_MANIFOLD(PLUGIN_NAME, .help = "Positive diagonal matrices",
               .flags = TOISE_POSITIVE_DEFINITE | TOISE_AXIS_ALIGNED | TOISE_NONPOSITIVE_CURVATURE,
               .sizes = sizes, .project = project, .retract = retract, .gradient = gradient,
               .distance2 = distance2, .exp = retract);
