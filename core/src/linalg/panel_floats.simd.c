#include <toise/simd.h>

typedef float number;
typedef simd_float numbers;

#include "linalg/panel_steps.h"

const panel_steps TOISE_SIMD_TABLE(float_panel) = {solve, update};
