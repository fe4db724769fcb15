/* Columns of dates and of quantities: whether a column is one, and the style in which it is
 * written. That is the order of day and month, or the decimal mark. The whole column decides, and a
 * cell that does not fit is refused when it is read. */
#include "cells/dates.h"
#include "cells/quantities.h"
#include "infer/profile.h"

#include <stdlib.h>

/* ---- Dates ---- */

static void widen(int range[2], int value, bool is_first)
{
    range[0] = is_first || value < range[0] ? value : range[0];
    range[1] = is_first || value > range[1] ? value : range[1];
}

bool count_date(date_tally *dates, toise_cell cell)
{
    written_date date;
    if (!scan_date(cell, &date)) {
        return false;
    }
    const char order = evident_order(&date);
    if (date.may_be_code && isnan(date_seconds(&date, order))) {
        return false;
    }
    dates->certain += !date.may_be_code;
    dates->possible += date.may_be_code;
    dates->day_first += order == DAY_FIRST;
    dates->month_first += order == MONTH_FIRST;
    if (date.may_swap && date.has_short_year) {
        widen(dates->first_numbers, date.day, dates->short_years == 0);
        widen(dates->last_numbers, date.year % 100, dates->short_years == 0);
        dates->short_years++;
    }
    return true;
}

bool has_dates(const column_profile *column)
{
    /* Codes such as the seasons 2010-11 to 2019-20 pass for dates only now and then. */
    return 2 * column->dates.certain > count_present(column) ||
           is_nearly_all(column->dates.certain + column->dates.possible, column);
}

/* In 24-01-05 to 24-03-31, the last number varies as a day does, and the first as a year. */
static bool may_have_years_first(const date_tally *dates)
{
    enum { MOST_DAYS = 31 };
    const int *first = dates->first_numbers;
    const int *last = dates->last_numbers;
    return dates->short_years > 0 && dates->month_first == 0 && dates->day_first > 0 &&
           last[0] >= 1 && last[1] <= MOST_DAYS && last[1] - last[0] > first[1] - first[0];
}

toise_status choose_date_order(toise_context *context, table *file, const column_profile *column)
{
    const date_tally *dates = &column->dates;
    char *style = &file->styles[column->column];
    *style = given_style(file, ROLE_DATE);
    if (*style != NO_STYLE) {
        return TOISE_OK;
    }
    if (may_have_years_first(dates)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "%s has dates whose year of two digits may come first or last: write it "
                          "with four, or set `day_first` to true if the day comes first",
                          name_column(&file->reading, column->column).text);
    }
    if (dates->day_first + dates->month_first > 0) {
        *style = dates->day_first >= dates->month_first ? DAY_FIRST : MONTH_FIRST;
    }
    return TOISE_OK;
}

/* ---- Quantities ---- */

static void count_unit(quantity_tally *tally, const char *unit)
{
    int k = 0;
    while (k < tally->unit_count && strcmp(tally->units[k], unit) != 0) {
        k++;
    }
    if (k == tally->unit_count && k <= MOST_UNITS) {
        memcpy(tally->units[tally->unit_count++], unit, UNIT_ROOM);
    }
}

toise_status count_quantity(toise_context *context, column_profile *column, toise_cell cell,
                            bool *is_formatted)
{
    quantity found;
    *is_formatted = false;
    if (!scan_quantity(cell, &found)) {
        return TOISE_OK;
    }
    if (!column->quantities) {
        column->quantities = toise_object_new(context, 1, sizeof *column->quantities, NULL);
    }
    quantity_tally *tally = column->quantities;
    if (!tally) {
        return TOISE_NO_MEMORY;
    }
    *is_formatted = !found.has_letters;
    tally->lettered += found.has_letters;
    tally->has_currency |= found.has_currency;
    tally->grouped += found.is_grouped;
    tally->points += isnan(found.with_comma);
    tally->commas += isnan(found.with_point);
    if (needs_mark(&found)) {
        tally->doubtful++;
        tally->has_doubtful_point |= fabs(found.with_point) < fabs(found.with_comma);
    }
    if (*found.unit) {
        tally->with_unit++;
        count_unit(tally, found.unit);
    } else {
        tally->signed_only += !found.is_grouped && (found.with_point < 0 || found.with_comma < 0);
    }
    return TOISE_OK;
}

