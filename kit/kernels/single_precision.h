/* A kernel's values, where single precision is enough. */
#ifndef KERNELS_SINGLE_PRECISION_H
#define KERNELS_SINGLE_PRECISION_H

#include <toise/kernel.h>

/* toise_kernel_fill with `single_precision` tiles. It does not check that the values are finite. */
toise_status fill_in_single_precision(toise_context *context, const toise_part *kernel,
                                      toise_matrix a, toise_matrix b, toise_matrix values);

#endif
