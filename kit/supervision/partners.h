/* Pairs as a graph: the rows that each row is paired with. */
#ifndef SUPERVISION_PARTNERS_H
#define SUPERVISION_PARTNERS_H

#include <toise/data.h>

/* The partners of row i are rows[start[i]] to before rows[start[i + 1]]. */
typedef struct {
    int64_t *start;
    int64_t *rows;
} partners;

/* Lists, in scratch, the pairs, and those of each triplet's anchor with its row `member`. */
toise_status list_pairs(toise_context *context, int64_t rows, toise_pairs pairs,
                        toise_triplets triplets, int member, partners *graph);

/* Lists each row's similar or dissimilar partners. A triplet gives one of each. */
toise_status list_partners(toise_context *context, const toise_data *data, bool similar,
                           partners *graph);

static inline int64_t partner_count(const partners *graph, int64_t row)
{
    return graph->start[row + 1] - graph->start[row];
}

#endif
