/* The chi-squared distance between histograms: half the sum of (a - b)^2 / (a + b). */
#ifndef CHI2_LMNN_CHI2_H
#define CHI2_LMNN_CHI2_H

#include <toise/kit/margins.h>

#include <float.h>
#include <toise/simd.h>

/* (a - b) / (a + b), and 0 for two empty bins. It serves numbers and vectors. */
#define CONTRAST(a, b) (((a) - (b)) / ((a) + (b) + DBL_MIN))

TOISE_SIMD_DECLARE(toise_pair_distance, chi2);

#endif
