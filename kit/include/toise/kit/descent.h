/* The trainer a step at a time, for a learner that makes its own batches and decides when to stop.
 *
 * On small batches the minimiser's arrays of doubles cost as much as the map does. So here the
 * parameters stay in one array of floats, and one pass over it takes a step of AdamW (Loshchilov
 * and Hutter, 2019) and updates their running mean. */
#ifndef TOISE_KIT_DESCENT_H
#define TOISE_KIT_DESCENT_H

#include <toise/kit/trainer.h>

/* ---- A map whose blocks lie end to end in an array of floats ---- */

typedef struct toise_flat_map toise_flat_map;

/* Makes an object, for a map that has no block on a manifold, and whose slot `forward` reads only
 * the blocks' `value`. */
TOISE_API toise_status toise_flat_map_new(toise_context *context, const toise_part *map,
                                          int64_t inputs, int64_t dims, toise_flat_map **flat);

/* How many parameters it has. */
TOISE_API int64_t toise_flat_map_size(const toise_flat_map *flat);

/* Embeds x, which is without gaps and as the map sees it, into the `dims` columns of z. */
TOISE_API toise_status toise_flat_map_embed(toise_context *context, const toise_flat_map *flat,
                                            const float *parameters, toise_floats x,
                                            toise_matrix z);

/* ---- Training it ---- */

typedef struct toise_descent toise_descent;

typedef struct {
    size_t size;
    toise_floats x;      /* A batch as the map sees it, without gaps. */
    const int64_t *rows; /* The data's row for each. */
    double rate;         /* About how far the step moves each column of a block. */
    double decay;        /* Each matrix of weights also shrinks by the share rate * decay. */
    double mean_share;   /* The new parameters' share in their running mean. */
} toise_descent_step;

/* Starts a training in scratch, from a first batch that is as large as any later one. It reads the
 * training's `map`, `objective`, `data` and `dims`. The objective needs the flag
 * TOISE_BINDS_ONCE, and the data's own columns are not used. */
TOISE_API toise_status toise_descent_start(toise_context *context, const toise_training *training,
                                           toise_floats x, const int64_t *rows,
                                           toise_descent **descent);

/* Takes a step, on any one thread. Fails with TOISE_DOMAIN if the cost is not finite. */
TOISE_API toise_status toise_descend(toise_context *context, toise_descent *descent,
                                     const toise_descent_step *step);

/* The running mean of the flat map's parameters, followed by that of the objective's. */
TOISE_API const float *toise_descent_mean(const toise_descent *descent);

#endif
