#include <toise/simd.h>

typedef double number;
typedef simd_double numbers;

#include "linalg/panel_steps.h"

const panel_steps TOISE_SIMD_TABLE(double_panel) = {solve, update};
