/* The inside of an online fit: online.c updates it, and tree.c writes and reads it. */
#ifndef ONLINE_ONLINE_H
#define ONLINE_ONLINE_H

#include "model/model.h"

#include <toise/online.h>

struct toise_online {
    const toise_part *learner;
    uint64_t seed;
    const toise_map *record;
    unsigned withheld; /* That of all its batches. */
};

/* `inputs` is 0 before the first batch. */
model_origin online_origin(const toise_online *online);

/* Replaces the record. */
toise_status online_set_record(toise_context *context, toise_online *online,
                               const model_origin *origin, const toise_map *state);

/* A fit with these columns and no rows, held in scratch. `parent` is the state of a fork's. */
toise_status online_start(toise_context *context, const toise_part *learner, uint64_t seed,
                          model_origin origin, const toise_map *parent, toise_online **started);

/* Hands over a fit that is held in scratch since `mark`. */
toise_status online_deliver(toise_context *context, toise_mark mark, toise_status status,
                            const toise_online *made, toise_online **online);

/* Fails unless `other` is the learner's text. */
toise_status online_require_learner(toise_context *context, const toise_part *learner,
                                    const char *other);

#endif
