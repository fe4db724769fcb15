#ifndef MODEL_MAPPED_H
#define MODEL_MAPPED_H

#include "model/model.h"

/* The slots that run the stage of a map that is not linear, whichever learner added it. */
extern const toise_learner mapped_slots;

#endif
