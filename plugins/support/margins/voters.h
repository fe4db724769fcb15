/* The slots of a stage that lets its k nearest training rows vote, under a distance of its own. */
#ifndef SUPPORT_VOTERS_H
#define SUPPORT_VOTERS_H

#include "support/vote.h"

/* For each query, the k nearest rows so far and their squared distances, nearest first. */
typedef struct {
    int64_t k;
    int64_t *rows;
    double *distances2;
} ranking;

/* Takes a row in, if it is among the query's k nearest. Ties go to the lower row. */
void ranking_offer(const ranking *best, int64_t query, int64_t row, double distance2);

/* The stage's struct starts with this. */
typedef struct {
    /* Offers at least the k nearest rows of each row of `x`. */
    toise_status (*search)(const void *stage, toise_context *context, toise_matrix x,
                           const ranking *best);
    toise_matrix rows;
    electorate electorate;
} voters;

/* Puts in the state of a stage the training rows, as it wants them kept, their labels and k. */
toise_status voters_save(toise_context *context, toise_map *state, const toise_data *data,
                         toise_matrix rows, int64_t k);

/* Reads and checks those. */
toise_status voters_open(toise_context *context, const toise_opening *opening, int64_t width,
                         voters *self);

/* The slots. */
toise_status voters_predict(const void *stage, toise_context *context, toise_query *query);
toise_status voters_neighbors(const void *stage, toise_context *context, toise_query *query);

#endif
