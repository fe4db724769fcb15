/* Plain loops over the entries of a matrix. */
#include <toise/matrix.h>

/* A band of this many rows is read across, so that both sides stay in the cache. */
enum { BAND = 16 };

void toise_subtract_row(toise_matrix from, const double *center, toise_matrix to)
{
    for (int64_t i = 0; i < from.rows; i++) {
        const double *source = toise_row(from, i);
        double *target = toise_row(to, i);
#pragma omp simd
        for (int64_t j = 0; j < from.columns; j++) {
            target[j] = source[j] - center[j];
        }
    }
}

void toise_set_identity(toise_matrix a)
{
    toise_fill(a, 0);
    toise_add_diagonal(a, 1);
}

void toise_add_diagonal(toise_matrix a, double value)
{
    for (int64_t i = 0; i < a.rows && i < a.columns; i++) {
        toise_row(a, i)[i] += value;
    }
}

double toise_trace(toise_matrix a)
{
    double trace = 0;
    for (int64_t i = 0; i < a.rows && i < a.columns; i++) {
        trace += toise_row(a, i)[i];
    }
    return trace;
}

void toise_transpose(toise_matrix from, toise_matrix to)
{
    for (int64_t first = 0; first < from.rows; first += BAND) {
        const toise_matrix band = toise_rows(from, first, BAND);
        for (int64_t j = 0; j < band.columns; j++) {
            double *target = toise_row(to, j) + first;
            for (int64_t i = 0; i < band.rows; i++) {
                target[i] = toise_row(band, i)[j];
            }
        }
    }
}

void toise_mirror(toise_matrix a)
{
    for (int64_t first = 0; first < a.rows; first += BAND) {
        const int64_t end = first + toise_rows(a, first, BAND).rows;
        for (int64_t j = 0; j < end; j++) {
            for (int64_t i = j < first ? first : j + 1; i < end; i++) {
                toise_row(a, j)[i] = toise_row(a, i)[j];
            }
        }
    }
}
