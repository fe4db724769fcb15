#include "trees/loops.h"

#if SIMD_BYTES > 16
#include <immintrin.h>
#endif

#define ALWAYS_INLINE static inline __attribute__((always_inline))

typedef cell simd_cells __attribute__((vector_size(SIMD_BYTES)));
typedef int8_t simd_bytes __attribute__((vector_size(SIMD_BYTES)));
typedef uint8_t simd_bins __attribute__((vector_size(SIMD_BYTES)));
typedef simd_float_mask simd_ints;

enum {
    ROWS_AHEAD = 12, /* How early a row's entries are fetched. */
    ROW_VECTORS = 4, /* Vectors of rows that pass through a tree together. */
};

/* ---- Histograms ---- */

static double total_size(int64_t count, const float *values)
{
    float sums[TOISE_ROW_PADDING] = {0};
    for (int64_t first = 0; first < count; first += TOISE_ROW_PADDING) {
#pragma omp simd
        for (int i = 0; i < TOISE_ROW_PADDING; i++) {
            sums[i] += fabsf(values[first + i]);
        }
    }
    return add_lanes(sums);
}

static cell pack(int64_t count, const float *low, float low_scale, const float *high,
                 float high_scale, cell *restrict packed)
{
    cell total = 0;
    for (int64_t i = 0; i < count; i++) {
        packed[i] =
            ((cell)(int32_t)(high[i] * high_scale) << 32) + (cell)(int32_t)(low[i] * low_scale);
        total += packed[i];
    }
    return total;
}

static int64_t list_rows(int64_t count, const float *weights, int32_t *rows)
{
    int64_t listed = 0;
#ifdef TOISE_SIMD_AVX512
    simd_ints next = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    for (int64_t i = 0; i < count; i += SIMD_FLOATS, next += SIMD_FLOATS) {
        const __mmask16 taken =
            _mm512_cmp_ps_mask(_mm512_loadu_ps(weights + i), _mm512_setzero_ps(), _CMP_GT_OQ);
        _mm512_storeu_si512(rows + listed,
                            _mm512_mask_compress_epi32((__m512i)next, taken, (__m512i)next));
        listed += __builtin_popcount(taken);
    }
#else
    for (int32_t i = 0; i < count; i++) {
        rows[listed] = i;
        listed += weights[i] > 0;
    }
#endif
    return listed;
}

ALWAYS_INLINE void add_rows_of_width(const uint16_t *entries, int64_t width, int rest,
                                     int64_t count, const int32_t *rows, const cell *packed,
                                     cell *cells)
{
    for (int64_t i = 0; i < count; i++) {
        const int64_t ahead = rows[i + ROWS_AHEAD < count ? i + ROWS_AHEAD : i];
        __builtin_prefetch(entries + ahead * width);
        __builtin_prefetch(entries + ahead * width + width - 1);
        __builtin_prefetch(packed + ahead);
        const cell added = packed[rows[i]];
        const uint16_t *entry = entries + rows[i] * width;
        for (const uint16_t *end = entry + width - rest; entry < end; entry += 4) {
            cells[entry[0]] += added;
            cells[entry[1]] += added;
            cells[entry[2]] += added;
            cells[entry[3]] += added;
        }
        for (int j = 0; j < rest; j++) {
            cells[entry[j]] += added;
        }
    }
}

static void add_rows(const panel *from, int64_t count, const int32_t *rows, const cell *packed,
                     cell *cells)
{
    switch (from->width % 4) {
    case 0:
        add_rows_of_width(from->entries, from->width, 0, count, rows, packed, cells);
        break;
    case 1:
        add_rows_of_width(from->entries, from->width, 1, count, rows, packed, cells);
        break;
    case 2:
        add_rows_of_width(from->entries, from->width, 2, count, rows, packed, cells);
        break;
    default:
        add_rows_of_width(from->entries, from->width, 3, count, rows, packed, cells);
    }
}

static void subtract(int64_t count, const cell *part, cell *restrict whole)
{
    for (int64_t i = 0; i < count; i++) {
        whole[i] -= part[i];
    }
}

/* ---- The search for a cut ---- */

/* The cells of SIMD_FLOATS lanes. */
typedef struct {
    simd_cells even;
    simd_cells odd;
} lane_sums;

ALWAYS_INLINE void add_line(const group_search *job, int64_t planes, const cell *line,
                            lane_sums *sums)
{
    for (int64_t p = 0; p < planes; p++) {
        lane_sums added;
        memcpy(&added.even, line + p * job->plane_size, sizeof added.even);
        memcpy(&added.odd, line + p * job->plane_size + LANES / 2, sizeof added.odd);
        sums[p].even += added.even;
        sums[p].odd += added.odd;
    }
}

ALWAYS_INLINE simd_ints low_halves(lane_sums sums)
{
    return (simd_ints)((sums.even & UINT32_MAX) | sums.odd << 32);
}

ALWAYS_INLINE simd_ints high_halves(lane_sums sums)
{
    return (simd_ints)(sums.even >> 32 | (sums.odd & ~(cell)UINT32_MAX));
}

