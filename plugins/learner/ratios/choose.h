/* Finds the pairs of columns that rise and fall together. No label or target is read. */
#ifndef RATIOS_CHOOSE_H
#define RATIOS_CHOOSE_H

#include <toise/learner.h>

/* Two columns, a and b. It is a row of the model's matrix, so all its fields are doubles. */
typedef struct {
    double first;      /* The position of a... */
    double second;     /* ...and of b. */
    double slope;      /* The difference is a - slope b. It is negative if b falls as a rises. */
    double first_size; /* The magnitudes that a and b seldom exceed. */
    double second_size;
    double spread; /* Of a. */
} column_pair;

enum { PAIR_FIELDS = sizeof(column_pair) / sizeof(double) };

/* Makes, in scratch, a row for each of at most `most` pairs, and of at most `per_column` times as
 * many as there are columns of numbers. The most strongly correlated pair is the first. */
toise_status choose_pairs(toise_context *context, const toise_data *data, double most,
                          double per_column, toise_matrix *pairs);

#endif
