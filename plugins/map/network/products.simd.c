#include "products.h"

/* The sums of a tile fill three quarters of the registers, of which there are 32 or 16. */
#if SIMD_BYTES == 64 || defined(__aarch64__)
enum { VECTORS = 4 };
#else
enum { VECTORS = 2 };
#endif
enum { TILE_ROWS = 6, PANEL_WIDTH = VECTORS * SIMD_FLOATS };

typedef float quad __attribute__((vector_size(16)));

/* Transposes 4 x 4 entries in registers. */
static inline void transpose_quads(const float *from, int64_t from_step, float *to, int64_t to_step)
{
    quad in[4];
    for (int i = 0; i < 4; i++) {
        memcpy(&in[i], from + i * from_step, sizeof(quad));
    }
    const quad mixed[4] = {{in[0][0], in[1][0], in[0][1], in[1][1]},
                           {in[2][0], in[3][0], in[2][1], in[3][1]},
                           {in[0][2], in[1][2], in[0][3], in[1][3]},
                           {in[2][2], in[3][2], in[2][3], in[3][3]}};
    for (int i = 0; i < 4; i += 2) {
        const quad low = {mixed[i][0], mixed[i][1], mixed[i + 1][0], mixed[i + 1][1]};
        const quad high = {mixed[i][2], mixed[i][3], mixed[i + 1][2], mixed[i + 1][3]};
        memcpy(to + i * to_step, &low, sizeof low);
        memcpy(to + (i + 1) * to_step, &high, sizeof high);
    }
}

/* Lays the panel's rows end to end, each padded with zeros to `width`. */
static inline __attribute__((always_inline)) void pack(factor b, int64_t depth, int64_t columns,
                                                       int64_t width, float *panel)
{
    int64_t k = 0;
    if (columns < width) {
        memset(panel, 0, (size_t)(depth * width) * sizeof *panel);
    }
    for (; columns == width && b.column_step == 1 && k < depth; k++) {
        memcpy(panel + k * width, b.data + k * b.row_step, (size_t)width * sizeof *panel);
    }
    for (; columns % 4 == 0 && b.row_step == 1 && k + 4 <= depth; k += 4) {
        for (int64_t j = 0; j < columns; j += 4) {
            transpose_quads(b.data + k + j * b.column_step, b.column_step, panel + k * width + j,
                            width);
        }
    }
    for (int64_t j = 0; k < depth && j < columns; j++) {
        for (int64_t i = k; i < depth; i++) {
            panel[i * width + j] = b.data[i * b.row_step + j * b.column_step];
        }
    }
}

/* A tile that has too few rows computes its last one again. */
static inline __attribute__((always_inline)) void
multiply_tile(factor a, const simd_float *panel, int64_t depth, int vectors, toise_floats c)
{
    simd_float sums[TILE_ROWS][VECTORS] = {{{0}}};
    const float *rows[TILE_ROWS];
    for (int i = 0; i < TILE_ROWS; i++) {
        rows[i] = a.data + (i < c.rows ? i : c.rows - 1) * a.row_step;
    }
    for (int64_t k = 0; k < depth; k++) {
#pragma GCC unroll 6
        for (int i = 0; i < TILE_ROWS; i++) {
            const float entry = rows[i][k * a.column_step];
#pragma GCC unroll 4
            for (int v = 0; v < vectors; v++) {
                sums[i][v] += entry * panel[k * vectors + v];
            }
        }
    }
    const bool is_whole = c.columns == vectors * SIMD_FLOATS;
#pragma GCC unroll 6
    for (int i = 0; i < TILE_ROWS; i++) {
        float padded[PANEL_WIDTH];
        float *to = is_whole && i < c.rows ? toise_floats_row(c, i) : padded;
#pragma GCC unroll 4
        for (int v = 0; v < vectors; v++) {
            const simd_float sum = sums[i][v];
            memcpy(to + v * SIMD_FLOATS, &sum, sizeof sum);
        }
        if (!is_whole && i < c.rows) {
            memcpy(toise_floats_row(c, i), padded, (size_t)c.columns * sizeof *padded);
        }
    }
}

/* A single row reads b only once, so it reads it where it lies. The sums are those of a tile. */
static inline __attribute__((always_inline)) void multiply_row(factor a, factor b, int64_t depth,
                                                               int vectors, float *c)
{
    simd_float sums[VECTORS] = {{0}};
    for (int64_t k = 0; k < depth; k++) {
#pragma GCC unroll 4
        for (int64_t v = 0; v < vectors; v++) {
            simd_float entries;
            memcpy(&entries, b.data + k * b.row_step + v * SIMD_FLOATS, sizeof entries);
            sums[v] += a.data[k * a.column_step] * entries;
        }
    }
    memcpy(c, sums, (size_t)vectors * sizeof *sums);
}

static inline __attribute__((always_inline)) void
multiply_rows(factor a, factor b, int64_t depth, int vectors, float *room, toise_floats c)
{
    if (c.rows == 1 && b.column_step == 1 && c.columns == vectors * SIMD_FLOATS) {
        multiply_row(a, b, depth, vectors, c.data);
        return;
    }
    pack(b, depth, c.columns, vectors * SIMD_FLOATS, room);
    for (int64_t first = 0; first < c.rows; first += TILE_ROWS) {
        multiply_tile(a, (const void *)room, depth, vectors,
                      toise_floats_rows(c, first, TILE_ROWS));
        a.data += TILE_ROWS * a.row_step;
    }
}

static void multiply_panel(factor a, factor b, int64_t depth, float *room, toise_floats c)
{
    if (c.columns > PANEL_WIDTH / 2) {
        multiply_rows(a, b, depth, VECTORS, room, c);
    } else if (c.columns > SIMD_FLOATS) {
        multiply_rows(a, b, depth, 2, room, c);
    } else {
        multiply_rows(a, b, depth, 1, room, c);
    }
}

const product_loop_table TOISE_SIMD_TABLE(product_loops) = {PANEL_WIDTH, multiply_panel};
