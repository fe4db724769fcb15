/* Taking a data set of documents and queries apart. Results are held in scratch. */
#ifndef DATA_RETRIEVAL_H
#define DATA_RETRIEVAL_H

#include <toise/retrieval.h>

/* The key, in the queries' schema, of the documents' { features =, schema = }. */
#define DOCUMENT_COLUMNS "documents"

toise_status pick_documents(toise_context *context, const toise_data *data, toise_data **documents);
toise_status pick_queries(toise_context *context, const toise_data *data, toise_data **queries);

/* toise_find_sides. If it replaces the data, `order` has the given row for each new one. */
toise_status find_sides(toise_context *context, const toise_data **data, const int64_t **order);

#endif