bool has_quantities(const column_profile *column)
{
    const quantity_tally *tally = column->quantities;
    if (!tally || tally->unit_count > MOST_UNITS) {
        return false;
    }
    const int64_t numbers = column->numbers + column->formatted + tally->lettered;
    if (tally->with_unit > 0) {
        /* Among plain numbers, 12a and $5 are typos. But a zero often goes without its unit. */
        return tally->with_unit >= column->numbers - column->zeros &&
               (tally->lettered > column->formatted ? is_nearly_all(numbers, column)
                                                    : 2 * numbers > count_present(column));
    }
    /* Nor is 1,234 grouped beside 1234 or 1.5, unless other cells show it. */
    const bool is_lone_doubt = tally->grouped == tally->doubtful && column->fractions > 0;
    const bool is_grouped =
        tally->grouped > 0 && tally->grouped >= column->thousands && !is_lone_doubt;
    return (is_grouped || (tally->grouped == 0 && tally->signed_only > 0)) &&
           2 * numbers > count_present(column);
}

/* For a column whose cells such as 1,200 are all that it has to show. The file's own mark holds,
 * but money seldom has three decimals, and semicolons go with decimal commas. */
static bool is_mark_in_doubt(const table *file, const column_profile *column)
{
    const quantity_tally *tally = column->quantities;
    const bool has_semicolons =
        toise_is_word(toise_map_get(file->reading.report, "delimiter"), ";");
    if (column->decimal == ',') {
        return !tally->has_doubtful_point && tally->has_currency;
    }
    return tally->has_doubtful_point ? tally->has_currency || has_semicolons
                                     : has_semicolons && !tally->has_currency;
}

void choose_decimal_mark(table *file, const column_profile *column)
{
    const quantity_tally *tally = column->quantities;
    const int64_t points = tally->points + (column->decimal == '.' ? column->sure_fractions : 0);
    const int64_t commas = tally->commas + (column->decimal == ',' ? column->sure_fractions : 0);
    char *style = &file->styles[column->column];
    *style = given_style(file, ROLE_QUANTITY);
    if (*style != NO_STYLE) {
        return;
    }
    if (points + commas > 0) {
        *style = points >= commas ? '.' : ',';
    } else if (tally->doubtful > 0 && is_mark_in_doubt(file, column)) {
        *style = MARK_IN_DOUBT;
    } else {
        *style = column->decimal;
    }
}

static int compare_units(const void *left, const void *right)
{
    return strcmp(left, right);
}

toise_status list_units(toise_context *context, const column_profile *column, toise_list **units)
{
    quantity_tally sorted = *column->quantities;
    qsort(sorted.units, (size_t)sorted.unit_count, sizeof *sorted.units, compare_units);
    TOISE_HOLD(context, *units, toise_list_new(context, units));
    for (int k = 0; k < sorted.unit_count; k++) {
        TOISE_TRY(toise_list_add(context, *units, toise_string(sorted.units[k])));
    }
    return TOISE_OK;
}

const char *name_style(const table *file, const column_profile *column)
{
    const char style = file->styles[column->column];
    if (style == DAY_FIRST || style == MONTH_FIRST) {
        return style == DAY_FIRST ? " (day first)" : " (month first)";
    }
    const quantity_tally *tally = column->quantities;
    if (style != NO_STYLE && tally->doubtful > 0 && tally->points + tally->commas == 0) {
        return style == ',' ? " (1.000 is a thousand)" : " (1,000 is a thousand)";
    }
    return "";
}
