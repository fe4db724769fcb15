#include "update.h"

const update_loop_table TOISE_SIMD_TABLE(update_loops) = {.update = update_parameters};
