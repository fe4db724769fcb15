/* Rows scaled to length 1, the chain rule through that, and rows that have no length. */

#include <inttypes.h>
#include <toise/kit/cosine.h>
#include <toise/rows.h>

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

static toise_status note_zero_rows(void *state, toise_context *context, int64_t lane, int64_t first,
                                   toise_matrix block)
{
    bool *zero = state;
    for (int64_t i = 0; i < block.rows; i++) {
        const double *row = toise_row(block, i);
        zero[first + i] = true;
        for (int64_t j = 0; j < block.columns && zero[first + i]; j++) {
            zero[first + i] = row[j] == 0;
        }
    }
    return TOISE_OK;
}

toise_status toise_warn_of_zero_rows(toise_context *context, const toise_data *data)
{
    const toise_array *array = data->array;
    const int64_t rows = array->matrix.rows;
    bool *zero = NULL;
    TOISE_SCRATCH(context, zero, rows);
    if (toise_array_is_sparse(array)) {
        for (int64_t i = 0; i < rows; i++) {
            zero[i] = toise_array_sparse_row(array, i).count == 0;
        }
    } else {
        const int64_t lanes = toise_lanes(context, (double)rows * (double)array->matrix.columns);
        TOISE_TRY(toise_array_visit(context, array, lanes, note_zero_rows, zero));
    }
    int64_t count = 0;
    int64_t first = 0;
    for (int64_t i = 0; i < rows; i++) {
        if (zero[i] && count++ == 0) {
            first = i;
        }
    }
    if (count == 0) {
        return TOISE_OK;
    }
    return toise_warn(context,
                      "row %" PRId64 " is a zero vector, which has no direction to "
                      "search by (zero vectors: %" PRId64 " of %" PRId64 " rows)",
                      toise_source_row(data, first) + 1, count, rows);
}
