/* Slots for a manifold that is flat in some coordinates: a point starts with them, and a tangent is
 * a change in them. */
#ifndef SUPPORT_FLAT_H
#define SUPPORT_FLAT_H

#include <toise/manifold.h>

toise_status flat_retract(const void *self, toise_context *context, toise_manifold_call *call);
toise_status flat_distance2(const void *self, toise_context *context, toise_manifold_call *call);

#endif
