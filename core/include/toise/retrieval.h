/* Search with two sides: queries, the documents that they look for, and judgements of relevance.
 *
 * One data set holds all three: see `document_count` in <toise/data.h>. A model that is fitted on
 * it finds only documents. Its inputs, its transform and its components are those of the queries.
 * toise_distance takes a query and then a document, toise_model_with_rows adds documents, and
 * toise_transform_data maps each row of such a data set by its own side. */
#ifndef TOISE_RETRIEVAL_H
#define TOISE_RETRIEVAL_H

#include <toise/learner.h>

typedef struct {
    int64_t count;
    const int64_t *rows; /* Judgement i is of query rows[2 i] and document rows[2 i + 1], from 0. */
    const double *grades; /* A grade above 0 is relevant. NULL is 1 for all. */
} toise_judgements;

/* Checks judgements of so many queries and documents, and gives the relevant ones, in scratch. They
 * are sorted by query and then document, and one that is repeated keeps its highest grade. */
TOISE_INTERNAL toise_status toise_relevant_judgements(toise_context *context,
                                                      toise_judgements given, int64_t queries,
                                                      int64_t documents,
                                                      toise_judgements *relevant);

/* Joins the rows of two data sets, whose columns are matched by position, unless both have the same
 * names. The relevant judgements become the `similar` pairs, sorted by query and then document;
 * one that is repeated keeps its highest grade. Queries with no relevant document are left out,
 * with a warning, and the report counts them as `unjudged_queries`. */
TOISE_API toise_status toise_data_retrieval(toise_context *context, const toise_data *documents,
                                            const toise_data *queries, toise_judgements judgements,
                                            toise_data **data);

/* If the data's `similar` pairs are each of a query and its document, replaces the data by a data
 * set of documents and queries, held in scratch. Matches between rows of one kind, such as
 * duplicates, are left as they are. The new data have no `grades`, which tells a learner that
 * one map should serve both sides. toise_fit does this itself, for a learner that keeps rows. */
TOISE_API toise_status toise_find_sides(toise_context *context, const toise_data **data);

/* For `fit`: adds the stages of `queries` for the queries, and those of `documents` for the
 * documents. NULL leaves that side's rows as they are. Both sides must come out equally wide, and
 * the stages before and after serve both. */
TOISE_API toise_status toise_add_sides(toise_context *context, toise_fitting *fitting,
                                       const toise_model *queries, const toise_model *documents);

/* The model that maps documents into the space where this one searches, and keeps no rows. If the
 * model has only one side, it is that model itself. */
TOISE_API toise_status toise_model_documents(toise_context *context, const toise_model *model,
                                             toise_model **documents);

/* How many rows the model searches among. Their positions are those that toise_neighbors gives. */
TOISE_API int64_t toise_model_row_count(const toise_model *model);

/* Whether documents have a map, or names of columns, other than the queries'. */
TOISE_API bool toise_model_has_sides(const toise_model *model);

#endif
