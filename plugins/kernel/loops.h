/* The table of tuned loops that each kernel of a distance has in its loops.simd.c. */
#ifndef KERNEL_LOOPS_H
#define KERNEL_LOOPS_H

#include <toise/kit/kernels.h>
#include <toise/simd.h>

typedef struct {
    void (*fill)(const toise_float_tile *tile, float scale);
    void (*sum_signs)(const toise_float_gradient *sum); /* Only for `product`. */
} kernel_loops;

/* The plain statement of a kernel is its slot `tile`, so these loops have no reference form. */
#define loops_reference loops_baseline
TOISE_SIMD_DECLARE(kernel_loops, loops);

/* The slot `float_tile`. */
static inline toise_status fill_floats(const void *self, toise_context *context,
                                       toise_float_tile *tile)
{
    const toise_bandwidth *kernel = self;
    TOISE_TRY(toise_require_bandwidth(context, kernel));
    TOISE_SIMD_SELECT(context, loops)->fill(tile, (float)(1 / kernel->sigma));
    return TOISE_OK;
}

#endif