ALWAYS_INLINE simd_float square(simd_ints sums)
{
    const simd_float value = __builtin_convertvector(sums, simd_float);
    return value * value;
}

/* 0 where a side is too light. */
ALWAYS_INLINE simd_float score_cuts(const group_search *job, int64_t planes, const lane_sums *moved)
{
    const simd_ints moved_weight = low_halves(moved[0]);
    const simd_ints stayed_weight = low_half(job->totals[0]) - moved_weight;
    simd_float moved_squares = square(high_halves(moved[0]));
    simd_float stayed_squares = square(high_half(job->totals[0]) - high_halves(moved[0]));
    for (int64_t p = 1; p < planes; p++) {
        const lane_sums stayed = {job->totals[p] - moved[p].even, job->totals[p] - moved[p].odd};
        moved_squares += square(low_halves(moved[p]));
        moved_squares += square(high_halves(moved[p]));
        stayed_squares += square(low_halves(stayed));
        stayed_squares += square(high_halves(stayed));
    }
    const simd_float scores =
        moved_squares / (__builtin_convertvector(moved_weight, simd_float) + job->ridge) +
        stayed_squares / (__builtin_convertvector(stayed_weight, simd_float) + job->ridge);
    const simd_ints too_light =
        ((moved_weight - job->least_weight) | (stayed_weight - job->least_weight)) >> 31;
    return (simd_float)((simd_ints)scores & ~too_light);
}

ALWAYS_INLINE void search_planes(group_search *job, int64_t planes)
{
    for (int lane = 0; lane < LANES; lane += SIMD_FLOATS) {
        const cell *cells = job->cells + cell_of_lane(lane);
        lane_sums moved[MOST_PLANES];
        memset(moved, 0, (size_t)planes * sizeof *moved);
        if (job->gaps_move) {
            add_line(job, planes, cells, moved);
        }
        simd_ints best = {0}; /* Floats that are not negative compare as their bits do. */
        simd_ints last_bins = {0};
        int64_t line = job->lines;
        for (int64_t tried = job->first_tried; tried > 0; tried -= job->step) {
            while (line > tried) {
                add_line(job, planes, cells + --line * LANES, moved);
            }
            const simd_ints scores = (simd_ints)score_cuts(job, planes, moved);
            const simd_ints better = scores > best;
            best = (better & scores) | (~better & best);
            last_bins = (better & (int32_t)tried) | (~better & last_bins);
        }
        memcpy(job->scores + lane, &best, sizeof best);
        memcpy(job->last_bins + lane, &last_bins, sizeof last_bins);
    }
}

/* With a constant count of planes, the sums stay in registers. */
static void search(group_search *job)
{
    if (job->planes == 1) {
        search_planes(job, 1);
    } else if (job->planes == 2) {
        search_planes(job, 2);
    } else {
        search_planes(job, job->planes);
    }
}

static int64_t partition(toise_cut cut, const uint8_t *bins, int64_t count, int32_t *rows,
                         int32_t *moved)
{
    int64_t stayed = 0;
    int32_t *next = moved;
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++) {
        const int32_t row = rows[i];
        const bool moves = toise_cut_moves(cut, bins[row]);
        rows[stayed] = row;
        *next = row;
        stayed += !moves;
        next += moves;
    }
    return stayed;
}

/* ---- Evaluating ---- */

/* Writes the leaves of `vectors` vectors of rows. No row takes a branch. */
ALWAYS_INLINE void find_leaves(const uint8_t *bins, int64_t stride, toise_tree tree, int vectors,
                               uint8_t *found)
{
    simd_bins leaves[ROW_VECTORS] = {{0}};
    simd_bins new_leaf = {0};
    for (int64_t k = 0; k < tree.cut_count; k++) {
        const toise_cut cut = tree.cuts[k];
        /* As toise_cut_moves, but about 0, since not every processor compares unsigned bytes. */
        const uint8_t shift = (uint8_t)(cut.gaps_move + 128);
        const int8_t limit = (int8_t)(cut.last_bin - shift);
        new_leaf += 1;
        for (int v = 0; v < vectors; v++) {
            simd_bins column;
            memcpy(&column, bins + cut.column * stride + (int64_t)v * SIMD_BYTES, sizeof column);
            const simd_bytes shifted = (simd_bytes)(column - shift);
#ifdef TOISE_SIMD_AVX512
            const __mmask64 moves = _mm512_mask_cmpeq_epi8_mask(
                _mm512_cmpgt_epi8_mask((__m512i)shifted, _mm512_set1_epi8(limit)),
                (__m512i)leaves[v], _mm512_set1_epi8((char)cut.leaf));
            leaves[v] =
                (simd_bins)_mm512_mask_mov_epi8((__m512i)leaves[v], moves, (__m512i)new_leaf);
#else
            const simd_bins moves =
                (simd_bins)(shifted > limit) & (simd_bins)(leaves[v] == (uint8_t)cut.leaf);
            leaves[v] = (moves & new_leaf) | (~moves & leaves[v]);
#endif
        }
    }
    for (int v = 0; v < vectors; v++) {
        memcpy(found + (int64_t)v * SIMD_BYTES, &leaves[v], sizeof leaves[v]);
    }
}

