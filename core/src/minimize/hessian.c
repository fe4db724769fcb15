/* Calls a manifold's second-order slots, or stands in for them with central differences. */
#include "minimize/space.h"

#include <toise/manifold.h>

static const double difference_step = 1e-5;

/* Writes what is differenced, at the point `moved` that is `step` times the tangent away. */
typedef toise_status (*sampler)(toise_context *context, const toise_space *space,
                                const toise_manifold_call *call, const double *moved, double step,
                                double *sample);

static toise_status differentiate(toise_context *context, const toise_space *space,
                                  const toise_manifold_call *call, sampler take, int64_t size)
{
    double norm2 = 0;
    double *moved = NULL;
    double *sample = NULL;
    TOISE_SCRATCH(context, moved, space->point_size);
    TOISE_SCRATCH(context, sample, size);
    TOISE_TRY(toise_space_inner(context, space, call->point, call->tangent, call->tangent, &norm2));
    toise_fill(toise_view(call->result, 1, size), 0);
    for (int sign = -1; norm2 > 0 && sign <= 1; sign += 2) {
        const double step = sign * difference_step / sqrt(norm2);
        TOISE_TRY(toise_space_retract(context, space, call->point, call->tangent, step, moved));
        TOISE_TRY(take(context, space, call, moved, step, sample));
        toise_add_scaled(context, size, 1 / (2 * step), sample, call->result);
    }
    return TOISE_OK;
}

static toise_status sample_matrix(toise_context *context, const toise_space *space,
                                  const toise_manifold_call *call, const double *moved, double step,
                                  double *sample)
{
    return toise_space_matrix(context, space, moved, sample);
}

static toise_status sample_gradient(toise_context *context, const toise_space *space,
                                    const toise_manifold_call *call, const double *moved,
                                    double step, double *sample)
{
    toise_matrix euclidean;
    TOISE_TRY(toise_scratch_copy(context, call->matrix, &euclidean));
    toise_add_scaled(context, space->rows * space->columns, step, call->other_matrix.data,
                     euclidean.data);
    TOISE_TRY(toise_space_gradient(context, space, moved, euclidean, sample));
    return toise_space_transport(context, space, moved, call->point, sample);
}

toise_status toise_space_velocity(toise_context *context, const toise_space *space,
                                  const double *point, const double *tangent, double *matrix)
{
    toise_manifold_call call = {.point = point, .tangent = tangent, .result = matrix};
    const toise_manifold_slot slot = slots_of(space)->velocity;
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(
        context, mark,
        slot ? invoke(context, space, slot, &call)
             : differentiate(context, space, &call, sample_matrix, space->rows * space->columns));
}

toise_status toise_space_hessian(toise_context *context, const toise_space *space,
                                 const double *point, const double *tangent, const double *gradient,
                                 const double *product, double *result)
{
    toise_manifold_call call = {.point = point,
                                .tangent = tangent,
                                .matrix = toise_view(gradient, space->rows, space->columns),
                                .other_matrix = toise_view(product, space->rows, space->columns),
                                .result = result};
    const toise_manifold_slot slot = slots_of(space)->hessian;
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(
        context, mark,
        slot ? invoke(context, space, slot, &call)
             : differentiate(context, space, &call, sample_gradient, space->tangent_size));
}
