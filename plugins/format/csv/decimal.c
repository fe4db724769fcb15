/* Finds a file's decimal mark, and warns where a mark could separate thousands instead. */
#include "dialect.h"

#include <string.h>

/* In 1,234 and 1.234 the mark could be either. */
static bool may_be_thousands(toise_cell cell, char mark)
{
    const int64_t sign = *cell.text == '-' || *cell.text == '+';
    return cell.length - sign >= 5 && cell.length - sign <= 7 && cell.text[sign] != '0' &&
           cell.text[cell.length - 4] == mark;
}

/* Whether the points in a column may separate thousands. Each must be followed by three digits, and
 * there must be a second sign: the file has semicolons, as is usual where 1.020 means 1020; or the
 * column mixes 950 with 1.020, whose final zero a decimal format would have dropped. `has_integers`
 * is set if some numbers have no point. */
static bool has_doubtful_points(const csv_sample *sample, int64_t first, int64_t column,
                                bool has_semicolons, bool *has_integers)
{
    bool has_points = false;
    bool has_final_zero = false;
    for (int64_t i = first; i < sample->count; i++) {
        if (!csv_fits(&sample->rows[i], sample->columns) ||
            !csv_is_number(sample->rows[i].cells[column])) {
            continue;
        }
        const toise_cell cell = sample->rows[i].cells[column];
        const bool has_point = memchr(cell.text, '.', (size_t)cell.length);
        if (has_point ? !may_be_thousands(cell, '.') : cell.length > 4) {
            return false;
        }
        has_points |= has_point;
        *has_integers |= !has_point && *cell.text != '0';
        has_final_zero |= has_point && cell.text[cell.length - 1] == '0';
    }
    return has_points && (has_semicolons || (*has_integers && has_final_zero));
}

static toise_status doubt_points(toise_context *context, const toise_reading *reading,
                                 const csv_sample *sample, int64_t first, bool has_semicolons)
{
    int64_t doubtful = -1;
    for (int64_t j = sample->columns - 1; j >= 0; j--) {
        bool has_integers = false;
        if (!has_doubtful_points(sample, first, j, has_semicolons, &has_integers)) {
            continue;
        }
        /* If every number has the point, a wrong guess only changes the column's unit. */
        if (has_integers) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "column %lld has numbers such as 950 and 1.020, whose point may "
                              "separate thousands: save them without separators, or set `decimal` "
                              "to \".\"",
                              (long long)j + 1);
        }
        doubtful = j;
    }
    if (doubtful < 0) {
        return TOISE_OK;
    }
    const char *text;
    TOISE_TRY(
        toise_sprintf(context, &text,
                      "column %lld: numbers such as 1.234 are read with a decimal point, not a "
                      "thousands separator: set `decimal` to confirm, or save them without "
                      "separators",
                      (long long)doubtful + 1));
    return toise_list_add(context, reading->warnings, toise_string(text));
}

toise_status csv_find_decimal(toise_context *context, const toise_reading *reading,
                              const csv_sample *sample, int64_t first, csv_dialect *dialect)
{
    if (dialect->decimal) {
        return TOISE_OK;
    }
    int64_t points = 0;
    int64_t commas = 0;
    int64_t doubtful = 0;
    int64_t grouped_points = 0;
    int64_t grouped_commas = 0;
    bool has_sure_point = false;
    for (int64_t i = first; i < sample->count; i++) {
        const csv_row *row = &sample->rows[i];
        for (int64_t j = 0; j < row->count && csv_fits(row, sample->columns); j++) {
            const toise_cell cell = row->cells[j];
            if (csv_is_number(cell)) {
                const bool has_comma = memchr(cell.text, ',', (size_t)cell.length);
                const bool has_point = memchr(cell.text, '.', (size_t)cell.length);
                points += has_point;
                has_sure_point |= has_point && !may_be_thousands(cell, '.');
                commas += has_comma;
                doubtful += has_comma && may_be_thousands(cell, ',');
            } else {
                grouped_points += toise_mark_by_grouping(cell) == '.';
                grouped_commas += toise_mark_by_grouping(cell) == ',';
            }
        }
    }
    /* Where the plain numbers leave a doubt, one such as 1.234,5 ends it. */
    if (commas == doubtful && !has_sure_point && grouped_points != grouped_commas &&
        dialect->delimiter != ',') {
        dialect->decimal = grouped_commas > grouped_points ? ',' : '.';
        return TOISE_OK;
    }
    /* Semicolons go with decimal commas. Elsewhere a doubtful cell is refused when it is read. */
    const bool decided = commas > doubtful || dialect->delimiter == ';';
    dialect->decimal = commas > points && decided ? ',' : '.';
    if (dialect->decimal == '.') {
        return doubt_points(context, reading, sample, first,
                            dialect->delimiter == ';' && !has_sure_point);
    }
    if (commas > doubtful) {
        return TOISE_OK;
    }
    return toise_list_add(context, reading->warnings,
                          toise_string("numbers such as 1,234 are read with a decimal comma, not a "
                                       "thousands separator: set `decimal` to confirm"));
}
