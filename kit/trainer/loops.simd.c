#include "loops.h"

const trainer_loop_table TOISE_SIMD_TABLE(trainer_loops) = TRAINER_LOOPS;
