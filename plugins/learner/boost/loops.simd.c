#include "loop_steps.h"

const boost_loops TOISE_SIMD_TABLE(boost_loops) = {differentiate, sample};
