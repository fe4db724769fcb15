/* A level's effect on a target: the mean of what the other columns leave unexplained.
 *
 * A store's plain mean also holds the sizes and the products that its few rows happened to have.
 * That can drown what the store itself adds, and no later stage can take it out again. */
#ifndef ENCODE_EFFECTS_H
#define ENCODE_EFFECTS_H

#include "levels.h"

typedef struct {
    levels found;
    double *codes;      /* For each training row: its level's effect, fitted without its fold. */
    toise_matrix table; /* In scratch, for code_levels. */
} effect;

/* `numbers` has a row for each of the other columns, and is overwritten. */
toise_status fit_effects(toise_context *context, const outcomes *known, const double *targets,
                         toise_matrix numbers, int64_t count, effect *effects);

#endif
