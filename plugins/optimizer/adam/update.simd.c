#include "update.h"

const adam_loop_table TOISE_SIMD_TABLE(adam_loops) = {.update = update_entries};
