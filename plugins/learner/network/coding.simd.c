#include "coding.h"

const coding_loop_table TOISE_SIMD_TABLE(coding_loops) = {.code_row = code_row};
