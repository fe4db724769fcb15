/* Tiles of kernel values, in single precision.
 *
 * Distances come from the differences of the coordinates. From dot products they would be noise
 * near 0, and duplicate rows would make the Laplacian kernel indefinite. */
#ifndef KERNEL_RIDGE_TILES_H
#define KERNEL_RIDGE_TILES_H

#include <toise/kit/floats.h>
#include <toise/simd.h>

typedef enum {
    LAPLACIAN, /* exp(-d), with d the Euclidean distance. */
    MATERN,    /* (1 + d) exp(-d) */
    PRODUCT,   /* exp(-d), with d the sum of the absolute differences. */
} kernel_shape;

/* The loops read and write whole groups of this many columns. */
enum { TILE_PADDING = 32 };

/* Longer distances count as this one, so that no product of kernel values is subnormal. */
#define FARTHEST 20.0F
/* The Laplacian kernel has a kink at 0. Its slope is taken as 0 below this distance. */
#define KINK 1e-3F

typedef struct {
    kernel_shape shape;
    toise_floats rows;
    toise_floats columns; /* The other rows, transposed and padded. */
    toise_floats values;  /* Out, padded: the kernel between the two. */
    toise_floats
        slopes; /* Out, padded, unless its data is NULL: -k'(d) / d, or for PRODUCT -k'(d). */
} kernel_tile;

typedef struct {
    void (*fill)(const kernel_tile *tile);
    /* Sets sums[i][c] to the sum over j of weights[j][i] sign(columns[c][j] - columns[c][i]). The
     * weights are padded. */
    void (*sum_signs)(toise_floats columns, toise_floats weights, toise_floats sums);
} tile_loops;

TOISE_SIMD_DECLARE(tile_loops, tile_loops);

/* The shape of this name, or an error. */
toise_status find_shape(toise_context *context, const char *name, kernel_shape *shape);

/* The least multiple of TILE_PADDING that is at least `count`. */
static inline int64_t padded(int64_t count)
{
    return (count + TILE_PADDING - 1) / TILE_PADDING * TILE_PADDING;
}

/* A matrix of zeros in scratch, whose stride is a multiple of TILE_PADDING. */
toise_status padded_floats(toise_context *context, int64_t rows, int64_t columns,
                           toise_floats *matrix);

/* A padded transpose in scratch. */
toise_status padded_transpose(toise_context *context, toise_floats from, toise_floats *to);

/* Fills a tile whose rows and columns are the same points: its upper triangle, and some more. */
toise_status fill_upper(toise_context *context, const kernel_tile *tile);

#endif
