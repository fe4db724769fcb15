#include "sweep.h"

static void sweep(toise_matrix kernel, const double *scales, double *totals, double *columns)
{
    for (int64_t i = 0; i < kernel.rows; i++) {
        const double *row = toise_row(kernel, i);
        totals[i] = 0;
        for (int64_t j = 0; j < kernel.columns; j++) {
            totals[i] += row[j] * scales[j];
        }
        for (int64_t j = 0; j < kernel.columns; j++) {
            columns[j] += row[j] / totals[i];
        }
    }
}

const sweep_loops sweep_reference = {sweep};
