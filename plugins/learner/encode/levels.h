/* The codes of a category: each level's mean of the virtual points, and the log of its count.
 *
 * The mean is shrunk towards 0 as in a model of random effects (Micci-Barreca, 2001). */
#ifndef ENCODE_LEVELS_H
#define ENCODE_LEVELS_H

#include "outcomes.h"

/* One cell that holds a hash, or a group of indicators. A width of 0 is no category. */
typedef struct {
    int64_t first;
    int64_t width;
} category;

/* The training rows' levels of one category, or of a pair. */
typedef struct {
    int64_t count;
    int32_t *level_of; /* For each row. */
    double *keys;      /* For each level: a hash. */
    double *weights;   /* For each level: that of its rows, by weight_of. */
    double *others;    /* For each row: the weight of its level outside its own unit. */
    double repeated;   /* The share of all weight in rows for which that is not 0. */
    double
        cutoff; /* A model keeps only the levels of more weight, so that they are not too many. */
} levels;

/* The arrays are in scratch. A gap is a level of its own. */
toise_status find_levels(toise_context *context, const outcomes *known, category first,
                         category second, levels *found);

/* Writes to `codes`, which has one column more than `points`, those of each training row without
 * its fold. The table, in scratch, has the key and the codes of each level that is kept. */
toise_status fit_levels(toise_context *context, const outcomes *known, const levels *found,
                        toise_matrix points, toise_matrix codes, toise_matrix *table);

/* Gives each level's shrunken mean of the values, over the rows that teach the fold. */
toise_status average_levels(toise_context *context, const outcomes *known, const levels *found,
                            int32_t fold, const double *values, double *means);

/* Makes a table, in scratch, from a row of codes for each level. */
toise_status tabulate_levels(toise_context *context, const levels *found, toise_matrix codes,
                             toise_matrix *table);

/* A level that the table lacks gets zeros: the mean point, and the log of a count of 1. */
void code_levels(toise_matrix table, category first, category second, toise_matrix x,
                 toise_matrix codes);

/* Gives each level a random point, so that two levels are about as far apart as their indicators
 * would be. It needs no table, so new levels are told apart too. */
void scatter_levels(category column, toise_matrix x, toise_matrix codes);

#endif
