/* Models that map queries and documents differently. */
#ifndef MODEL_SIDES_H
#define MODEL_SIDES_H

#include "model/model.h"

/* The slots of the stage that holds the documents' map. */
extern const toise_learner sides_slots;

/* Whether any stage is one of those. */
bool has_document_map(const toise_model *model);

/* toise_model_documents, for rows with these columns. It is held in scratch. */
toise_status map_of_documents(toise_context *context, const toise_model *model,
                              const model_origin *origin, toise_model **documents);

/* toise_transform_data, for documents and queries through such a model. */
toise_status transform_sides(toise_context *context, const toise_model *model,
                             const toise_data *data, toise_data **embedded);

#endif
