/* A gallery: the rows that a stage searches, exactly and by Euclidean distance.
 *
 * Many rows of floats stay floats, in memory and in the model's file. A gallery opens without any
 * preparation, and builds search trees only once it has had the queries that pay for them. Added
 * rows go in blocks of their own, so the new stage shares the others with the old.
 *
 * If the state has a TOISE_SPACE, the distance is that manifold's, and "rows" is a plain array. */
#ifndef TOISE_KIT_GALLERY_H
#define TOISE_KIT_GALLERY_H

#include <toise/learner.h>

typedef struct toise_gallery toise_gallery;

/* Puts the rows of a fit's data, of any storage, in a stage's state. Many rows that a model has
 * made of float32 vectors are rounded to floats, and so are the queries and the rows added later.
 */
TOISE_API toise_status toise_gallery_save(toise_context *context, toise_map *state,
                                          const toise_data *data);

/* The slots, for a stage of one pointer. Its learner needs the flag TOISE_READS_BLOCKS. */
TOISE_API toise_status toise_gallery_open(void *stage, toise_context *context,
                                          toise_opening *opening);
TOISE_API toise_status toise_gallery_neighbors(const void *stage, toise_context *context,
                                               toise_query *query);
TOISE_API toise_status toise_gallery_add_rows(const void *stage, toise_context *context,
                                              toise_addition *addition);

#define TOISE_GALLERY_SLOTS                                                                        \
    .stage_size = sizeof(toise_gallery *), .open = toise_gallery_open,                             \
    .neighbors = toise_gallery_neighbors, .add_rows = toise_gallery_add_rows

#endif
