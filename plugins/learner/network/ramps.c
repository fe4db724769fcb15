#include "coding.h"

#include <float.h>
#include <toise/kit/statistics.h>
#include <toise/sort.h>

/* Quantiles whose scores are closer than this are one. */
static const double narrowest_bin = 1e-4;
/* How far a ramp rises, in scores. */
static const double ramp_height = 0.5;
/* For targets, the outer ramps go on for this share of all the bins, and so continue a trend. */
static const double trend_reach = 0.5;
/* A ramp costs as much as a column, so the columns share a limited number. */
enum { MOST_BINS = 48, MOST_RAMPS = 320 };

const coding_loop_table coding_loops_reference = {.code_row = code_row};

toise_status code_rows(toise_context *context, const ramp_coder *coder, toise_matrix x,
                       const int64_t *rows, toise_floats codes)
{
    enum { AHEAD = 4 }; /* The processor cannot guess where the next listed rows are. */
    const coding_loop_table *loops = TOISE_SIMD_SELECT(context, coding_loops);
    const toise_mark mark = toise_scratch_mark(context);
    double *scores = NULL;
    int32_t *sources = NULL;
    TOISE_SCRATCH(context, scores, 2 * x.columns);
    TOISE_SCRATCH(context, sources, codes.columns);
    for (int64_t c = 0; c < codes.columns; c++) {
        sources[c] = (int32_t)toise_row(coder->codes, SOURCE)[c];
    }
    for (int64_t i = 0; i < codes.rows; i++) {
        if (rows && i + AHEAD < codes.rows) {
            __builtin_prefetch(toise_row(x, rows[i + AHEAD]));
            __builtin_prefetch(toise_row(x, rows[i + AHEAD]) + x.columns - 1);
        }
        loops->code_row(coder, sources, toise_row(x, rows ? rows[i] : i), scores,
                        toise_floats_row(codes, i));
    }
    return toise_rewind(context, mark, TOISE_OK);
}

/* Finer bins need more rows. */
static double usual_bins(double rows, double numbers)
{
    return fmin(fmin(3 * pow(rows, 0.25), MOST_BINS), MOST_RAMPS / fmax(numbers, 1));
}

/* What all the rows show of a column. */
typedef struct {
    double least;
    double most;
    bool has_gaps;
    bool has_middle; /* It has more than two values. */
} extent;

static void find_extents(toise_matrix x, extent *extents)
{
    for (int64_t j = 0; j < x.columns; j++) {
        extents[j] = (extent){.least = INFINITY, .most = -INFINITY};
    }
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t j = 0; j < x.columns; j++) {
            const double value = toise_row(x, i)[j];
            extent *own = &extents[j];
            own->has_gaps |= isnan(value);
            own->has_middle |= (own->least < own->most) & !isnan(value) & (value != own->least) &
                               (value != own->most);
            own->least = value < own->least ? value : own->least;
            own->most = value > own->most ? value : own->most;
        }
    }
}

static double quantile(int64_t count, const double *sorted, double share)
{
    return sorted[llround(share * (double)(count - 1))];
}

/* Where most values are equal, the spread is the mean distance of the others from them. */
static double spread_of(int64_t count, const double *sorted)
{
    const double median = quantile(count, sorted, 0.5);
    double spread = quantile(count, sorted, 0.75) - quantile(count, sorted, 0.25);
    if (spread > 0) {
        return spread;
    }
    for (int64_t i = 0, others = 0; i < count; i++) {
        if (sorted[i] != median) {
            spread += (fabs(sorted[i] - median) - spread) / (double)++others;
        }
    }
    return spread;
}

/* Adds a code that rises by `height` as its source goes from `start` to `end`. It goes on for
 * `before` and `after` times as far. */
static void add_code(ramp_coder *coder, int64_t source, double start, double end, double height,
                     double before, double after)
{
    const double slope = height / (end - start);
    const double fields[] = {(double)source, slope, -start * slope, -before * height,
                             (1 + after) * height};
    toise_copy(toise_view(fields, CODE_FIELDS, 1),
               (toise_matrix){coder->codes.data + coder->codes.columns++, CODE_FIELDS, 1,
                              coder->codes.stride});
}

/* The two outer ramps go on for `reach` times their width. */
static void add_ramps(ramp_coder *coder, int64_t column, int64_t count, const double *sorted,
                      int64_t bins, double reach)
{
    const double median = toise_row(coder->columns, MEDIAN)[column];
    const double spread = toise_row(coder->columns, SPREAD)[column];
    const double last = score_of(sorted[count - 1], median, spread);
    double start = score_of(sorted[0], median, spread);
    const int64_t first = coder->codes.columns;
    for (int64_t b = 1; b <= bins; b++) {
        const double end =
            score_of(quantile(count, sorted, (double)b / (double)bins), median, spread);
        const bool is_last = last - end <= narrowest_bin;
        const bool is_first = coder->codes.columns == first;
        if (end - start > narrowest_bin && !(is_first && is_last)) {
            add_code(coder, column, start, end, ramp_height, is_first ? reach : 0,
                     is_last ? reach : 0);
            start = end;
        }
    }
}

