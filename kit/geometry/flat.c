/* The slots of a manifold that is flat in its coordinates. */
#include <toise/kit/geometry.h>

toise_status toise_flat_retract(const void *self, toise_context *context, toise_manifold_call *call)
{
    for (int64_t i = 0; i < call->tangent_size; i++) {
        call->result[i] = call->point[i] + call->step * call->tangent[i];
    }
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

toise_status toise_flat_velocity(const void *self, toise_context *context,
                                 toise_manifold_call *call)
{
    toise_copy(toise_shaped(call, call->tangent), toise_shaped(call, call->result));
    return TOISE_OK;
}
