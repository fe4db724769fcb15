/* Turns a predicted point into a score for each class, by its distance to the class's nearest
 * prototype: one of the generator's points. Unit vectors need none, as they predict scores.
 *
 * A stage's state holds the `prototypes` in order of class, their `prototype_labels`, and
 * `prototype_spacing`. */
#ifndef TOISE_KIT_DECODER_H
#define TOISE_KIT_DECODER_H

#include <toise/data.h>

typedef struct {
    toise_matrix prototypes; /* No data for unit vectors. */
    const double *labels;
    /* The mean squared distance from a prototype to the nearest of another class. */
    double spacing;
    /* While fitting: the one set of copies that has each prototype, or -1 if several have it or its
     * class has no other. */
    const int64_t *owners;
} toise_decoder;

static inline bool toise_has_prototypes(const toise_decoder *self)
{
    return self->prototypes.data != NULL;
}

/* In scratch, from each row's point and its set of copies. */
TOISE_API toise_status toise_make_decoder(toise_context *context, const toise_data *data,
                                          const int64_t *sets, toise_matrix points,
                                          toise_decoder *made);

/* Writes scores that are positive and sum to 1. For training rows give their `sets`: a row's own
 * prototype, which would give its label away, is then skipped. */
TOISE_API toise_status toise_decode(toise_context *context, const toise_decoder *self,
                                    toise_matrix points, const int64_t *sets, toise_matrix scores);

TOISE_API toise_status toise_save_decoder(toise_context *context, const toise_decoder *self,
                                          toise_map *state);
TOISE_API toise_status toise_open_decoder(toise_context *context, const toise_map *state,
                                          int64_t class_count, toise_decoder *self);

#endif
