/* What the codes are learned from: the rows' virtual points, and the folds that hide them. */
#ifndef ENCODE_OUTCOMES_H
#define ENCODE_OUTCOMES_H

#include <toise/learner.h>

/* Means are cheap, so they get twice the folds of a regression on text. */
enum { TEXT_FOLDS = 5, FOLDS = 2 * TEXT_FOLDS };

/* The rows, sorted into blocks. */
typedef struct {
    int64_t count;
    int64_t *starts; /* Where each block starts in `rows`; one more entry ends the last. */
    int64_t *rows;
} partition;

typedef struct {
    const toise_data *data;
    partition units; /* The groups, or else each row with its copies. */
    partition folds; /* No unit is split. */
    int32_t *fold_of;
    bool reserves;
    double unit; /* The median weight of a row with its copies. */
} outcomes;

/* How many typical rows this one counts as, whatever the unit of the weights. */
static inline double weight_of(const outcomes *self, int64_t row)
{
    return toise_row_weight(self->data, row) / self->unit;
}

/* Whether the row's outcome stays out of the means that any training row gets. */
static inline bool is_reserved(const outcomes *self, int64_t row)
{
    return self->reserves && self->fold_of[row] % TEXT_FOLDS == TEXT_FOLDS - 1;
}

/* Whether the row's outcome goes into the codes of a fold, or with FOLDS into those of queries. */
static inline bool teaches(const outcomes *self, int32_t fold, int64_t row)
{
    return fold == FOLDS || (self->fold_of[row] != fold && !is_reserved(self, row));
}

/* Everything is in scratch. */
toise_status deal_rows(toise_context *context, const toise_data *data, bool reserves,
                       outcomes *self);

/* Each row's virtual point, in scratch, with at most `most` coordinates and a mean of 0. It is the
 * standardised target, or a point for the class. Without either it has no coordinates, and nor has
 * it beside pairs or triplets: two rows of a level would each have the other's outcome in their
 * codes, and so give away whether they match. */
toise_status virtual_points(toise_context *context, const toise_data *data, int64_t most,
                            toise_matrix *points);

#endif
