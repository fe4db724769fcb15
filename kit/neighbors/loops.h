/* The inner loops of distance tiles and of the index: plain in loops.c, tuned in loops.simd.c. */
#ifndef NEIGHBORS_LOOPS_H
#define NEIGHBORS_LOOPS_H

#include <toise/simd.h>

/* A leaf holds the images of LEAF rows, in panels of PANEL rows. A panel has their norms, and then
 * their columns one after another. Boxes bound KEYS columns. */
enum { LEAF = 64, PANEL = 16, KEYS = 16 };

/* The most probes that meet a leaf at once: their sums fill the vector registers. */
enum { GROUP = 6 };

/* Images are clamped, which brings no two of them further apart, so that no sum of squares
 * overflows; and flushed to zero, so that no product is subnormal. */
#define IMAGE_LARGEST 0x1p40
#define IMAGE_SMALLEST 0x1p-60

typedef struct {
    float low[KEYS];
    float high[KEYS];
} box;

/* A query, as the single-precision filter sees it. */
typedef struct {
    float key[KEYS];
    const float *weights; /* -2 times its image. */
    float reach;          /* A box matters unless its squared distance from `key` is above this. */
    float limit;          /* A row matters if its score, norm + weights . image, is below this. */
} probe;

typedef struct {
    float scores[LEAF];
    uint64_t passed; /* Bit i is set if scores[i] is below the limit. */
} sifting;

typedef struct {
    /* Writes the image (row - center) scale, and returns its squared norm. */
    double (*image)(int64_t columns, const double *row, const double *center, double scale,
                    float *image);
    /* Lists in `kept` the probes to which a box matters, and returns how many they are. */
    int (*reach)(const box *bounds, int count, probe *const *probes, probe **kept);
    /* Scores a leaf for up to GROUP probes. */
    void (*sift)(const float *leaf, int64_t columns, int count, probe *const *probes,
                 sifting *results);
    /* Turns a row of products a . b_j into norm + norms[j] - 2 a . b_j. A result below `trusted`
     * times the sum of its norms becomes -1; returns whether any did. */
    bool (*expand)(int64_t count, double norm, const double *norms, double trusted, double *row);
    /* The squared distance of a row of floats, in doubles and summed in any order. */
    double (*float_distance2)(int64_t columns, const double *query, const float *row);
} neighbor_loops;

TOISE_SIMD_DECLARE(neighbor_loops, neighbor_loops);

/* Where a row's norm is in its leaf. Column j is (j + 1) PANEL floats further. */
static inline int64_t place_in_leaf(int64_t columns, int row)
{
    return row / PANEL * (columns + 1) * PANEL + row % PANEL;
}

static inline float image_of(double value, double center, double scale)
{
    const double scaled = (value - center) * scale;
    const double size = fabs(scaled);
    return (float)copysign(size < IMAGE_SMALLEST  ? 0
                           : size < IMAGE_LARGEST ? size
                                                  : IMAGE_LARGEST,
                           scaled);
}

static inline double expanded(double product, double norms, double trusted)
{
    const double distance2 = norms - 2 * product;
    return distance2 > trusted * norms ? distance2 : -1;
}

#endif
