/* Under the reference instruction set no matrix is small, so these tables are never used. */
#include "linalg/small.h"

const small_kernels small_reference = {0};
const small_eigen_kernels small_eigen_reference = {0};
