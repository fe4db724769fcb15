/* A kernel fills tiles of similarities between rows. */
#ifndef TOISE_KERNEL_H
#define TOISE_KERNEL_H

#include <toise/part.h>
#include <toise/random.h>
#include <toise/vector.h>

typedef struct {
    size_t size;
    toise_matrix a;
    toise_matrix b;      /* As wide as a. */
    toise_matrix values; /* Out: k(a_i, b_j) at row i and column j. It may have gaps. */
    bool rough;          /* Single precision is enough, if that is quicker. */
} toise_kernel_tile;

typedef struct {
    size_t size;
    toise_matrix x;     /* The training rows. */
    toise_map *options; /* A copy of the part's options: set those that the data decide. */
} toise_kernel_resolution;

typedef struct {
    TOISE_PLUGIN_FIELDS;
    toise_status (*tile)(const void *self, toise_context *context, toise_kernel_tile *tile);
    /* Optional. Any randomness comes from toise_stream. */
    toise_status (*resolve)(const void *self, toise_context *context,
                            toise_kernel_resolution *resolution);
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
