#include "units.h"

const unit_loop_table TOISE_SIMD_TABLE(unit_loops) = UNIT_LOOPS;
