/* BLAS's operations at any size, cut into tiles that the context's threads share. They cannot fail
 * or be cancelled. The tiles depend only on the shapes and on toise_threads, so the bits do too. */
#ifndef LINALG_TILES_H
#define LINALG_TILES_H

#include "linalg/blas.h"

/* As the functions of blas.h. */
void tiled_product(toise_context *context, double factor, operand a, operand b, double keep,
                   operand c);
void tiled_symmetric(toise_context *context, double factor, operand a, const operand *b,
                     double keep, operand c);
void tiled_triangular(toise_context *context, triangular_operation operation, double factor,
                      triangle t, operand b);

/* How many threads `work` operations at the processor's peak are worth. */
int tile_threads(const toise_context *context, double work);

/* Calls `tile` for each index below `count`, on up to `threads` threads. The tiles share the
 * context, which has one thread meanwhile, and may only read it. */
void run_tiles(toise_context *context, int threads, int64_t count,
               void (*tile)(const void *state, toise_context *context, int64_t index),
               const void *state);

/* Where part `index` of `count` about equal parts of `size` starts: on a whole vector. */
int64_t part_start(int64_t size, int64_t index, int64_t count);

/* The same for strips of a lower triangle's rows that have about equal areas. */
int64_t strip_start(int64_t order, int64_t index, int64_t count);

#endif
