#include "checksum.h"

const checksum_loop_table TOISE_SIMD_TABLE(checksum_loops) = {clear_words};
