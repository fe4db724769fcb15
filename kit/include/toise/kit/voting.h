#ifndef TOISE_KIT_VOTING_H
#define TOISE_KIT_VOTING_H

#include <toise/learner.h>
#include <toise/model.h>
#include <toise/neighbors.h>

/* The vote of the nearest training rows, for stages that find them in any way. */

typedef struct {
    int64_t count; /* Of training rows. */
    int64_t class_count;
    int64_t k;
    bool weighted;         /* By the inverse of the distance. */
    const double *labels;  /* Each row's class. */
    const double *origins; /* Each row's position in the user's data, if some were dropped. */
} toise_vote;

/* Refuses k above the number of rows. */
TOISE_API toise_status toise_require_voters(toise_context *context, int64_t k, int64_t count);

/* Puts the labels, k and the weighting in a stage's state. Refuses k above the number of rows. */
TOISE_API toise_status toise_vote_save(toise_context *context, const toise_data *data, int64_t k,
                                       bool weighted, toise_map *state);

/* Reads and checks those, for `count` training rows. */
TOISE_API toise_status toise_vote_open(toise_context *context, const toise_opening *opening,
                                       int64_t count, toise_vote *self);

/* Answers a `predict` query, given the self->k nearest rows of each row, nearest first. A tie goes
 * to the class with the nearest member. Rows at distance 0 decide a weighted vote. */
TOISE_API toise_status toise_vote_predict(toise_context *context, const toise_vote *self,
                                          const int64_t *rows, const double *distances2,
                                          toise_query *query);

/* Starts a `neighbors` query: refuses a k above `count`, as that slot must. */
TOISE_API toise_status toise_require_neighbors(toise_context *context, int64_t count,
                                               toise_query *query);

/* Ends a `neighbors` query whose `rows` and squared `distances` are filled. */
TOISE_API void toise_vote_neighbors(const toise_context *context, const toise_vote *self,
                                    toise_query *query);

/* A stage's Euclidean search among rows of its state. */

typedef struct {
    toise_index *index;
    int64_t count;
} toise_nearest;

/* Indexes the array under `key`, and makes the index the stage's cache. */
TOISE_API toise_status toise_nearest_open(toise_context *context, toise_opening *opening,
                                          const char *key, toise_nearest *self);

/* A search for the k nearest of each row of `x`, with room in scratch for its results. */
TOISE_API toise_status toise_lookup_new(toise_context *context, toise_matrix x, int64_t k,
                                        toise_lookup *lookup);

/* Finds the k nearest of each row of `x`, in scratch. */
TOISE_API toise_status toise_nearest_find(toise_context *context, const toise_nearest *self,
                                          toise_matrix x, int64_t k, toise_lookup *found);

/* Fills the `rows` and the squared `distances` of a `neighbors` query. */
TOISE_API toise_status toise_nearest_list(toise_context *context, const toise_nearest *self,
                                          toise_query *query);

/* The stage of centroid and kmeans: a row takes the class of its nearest centre. */

typedef struct {
    toise_nearest points;
    toise_matrix shares;
} toise_centers;

/* `shares` has each class's share of each centre. With NULL, centre i stands for class i. */
TOISE_API toise_status toise_add_centers_stage(toise_context *context, toise_fitting *fitting,
                                               toise_matrix points, const toise_matrix *shares);

/* The slots. The neighbors of a row are centres. */
TOISE_API toise_status toise_centers_open(void *stage, toise_context *context,
                                          toise_opening *opening);
TOISE_API toise_status toise_centers_predict(const void *stage, toise_context *context,
                                             toise_query *query);
TOISE_API toise_status toise_centers_neighbors(const void *stage, toise_context *context,
                                               toise_query *query);

#define TOISE_CENTERS_SLOTS                                                                        \
    .stage_size = sizeof(toise_centers), .open = toise_centers_open,                               \
    .predict = toise_centers_predict, .neighbors = toise_centers_neighbors

/* The slots of a stage that lets its k nearest training rows vote, under a distance of its own. */

/* For each query, the k nearest rows so far and their squared distances, nearest first. */
typedef struct {
    int64_t k;
    int64_t *rows;
    double *distances2;
} toise_ranking;

/* Takes a row in, if it is among the query's k nearest. Ties go to the lower row. */
TOISE_API void toise_ranking_offer(const toise_ranking *best, int64_t query, int64_t row,
                                   double distance2);

/* The stage's struct starts with this. */
typedef struct {
    /* Offers at least the k nearest rows of each row of `x`. */
    toise_status (*search)(const void *stage, toise_context *context, toise_matrix x,
                           const toise_ranking *best);
    toise_matrix rows;
    toise_vote vote;
} toise_voters;

/* Puts in the state of a stage the training rows, as it wants them kept, their labels and k. */
TOISE_API toise_status toise_voters_save(toise_context *context, toise_map *state,
                                         const toise_data *data, toise_matrix rows, int64_t k);

/* Reads and checks those. */
TOISE_API toise_status toise_voters_open(toise_context *context, const toise_opening *opening,
                                         int64_t width, toise_voters *self);

/* The slots. */
TOISE_API toise_status toise_voters_predict(const void *stage, toise_context *context,
                                            toise_query *query);
TOISE_API toise_status toise_voters_neighbors(const void *stage, toise_context *context,
                                              toise_query *query);

/* A model fitted on some of the user's rows still names its neighbours by the user's numbers. */

/* `*model` was fitted on these rows of a larger set. If its last stage is a vote (vote.h), it is
 * replaced by one, held in scratch, whose neighbours are rows of that set. */
TOISE_API toise_status toise_restore_origins(toise_context *context, int64_t count,
                                             const int64_t *rows, toise_model **model);

#endif
