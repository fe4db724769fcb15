/* A kernel fills tiles of similarities between rows.
 *
 * A fit calls `resolve` before any other slot, and its model stores the options that result. Fits
 * and models then call the other slots on many tiles at once. */
#ifndef TOISE_KERNEL_H
#define TOISE_KERNEL_H

#include <toise/floats.h>
#include <toise/part.h>
#include <toise/random.h>
#include <toise/vector.h>

typedef struct {
    size_t size;
    toise_matrix a;
    toise_matrix b;        /* As wide as a. */
    toise_matrix values;   /* Out: k(a_i, b_j) at row i and column j. It may have gaps. */
    bool single_precision; /* Whether that is enough, if it is quicker. */
} toise_kernel_tile;

typedef struct {
    size_t size;
    toise_matrix x;     /* The training rows. */
    toise_map *options; /* A copy of the part's options: set those that the data decide. */
} toise_kernel_resolution;

/* The rows of a padded matrix may be read and written up to the next multiple of this many columns,
 * so that a loop over vectors needs no remainder. What lies there is ignored. */
enum { TOISE_PADDING = 32 };

/* A tile in single precision. The gradient of k(a, b) in a is a slope times a direction. The
 * direction is b - a, unless the kernel has the slot `float_gradient`. So a function k(d) of the
 * Euclidean distance has the slope -k'(d) / d. */
typedef struct {
    size_t size;
    toise_floats a;
    toise_floats b_transposed; /* Padded: b_j is its column j. */
    toise_floats values;       /* Out, padded: k(a_i, b_j) at row i and column j. */
    toise_floats slopes;       /* Out, padded, unless its data is NULL: the slope of each value. */
} toise_float_tile;

typedef struct {
    size_t size;
    toise_floats x_transposed; /* Padded: x_i is its column i. */
    toise_floats weights;      /* Padded, square and symmetric. They include the slopes. */
    toise_floats gradient; /* Out: row i is the sum over j of weight (i, j) times the direction of
                              k(x_i, x_j). */
} toise_float_gradient;

typedef struct {
    TOISE_PLUGIN_FIELDS;
    toise_status (*tile)(const void *self, toise_context *context, toise_kernel_tile *tile);
    /* Optional. Any randomness comes from toise_stream. */
    toise_status (*resolve)(const void *self, toise_context *context,
                            toise_kernel_resolution *resolution);
    /* Optional: the same kernel with its slopes, which makes learning a map much quicker. */
    toise_status (*float_tile)(const void *self, toise_context *context, toise_float_tile *tile);
    /* Needed beside `float_tile` if the kernel is not a function of the Euclidean distance. */
    toise_status (*float_gradient)(const void *self, toise_context *context,
                                   toise_float_gradient *sum);
} toise_kernel;

#define TOISE_KERNEL(name, ...) TOISE_EXPORT(toise_kernel, "kernel", #name, __VA_ARGS__)

/* The kernel with its options fixed for these rows. Resolve a kernel before you fill with it. */
TOISE_API toise_status toise_kernel_resolve(toise_context *context, const toise_part *kernel,
                                            toise_matrix x, uint64_t seed, toise_part **resolved);

/* Fills a matrix of any size with k(a_i, b_j), tile by tile and in parallel. A value that is not
 * finite is an error. */
TOISE_API toise_status toise_kernel_fill(toise_context *context, const toise_part *kernel,
                                         toise_matrix a, toise_matrix b, toise_matrix values);

/* Fills the lower triangle of k(x_i, x_j), in half the work. The upper one is left undefined. */
TOISE_API toise_status toise_kernel_gram(toise_context *context, const toise_part *kernel,
                                         toise_matrix x, toise_matrix values);

#endif
