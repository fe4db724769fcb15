/* Which rows each network learns from, and which judge it. */
#ifndef NETWORK_FOLDS_H
#define NETWORK_FOLDS_H

#include <toise/data.h>

typedef struct {
    int64_t count;
    int64_t *rows;   /* All the rows, fold after fold, and in a random order within each. */
    int64_t *starts; /* Where each fold starts among them; one more entry ends the last. */
} fold_rows;

/* At most `count` folds and at least two, in scratch. Groups and copies stay together. */
toise_status draw_folds(toise_context *context, const toise_data *data, int64_t count,
                        fold_rows *folds);

/* Draws `count` rows in proportion to their weights and in a random order, from outside one fold,
 * or with -1 from all. With equal weights, no row comes twice before all have come once. */
void draw_rows(toise_context *context, const toise_data *data, const fold_rows *folds,
               int64_t without, int64_t count, int64_t *drawn);

#endif
