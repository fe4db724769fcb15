/* The contrastive objective. With s_ij the cosine of rows i and j over the temperature, a row that
 * has m matches costs
 *
 *     log sum_j exp(s_ij) - (1 - uniform) log sum_matches exp(s_ij)
 *                         - uniform (mean_matches s_ij + log m),
 *
 * where j is any row that is known to match it or to differ. `uniform = 0` is the log of NCA's
 * share (Goldberger et al., 2004), and 1 is supervised contrastive learning (Khosla et al., 2020).
 * With one match a row, both are InfoNCE (van den Oord et al., 2018).
 *
 * Among documents and queries, only a query has a cost, and j is any document. */
#ifndef CONTRASTIVE_H
#define CONTRASTIVE_H

#include <toise/kit/supervision.h>
#include <toise/objective.h>

typedef struct {
    double temperature;
    double uniform;
    bool single;
} contrastive;

/* How many first rows are searched: the documents, or all. */
static inline int64_t searched_rows(const toise_data *data)
{
    return data->document_count > 0 ? data->document_count : data->x.rows;
}

/* Whether single precision has the range, and the n x n matrix the room, that it needs. */
bool suits_single(const contrastive *self, int64_t rows);

/* The slot `evaluate`. The binding's state is the relations. */
toise_status evaluate_single(toise_context *context, const contrastive *self,
                             toise_binding *binding);

#endif
