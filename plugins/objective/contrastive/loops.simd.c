#include "loops.h"

static simd_float load(const float *from)
{
    simd_float v;
    memcpy(&v, from, sizeof v);
    return v;
}

/* In one step, GCC would widen the bytes one by one. */
static simd_float_mask load_kinds(const int8_t *from)
{
    typedef uint8_t bytes __attribute__((vector_size(SIMD_FLOATS)));
    typedef uint16_t shorts __attribute__((vector_size(2 * SIMD_FLOATS)));
    bytes v;
    memcpy(&v, from, sizeof v);
    return __builtin_convertvector(__builtin_convertvector(v, shorts), simd_float_mask);
}

static simd_float keep(simd_float_mask mask, simd_float v)
{
    return (simd_float)(mask & (simd_float_mask)v);
}

static row_sums sum(int64_t count, const int8_t *kinds, const float *values)
{
    simd_float different = {0};
    simd_float matching = {0};
    simd_float_mask matches = {0};
    for (int64_t j = 0; j < count; j += SIMD_FLOATS) {
        const simd_float_mask kind = load_kinds(kinds + j);
        different += keep(kind == TOISE_ROWS_DIFFER, load(values + j));
        matching += keep(kind == TOISE_ROWS_MATCH, load(values + j));
        matches -= kind == TOISE_ROWS_MATCH;
    }
    row_sums sums = {0};
    for (int i = 0; i < SIMD_FLOATS; i++) {
        sums.different += different[i];
        sums.matching += matching[i];
        sums.matches += (float)matches[i];
    }
    return sums;
}

static void weigh(int64_t count, const int8_t *kinds, row_factors factors, int64_t row,
                  float *values)
{
    const float all = factors.all[row];
    const float matching = factors.matching[row];
    const float each = factors.each[row];
    for (int64_t j = 0; j < count; j += SIMD_FLOATS) {
        const simd_float_mask kind = load_kinds(kinds + j);
        const simd_float value = load(values + j);
        const simd_float push = value * (all + load(factors.all + j));
        const simd_float pull =
            value * (matching + load(factors.matching + j)) + each + load(factors.each + j);
        const simd_float slope =
            keep(kind != TOISE_ROWS_UNKNOWN, push) - keep(kind == TOISE_ROWS_MATCH, pull);
        memcpy(values + j, &slope, sizeof slope);
    }
}

const contrastive_loops TOISE_SIMD_TABLE(contrastive_loops) = {.sum = sum, .weigh = weigh};
