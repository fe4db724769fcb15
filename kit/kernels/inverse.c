#include "inverse.h"

/* Row i of U and of T is that of a and of the identity, less the sum over k < i of U_ki times row
 * k, over U_ii. */
static bool factor_strip(toise_floats a, toise_floats factor, int64_t first)
{
    for (int64_t i = first; i < first + TOISE_PADDING; i++) {
        float *upper = toise_floats_row(a, i);
        float *lower = toise_floats_row(factor, i);
        for (int64_t k = 0; k < i; k++) {
            const float *above = toise_floats_row(a, k);
            for (int64_t j = i; j < a.columns; j++) {
                upper[j] -= above[i] * above[j];
            }
            for (int64_t j = 0; j <= k; j++) {
                lower[j] -= above[i] * toise_floats_row(factor, k)[j];
            }
        }
        if (!(upper[i] > 0)) {
            return false;
        }
        const float inverse = 1 / sqrtf(upper[i]);
        for (int64_t j = 0; j < a.columns; j++) {
            upper[j] *= inverse;
            lower[j] *= inverse;
        }
    }
    return true;
}

static void upper_product(toise_floats a, toise_floats b, bool triangular, toise_floats c)
{
    for (int64_t i = 0; i < c.rows; i++) {
        float *row = memset(toise_floats_row(c, i), 0, (size_t)c.columns * sizeof(float));
        for (int64_t k = triangular ? i : 0; k < a.rows; k++) {
            for (int64_t j = i; j < c.columns; j++) {
                row[j] += toise_floats_row(a, k)[i] * toise_floats_row(b, k)[j];
            }
        }
    }
}

static void subtract_upper_gram(toise_floats a, toise_floats c)
{
    for (int64_t k = 0; k < a.rows; k++) {
        const float *row = toise_floats_row(a, k);
        for (int64_t i = 0; i < c.rows; i++) {
            for (int64_t j = i; j < c.columns; j++) {
                toise_floats_row(c, i)[j] -= row[i] * row[j];
            }
        }
    }
}

/* Each row is replaced only after the rows that need it. */
static void lower_product(toise_floats lower, bool transposed, toise_floats b)
{
    for (int64_t done = 0; done < b.rows; done++) {
        const int64_t i = transposed ? done : b.rows - 1 - done;
        for (int64_t j = 0; j < b.columns; j++) {
            float sum = 0;
            for (int64_t k = transposed ? i : 0; k < (transposed ? b.rows : i + 1); k++) {
                const float entry =
                    transposed ? toise_floats_row(lower, k)[i] : toise_floats_row(lower, i)[k];
                sum += entry * toise_floats_row(b, k)[j];
            }
            toise_floats_row(b, i)[j] = sum;
        }
    }
}

static void transpose(toise_floats from, toise_floats to)
{
    for (int64_t i = 0; i < from.rows; i++) {
        for (int64_t j = 0; j < from.columns; j++) {
            toise_floats_row(to, j)[i] = toise_floats_row(from, i)[j];
        }
    }
}

static void mirror_upper(toise_floats a)
{
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = 0; j < i; j++) {
            toise_floats_row(a, i)[j] = toise_floats_row(a, j)[i];
        }
    }
}

const inverse_loops inverse_loops_reference = {.factor_strip = factor_strip,
                                               .upper_product = upper_product,
                                               .subtract_upper_gram = subtract_upper_gram,
                                               .lower_product = lower_product,
                                               .transpose = transpose,
                                               .mirror_upper = mirror_upper};

void toise_upper_product(const toise_context *context, toise_floats a, toise_floats b,
                         bool triangular, toise_floats c)
{
    TOISE_SIMD_SELECT(context, inverse_loops)->upper_product(a, b, triangular, c);
}

void toise_subtract_upper_gram(const toise_context *context, toise_floats a, toise_floats c)
{
    TOISE_SIMD_SELECT(context, inverse_loops)->subtract_upper_gram(a, c);
}

void toise_lower_product(const toise_context *context, toise_floats lower, bool transposed,
                         toise_floats b)
{
    TOISE_SIMD_SELECT(context, inverse_loops)->lower_product(lower, transposed, b);
}

void toise_transpose_block(const toise_context *context, toise_floats from, toise_floats to)
{
    TOISE_SIMD_SELECT(context, inverse_loops)->transpose(from, to);
}

void toise_mirror_upper(const toise_context *context, toise_floats a)
{
    TOISE_SIMD_SELECT(context, inverse_loops)->mirror_upper(a);
}

toise_status toise_invert_factor(toise_context *context, toise_floats a, double ridge,
                                 toise_floats factor)
{
    /* The padding becomes a block of the identity. */
    const int64_t order = a.rows;
    a.rows = a.columns = toise_padded(order);
    for (int64_t i = 0; i < a.rows; i++) {
        float *row = toise_floats_row(a, i);
        memset(row + order, 0, (size_t)(a.columns - order) * sizeof *row);
        row[i] += i < order ? (float)ridge : 1;
        toise_floats_row(factor, i)[i] = 1;
    }
    for (int64_t first = 0; first < order; first += TOISE_PADDING) {
        if (!TOISE_SIMD_SELECT(context, inverse_loops)->factor_strip(a, factor, first)) {
            return TOISE_FAIL(context, TOISE_DOMAIN, "the kernel matrix is not positive definite");
        }
        TOISE_TRY(toise_poll(context));
    }
    return TOISE_OK;
}
