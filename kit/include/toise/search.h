/* Models for search: exporting their map, adding rows, matching rows, and judging them on classes
 * that they have not seen. */
#ifndef TOISE_SEARCH_H
#define TOISE_SEARCH_H

#include <toise/model.h>
#include <toise/splits.h>

/* ---- For a vector index ---- */

/* Saves what toise_model_affine gives as the arrays `L`, `b` and `normalize` of a .npz, whatever
 * its name. */
TOISE_API toise_status toise_model_export(toise_context *context, const toise_model *model,
                                          const char *path);

/* ---- Whether two rows match ---- */

/* A copy of the model that gives toise_same, fitted to its distances between the data's pairs. If
 * no pair is dissimilar, as many random ones stand in. Pairs that the model was fitted on make it
 * too sure; `contrastive`, `triplet` and `auto` set some aside, and need no such call. */
TOISE_API toise_status toise_model_calibrate(toise_context *context, const toise_model *model,
                                             const toise_data *data, toise_model **calibrated);

TOISE_API bool toise_model_is_calibrated(const toise_model *model);

/* The probability that row i of a and row i of b match, for each i. It holds where matches are as
 * common as among the pairs that calibrated the model. */
TOISE_API toise_status toise_same(toise_context *context, const toise_model *model, toise_matrix a,
                                  toise_matrix b, double *probabilities);

/* Scores a model on the data's pairs or triplets, by one of these measures:
 * - `ndcg`, `mrr`, `map` and `recall`: each first row is a query for its second, among the data's
 *   documents, or else among all rows that are not only queries;
 * - `auc`: the chance that a similar pair is nearer than a dissimilar, or else a random, one;
 * - `accuracy`: the share of those pairs that a logistic curve of their distance gets right.
 * On triplets, the last two are the share that the distance orders rightly. */
TOISE_API toise_status toise_score_pairs(toise_context *context, const toise_part *measure,
                                         const toise_model *model, const toise_data *data,
                                         double *score);

/* ---- Unseen classes ---- */

/* Scores the model's distance on rows of other classes, by searching them among each other: each
 * tenth is scored under a `classifier`, or knn for NULL, that is fitted on the other nine. */
TOISE_INTERNAL toise_status toise_score_unseen(toise_context *context, const toise_part *measure,
                                               const toise_model *model,
                                               const toise_part *classifier, const toise_data *data,
                                               double *score);

#endif
