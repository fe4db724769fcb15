/* What a model can say beside a bare prediction: how sure it is, and why. */
#ifndef TOISE_ANSWERS_H
#define TOISE_ANSWERS_H

#include <toise/model.h>

/* What is most unusual about a row. */
typedef struct {
    const char *column; /* Its name in the training file. Column 3 is "x3" if it has none. */
    const char *cause;  /* "range", "gap", "category", "text" or "combination". */
} toise_oddity;

/* For each row, the share of left-out training rows that are less unusual. `oddities` is NULL, or
 * gets one for each row, whose strings last until scratch is rewound or the model is freed. */
TOISE_API toise_status toise_novelty(toise_context *context, const toise_model *model,
                                     toise_matrix x, double *novelty, toise_oddity *oddities);

/* Writes for each row a lower and an upper bound, between which its target lies with the chance
 * `level`. It fails if the model kept no left-out errors, or too few for that level. */
TOISE_API toise_status toise_interval(toise_context *context, const toise_model *model,
                                      toise_matrix x, double level, toise_matrix bounds);

/* The names of the training file's columns that the model reads, in their order. A category is one
 * column, whatever its indicators. Column 3 is "x3" if it has no name. */
TOISE_API toise_status toise_model_columns(toise_context *context, const toise_model *model,
                                           toise_list **names);

/* For each row, how far each of those columns moved its prediction, and last the baseline: Shapley
 * values, which add up to the prediction, or to the predicted class's probability. */
TOISE_API toise_status toise_contributions(toise_context *context, const toise_model *model,
                                           toise_matrix x, toise_matrix contributions);

/* What the fit predicted for training rows that it had left out, or NULL if it left none out.
 * docs/answers.md lists the keys. Single rows are in it only if the model holds rows. */
TOISE_API const toise_map *toise_model_validation(const toise_model *model);

/* Warns of each column that alone gives the data's labels or targets away. A fit does so itself,
 * unless it is one of many, as in a cross-validation. */
TOISE_API toise_status toise_warn_of_leaks(toise_context *context, const toise_data *data);

#endif
