/* Stages that predict from the nearest training rows, or from the nearest centre. */
#ifndef TOISE_KIT_VOTING_H
#define TOISE_KIT_VOTING_H

#include <toise/learner.h>
#include <toise/manifold.h>
#include <toise/neighbors.h>

/* A search for the k nearest of each row of `x`, with room in scratch for its results. */
TOISE_API toise_status toise_lookup_new(toise_context *context, toise_matrix x, int64_t k,
                                        toise_lookup *lookup);

/* toise_index_search among some rows, whose index is built by the first search and left in `kept`,
 * for its owner to release. So a model that nobody searches never pays for it. Threads may
 * share `kept`, which starts as NULL. */
TOISE_API toise_status toise_search_rows(toise_context *context, const toise_array *rows,
                                         toise_index **kept, const toise_lookup *lookup);

/* Refuses k above the number of rows. */
TOISE_API toise_status toise_require_voters(toise_context *context, int64_t k, int64_t count);

/* ---- The vote of the k nearest training rows ----
 *
 * Rows tied at the k-th distance share what is left of the vote, so the order of the rows decides
 * nothing. A tied vote goes to the class with the nearest member, then to the larger class. With
 * targets, the answer is their mean under the same weights. The data's weights count as copies
 * of their rows. */

typedef struct toise_voters toise_voters;

/* Puts in a stage's state the training rows, as it wants them kept, and their labels or targets.
 * If `rows` has only its shape, they are the data's own, in a gallery (<toise/kit/gallery.h>) or
 * sparse. `weighted` weighs a vote by the inverse of its distance; rows at distance 0 then decide
 * alone. */
TOISE_API toise_status toise_voters_save(toise_context *context, toise_map *state,
                                         const toise_data *data, toise_matrix rows, int64_t k,
                                         bool weighted);

/* A distance of the stage's own: offers at least the k nearest rows of each of `best->queries` to
 * toise_lookup_offer. */
typedef toise_status (*toise_voter_search)(const void *stage, toise_context *context,
                                           const toise_lookup *best);

/* Takes a row in, if it is among the query's k nearest so far. Ties go to the lower row. */
TOISE_API void toise_lookup_offer(const toise_lookup *best, int64_t query, int64_t row,
                                  double distance2);

/* Reads and checks that state, whose "rows" have `width` columns. The voters become the stage's
 * cache. Without a `search` the distance is Euclidean, or that of the state's TOISE_SPACE. */
TOISE_API toise_status toise_voters_open(toise_context *context, toise_opening *opening,
                                         int64_t width, toise_voter_search search,
                                         const toise_voters **voters);

/* The slots, for a stage whose struct starts with the pointer to its voters. */
TOISE_API toise_status toise_voters_predict(const void *stage, toise_context *context,
                                            toise_query *query);
TOISE_API toise_status toise_voters_predict_numbers(const void *stage, toise_context *context,
                                                    toise_query *query);
/* From the k votes, and one more that the classes share by size. The winner stays first. */
TOISE_API toise_status toise_voters_probabilities(const void *stage, toise_context *context,
                                                  toise_query *query);
TOISE_API toise_status toise_voters_neighbors(const void *stage, toise_context *context,
                                              toise_query *query);

/* The slot `add_rows`, for a stage that keeps its rows as they enter it. */
TOISE_API toise_status toise_voters_add_rows(const void *stage, toise_context *context,
                                             toise_addition *addition);

#define TOISE_VOTERS_SLOTS                                                                         \
    .predict = toise_voters_predict, .neighbors = toise_voters_neighbors,                          \
    .predict_numbers = toise_voters_predict_numbers, .probabilities = toise_voters_probabilities

/* ---- The stage of centroid and kmeans: a row takes the class of its nearest centre ---- */

/* `shares` has each class's share of each centre. With NULL, centre i stands for class i. */
TOISE_API toise_status toise_add_centers_stage(toise_context *context, toise_fitting *fitting,
                                               toise_matrix points, const toise_matrix *shares);

/* The same under the distance of a space, unless that is NULL. A centre is a row of entries. */
TOISE_API toise_status toise_add_centers_in(toise_context *context, toise_fitting *fitting,
                                            const toise_space *space, toise_matrix points,
                                            const toise_matrix *shares);

/* The slots, for a stage of one pointer. The neighbors of a row are centres. */
TOISE_API toise_status toise_centers_open(void *stage, toise_context *context,
                                          toise_opening *opening);
TOISE_API toise_status toise_centers_predict(const void *stage, toise_context *context,
                                             toise_query *query);
TOISE_API toise_status toise_centers_neighbors(const void *stage, toise_context *context,
                                               toise_query *query);

#define TOISE_CENTERS_SLOTS                                                                        \
    .stage_size = sizeof(void *), .open = toise_centers_open, .predict = toise_centers_predict,    \
    .neighbors = toise_centers_neighbors

#endif
