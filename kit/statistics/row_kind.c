/* The one test of whether rows are vectors or a table. */
#include <toise/kit/blocks.h>
#include <toise/kit/statistics.h>
#include <toise/vector.h>

enum {
    FEWEST_UNIT_COLUMNS = 8, /* Narrower rows may have length 1 by chance. */
    FEW_COLUMNS = 32,
    FEWEST_SPREAD_COLUMNS = 64,
    FEWEST_EFFECTIVE_COLUMNS = 24,
    INSPECTED_ROWS = 1000,
};

static const double nearly_all = 0.9;
static const double length_tolerance = 0.01;
/* A column with more of the variance has a unit of its own. */
static const double largest_share = 0.25;

/* Reads evenly spaced rows into `rows`, and keeps the complete ones. Counts those of length 1. */
static toise_status read_sample(toise_context *context, const toise_data *data, toise_matrix *rows,
                                int64_t *of_length_1)
{
    int64_t complete = 0;
    for (int64_t i = 0; i < rows->rows; i++) {
        const toise_matrix row = toise_rows(*rows, complete, 1);
        TOISE_TRY(toise_array_read(context, data->array, i * data->x.rows / rows->rows, row));
        const double length2 = toise_dot(context, row.columns, row.data, row.data);
        *of_length_1 += fabs(length2 - 1) < length_tolerance;
        complete += toise_is_finite(row);
    }
    rows->rows = complete;
    return TOISE_OK;
}

/* Raises `kind` by how the variance is shared among the columns. */
static toise_status inspect_variance(toise_context *context, toise_matrix rows, bool has_gaps,
                                     toise_row_kind *kind)
{
    toise_column_moments moments;
    TOISE_TRY(toise_measure_columns(context, rows, &moments));
    const double total = toise_sum(context, rows.columns, moments.variance);
    for (int64_t j = 0; j < rows.columns; j++) {
        if (moments.variance[j] > largest_share * total) {
            return TOISE_OK;
        }
    }
    const double squares = toise_dot(context, rows.columns, moments.variance, moments.variance);
    const bool spread = !has_gaps && rows.columns >= FEWEST_SPREAD_COLUMNS && isnormal(squares) &&
                        total * total >= FEWEST_EFFECTIVE_COLUMNS * squares;
    *kind = spread ? TOISE_SPREAD_VARIANCE : TOISE_SHARED_UNIT;
    return TOISE_OK;
}

static toise_status inspect(toise_context *context, const toise_data *data, toise_row_kind *kind)
{
    const toise_matrix x = data->x;
    const bool wide = x.columns > FEW_COLUMNS;
    *kind = wide && toise_array_is_sparse(data->array) ? TOISE_DIRECTIONS : TOISE_TABLE_ROWS;
    if (*kind == TOISE_DIRECTIONS || x.columns < FEWEST_UNIT_COLUMNS) {
        return TOISE_OK;
    }
    const int64_t inspected = x.rows < INSPECTED_ROWS ? x.rows : INSPECTED_ROWS;
    toise_matrix sample;
    int64_t of_length_1 = 0;
    TOISE_TRY(toise_scratch_matrix(context, inspected, x.columns, &sample));
    TOISE_TRY(read_sample(context, data, &sample, &of_length_1));
    if ((double)of_length_1 > nearly_all * (double)sample.rows) {
        *kind = TOISE_DIRECTIONS;
    }
    /* Gaps in many rows are the mark of a table. */
    if (!wide || (double)sample.rows <= nearly_all * (double)inspected) {
        return TOISE_OK;
    }
    const bool all_at_hand = x.data && !data->has_missing;
    return inspect_variance(context, all_at_hand ? x : sample, data->has_missing, kind);
}

toise_status toise_inspect_rows(toise_context *context, const toise_data *data,
                                toise_row_kind *kind)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, inspect(context, data, kind));
}
