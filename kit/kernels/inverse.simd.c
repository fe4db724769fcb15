#include "inverse.h"

enum { ROWS = SIMD_BYTES == 64 ? 8 : 4, VECTORS = 2, WIDTH = VECTORS * SIMD_FLOATS };

#define INLINE static inline __attribute__((always_inline))
/* Over the rows r and the vectors v of a block. */
#define FOR_EACH_VECTOR                                                                            \
    _Pragma("GCC unroll 8") for (int64_t r = 0; r < ROWS; r++)                                     \
        _Pragma("GCC unroll 2") for (int64_t v = 0; v < VECTORS; v++)

/* It lives in registers. */
typedef struct {
    simd_float at[ROWS][VECTORS];
} block;

/* The lower Cholesky factor of a diagonal block, with its diagonal inverted. */
typedef struct {
    float at[ROWS][ROWS];
} corner;

/* The padding keeps every vector aligned. */
INLINE simd_float *vectors_at(toise_floats a, int64_t i, int64_t j)
{
    return (simd_float *)(toise_floats_row(a, i) + j);
}

/* The block of a^T b at row i and column j, from the rows `first` to before `end` of the two. */
INLINE block product(toise_floats a, toise_floats b, int64_t first, int64_t end, int64_t i,
                     int64_t j)
{
    block sums = {0};
    for (int64_t k = first; k < end; k++) {
        FOR_EACH_VECTOR
        {
            sums.at[r][v] += toise_floats_row(a, k)[i + r] * vectors_at(b, k, j)[v];
        }
    }
    return sums;
}

INLINE void store(block sums, toise_floats c, int64_t i, int64_t j)
{
    FOR_EACH_VECTOR
    {
        vectors_at(c, i + r, j)[v] = sums.at[r][v];
    }
}

INLINE void subtract(block sums, toise_floats c, int64_t i, int64_t j)
{
    FOR_EACH_VECTOR
    {
        vectors_at(c, i + r, j)[v] -= sums.at[r][v];
    }
}

/* Subtracts the block of a^T b from b's own. */
static void eliminate(toise_floats a, toise_floats b, int64_t first, int64_t end, int64_t i,
                      int64_t j)
{
    subtract(product(a, b, first, end, i, j), b, i, j);
}

static bool factor_corner(toise_floats a, int64_t i, corner *lower)
{
    for (int64_t r = 0; r < ROWS; r++) {
        for (int64_t s = 0; s <= r; s++) {
            float rest = toise_floats_row(a, i + s)[i + r];
            for (int64_t k = 0; k < s; k++) {
                rest -= lower->at[r][k] * lower->at[s][k];
            }
            if (s == r && !(rest > 0)) {
                return false;
            }
            lower->at[r][s] = s == r ? 1 / sqrtf(rest) : rest * lower->at[s][s];
        }
    }
    return true;
}

static void substitute(const corner *lower, toise_floats b, int64_t i, int64_t j)
{
    block found;
    FOR_EACH_VECTOR
    {
        simd_float rest = vectors_at(b, i + r, j)[v];
        for (int64_t k = 0; k < r; k++) {
            rest -= lower->at[r][k] * found.at[k][v];
        }
        vectors_at(b, i + r, j)[v] = found.at[r][v] = rest * lower->at[r][r];
    }
}

static void eliminate_square(toise_floats a, int64_t strip, int64_t panel)
{
    for (int64_t j = panel; j < panel + TOISE_PADDING; j += WIDTH) {
        for (int64_t i = strip; i < strip + TOISE_PADDING; i += ROWS) {
            eliminate(a, a, 0, strip, i, j);
        }
    }
}

static bool factor_strip(toise_floats a, int64_t first)
{
    for (int64_t i = first; i < first + TOISE_PADDING; i += ROWS) {
        corner lower = {0};
        for (int64_t j = i / WIDTH * WIDTH; j < a.columns; j += WIDTH) {
            eliminate(a, a, first, i, i, j);
            if (j <= i && !factor_corner(a, i, &lower)) {
                return false;
            }
            substitute(&lower, a, i, j);
        }
        /* The corner stays in the diagonal block, which no later row reads, for invert_panel. */
        for (int64_t r = 0; r < ROWS; r++) {
            memcpy(toise_floats_row(a, i + r) + i, lower.at[r], sizeof lower.at[r]);
        }
    }
    return true;
}

