/* Transposing a matrix, or its lower triangle onto its upper. */
#include <toise/matrix.h>

/* A band of this many rows is read across, so that both sides stay in the cache. */
enum { BAND = 16 };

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
