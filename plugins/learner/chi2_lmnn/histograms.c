#include "histograms.h"

#include <math.h>
#include <string.h>
#include <toise/kit/statistics.h>
#include <toise/vector.h>

/* From row to row the sum of independent columns changes as much as they do together, in squares.
 * That of shares changes by their rounding alone, and by less than this part of that. */
static const double SUM_TOLERANCE = 0.1;

/* Why the rows are neither shares of one total nor counts, or NULL. */
static const char *objection(const toise_context *context, toise_matrix x)
{
    bool whole = true;
    double sum_changes = 0;
    double bin_changes = 0;
    const double *last = NULL; /* The last row that is not all zeros. */
    for (int64_t i = 0; i < x.rows; i++) {
        const double *row = toise_row(x, i);
        for (int64_t c = 0; c < x.columns; c++) {
            if (row[c] < 0) {
                return "some values are negative";
            }
            whole = whole && row[c] == floor(row[c]);
        }
        if (toise_sum(context, x.columns, row) > 0) {
            double change = 0;
            for (int64_t c = 0; last && c < x.columns; c++) {
                change += row[c] - last[c];
                bin_changes += (row[c] - last[c]) * (row[c] - last[c]);
            }
            sum_changes += change * change;
            last = row;
        }
    }
    if (x.columns == 1) {
        return "they have one column";
    }
    return whole || sum_changes < SUM_TOLERANCE * bin_changes ? NULL : "their sums differ";
}

toise_status choose_ranges(toise_context *context, const char *input, toise_matrix x,
                           toise_matrix *ranges)
{
    *ranges = (toise_matrix){0};
    if (strcmp(input, "histograms") == 0) {
        return TOISE_OK;
    }
    if (strcmp(input, "auto") == 0) {
        const char *why = objection(context, x);
        if (!why) {
            return TOISE_OK;
        }
        TOISE_TRY(toise_warn(context,
                             "the rows are no histograms (%s), so chi2_lmnn gives each column two "
                             "bins over its range: set input to choose",
                             why));
    }
    TOISE_TRY(toise_scratch_matrix(context, 2, x.columns, ranges));
    double *least = toise_row(*ranges, 0);
    double *greatest = toise_row(*ranges, 1);
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t c = 0; c < x.columns; c++) {
            const double value = toise_row(x, i)[c];
            least[c] = i == 0 || value < least[c] ? value : least[c];
            greatest[c] = i == 0 || value > greatest[c] ? value : greatest[c];
        }
    }
    toise_column_moments columns;
    TOISE_TRY(toise_measure_columns(context, x, &columns));
    for (int64_t c = 0; c < x.columns; c++) {
        greatest[c] = columns.variance[c] > 0 ? greatest[c] : least[c];
    }
    return TOISE_OK;
}

int64_t count_bins(toise_matrix ranges, int64_t columns)
{
    return ranges.data ? 2 * columns : columns;
}

static void bin_measurements(toise_matrix ranges, const double *row, double *bins)
{
    const int64_t columns = ranges.columns;
    for (int64_t c = 0; c < columns; c++) {
        const double least = toise_row(ranges, 0)[c];
        const double span = toise_row(ranges, 1)[c] - least;
        const double share = span > 0 ? toise_clamp((row[c] - least) / span, 0, 1) : 0.5;
        bins[c] = share / (double)columns;
        bins[columns + c] = (1 - share) / (double)columns;
    }
}

/* A row of zeros says nothing, and becomes uniform. */
static toise_status bin_counts(toise_context *context, int64_t columns, const double *row,
                               double *bins)
{
    const double sum = toise_sum(context, columns, row);
    for (int64_t c = 0; c < columns; c++) {
        if (row[c] < 0) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "a histogram cannot hold %g: fit chi2_lmnn with input = "
                              "\"measurements\" for such rows",
                              row[c]);
        }
        bins[c] = sum > 0 ? row[c] / sum : 1 / (double)columns;
    }
    return TOISE_OK;
}

toise_status make_histograms(toise_context *context, toise_matrix ranges, toise_matrix x,
                             toise_matrix *histograms)
{
    TOISE_TRY(toise_scratch_matrix(context, x.rows, count_bins(ranges, x.columns), histograms));
    for (int64_t i = 0; i < x.rows; i++) {
        if (ranges.data) {
            bin_measurements(ranges, toise_row(x, i), toise_row(*histograms, i));
        } else {
            TOISE_TRY(bin_counts(context, x.columns, toise_row(x, i), toise_row(*histograms, i)));
        }
    }
    return TOISE_OK;
}
