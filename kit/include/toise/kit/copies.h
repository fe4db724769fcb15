/* Rows that are copies of each other, as after a join, an export run twice or oversampling.
 *
 * A copy gives away the outcome of its original. So whatever holds a row out to judge a model must
 * hold its copies out with it, as splits and folds do. Copies still count as that row's weight. */
#ifndef TOISE_KIT_COPIES_H
#define TOISE_KIT_COPIES_H

#include <toise/data.h>

/* The rows in sets: a row and its copies. Sets are in the order of their first rows. */
typedef struct {
    int64_t count;  /* Of sets. It is the count of rows if there are no copies. */
    int64_t *set;   /* For each row. */
    int64_t *first; /* For each set: its first row... */
    int64_t *sizes; /* ...and how many rows it has. */
} toise_copies;

/* Rows are copies if they have equal features and the same group, unless they are equal by chance.
 * That happens where the columns allow few different rows: new rows will then repeat the old ones
 * too, so each row is a set of its own. The arrays are in scratch. */
TOISE_API toise_status toise_find_copies(toise_context *context, const toise_data *data,
                                         toise_copies *copies);

/* The first row of each set, held in scratch. */
TOISE_API toise_status toise_without_copies(toise_context *context, const toise_data *data,
                                            const toise_copies *copies,
                                            const toise_data **originals);

/* For a learner that judges a row by its neighbours, of which a copy is the nearest under any map.
 * Replaces the data by one row of each set whose outcomes agree, and `z`, unless NULL, by its rows
 * for those. Both are in scratch. Data with pairs, triplets or only a few copies stay whole. */
TOISE_API toise_status toise_drop_copies(toise_context *context, const toise_data **data,
                                         toise_matrix *z);

#endif
