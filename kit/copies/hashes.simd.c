#include "copies/hashes.h"

const hash_loop_table TOISE_SIMD_TABLE(hash_loops) = {add_hashes};
