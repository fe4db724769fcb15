#include "loop_steps.h"

const boost_loops boost_loops_reference = {differentiate, sample};
