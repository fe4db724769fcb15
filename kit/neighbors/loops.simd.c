/* The tuned versions of the loops in loops.h. */
#include "neighbors/loops.h"

#define INLINE static inline __attribute__((always_inline))

enum { LEAF_VECTORS = LEAF / SIMD_FLOATS, MOST_VECTORS = LEAF_VECTORS < 8 ? LEAF_VECTORS : 8 };

typedef float narrow_float __attribute__((vector_size(SIMD_BYTES / 2)));
typedef float four_floats __attribute__((vector_size(16)));
typedef uint32_t four_words __attribute__((vector_size(16)));
typedef uint32_t simd_word __attribute__((vector_size(SIMD_BYTES)));

INLINE simd_float load(const float *from)
{
    simd_float v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE float add_lanes(simd_float v)
{
    four_floats sum = {v[0], v[1], v[2], v[3]};
#pragma GCC unroll 4
    for (int i = 4; i < SIMD_FLOATS; i += 4) {
        sum += (four_floats){v[i], v[i + 1], v[i + 2], v[i + 3]};
    }
    sum += (four_floats){sum[2], sum[3], sum[0], sum[1]};
    return sum[0] + sum[1];
}

INLINE uint32_t join_lanes(simd_word v)
{
    four_words bits = {v[0], v[1], v[2], v[3]};
#pragma GCC unroll 4
    for (int i = 4; i < SIMD_FLOATS; i += 4) {
        bits |= (four_words){v[i], v[i + 1], v[i + 2], v[i + 3]};
    }
    bits |= (four_words){bits[2], bits[3], bits[0], bits[1]};
    bits |= (four_words){bits[1], bits[0], bits[3], bits[2]};
    return bits[0];
}

static double image(int64_t columns, const double *row, const double *center, double scale,
                    float *result)
{
    const simd_double largest = simd_broadcast(IMAGE_LARGEST);
    simd_double norms = {0};
    int64_t j = 0;
    for (; j + SIMD_DOUBLES <= columns; j += SIMD_DOUBLES) {
        simd_double v = (simd_load(row + j) - simd_load(center + j)) * scale;
        v = simd_select((simd_mask)(v > largest), largest, v);
        v = simd_select((simd_mask)(v < -largest), -largest, v);
        v = (simd_double)((simd_mask)v & ((v >= IMAGE_SMALLEST) | (v <= -IMAGE_SMALLEST)));
        const narrow_float rounded = __builtin_convertvector(v, narrow_float);
        memcpy(result + j, &rounded, sizeof rounded);
        v = __builtin_convertvector(rounded, simd_double);
        norms += v * v;
    }
    double norm = simd_sum(norms);
    for (; j < columns; j++) {
        result[j] = image_of(row[j], center[j], scale);
        norm += (double)result[j] * result[j];
    }
    return norm;
}

static int reach(const box *bounds, int count, probe *const *probes, probe **kept)
{
    const box copy = *bounds;
    int kept_count = 0;
    for (int i = 0; i < count; i++) {
        probe *query = probes[i];
        simd_float sum = {0};
#pragma GCC unroll 4
        for (int j = 0; j < KEYS; j += SIMD_FLOATS) {
            const simd_float below = load(copy.low + j) - load(query->key + j);
            const simd_float above = load(query->key + j) - load(copy.high + j);
            const simd_float gap = (simd_float)(((simd_float_mask)below & (below > 0)) |
                                                ((simd_float_mask)above & (above > 0)));
            sum += gap * gap;
        }
        kept[kept_count] = query;
        kept_count += add_lanes(sum) <= query->reach;
    }
    return kept_count;
}

/* Scores `vectors` vectors of rows, from row `first`, for `count` probes. Both numbers are constant
 * at each call, so that the sums stay in registers. */
INLINE void score_tile(const float *leaf, int64_t columns, int first, int vectors, int count,
                       probe *const *probes, sifting *results)
{
    simd_float sums[GROUP][MOST_VECTORS];
    const float *places[MOST_VECTORS];
    const float *weights[GROUP];
#pragma GCC unroll 8
    for (int v = 0; v < vectors; v++) {
        places[v] = leaf + place_in_leaf(columns, first) + place_in_leaf(columns, v * SIMD_FLOATS);
#pragma GCC unroll 8
        for (int i = 0; i < count; i++) {
            sums[i][v] = load(places[v]);
            weights[i] = probes[i]->weights;
        }
    }
    for (int64_t j = 0; j < columns; j++) {
#pragma GCC unroll 8
        for (int i = 0; i < count; i++) {
#pragma GCC unroll 8
            for (int v = 0; v < vectors; v++) {
                sums[i][v] += weights[i][j] * load(places[v] + (j + 1) * PANEL);
            }
        }
    }
#pragma GCC unroll 8
    for (int i = 0; i < count; i++) {
#pragma GCC unroll 8
        for (int v = 0; v < vectors; v++) {
            const simd_float sum = sums[i][v];
            memcpy(results[i].scores + first + v * SIMD_FLOATS, &sum, sizeof sum);
        }
    }
}

/* A bit for each of 32 scores that is below the limit. */
INLINE uint32_t bits_below(const float *scores, float limit)
{
    static const uint32_t powers[PANEL] = {1,   2,   4,    8,    16,   32,   64,    128,
                                           256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    simd_word lanes;
    memcpy(&lanes, powers, sizeof lanes);
    simd_word bits = {0};
#pragma GCC unroll 8
    for (int row = 0; row < 32; row += SIMD_FLOATS) {
        bits |= (simd_word)(load(scores + row) < limit) & (lanes << row);
    }
    return join_lanes(bits);
}

INLINE void score_leaf(const float *leaf, int64_t columns, int vectors, int count,
                       probe *const *probes, sifting *results)
{
    for (int first = 0; first < LEAF; first += vectors * SIMD_FLOATS) {
        score_tile(leaf, columns, first, vectors, count, probes, results);
    }
}

static void sift(const float *leaf, int64_t columns, int count, probe *const *probes,
                 sifting *results)
{
    if (count == GROUP) {
        score_leaf(leaf, columns, 2, GROUP, probes, results);
    } else {
        int i = 0;
        for (; i + 2 <= count; i += 2) {
            score_leaf(leaf, columns, 4, 2, probes + i, results + i);
        }
        if (i < count) {
            score_leaf(leaf, columns, MOST_VECTORS, 1, probes + i, results + i);
        }
    }
    for (int i = 0; i < count; i++) {
        const float limit = probes[i]->limit;
        results[i].passed = bits_below(results[i].scores, limit) |
                            (uint64_t)bits_below(results[i].scores + 32, limit) << 32;
    }
}

static bool expand(int64_t count, double norm, const double *norms, double trusted, double *row)
{
    simd_mask doubts = {0};
    int64_t j = 0;
    for (; j + SIMD_DOUBLES <= count; j += SIMD_DOUBLES) {
        const simd_double sum = norm + simd_load(norms + j);
        const simd_double distance2 = sum - 2 * simd_load(row + j);
        const simd_mask sure = (simd_mask)(distance2 > trusted * sum);
        simd_store(row + j, simd_select(sure, distance2, simd_broadcast(-1)));
        doubts |= ~sure;
    }
    bool doubtful = join_lanes((simd_word)doubts) != 0;
    for (; j < count; j++) {
        row[j] = expanded(row[j], norm + norms[j], trusted);
        doubtful |= row[j] < 0;
    }
    return doubtful;
}

INLINE simd_double squared_differences(const double *query, const float *row)
{
    simd_double wide;
    for (int i = 0; i < SIMD_DOUBLES; i++) {
        wide[i] = row[i];
    }
    const simd_double difference = simd_load(query) - wide;
    return difference * difference;
}

static double float_distance2(int64_t columns, const double *query, const float *row)
{
    simd_double first = {0};
    simd_double second = {0};
    int64_t j = 0;
    for (; j + SIMD_FLOATS <= columns; j += SIMD_FLOATS) {
        first += squared_differences(query + j, row + j);
        second += squared_differences(query + j + SIMD_DOUBLES, row + j + SIMD_DOUBLES);
    }
    double sum = simd_sum(first + second);
    for (; j < columns; j++) {
        sum += (query[j] - row[j]) * (query[j] - row[j]);
    }
    return sum;
}

const neighbor_loops TOISE_SIMD_TABLE(neighbor_loops) = {image, reach, sift, expand,
                                                         float_distance2};
