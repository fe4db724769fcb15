/* Rows scaled to length 1, and the chain rule through that. */
#include <toise/kit/cosine.h>

void toise_unit_rows(const toise_context *context, toise_matrix z, toise_matrix unit,
                     double *factors)
{
    for (int64_t i = 0; i < z.rows; i++) {
        const double length2 = toise_dot(context, z.columns, toise_row(z, i), toise_row(z, i));
        factors[i] = length2 > 0 ? 1 / sqrt(length2) : 0;
        toise_copy(toise_rows(z, i, 1), toise_rows(unit, i, 1));
        toise_scale(context, z.columns, factors[i], toise_row(unit, i));
    }
}

/* Only the part of a row's gradient that is at right angles to the row changes its direction. */
void toise_unit_rows_gradient(const toise_context *context, toise_matrix unit,
                              const double *factors, toise_matrix gradient)
{
    for (int64_t i = 0; i < unit.rows; i++) {
        double *row = toise_row(gradient, i);
        const double along = toise_dot(context, unit.columns, row, toise_row(unit, i));
        toise_add_scaled(context, unit.columns, -along, toise_row(unit, i), row);
        toise_scale(context, unit.columns, factors[i], row);
    }
}