/* `values` are the column's in the sample, without gaps, with room for one more. */
static void add_column(ramp_coder *coder, int64_t column, extent whole, int64_t count,
                       double *values, int64_t bins, double reach)
{
    double *median = toise_row(coder->columns, MEDIAN) + column;
    double *spread = toise_row(coder->columns, SPREAD) + column;
    *spread = 1;
    if (whole.has_gaps && whole.least <= whole.most) {
        add_code(coder, coder->columns.columns + column, 0, 1, 1, 0, 0);
    }
    if (whole.least >= whole.most) {
        return;
    }
    if (count == 0) {
        values[count++] = whole.least;
    }
    double found = 0;
    if (whole.has_middle) {
        toise_sort_rising(count, values);
        found = spread_of(count, values);
    }
    *median = whole.has_middle ? quantile(count, values, 0.5) : toise_median(count, values);
    *spread = fmin(found > 0 ? found : whole.most - whole.least, DBL_MAX);
    add_code(coder, column, 0, 1, 1, score_limit, score_limit);
    if (whole.has_middle) {
        add_ramps(coder, column, count, values, bins, reach);
    }
}

/* Centres the codes, and gives them a mean squared length of 1. */
static toise_status standardize(toise_context *context, toise_matrix x, int64_t count,
                                const int64_t *rows, const ramp_coder *coder)
{
    const toise_matrix codes = coder->codes;
    toise_floats coded;
    double *means = NULL;
    double variance = 0;
    TOISE_TRY(toise_scratch_floats(context, 1, codes.columns, &coded));
    TOISE_SCRATCH(context, means, codes.columns);
    for (int64_t i = 0; i < count; i++) {
        TOISE_TRY(code_rows(context, coder, x, rows + i, coded));
        const double share = 1 / (double)(i + 1);
        for (int64_t c = 0; c < codes.columns; c++) {
            const double offset = coded.data[c] - means[c];
            means[c] += share * offset;
            variance += (1 - share) * offset * offset;
        }
    }
    const double unit = variance > 0 ? sqrt((double)count / variance) : 1;
    for (int64_t c = 0; c < codes.columns; c++) {
        toise_row(codes, SLOPE)[c] *= unit;
        for (int field = OFFSET; field <= HIGHEST; field++) {
            toise_row(codes, field)[c] = unit * (toise_row(codes, field)[c] - means[c]);
        }
    }
    return TOISE_OK;
}

toise_status fit_ramps(toise_context *context, const toise_data *data, int64_t count,
                       const int64_t *rows, int64_t bins, ramp_coder *coder)
{
    const toise_matrix x = data->x;
    extent *extents = NULL;
    double *values = NULL;
    TOISE_SCRATCH(context, extents, x.columns);
    TOISE_SCRATCH(context, values, count + 1);
    find_extents(x, extents);
    int64_t numbers = 0;
    for (int64_t j = 0; j < x.columns; j++) {
        numbers += extents[j].has_middle;
    }
    if (bins < 0) {
        bins = (int64_t)usual_bins((double)x.rows, (double)numbers);
    }
    bins = bins < count ? bins : count;
    TOISE_TRY(toise_scratch_matrix(context, COLUMN_FIELDS, x.columns, &coder->columns));
    TOISE_TRY(
        toise_scratch_matrix(context, CODE_FIELDS, 2 * x.columns + numbers * bins, &coder->codes));
    coder->codes.columns = 0;
    for (int64_t j = 0; j < x.columns; j++) {
        int64_t seen = 0;
        for (int64_t i = 0; i < count; i++) {
            values[seen] = toise_row(x, rows[i])[j];
            seen += !isnan(values[seen]);
        }
        add_column(coder, j, extents[j], seen, values, bins,
                   data->targets ? trend_reach * (double)bins : 0);
    }
    if (coder->codes.columns == 0) { /* No column varies, but a network needs an input. */
        add_code(coder, 0, 0, 1, 0, 0, 0);
    }
    return standardize(context, x, count, rows, coder);
}

toise_status save_ramps(toise_context *context, const ramp_coder *coder, toise_map *state)
{
    TOISE_TRY(toise_map_set_matrix(context, state, "columns", coder->columns));
    return toise_map_set_matrix(context, state, "codes", coder->codes);
}

toise_status open_ramps(toise_context *context, const toise_map *state, int64_t inputs,
                        ramp_coder *coder)
{
    TOISE_TRY(
        toise_expect_matrix(context, state, "columns", COLUMN_FIELDS, inputs, &coder->columns));
    TOISE_TRY(toise_expect_matrix(context, state, "codes", CODE_FIELDS, -1, &coder->codes));
    for (int64_t j = 0; j < inputs; j++) {
        if (toise_row(coder->columns, SPREAD)[j] <= 0) {
            return TOISE_FAIL(context, TOISE_INVALID, "\"columns\" needs spreads above 0");
        }
    }
    for (int64_t c = 0; c < coder->codes.columns; c++) {
        const double source = toise_row(coder->codes, SOURCE)[c];
        if (source < 0 || source >= fmin(2 * (double)inputs, INT32_MAX) ||
            source != floor(source)) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "\"codes\" names the column %g, which is not there", source);
        }
    }
    return TOISE_OK;
}
