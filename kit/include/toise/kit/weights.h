/* Tools for learners that take the rows' weights. None of the weights may be 0, and none is in a
 * fit. */
#ifndef TOISE_KIT_WEIGHTS_H
#define TOISE_KIT_WEIGHTS_H

#include <toise/kit/copies.h>
#include <toise/learner.h>

/* The slot `arrange` for a learner that draws random numbers, or that leaves rows out. It gives one
 * form to data that differ only in whether they have copies or weights:
 *
 * - Copies with the same outcome and time become one row, with the sum of their weights.
 * - Rows that are equal by chance stay separate, and a whole weight there is split into rows.
 * - If the weights then differ, the rows are sorted by their hashes, unless they have times.
 *
 * Data stay as they are if they have pairs or triplets, or no weights and few copies. */
TOISE_API toise_status toise_merge_copies(const void *self, toise_context *context,
                                          toise_arrangement *rows);

/* The same for a learner to which only the ratios of weights matter: equal ones are dropped. */
TOISE_API toise_status toise_merge_relative(const void *self, toise_context *context,
                                            toise_arrangement *rows);

/* Whether every weight is a whole number, and so could be a count of copies. */
TOISE_INTERNAL bool toise_weights_are_counts(const toise_data *data);

/* The total weight of each set of copies, in scratch. */
TOISE_API toise_status toise_weigh_copies(toise_context *context, const toise_data *data,
                                          const toise_copies *copies, double **weights);

/* A geometric mean, which neither a few very heavy rows nor many negligible ones move far. */
TOISE_API toise_status toise_typical_weight(toise_context *context, int64_t count,
                                            const double *weights, double *typical);

/* For a method that cannot weigh rows: lists each row about weight / unit times, and at most `most`
 * times. Returns the length of the list. With `rows` NULL it only counts. */
TOISE_API int64_t toise_repeat_by_weight(int64_t count, const double *weights, double unit,
                                         double most, int64_t *rows);

/* These rows without their weights, held in scratch. */
TOISE_API toise_status toise_unweighted_rows(toise_context *context, const toise_data *data,
                                             int64_t count, const int64_t *rows,
                                             const toise_data **subset);

/* Replaces weighted rows by copies in about the same proportions, and exactly so for small counts.
 * `originals` has the given row for each new one. Both are in scratch. */
TOISE_API toise_status toise_weights_to_copies(toise_context *context, const toise_data **data,
                                               int64_t **originals);

#endif
