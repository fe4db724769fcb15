/* A generator gives each training row its virtual point. A learner or an objective calls it,
 * through toise_generator_points. */
#ifndef TOISE_GENERATOR_H
#define TOISE_GENERATOR_H

#include <toise/data.h>
#include <toise/part.h>
#include <toise/random.h>

enum {
    /* A row's point depends only on its label and the number of classes, and more classes only
     * add columns of zeros to it. Online learning needs this. */
    TOISE_BY_LABEL = 1,
};

typedef struct {
    size_t size;
    const toise_data *data; /* It has labels, and no missing value. */
    toise_array *points;    /* Out: a new array with a row for each of the data's. The caller
                               releases it, even after a failure. */
} toise_generation;

typedef struct {
    TOISE_PLUGIN_FIELDS;
    /* Any randomness comes from toise_stream. */
    toise_status (*points)(const void *self, toise_context *context, toise_generation *generation);
} toise_generator;

#define TOISE_GENERATOR(name, ...) TOISE_EXPORT(toise_generator, "generator", #name, __VA_ARGS__)

/* Calls the slot with a stream made from `seed`, and checks that the points are finite. */
TOISE_API toise_status toise_generator_points(toise_context *context, const toise_part *generator,
                                              const toise_data *data, uint64_t seed,
                                              toise_array **points);

#endif
