/* Learning from batches. An online fit is an object that changes, and serves one thread at a time.
 * Batches and merges give the model of one fit on all their rows. */
#ifndef TOISE_ONLINE_H
#define TOISE_ONLINE_H

#include <toise/model.h>

typedef struct toise_online toise_online;

TOISE_API toise_status toise_online_new(toise_context *context, const toise_part *learner,
                                        uint64_t seed, toise_online **online);

/* Classes are matched by name, and may arrive late. A failure leaves the fit as it was. */
TOISE_API toise_status toise_online_update(toise_context *context, toise_online *online,
                                           const toise_data *batch);

/* Adds all that `other`, a fit of the same learner, has seen. */
TOISE_API toise_status toise_online_merge(toise_context *context, toise_online *online,
                                          const toise_online *other);

/* A fit that has seen no row, but shares what the first batch decided, such as the landmarks: the
 * two can be merged. */
TOISE_API toise_status toise_online_fork(toise_context *context, const toise_online *online,
                                         toise_online **fork);

/* The model of the rows so far. The fit can go on. */
TOISE_API toise_status toise_online_model(toise_context *context, const toise_online *online,
                                          toise_model **model);

/* The fit as a tree without parts, to send to another process, and back. */
TOISE_API toise_status toise_online_to_tree(toise_context *context, const toise_online *online,
                                            toise_map **tree);
TOISE_API toise_status toise_online_from_tree(toise_context *context, const toise_part *learner,
                                              const toise_map *tree, toise_online **online);

#endif
