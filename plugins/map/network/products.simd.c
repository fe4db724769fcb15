#include "products.h"

#if SIMD_BYTES == 64

/* The sums of a tile fill 24 of the 32 registers. */
enum { TILE_ROWS = 6, VECTORS = 4, PANEL_WIDTH = VECTORS * SIMD_FLOATS };

/* Lays the panel's rows end to end, each padded with zeros to `width`. */
static inline void pack(factor b, int64_t depth, int64_t columns, int64_t width, float *panel)
{
    for (int64_t k = 0; k < depth; k++) {
        const float *row = b.data + k * b.row_step;
        if (columns == width && b.column_step == 1) {
            memcpy(panel + k * width, row, (size_t)width * sizeof *row);
            continue;
        }
        for (int64_t j = 0; j < width; j++) {
            panel[k * width + j] = j < columns ? row[j * b.column_step] : 0;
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

static inline __attribute__((always_inline)) void
multiply_rows(factor a, factor b, int64_t depth, int vectors, float *room, toise_floats c)
{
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
    } else {
        multiply_rows(a, b, depth, VECTORS / 2, room, c);
    }
}

const product_loop_table TOISE_SIMD_TABLE(product_loops) = {PANEL_WIDTH, multiply_panel};

#else

const product_loop_table TOISE_SIMD_TABLE(product_loops) = {0};

#endif
