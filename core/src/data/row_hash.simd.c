#include "data/row_hash.h"

const hash_loop_table TOISE_SIMD_TABLE(hash_loops) = {hash_cells};
