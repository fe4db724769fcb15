/* The stage that embeds x as k(x, landmarks) coefficients - offset: what kernel RML and kernel PCA
 * both learn. */
#ifndef SUPPORT_EXPANSION_H
#define SUPPORT_EXPANSION_H

#include <toise/learner.h>

typedef struct {
    const toise_part *kernel; /* Resolved. */
    toise_matrix landmarks;
    toise_matrix coefficients; /* A row for each landmark. */
    const double *offset;      /* Optional. */
} expansion;

/* Embeds x into z, tile by tile. */
toise_status expand(toise_context *context, const expansion *map, toise_matrix x, toise_matrix z);

/* Adds the stage, with a copy of the map. */
toise_status add_expansion(toise_context *context, toise_fitting *fitting, const expansion *map);

toise_status open_expansion(void *stage, toise_context *context, toise_opening *opening);
toise_status transform_expansion(const void *stage, toise_context *context, toise_query *query);

/* The slots of a learner that adds this stage. */
#define EXPANSION_SLOTS                                                                            \
    .stage_size = sizeof(expansion), .open = open_expansion, .transform = transform_expansion

#endif
