#ifndef MODEL_LINEAR_H
#define MODEL_LINEAR_H

#include "model/model.h"

/* The slots that run a linear stage with this state, whichever learner added it. */
const toise_learner *linear_slots_for(const toise_map *state);

/* Whether a stage is (x - center) components, with a `center` that may be NULL; if so, those. */
bool linear_product_of(const stage *which, const double **center, toise_matrix *components);

#endif
