/* A model fitted on some of the user's rows still names its neighbours by the user's numbers. */
#ifndef SUPPORT_ORIGINS_H
#define SUPPORT_ORIGINS_H

#include <toise/model.h>

/* `*model` was fitted on these rows of a larger set. If its last stage is a vote (vote.h), it is
 * replaced by one, held in scratch, whose neighbours are rows of that set. */
toise_status restore_origins(toise_context *context, int64_t count, const int64_t *rows,
                             toise_model **model);

#endif
