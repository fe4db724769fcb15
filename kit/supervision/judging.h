/* Judging a model by pairs and triplets that it has not seen. */
#ifndef SUPERVISION_JUDGING_H
#define SUPERVISION_JUDGING_H

#include <toise/model.h>

/* ---- folds.c ---- */

/* Whether the data are to be judged by their pairs or triplets, and not by labels or targets. */
bool is_judged_by_tuples(const toise_data *data);

/* The similar pairs, or the triplets if those are more: the most folds that they allow. */
int64_t tuple_count(const toise_data *data);

/* Cuts the pairs and triplets into folds. The training side keeps every row, and the test side
 * those that its pairs and triplets name. Both are held in scratch. */
toise_status fold_tuples(toise_context *context, const toise_data *data, int64_t folds,
                         int64_t fold, uint64_t seed, toise_data **training, toise_data **test);

/* ---- distances.c ---- */

toise_status pair_distances(toise_context *context, const toise_model *model,
                            const toise_data *data, toise_pairs pairs, double *distances);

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
