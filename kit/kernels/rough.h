/* A kernel's values, where single precision is enough. */
#ifndef KERNELS_ROUGH_H
#define KERNELS_ROUGH_H

#include <toise/kernel.h>

/* toise_kernel_fill with `rough` tiles. It does not check that the values are finite. */
toise_status fill_roughly(toise_context *context, const toise_part *kernel, toise_matrix a,
                          toise_matrix b, toise_matrix values);

#endif
