/* For the laws of a learner: models of a sample, and what they answer. */
#ifndef CHECK_MODELS_H
#define CHECK_MODELS_H

#include "check.h"

#include <toise/learner.h>

enum { ROWS = 45, COLUMNS = 4, CLASSES = 3, QUERIES = 7, NEIGHBORS = 2 };

/* A model, and rows with gaps between them: ones that it has not seen, or the author's own. */
typedef struct {
    const toise_data *data;
    toise_matrix queries;
    toise_model *model;
} sample;

toise_status sample_draw(toise_context *context, sample *at);
toise_status sample_fit(toise_context *context, const toise_part *learner, sample *at);

/* Fits the sample's labels or, if the learner refuses those, targets in their place. */
toise_status sample_fit_either(toise_context *context, const toise_part *learner, sample *at);

/* Whether it only learns numbers: it refuses a sample's labels, and fits its targets. */
toise_status check_refuses_labels(toise_context *context, const toise_part *learner, bool *refuses);

/* Replaces the labels of a result of check_rows by targets, if the learner only learns numbers. */
toise_status check_suit_rows(toise_context *context, const toise_part *learner,
                             const toise_data **data);

/* Fits the sample's rows with these targets in place of their labels. The model is NULL if the
 * learner takes no targets, or none with its options. */
toise_status sample_fit_targets(toise_context *context, const toise_part *learner,
                                const double *targets, sample *at);

/* What a model can be asked about rows. DISTANCE is to the sample's first training row. */
typedef enum {
    EMBEDDING,
    VOTES,
    PROBABILITIES,
    NUMBERS,
    DISTANCE,
    NEIGHBOR_ROWS,
    NEIGHBOR_DISTANCES,
    QUESTIONS
} question;

/* A row of answers for each row of `x`, or no columns if the model has no such answers. */
toise_status sample_ask(toise_context *context, const sample *at, question asked, toise_matrix x,
                        toise_matrix *answers);

/* Fails unless `model` answers every question about the queries as the sample's model does. */
toise_status sample_compare(toise_context *context, const char *what, const sample *at,
                            toise_model *model);

/* The laws of quality on rows that a model has not seen. */
toise_status check_repeated_rows(toise_context *context, const toise_part *learner);
toise_status check_shuffled_rows(toise_context *context, const toise_part *learner);

toise_status check_weights_as_copies(toise_context *context, const toise_part *learner);

#endif
