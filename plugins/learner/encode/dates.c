#include "dates.h"

#include <toise/vector.h>

/* Models hold these numbers. */
typedef enum {
    ELAPSED,
    WEEKDAY,
    HOUR,
    YEAR_SINE,
    YEAR_COSINE,
    DAY_SINE,
    DAY_COSINE,
    GAP,
    MONTH_DAY,
    KINDS
} kind;

/* The columns of a table. */
enum { KIND, MEAN, SCALE, FIELDS };

enum { DAY = 24 * 3600, WEEK = 7 * DAY, YEAR = 31556952 /* The Gregorian calendar's mean. */ };

/* A cycle that the rows do not complete says nothing that the elapsed time does not, and would
 * mislead on later rows. A little less will do: the days of one year span only 364. */
static const double periods[KINDS] = {[WEEKDAY] = WEEK,     [HOUR] = DAY,     [YEAR_SINE] = YEAR,
                                      [YEAR_COSINE] = YEAR, [DAY_SINE] = DAY, [DAY_COSINE] = DAY};
static const double least_share_of_period = 0.85;

enum { FEWEST_MONTHS = 6 }; /* In fewer, a few odd days look like a monthly cycle. */

/* A code that varies less than this is constant but for rounding. */
static const double least_deviation = 1e-9;

/* From 0 to 1. */
static double phase(double seconds, double period)
{
    return (seconds - period * floor(seconds / period)) / period;
}

/* From 1 to 31, which is the last day of any month. It counts from 1 March of the year 0, in eras
 * of 400 years, so that a leap day ends its year. gmtime_r would take a lock for each row. */
static double day_of_month(double seconds)
{
    enum { ERA = 146097, DAYS_TO_1970 = 719468 };
    const double tomorrow = floor(seconds / DAY) + DAYS_TO_1970 + 1;
    if (!isfinite(tomorrow)) {
        return NAN;
    }
    const int of_era = ((int)fmod(tomorrow, ERA) + ERA) % ERA;
    const int years = (of_era - of_era / 1460 + of_era / 36524 - of_era / (ERA - 1)) / 365;
    const int of_year = of_era - (365 * years + years / 4 - years / 100);
    const int months = (5 * of_year + 2) / 153; /* Any five from March have 153 days. */
    const int today = of_year - (153 * months + 2) / 5;
    return today == 0 ? 31 : today;
}

static double raw_code(kind which, double seconds)
{
    switch (which) {
    case ELAPSED:
        return seconds;
    case WEEKDAY: /* Monday is 0, and 1970 began on a Thursday. */
        return floor(7 * phase(floor(seconds / DAY) + 3.5, 7));
    case HOUR:
        return 24 * phase(seconds, DAY);
    case MONTH_DAY:
        return day_of_month(seconds);
    case YEAR_SINE:
    case DAY_SINE:
        return sin(2 * M_PI * phase(seconds, periods[which]));
    case YEAR_COSINE:
    case DAY_COSINE:
        return cos(2 * M_PI * phase(seconds, periods[which]));
    default:
        return isnan(seconds);
    }
}

static double span_of(const toise_data *data, int64_t input)
{
    double first = INFINITY;
    double last = -INFINITY;
    for (int64_t i = 0; i < data->x.rows; i++) {
        first = fmin(first, toise_row(data->x, i)[input]);
        last = fmax(last, toise_row(data->x, i)[input]);
    }
    return last - first;
}

/* Fills a row of the table, and says whether the code varies. */
static bool measure_code(const toise_data *data, int64_t input, kind which, double *row)
{
    double total = 0;
    double mean = 0;
    double squares = 0;
    for (int64_t i = 0; i < data->x.rows; i++) {
        const double value = raw_code(which, toise_row(data->x, i)[input]);
        const double weight = toise_row_weight(data, i);
        if (!isnan(value)) {
            const double change = value - mean;
            total += weight;
            mean += change * (weight / total);
            squares += weight * change * (value - mean);
        }
    }
    const double deviation = sqrt(squares / total);
    row[KIND] = which;
    row[MEAN] = mean;
    row[SCALE] = which == GAP ? 1 : 1 / deviation;
    return deviation > least_deviation && isfinite(deviation);
}