/* T is zero above its diagonal. As in U, the strips above a row are summed apart from its own. */
static void invert_panel(toise_floats upper, toise_floats factor, int64_t first)
{
    for (int64_t j = first; j < first + TOISE_PADDING; j += WIDTH) {
        for (int64_t i = j; i < upper.rows; i += ROWS) {
            const int64_t strip = i / TOISE_PADDING * TOISE_PADDING;
            corner lower;
            for (int64_t r = 0; r < ROWS; r++) {
                memcpy(lower.at[r], toise_floats_row(upper, i + r) + i, sizeof lower.at[r]);
            }
            eliminate(upper, factor, j, strip, i, j);
            eliminate(upper, factor, strip, i, i, j);
            substitute(&lower, factor, i, j);
        }
    }
}

static void upper_panel(toise_floats a, toise_floats b, bool triangular, toise_floats c,
                        int64_t first)
{
    for (int64_t j = first; j < first + TOISE_PADDING && j < c.rows; j += WIDTH) {
        for (int64_t i = 0; i < j + WIDTH && i < c.rows; i += ROWS) {
            store(product(a, b, triangular ? j : 0, a.rows, i, j), c, i, j);
        }
    }
}

static void subtract_upper_gram(toise_floats a, toise_floats c)
{
    for (int64_t j = 0; j < c.rows; j += WIDTH) {
        for (int64_t i = 0; i < j + WIDTH && i < c.rows; i += ROWS) {
            subtract(product(a, a, 0, a.rows, i, j), c, i, j);
        }
    }
}

/* The block of L b at row i and column j. */
INLINE block lower_block(toise_floats lower, toise_floats b, int64_t i, int64_t j)
{
    block sums = {0};
    for (int64_t k = 0; k < i + ROWS; k++) {
        FOR_EACH_VECTOR
        {
            sums.at[r][v] += toise_floats_row(lower, i + r)[k] * vectors_at(b, k, j)[v];
        }
    }
    return sums;
}

/* Each block is replaced only after the blocks that need it. */
static void lower_product(toise_floats lower, bool transposed, toise_floats b)
{
    for (int64_t j = 0; j < b.columns; j += WIDTH) {
        if (transposed) {
            for (int64_t i = 0; i < b.rows; i += ROWS) {
                store(product(lower, b, i, b.rows, i, j), b, i, j);
            }
        } else {
            for (int64_t i = (b.rows - 1) / ROWS * ROWS; i >= 0; i -= ROWS) {
                store(lower_block(lower, b, i, j), b, i, j);
            }
        }
    }
}

/* Copies the square of 4 x 4 at row i and column j to row j and column i, transposed. */
INLINE void transpose_square(toise_floats from, toise_floats to, int64_t i, int64_t j)
{
    typedef float four __attribute__((vector_size(16)));
    four rows[4];
    for (int64_t r = 0; r < 4; r++) {
        rows[r] = *(const four *)(toise_floats_row(from, i + r) + j);
    }
    const four low[] = {(four){rows[0][0], rows[1][0], rows[0][1], rows[1][1]},
                        (four){rows[0][2], rows[1][2], rows[0][3], rows[1][3]}};
    const four high[] = {(four){rows[2][0], rows[3][0], rows[2][1], rows[3][1]},
                         (four){rows[2][2], rows[3][2], rows[2][3], rows[3][3]}};
    for (int64_t h = 0; h < 2; h++) {
        *(four *)(toise_floats_row(to, j + 2 * h) + i) =
            (four){low[h][0], low[h][1], high[h][0], high[h][1]};
        *(four *)(toise_floats_row(to, j + 2 * h + 1) + i) =
            (four){low[h][2], low[h][3], high[h][2], high[h][3]};
    }
}

static void transpose(toise_floats from, toise_floats to)
{
    for (int64_t first = 0; first < from.rows; first += TOISE_PADDING) {
        for (int64_t j = 0; j < from.columns; j += 4) {
            for (int64_t i = first; i < first + TOISE_PADDING; i += 4) {
                transpose_square(from, to, i, j);
            }
        }
    }
}

static void mirror_upper(toise_floats a)
{
    for (int64_t j = 0; j < a.rows; j += 4) {
        for (int64_t i = 0; i < j; i += 4) {
            transpose_square(a, a, i, j);
        }
        for (int64_t r = j + 1; r < j + 4; r++) {
            for (int64_t s = j; s < r; s++) {
                toise_floats_row(a, r)[s] = toise_floats_row(a, s)[r];
            }
        }
    }
}

const inverse_loops TOISE_SIMD_TABLE(inverse_loops) = {.eliminate_square = eliminate_square,
                                                       .factor_strip = factor_strip,
                                                       .invert_panel = invert_panel,
                                                       .upper_panel = upper_panel,
                                                       .subtract_upper_gram = subtract_upper_gram,
                                                       .lower_product = lower_product,
                                                       .transpose = transpose,
                                                       .mirror_upper = mirror_upper};
