/* Turns a predicted point into a score for each class, by its distance to the class's nearest
 * prototype: one of the generator's points. Unit vectors need none, as they predict scores.
 *
 * A stage's state holds the `prototypes` in order of class, their `prototype_labels`, and
 * `prototype_spacing`. */
#ifndef KERNEL_RIDGE_DECODER_H
#define KERNEL_RIDGE_DECODER_H

#include <toise/data.h>

typedef struct {
    toise_matrix prototypes; /* No data for unit vectors. */
    const double *labels;
    double
        spacing; /* The mean squared distance from a prototype to the nearest of another class. */
    /* While fitting: the one set of copies that has each prototype, or -1 if several have it or its
     * class has no other. */
    const int64_t *owners;
} decoder;

static inline bool has_prototypes(const decoder *self)
{
    return self->prototypes.data != NULL;
}

/* In scratch, from each row's point and its set of copies. */
toise_status make_decoder(toise_context *context, const toise_data *data, const int64_t *sets,
                          toise_matrix points, decoder *made);

/* Writes scores that are positive and sum to 1. For training rows give their `sets`: a row's own
 * prototype, which would give its label away, is then skipped. */
toise_status decode(toise_context *context, const decoder *self, toise_matrix points,
                    const int64_t *sets, toise_matrix scores);

toise_status save_decoder(toise_context *context, const decoder *self, toise_map *state);
toise_status open_decoder(toise_context *context, const toise_map *state, int64_t class_count,
                          decoder *self);

#endif