/* Whether the outcomes differ between the days of the month, by a one-way analysis of variance.
 * Otherwise that code would only help a learner to single out days. */
static toise_status find_monthly_cycle(toise_context *context, const toise_data *data,
                                       int64_t input, toise_matrix points, bool *found)
{
    enum { DAYS = 31 };
    const double least_ratio = 2; /* Chance gives so much about once in 1,000 times. */
    double counts[DAYS] = {0};
    double squares = 0;
    toise_matrix sums;
    TOISE_TRY(toise_scratch_matrix(context, DAYS, points.columns, &sums));
    toise_fill(sums, 0);
    for (int64_t i = 0; i < points.rows; i++) {
        const double day = day_of_month(toise_row(data->x, i)[input]);
        const double *point = toise_row(points, i);
        if (!isnan(day)) {
            counts[(int)day - 1]++;
            toise_add_scaled(context, points.columns, 1, point, toise_row(sums, (int)day - 1));
            squares += toise_dot(context, points.columns, point, point);
        }
    }
    double between = 0;
    for (int day = 0; day < DAYS; day++) {
        const double *sum = toise_row(sums, day);
        between += toise_dot(context, points.columns, sum, sum) / fmax(counts[day], 1);
    }
    const double rows = toise_sum(context, DAYS, counts);
    *found = rows > DAYS && between / DAYS > least_ratio * (squares - between) / (rows - DAYS);
    return TOISE_OK;
}

toise_status fit_dates(toise_context *context, const toise_data *data, int64_t input,
                       toise_matrix points, toise_matrix *table)
{
    TOISE_TRY(toise_scratch_matrix(context, KINDS, FIELDS, table));
    const double span = span_of(data, input);
    bool is_monthly = false;
    if (points.columns > 0 && span >= FEWEST_MONTHS * (YEAR / 12.0)) {
        TOISE_TRY(find_monthly_cycle(context, data, input, points, &is_monthly));
    }
    int64_t count = 0;
    for (kind which = 0; which < KINDS; which++) {
        if (span >= least_share_of_period * periods[which] && (which != MONTH_DAY || is_monthly) &&
            measure_code(data, input, which, toise_row(*table, count))) {
            count++;
        }
    }
    table->rows = count;
    for (int64_t k = 0; k < count; k++) {
        double *row = toise_row(*table, k);
        row[SCALE] /= row[KIND] == GAP ? 1 : sqrt((double)count);
    }
    return toise_poll(context);
}

bool is_date_table(toise_matrix table)
{
    bool valid = table.columns == FIELDS;
    for (int64_t k = 0; valid && k < table.rows; k++) {
        valid = toise_row(table, k)[KIND] >= 0 && toise_row(table, k)[KIND] < KINDS;
    }
    return valid;
}

void code_dates(toise_matrix table, toise_matrix cells, toise_matrix codes)
{
    for (int64_t i = 0; i < cells.rows; i++) {
        for (int64_t k = 0; k < table.rows; k++) {
            const double *row = toise_row(table, k);
            const double value = raw_code((kind)row[KIND], *toise_row(cells, i));
            toise_row(codes, i)[k] = isnan(value) ? 0 : (value - row[MEAN]) * row[SCALE];
        }
    }
}

void code_missing_times(toise_matrix table, const toise_data *data, int64_t input,
                        toise_matrix codes)
{
    bool is_time = data->times && table.data[KIND] == ELAPSED;
    for (int64_t i = 0; is_time && i < data->x.rows; i++) {
        const double cell = toise_row(data->x, i)[input];
        is_time = isnan(cell) || cell == data->times[i];
    }
    for (int64_t i = 0; is_time && i < data->x.rows; i++) {
        *toise_row(codes, i) = (data->times[i] - table.data[MEAN]) * table.data[SCALE];
    }
}
