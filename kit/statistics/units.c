/* Finding the values that would silently ruin a Euclidean distance. */
#include <toise/kit/statistics.h>
#include <toise/row_source.h>

#include "statistics/rounding.h"
#include <toise/sort.h>

enum { SAMPLED_PAIRS = 15 };

/* A difference this many times another leaves it no say in which rows are nearest. */
static const double overwhelming = 1e6;

/* Sums of squares of differences within these limits neither overflow nor vanish. */
static const double largest_difference = 1e150;
static const double smallest_difference = 1e-150;

typedef struct {
    double *ranges; /* Of each column; 0 for a constant one. */
    int64_t widest;
    /* A difference between two ordinary rows, in the column where that is largest; or 0 if the
     * sample shows none. */
    double typical;
} extent;

static toise_status find_ranges(toise_context *context, toise_matrix x, extent *found)
{
    toise_matrix lowest;
    toise_matrix highest;
    TOISE_TRY(toise_scratch_copy(context, toise_rows(x, 0, 1), &lowest));
    TOISE_TRY(toise_scratch_copy(context, toise_rows(x, 0, 1), &highest));
    double *restrict low = lowest.data;
    double *restrict high = highest.data;
    for (int64_t i = 1; i < x.rows; i++) {
        const double *row = toise_row(x, i);
#pragma omp simd
        for (int64_t j = 0; j < x.columns; j++) {
            low[j] = row[j] < low[j] ? row[j] : low[j];
            high[j] = row[j] > high[j] ? row[j] : high[j];
        }
    }
    TOISE_SCRATCH(context, found->ranges, x.columns);
    for (int64_t j = 0; j < x.columns; j++) {
        const double range = high[j] - low[j];
        found->ranges[j] = is_only_rounding(range / 2, high[j]) ? 0 : range;
        found->widest = found->ranges[j] > found->ranges[found->widest] ? j : found->widest;
    }
    return TOISE_OK;
}

/* The median of the differences that are not zero, over a few pairs of rows. One row is in two
 * pairs at most, so it takes five of them to be sure that no single cell decides the median. */
static double typical_difference(toise_matrix x, int64_t column)
{
    const int64_t pairs = x.rows - 1 < SAMPLED_PAIRS ? x.rows - 1 : SAMPLED_PAIRS;
    double differences[SAMPLED_PAIRS];
    int64_t count = 0;
    for (int64_t i = 0; i < pairs; i++) {
        const double a = toise_row(x, i * (x.rows - 1) / pairs)[column];
        const double b = toise_row(x, (i + 1) * (x.rows - 1) / pairs)[column];
        differences[count] = fabs(a - b);
        count += !is_only_rounding(differences[count] / 2, a);
    }
    return count >= 5 ? toise_median(count, differences) : 0;
}

static toise_status measure_extent(toise_context *context, toise_matrix x, extent *found)
{
    *found = (extent){0};
    TOISE_TRY(find_ranges(context, x, found));
    for (int64_t j = 0; j < x.columns; j++) {
        if (found->ranges[j] > found->typical) {
            found->typical = fmax(found->typical, typical_difference(x, j));
        }
    }
    return TOISE_OK;
}

static toise_status name_column(toise_context *context, const toise_data *data, int64_t column,
                                const char **text)
{
    const char *name = toise_list_get(data->features, column).string;
    return name ? toise_sprintf(context, text, "column \"%s\"", name)
                : toise_sprintf(context, text, "column %lld", (long long)column + 1);
}

/* The row of a column's value that lies furthest from the median, if it is far beyond the column's
 * other values too; otherwise -1. Its copies do not count, as a code for "missing" repeats. */
static toise_status find_extreme_row(toise_context *context, toise_matrix x, int64_t column,
                                     double *median, int64_t *row)
{
    double *gaps = NULL;
    TOISE_SCRATCH(context, gaps, x.rows);
    toise_copy(toise_columns(x, column, 1), toise_view(gaps, x.rows, 1));
    *median = toise_median(x.rows, gaps);
    *row = 0;
    for (int64_t i = 0; i < x.rows; i++) {
        gaps[i] = fabs(toise_row(x, i)[column] - *median);
        *row = gaps[i] > gaps[*row] ? i : *row;
    }
    const double largest = gaps[*row];
    int64_t others = 0;
    for (int64_t i = 0; i < x.rows; i++) {
        gaps[others] = gaps[i];
        others += gaps[i] > 0 && gaps[i] < largest;
    }
    *row = others > 0 && largest / overwhelming > toise_median(others, gaps) ? *row : -1;
    return TOISE_OK;
}

static toise_status warn_of_cell(toise_context *context, const toise_data *data, int64_t column,
                                 bool *warned)
{
    double median = 0;
    int64_t row = 0;
    TOISE_TRY(find_extreme_row(context, data->x, column, &median, &row));
    *warned = row >= 0;
    if (!*warned) {
        return TOISE_OK;
    }
    const char *name = NULL;
    TOISE_TRY(name_column(context, data, column, &name));
    return toise_warn(context,
                      "row %lld holds %.9g in %s, whose median is %g: a value so far out outweighs "
                      "all the others. If it stands for a missing value, mark it as one",
                      (long long)(data->source_rows ? data->source_rows[row] : row) + 1,
                      toise_row(data->x, row)[column], name, median);
}

/* Warns if at least half of the columns that vary are far narrower than all the others. It sorts
 * the ranges. */
static toise_status warn_of_wide_column(toise_context *context, const toise_data *data,
                                        const extent *sizes)
{
    double *ranges = sizes->ranges;
    const int64_t columns = data->x.columns;
    int64_t varying = columns;
    toise_sort_rising(columns, ranges);
    while (varying > 0 && ranges[columns - varying] == 0) {
        varying--;
    }
    for (int64_t wide = 1; 2 * wide <= varying; wide++) {
        if (ranges[columns - wide] / overwhelming > ranges[columns - wide - 1]) {
            const char *name = NULL;
            TOISE_TRY(name_column(context, data, sizes->widest, &name));
            return toise_warn(context,
                              "%s is over a million times as wide as %s, which then count for "
                              "nothing in a distance: put `scale` first, or leave it out",
                              name, wide == 1 ? "the others" : "most others");
        }
    }
    return TOISE_OK;
}

static toise_status check(toise_context *context, const toise_data *data, bool needs_one_unit)
{
    if (toise_array_source(data->array, NULL)) {
        return TOISE_OK; /* Rows this wide are taken for vectors with one unit. */
    }
    extent sizes;
    TOISE_TRY(measure_extent(context, data->x, &sizes));
    const double range = sizes.ranges[sizes.widest];
    const bool own_units = !data->is_embedded;
    bool warned = false;
    if (own_units && range / overwhelming > sizes.typical && sizes.typical <= largest_difference) {
        TOISE_TRY(warn_of_cell(context, data, sizes.widest, &warned));
    }
    if (warned) {
        return TOISE_OK;
    }
    if (range > largest_difference || (range > 0 && range < smallest_difference)) {
        const char *name = NULL;
        TOISE_TRY(name_column(context, data, sizes.widest, &name));
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the values in %s are too %s to square: change their unit", name,
                          range < 1 ? "small" : "large");
    }
    return own_units && needs_one_unit ? warn_of_wide_column(context, data, &sizes) : TOISE_OK;
}

toise_status toise_check_cells(toise_context *context, const toise_data *data)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, check(context, data, false));
}

toise_status toise_check_units(toise_context *context, const toise_data *data)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, check(context, data, true));
}
