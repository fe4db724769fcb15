/* The products of a layer. They are small, so BLAS spends a tenth of its time packing both
 * factors. This packs only the right one, a panel of columns at a time. A row's result has the
 * same bits alone as in a batch. */
#ifndef NETWORK_PRODUCTS_H
#define NETWORK_PRODUCTS_H

#include <toise/floats.h>
#include <toise/simd.h>

/* A factor, perhaps transposed: its entry (i, j) is data[i * row_step + j * column_step]. */
typedef struct {
    const float *data;
    int64_t row_step;
    int64_t column_step;
} factor;

typedef struct {
    int64_t panel_width; /* The most columns that c may have. */
    /* c = a b, where a has `depth` columns. `room` holds depth x panel_width floats. NULL in
     * the reference, which is BLAS. */
    void (*multiply_panel)(factor a, factor b, int64_t depth, float *room, toise_floats c);
} product_loop_table;

TOISE_SIMD_DECLARE(product_loop_table, product_loops);

/* As toise_floats_multiply. */
toise_status multiply(toise_context *context, toise_product product, toise_floats a, toise_floats b,
                      toise_floats c);

#endif