ALWAYS_INLINE void add_values(int64_t leaf_count, const float *values, int64_t count,
                              const uint8_t *leaves, float *restrict sums)
{
#ifdef TOISE_SIMD_AVX512
    /* Up to 64 values fit in four registers, where a permutation looks them up. */
    if (leaf_count <= 64) {
        const uint64_t present = UINT64_MAX >> (64 - leaf_count);
        __m512 table[4];
        for (int64_t t = 0; t < 4; t++) {
            table[t] = _mm512_maskz_loadu_ps((__mmask16)(present >> 16 * t),
                                             16 * t < leaf_count ? values + 16 * t : values);
        }
        for (int64_t i = 0; i < count; i += SIMD_FLOATS) {
            const __m512i leaf = _mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)(leaves + i)));
            __m512 found = _mm512_permutex2var_ps(table[0], leaf, table[1]);
            if (leaf_count > 32) {
                found =
                    _mm512_mask_blend_ps(_mm512_test_epi32_mask(leaf, _mm512_set1_epi32(32)), found,
                                         _mm512_permutex2var_ps(table[2], leaf, table[3]));
            }
            _mm512_storeu_ps(sums + i, _mm512_loadu_ps(sums + i) + found);
        }
        return;
    }
#endif
    for (int64_t i = 0; i < count; i++) {
        sums[i] += values[leaves[i]];
    }
}

static void add_tree(const toise_bins *bins, toise_tree tree, toise_floats values,
                     toise_floats sums)
{
    uint8_t leaves[ROW_VECTORS * SIMD_BYTES];
    for (int64_t first = 0, count = 0; first < bins->rows; first += count) {
        count = bins->rows - first;
        if (count >= (int64_t)sizeof leaves) {
            count = sizeof leaves;
            find_leaves(bins->bins + first, bins->stride, tree, ROW_VECTORS, leaves);
        } else {
            count = count < SIMD_BYTES ? count : SIMD_BYTES;
            find_leaves(bins->bins + first, bins->stride, tree, 1, leaves);
        }
        for (int64_t output = 0; output < values.rows; output++) {
            add_values(tree.cut_count + 1, toise_floats_row(values, output), count, leaves,
                       toise_floats_row(sums, output) + first);
        }
    }
}

#if SIMD_BYTES > 16

enum { TABLE_BYTES = 16 };

/* The entries of a table of TABLE_BYTES, and 0 for a place beyond it. The shuffle gives that for a
 * byte with its top bit set, which the saturating addition sets in just those. */
ALWAYS_INLINE simd_bins look_up(const uint8_t *table, simd_bins places)
{
    const __m128i entries = _mm_loadu_si128((const void *)table);
    const char lift = INT8_MAX + 1 - TABLE_BYTES;
#ifdef TOISE_SIMD_AVX512
    return (simd_bins)_mm512_shuffle_epi8(
        _mm512_broadcast_i32x4(entries), _mm512_adds_epu8((__m512i)places, _mm512_set1_epi8(lift)));
#else
    return (simd_bins)_mm256_shuffle_epi8(
        _mm256_broadcastsi128_si256(entries),
        _mm256_adds_epu8((__m256i)places, _mm256_set1_epi8(lift)));
#endif
}

ALWAYS_INLINE simd_bins load_bytes(const uint8_t *from)
{
    simd_bins bytes;
    memcpy(&bytes, from, sizeof bytes);
    return bytes;
}

static void pass_lines(const uint8_t *bins, int64_t columns, int64_t count, const cut_line *lines,
                       int32_t *leaves)
{
    for (int lane = 0; lane < LINE_TREES; lane += SIMD_BYTES) {
        simd_bins reached = {0};
        simd_bins new_leaf = {0};
        for (const cut_line *line = lines; line < lines + count; line++) {
            const simd_bins marked = load_bytes(line->columns + lane);
            simd_bins column = marked & (LINE_COLUMNS - 1);
            simd_bins bin = {0};
            for (int64_t first = 0; first < columns; first += TABLE_BYTES, column -= TABLE_BYTES) {
                bin |= look_up(bins + first, column);
            }
            /* As in toise_cut_moves: a comparison gives -1 for true. */
            const simd_bins shift = (simd_bins)(marked >= LINE_COLUMNS);
            const simd_bins moves =
                (simd_bins)(bin + shift > load_bytes(line->last_bins + lane) + shift) &
                (simd_bins)(reached == load_bytes(line->leaves + lane));
            new_leaf += 1;
            reached = (moves & new_leaf) | (~moves & reached);
        }
        uint8_t found[SIMD_BYTES];
        memcpy(found, &reached, sizeof found);
        for (int i = 0; i < SIMD_BYTES; i++) {
            leaves[lane + i] = found[i];
        }
    }
}

#else
#define pass_lines NULL
#endif

const tree_loops TOISE_SIMD_TABLE(tree_loops) = {total_size, pack,      list_rows, add_rows,
                                                 subtract,   search,    partition, add_tree,
                                                 add_values, pass_lines};
