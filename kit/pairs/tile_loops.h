/* The inner loops of a sum over pairs. */
#ifndef PAIRS_TILE_LOOPS_H
#define PAIRS_TILE_LOOPS_H

#include <toise/kit/pair_sum.h>

#include <toise/simd.h>

#if defined(TOISE_SIMD_AVX512) || defined(TOISE_SIMD_AVX2)
#include <immintrin.h>
#endif

struct toise_pair_search {
    int32_t *everyone; /* 0, 1, 2... and the same again. */
    struct shortlists *shortlists;
    int64_t lane_count;
    struct pair_lane *lanes;
};

/* One group's search for its partners. */
typedef struct {
    int64_t count;
    const int32_t *candidates;
    const double *wide2; /* For each row of the group: at least its reach. */
    int64_t listed_count;
    int32_t *listed; /* Out: the candidates that are within that. */
} partner_search;

/* `work` has room for TOISE_PAIR_GROUP rows of the sum's z. */
typedef struct {
    /* Fills the tile, whose `first` is set. */
    void (*search)(const toise_pair_sum *self, partner_search *search, toise_pair_tile *tile,
                   double *work);
    /* Adds the gradient of the weighted sum of the tile's squared distances. */
    void (*spread)(const toise_pair_sum *self, const toise_pair_tile *tile, double *work);
} tile_loops;

TOISE_SIMD_DECLARE(tile_loops, tile_loops);

/* The vectors that hold a number for each row of a group. */
enum { GROUP_VECTORS = TOISE_PAIR_GROUP / SIMD_DOUBLES };

/* Loops over so few vectors must be unrolled for these to stay in registers. */
#define UNROLLED _Pragma("GCC unroll 16")

/* Whether any lane of a is below that of b. */
static inline bool any_below(simd_double a, simd_double b)
{
#if defined(TOISE_SIMD_AVX512)
    return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ) != 0;
#elif defined(TOISE_SIMD_AVX2)
    return _mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_LT_OQ)) != 0;
#else
    return (a[0] < b[0]) | (a[1] < b[1]);
#endif
}

#endif
