/* Euclidean distances in tiles, and exact neighbour search. */
#ifndef TOISE_NEIGHBORS_H
#define TOISE_NEIGHBORS_H

#include <toise/matrix.h>

/* Writes |a_i - b_j|^2 at row i and column j. Never negative, and accurate however far the rows lie
 * from the origin. */
TOISE_API toise_status toise_distance_tile(toise_context *context, toise_matrix a, toise_matrix b,
                                           toise_matrix distances2);

/* An object that finds neighbours among fixed rows. Many threads may search it at once. */
typedef struct toise_index toise_index;

/* Retains the rows, which are finite. */
TOISE_API toise_status toise_index_new(toise_context *context, const toise_array *rows,
                                       toise_index **index);

typedef struct {
    size_t size;
    toise_matrix queries;
    int64_t k;
    /* Optional, both or neither: a row is no neighbour of a query with the same tag. Tag rows with
     * their numbers to leave each out of its own search, or with their groups or classes. */
    const int32_t *query_tags;
    const int32_t *row_tags;
    /* Out: k for each query, in order of distance and then of row. Where there are fewer than k,
     * the rest are -1 and infinity. */
    int64_t *rows;
    double *distances2;
} toise_lookup;

TOISE_API toise_status toise_index_search(toise_context *context, const toise_index *index,
                                          const toise_lookup *lookup);

#endif
