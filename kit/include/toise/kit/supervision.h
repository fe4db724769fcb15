/* Labels, pairs and triplets, read in one way: which rows match, and which rows to learn from
 * together. Similar pairs and triplets, where a data set has them, take the place of its labels. */
#ifndef TOISE_KIT_SUPERVISION_H
#define TOISE_KIT_SUPERVISION_H

#include <toise/learner.h>

/* ---- Which rows match ---- */

/* Whether similar pairs or triplets say which rows match, in place of labels. */
static inline bool toise_has_tuples(const toise_data *data)
{
    return data->similar.count > 0 || data->triplets.count > 0;
}

enum {
    TOISE_ROWS_DIFFER = 0,
    TOISE_ROWS_MATCH = 1,   /* Classmates, a similar pair, or a triplet's anchor and nearer row. */
    TOISE_ROWS_UNKNOWN = 2, /* The row itself, or one that only shares a partner with it. */
};

typedef struct toise_relations toise_relations;

/* The result is in scratch, and borrows the data. Many threads may read it at once. */
TOISE_API toise_status toise_relations_new(toise_context *context, const toise_data *data,
                                           const toise_relations **relations);

/* Writes how each of the data's rows stands to `row`. The relation is symmetric. */
TOISE_API void toise_relations_of(const toise_relations *relations, int64_t row, int8_t *kinds);

/* ---- Batches in which rows find their matches ---- */

typedef struct toise_sampler toise_sampler;

/* The result is in scratch, and borrows the data. */
TOISE_API toise_status toise_sampler_new(toise_context *context, const toise_data *data,
                                         toise_sampler **sampler);

/* Draws at most `size` distinct `rows`, for toise_data_rows, from the context's stream; `size` is
 * at least 3. Pairs and triplets are drawn whole. If classes are so small that few classmates would
 * meet by chance, each row brings some along. Everything is drawn once before anything is again.
 * Documents come before queries. */
TOISE_API void toise_sampler_draw(toise_context *context, toise_sampler *sampler, int64_t size,
                                  int64_t *rows, int64_t *count);

/* ---- Holding queries out, of data that have a `document_count` ---- */

typedef struct {
    int64_t *folds;  /* Each query's. */
    int64_t *groups; /* For each query, the one that stands for all those related to it. */
} toise_query_folds;

/* Deals the queries into folds, in scratch, and keeps near copies together. With `new_documents` it
 * does the same for queries whose relevant documents are the same, or resemble each other. No group
 * grows beyond a fold's size, so no fold is empty if there is a query for each. */
TOISE_API toise_status toise_fold_queries(toise_context *context, const toise_data *data,
                                          int64_t folds, bool new_documents, uint64_t seed,
                                          toise_query_folds *dealt);

/* All the documents, and the queries that are `kept`, held in scratch. */
TOISE_API toise_status toise_keep_queries(toise_context *context, const toise_data *data,
                                          const bool *kept, toise_data **subset);

/* ---- For `fit` ---- */

/* Refuses a row that is paired with itself, and a pair that is both similar and dissimilar. */
TOISE_API toise_status toise_check_supervision(toise_context *context, const toise_data *data);

/* Prepares the fit's model for toise_same, if the data have similar pairs enough: fits `learner` on
 * four fifths of the pairs, with its option `calibrate` off, and calibrates that on the rest. */
TOISE_API toise_status toise_calibrate_matches(toise_context *context, const toise_part *learner,
                                               toise_fitting *fitting);

#endif
