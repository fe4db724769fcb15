#include "trees/sift.h"

const sift_loop_table TOISE_SIMD_TABLE(sift_loops) = {sift};
