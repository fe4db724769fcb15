/* Files of relevance judgements. */
#ifndef TOISE_JUDGEMENTS_H
#define TOISE_JUDGEMENTS_H

#include <toise/retrieval.h>

/* Reads lines of a query, a document and a grade, as in BEIR, or TREC's four columns. Without a
 * grade, a line says that the document is relevant. Rows are named by their ids, or else by their
 * numbers from 1. If `documents` is NULL, they are the rows that `model` searches. The result is in
 * scratch. */
TOISE_API toise_status toise_load_judgements(toise_context *context, const char *path,
                                             const toise_data *queries, const toise_data *documents,
                                             const toise_model *model,
                                             toise_judgements *judgements);

#endif
