/* The methods that call the slots of manifolds, objectives and optimizers. */
#ifndef PART_SLOTS_H
#define PART_SLOTS_H

#include "binding.h"

extern const lua_function manifold_methods[], objective_methods[], optimizer_methods[];

/* The method `evaluate`, for an objective. */
int evaluate_objective(lua_State *L, toise_context *context);

/* For toise.autodiff: a manifold's squared distance, and its Euclidean gradient in the first point.
 */
int distance2_slope(lua_State *L, toise_context *context);

#endif
