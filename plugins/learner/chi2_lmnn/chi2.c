#include "chi2.h"

static double measure(const toise_context *context, int64_t width, const double *a, const double *b)
{
    double sum = 0;
    for (int64_t c = 0; c < width; c++) {
        sum += (a[c] - b[c]) * CONTRAST(a[c], b[c]);
    }
    return sum / 2;
}

static void add_gradient(int64_t width, double weight, const double *a, const double *b,
                         double *gradient_a, double *gradient_b)
{
    for (int64_t c = 0; c < width; c++) {
        const double contrast = CONTRAST(a[c], b[c]);
        gradient_a[c] += weight * contrast * (1 - contrast / 2);
        gradient_b[c] -= weight * contrast * (1 + contrast / 2);
    }
}

const toise_pair_distance chi2_reference = {.measure = measure, .add_gradient = add_gradient};
