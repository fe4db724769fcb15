/* The slots of a manifold that is flat in its coordinates. */
#include <toise/kit/geometry.h>
#include <toise/spans.h>

static void step_along(const void *state, const toise_context *context, int64_t first, int64_t end)
{
    const toise_manifold_call call = *(const toise_manifold_call *)state;
#pragma omp simd
    for (int64_t i = first; i < end; i++) {
        call.result[i] = call.point[i] + call.step * call.tangent[i];
    }
}

toise_status toise_flat_retract(const void *self, toise_context *context, toise_manifold_call *call)
{
    toise_run_spans(context, call->tangent_size, step_along, call);
    return TOISE_OK;
}

toise_status toise_flat_distance2(const void *self, toise_context *context,
                                  toise_manifold_call *call)
{
    for (int64_t i = 0; i < call->tangent_size; i++) {
        call->result[i] = 2 * (call->point[i] - call->other_point[i]);
        call->other_result[i] = -call->result[i];
    }
    call->value = toise_distance2(context, call->tangent_size, call->point, call->other_point);
    return TOISE_OK;
}

toise_status toise_flat_distances2(const void *self, toise_context *context,
                                   toise_manifold_call *call)
{
    for (int64_t i = 0; i < call->points.rows; i++) {
        call->result[i] =
            toise_distance2(context, call->tangent_size, call->point, toise_row(call->points, i));
    }
    return TOISE_OK;
}

toise_status toise_flat_mean(const void *self, toise_context *context, toise_manifold_call *call)
{
    double *zeros = NULL;
    double *sum = NULL;
    TOISE_SCRATCH(context, zeros, call->point_size);
    TOISE_SCRATCH(context, sum, call->tangent_size);
    for (int64_t i = 0; i < call->points.rows; i++) {
        toise_add_scaled(context, call->tangent_size, call->weights[i], toise_row(call->points, i),
                         sum);
    }
    const toise_space space = {toise_self_part(self), call->rows, call->columns, call->point_size,
                               call->tangent_size};
    return toise_space_retract(context, &space, zeros, sum, 1, call->result);
}

toise_status toise_flat_velocity(const void *self, toise_context *context,
                                 toise_manifold_call *call)
{
    toise_copy(toise_shaped(call, call->tangent), toise_shaped(call, call->result));
    return TOISE_OK;
}
