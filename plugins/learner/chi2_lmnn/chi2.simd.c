#include "chi2.h"

static double measure(const toise_context *context, int64_t width, const double *a, const double *b)
{
    simd_double sums = {0};
    int64_t c = 0;
    for (; c + SIMD_DOUBLES <= width; c += SIMD_DOUBLES) {
        const simd_double left = simd_load(a + c);
        const simd_double right = simd_load(b + c);
        sums += (left - right) * CONTRAST(left, right);
    }
    double sum = simd_sum(sums);
    for (; c < width; c++) {
        sum += (a[c] - b[c]) * CONTRAST(a[c], b[c]);
    }
    return sum / 2;
}

static void add_gradient(int64_t width, double weight, const double *a, const double *b,
                         double *gradient_a, double *gradient_b)
{
    int64_t c = 0;
    for (; c + SIMD_DOUBLES <= width; c += SIMD_DOUBLES) {
        const simd_double contrast = CONTRAST(simd_load(a + c), simd_load(b + c));
        const simd_double step = weight * contrast;
        simd_store(gradient_a + c, simd_load(gradient_a + c) + step * (1.0 - contrast / 2.0));
        simd_store(gradient_b + c, simd_load(gradient_b + c) - step * (1.0 + contrast / 2.0));
    }
    if (c < width) {
        chi2_reference.add_gradient(width - c, weight, a + c, b + c, gradient_a + c,
                                    gradient_b + c);
    }
}

const toise_pair_distance TOISE_SIMD_TABLE(chi2) = {.measure = measure,
                                                    .add_gradient = add_gradient};
