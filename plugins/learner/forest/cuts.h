/* Draws one random cut in each of 16 columns, and scores them all in one pass over a node's rows.
 *
 * A cut's gain is the fall in the squared error, of the targets or of the classes' indicators. The
 * rows come sorted by class, so the work does not grow with the number of classes. */
#ifndef FOREST_CUTS_H
#define FOREST_CUTS_H

#include <toise/simd.h>

enum { CUT_LANES = 16, CUT_DRAW_BITS = 16, CUT_DRAW_MASK = (1 << CUT_DRAW_BITS) - 1 };

/* A run of rows that add to the same output: those of one class, or all the rows for a target. */
typedef struct {
    int32_t end;
    float total; /* Of their amounts. */
} row_run;

typedef struct {
    int64_t count;
    const int32_t *rows;
    const float *weights;
    const float *amounts; /* Each row's weight, times its centred target if it has one. */
    int64_t run_count;
    const row_run *runs;
    float weight;   /* Of all the rows. */
    float baseline; /* The sum of the runs' squared totals, divided by that weight. */
    int64_t stride; /* From one row's bins to the next one's. */
    int32_t chance; /* That a column is a candidate, in units of 2^-CUT_DRAW_BITS. */
} cut_node;

typedef struct {
    float score; /* Positive, or 0 if all the columns are constant in the node. */
    int32_t lane;
    int32_t last_bin; /* Of the first child. */
} best_cut;

/* Cuts that part the rows alike have equal gains. A random factor, up to this far above 1, keeps
 * the first column from always winning. */
#define CUT_JITTER 1e-3F
/* The factor on a column that is no candidate: it wins only if all the candidates are constant. */
#define CUT_HANDICAP 1e-12F
/* Added to every gain, since a cut without one may still lead to cuts with one. */
#define CUT_LEAST_GAIN 1e-24F
/* The second child's weight comes from a subtraction, which is only this exact. */
#define CUT_LEAST_SHARE 1e-6F

/* Makes unrelated bits of consecutive numbers, or of vectors of them: MurmurHash3's last step. */
#define CUT_SCRAMBLE(bits)                                                                         \
    do {                                                                                           \
        (bits) = ((bits) ^ (bits) >> 16) * 0x85ebca6bU;                                            \
        (bits) = ((bits) ^ (bits) >> 13) * 0xc2b2ae35U;                                            \
        (bits) ^= (bits) >> 16;                                                                    \
    } while (0)

typedef struct {
    /* `bins` points at the first of the columns, in row 0. */
    void (*best)(const cut_node *node, const uint8_t *bins, uint32_t seed, best_cut *result);
} cut_loops;

TOISE_SIMD_DECLARE(cut_loops, cut_loops);

#endif
