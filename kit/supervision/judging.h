/* Judging a model by pairs and triplets that it has not seen. */
#ifndef SUPERVISION_JUDGING_H
#define SUPERVISION_JUDGING_H

#include <toise/model.h>

/* ---- folds.c ---- */

/* Whether the data are to be judged by their pairs or triplets, and not by labels or targets. */
bool is_judged_by_tuples(const toise_data *data);

/* The queries, or else the similar pairs or the triplets: the most folds that they allow. */
int64_t tuple_count(const toise_data *data);

/* Cuts the queries, or else the pairs and triplets, into folds, with related ones together. Each
 * side has all the rows that are searched. Both are held in scratch. */
toise_status fold_tuples(toise_context *context, const toise_data *data, int64_t folds,
                         int64_t fold, uint64_t seed, toise_data **training, toise_data **test);

/* For a calibration: holds out one in so many pairs, whether or not they are related to others. */
toise_status hold_out_pairs(toise_context *context, const toise_data *data, int64_t one_in,
                            uint64_t seed, toise_data **training, toise_data **test);

/* ---- related.c ---- */

/* The fold of each of `count` tuples of `width` rows, in scratch. Tuples that share one of their
 * first two rows are in one fold, up to `most` of them. */
toise_status deal_tuples(toise_context *context, int64_t row_count, int64_t count, int64_t width,
                         const int64_t *tuples, int64_t folds, int64_t most, uint64_t seed,
                         const int64_t **fold_of);

/* ---- lookalikes.c ---- */

/* Writes for each of these rows another of them that is nearly a copy, or else the row itself. With
 * `by_topic` it is enough that each is the other's nearest, as passages of one article often are.
 */
toise_status find_lookalikes(toise_context *context, const toise_data *data, int64_t count,
                             const int64_t *rows, bool by_topic, int64_t *lookalikes);

/* ---- distances.c ---- */

toise_status pair_distances(toise_context *context, const toise_model *model,
                            const toise_data *data, toise_pairs pairs, double *distances);

/* Pairs the first row of each similar pair with the second of one of `all`, as a query with a
 * document that is not its own. */
void draw_mismatched(toise_pairs similar, toise_pairs all, int64_t row_count, int64_t *to);

/* The distances of similar pairs, and then those of the others. */
typedef struct {
    int64_t similar;
    int64_t count;
    double *distances;
} judged_pairs;

/* In scratch. Without dissimilar pairs, as many random ones as there are similar ones stand in. */
toise_status judge_pairs(toise_context *context, const toise_model *model, const toise_data *data,
                         judged_pairs *judged);

/* ---- match.c ---- */

/* The share of the pairs that a logistic curve of their distance puts on the right side. */
toise_status match_accuracy(toise_context *context, const judged_pairs *pairs, double *accuracy);

#endif
