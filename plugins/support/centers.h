/* The stage of centroid and kmeans: a row takes the class of its nearest centre. */
#ifndef SUPPORT_CENTERS_H
#define SUPPORT_CENTERS_H

#include "support/nearest.h"

typedef struct {
    nearest points;
    toise_matrix shares;
} centers;

/* `shares` has each class's share of each centre. With NULL, centre i stands for class i. */
toise_status add_centers_stage(toise_context *context, toise_fitting *fitting, toise_matrix points,
                               const toise_matrix *shares);

/* The slots. The neighbors of a row are centres. */
toise_status centers_open(void *stage, toise_context *context, toise_opening *opening);
toise_status centers_predict(const void *stage, toise_context *context, toise_query *query);
toise_status centers_neighbors(const void *stage, toise_context *context, toise_query *query);

#define CENTERS_SLOTS                                                                              \
    .stage_size = sizeof(centers), .open = centers_open, .predict = centers_predict,               \
    .neighbors = centers_neighbors

#endif
