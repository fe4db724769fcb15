/* Symmetric matrices: packing them, and changing their basis. */
#include <toise/kit/geometry.h>

#include <math.h>

void toise_pack_symmetric(toise_matrix a, double *packed)
{
    double *below = packed + a.rows;
    for (int64_t i = 0; i < a.rows; i++) {
        const double *row = toise_row(a, i);
        packed[i] = row[i];
        for (int64_t j = 0; j < i; j++) {
            *below++ = M_SQRT1_2 * (row[j] + toise_row(a, j)[i]);
        }
    }
}

void toise_unpack_symmetric(const double *packed, double factor, toise_matrix a)
{
    const double *below = packed + a.rows;
    for (int64_t i = 0; i < a.rows; i++) {
        double *row = toise_row(a, i);
        row[i] = factor * packed[i];
        for (int64_t j = 0; j < i; j++) {
            row[j] = toise_row(a, j)[i] = factor * M_SQRT1_2 * *below++;
        }
    }
}

void toise_symmetrize(toise_matrix from, toise_matrix to)
{
    for (int64_t i = 0; i < from.rows; i++) {
        for (int64_t j = 0; j <= i; j++) {
            const double mean = toise_row(from, i)[j] / 2 + toise_row(from, j)[i] / 2;
            toise_row(to, i)[j] = toise_row(to, j)[i] = mean;
        }
    }
}

toise_status toise_congruence(toise_context *context, toise_product product, toise_matrix b,
                              toise_matrix a)
{
    const toise_mark mark = toise_scratch_mark(context);
    toise_matrix half;
    TOISE_TRY(toise_scratch_matrix(context, a.rows, a.rows, &half));
    toise_multiply(context, product == TOISE_ATB ? TOISE_AB : TOISE_ABT, a, b, half);
    toise_multiply(context, product == TOISE_ATB ? TOISE_ATB : TOISE_AB, b, half, a);
    return toise_rewind(context, mark, TOISE_OK);
}
