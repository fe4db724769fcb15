/* Telling float32 vectors by their values, so that the answer does not depend on their storage. */
#include <float.h>
#include <math.h>
#include <string.h>
#include <toise/rows.h>

enum { SAMPLED_ROWS = 8 };

/* Counts, codes and halves fit a float too, but they are exact, and their map deserves doubles. A
 * measurement is told from them by a fraction that needs more than 8 significant bits. */
static bool is_measurement(float value)
{
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (bits & 0xffff) != 0 && value != floorf(value);
}

static toise_status inspect(toise_context *context, const toise_array *array, bool *are_floats)
{
    const toise_matrix shape = array->matrix;
    const int64_t count = shape.rows < SAMPLED_ROWS ? shape.rows : SAMPLED_ROWS;
    int64_t measurements = 0;
    int64_t nonzero = 0;
    toise_matrix row;
    TOISE_TRY(toise_scratch_matrix(context, 1, shape.columns, &row));
    for (int64_t i = 0; i < count; i++) {
        TOISE_TRY(toise_array_read(context, array, i * shape.rows / count, row));
        for (int64_t j = 0; j < shape.columns; j++) {
            const double value = row.data[j];
            if (!(fabs(value) <= FLT_MAX) || (float)value != value) {
                return TOISE_OK;
            }
            measurements += is_measurement((float)value);
            nonzero += value != 0;
        }
    }
    *are_floats = 2 * measurements > nonzero;
    return TOISE_OK;
}

toise_status toise_detect_floats(toise_context *context, const toise_data *data, bool *are_floats)
{
    *are_floats = data->from_floats;
    if (*are_floats || data->is_embedded || toise_array_is_sparse(data->array)) {
        return TOISE_OK;
    }
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, inspect(context, data->array, are_floats));
}
