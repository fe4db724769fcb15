/* A cell is cut into up to three fields of a date, and a time of day. The C library has the
 * calendar. strptime would have to try each of a hundred layouts on every cell. */
#include "cells/dates.h"

#include "cells/cells.h"

#include <time.h>

enum {
    LONGEST_DATE = 80,
    MINUTE = 60,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR,
    MONTHS = 12,
    FIRST_SHORT_YEAR = 69, /* As in POSIX, 69 is 1969 and 68 is 2068. */
    /* Four digits outside this range are more often a part of a code. */
    FIRST_USUAL_YEAR = 1500,
    LAST_USUAL_YEAR = 2200,
};

/* The seconds at which the years of four digits start and end. */
static const double year_0 = -62167219200;
static const double year_10000 = 253402300800;

typedef struct {
    int value;
    int digits;     /* 0 for a month's name. */
    char separator; /* The dash, slash or dot before it, or 0. */
} date_field;

typedef struct {
    const char *at;
    const char *end;
    date_field fields[3];
    int count;
    char separator; /* For the next field. */
    bool has_clock;
    written_date *date;
} date_scanner;

/* ---- Pieces ---- */

/* Moves past `text`, in any case, if that comes next. */
static bool take(date_scanner *scan, const char *text)
{
    const char *at = scan->at;
    for (; *text && at < scan->end && lower_case(*at) == *text; text++) {
        at++;
    }
    scan->at = *text ? scan->at : at;
    return !*text;
}

static void skip_blanks(date_scanner *scan)
{
    while (take(scan, " ") || take(scan, "\u00a0") || take(scan, "\u202f")) {
    }
}

static int count_digits(const date_scanner *scan)
{
    int count = 0;
    while (scan->at + count < scan->end && is_digit(scan->at[count])) {
        count++;
    }
    return count;
}

static int take_digits(date_scanner *scan, int count)
{
    int value = 0;
    for (; count > 0; count--) {
        value = 10 * value + *scan->at++ - '0';
    }
    return value;
}

static toise_cell next_word(const date_scanner *scan)
{
    toise_cell word = {.text = scan->at};
    while (scan->at + word.length < scan->end && is_letter(scan->at[word.length])) {
        word.length++;
    }
    return word;
}

/* The number, from 1, of the name that starts with this word of three letters or more; or 0. */
static int find_name(toise_cell word, const char *const *names)
{
    for (int k = 0; names[k] && word.length >= 3; k++) {
        int64_t i = 0;
        while (i < word.length && lower_case(word.text[i]) == names[k][i]) {
            i++;
        }
        if (i == word.length) {
            return k + 1;
        }
    }
    return 0;
}

/* ---- The time of day ---- */

/* The hours that AM or PM adds, or -1 if neither comes next. */
static int take_half_of_day(date_scanner *scan)
{
    skip_blanks(scan);
    if (next_word(scan).length > 2) {
        return -1;
    }
    if (take(scan, "am") || take(scan, "a.m.")) {
        return 0;
    }
    return take(scan, "pm") || take(scan, "p.m.") ? 12 : -1;
}

/* The zones of e-mail (RFC 5322), and those of Europe and Japan. */
static void take_zone_name(date_scanner *scan)
{
    static const struct {
        const char *name;
        int hours;
    } zones[] = {{"z", 0},    {"utc", 0},  {"gmt", 0},  {"ut", 0},   {"est", -5},
                 {"edt", -4}, {"cst", -6}, {"cdt", -5}, {"mst", -7}, {"mdt", -6},
                 {"pst", -8}, {"pdt", -7}, {"wet", 0},  {"west", 1}, {"bst", 1},
                 {"cet", 1},  {"cest", 2}, {"eet", 2},  {"eest", 3}, {"jst", 9}};
    skip_blanks(scan);
    const toise_cell word = next_word(scan);
    for (size_t k = 0; k < sizeof zones / sizeof *zones && word.length > 0; k++) {
        if (toise_cell_is(word, zones[k].name)) {
            scan->at += word.length;
            scan->date->offset = zones[k].hours * HOUR;
        }
    }
}

/* +01, +0100 or +01:00. */
static bool take_offset(date_scanner *scan)
{
    enum { MOST_HOURS = 18 };
    skip_blanks(scan);
    const bool is_behind = take(scan, "-") || take(scan, "−");
    if (!is_behind && !take(scan, "+")) {
        return true;
    }
    const int digits = count_digits(scan);
    if (digits != 1 && digits != 2 && digits != 4) {
        return false;
    }
    const int hours = take_digits(scan, digits == 1 ? 1 : 2);
    take(scan, ":");
    const int minutes = count_digits(scan) == 2 ? take_digits(scan, 2) : 0;
    scan->date->has_bad_clock |= hours > MOST_HOURS || minutes >= 60;
    scan->date->offset = (is_behind ? -1 : 1) * (hours * HOUR + minutes * MINUTE);
    /* Java and JavaScript add the zone's name in brackets. */
    skip_blanks(scan);
    if ((take(scan, "[") || take(scan, "(")) && strchr("])", scan->end[-1])) {
        scan->at = scan->end;
    }
    /* 10:00-11:00 is a range of times. */
    return scan->count > 0;
}

static void take_fraction(date_scanner *scan)
{
    const char *mark = scan->at;
    if (scan->end - mark > 1 && (*mark == '.' || *mark == ',') && is_digit(mark[1])) {
        scan->at++;
        scan->at += count_digits(scan);
        toise_scan_number(mark, scan->at, *mark, &scan->date->fraction);
    }
}

/* 9:30, 09:30:15.25, 093015 or 9 PM, and then the zone. */
static bool take_clock(date_scanner *scan)
{
    const int digits = count_digits(scan);
    if (scan->has_clock || digits > 6 || (digits > 2 && digits % 2 == 1)) {
        return false;
    }
    scan->has_clock = true;
    int parts[3] = {take_digits(scan, digits == 1 ? 1 : 2)};
    for (int k = 1; k < 3 && (2 * k < digits || take(scan, ":")); k++) {
        if (count_digits(scan) < 2) {
            return false;
        }
        parts[k] = take_digits(scan, 2);
    }
    if (count_digits(scan) > 0) {
        return false;
    }
    take_fraction(scan);
    const int half = take_half_of_day(scan);
    /* The 60th second is a leap second. */
    scan->date->has_bad_clock = parts[1] >= 60 || parts[2] > 60 || (half >= 0 && parts[0] > 12);
    const int hours = half < 0 ? parts[0] : parts[0] % 12 + half;
    scan->date->seconds = hours * HOUR + parts[1] * MINUTE + parts[2];
    take_zone_name(scan);
    return take_offset(scan);
}

static bool is_at_clock(const date_scanner *scan)
{
    date_scanner ahead = *scan;
    ahead.at += count_digits(scan);
    return ahead.at - scan->at <= 2 && (take(&ahead, ":") || take_half_of_day(&ahead) >= 0);
}

/* ---- The date ---- */

static bool add_field(date_scanner *scan, int value, int digits)
{
    if (scan->count == 3) {
        return false;
    }
    scan->fields[scan->count++] = (date_field){value, digits, scan->separator};
    scan->separator = 0;
    return true;
}

/* 20240105 */
static void take_compact_date(date_scanner *scan)
{
    add_field(scan, take_digits(scan, 4), 4);
    for (int k = 0; k < 2; k++) {
        scan->separator = '-';
        add_field(scan, take_digits(scan, 2), 2);
    }
}

static bool take_number(date_scanner *scan)
{
    const int digits = count_digits(scan);
    if (digits == 8 && scan->count == 0 && scan->end - scan->at > digits) {
        take_compact_date(scan);
        scan->date->may_be_code = lower_case(*scan->at) != 't' && *scan->at != ' ';
        return scan->end - scan->at > 2 && strchr("Tt _-", *scan->at++) && count_digits(scan) > 0 &&
               take_clock(scan);
    }
    if (is_at_clock(scan)) {
        return take_clock(scan);
    }
    if (digits == 3 || digits > 4 || !add_field(scan, take_digits(scan, digits), digits)) {
        return false;
    }
    if (take(scan, "年") || take(scan, "月") || take(scan, "년") || take(scan, "월")) {
        scan->separator = '-';
    } else if (scan->count == 3 && (take(scan, "t") || take(scan, ":"))) {
        return count_digits(scan) > 0 && take_clock(scan);
    }
    return true;
}

static bool take_word(date_scanner *scan)
{
    static const char *const months[] = {"january",  "february", "march",  "april",     "may",
                                         "june",     "july",     "august", "september", "october",
                                         "november", "december", NULL};
    static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                           "friday", "saturday", "sunday",    NULL};
    static const char *const fillers[] = {"st", "nd", "rd", "th", "of", "at", "z", "utc", NULL};
    const toise_cell word = next_word(scan);
    scan->at += word.length;
    const int month = find_name(word, months);
    if (month) {
        return add_field(scan, month, 0);
    }
    return find_name(word, weekdays) || (scan->count > 0 && is_among(word, fillers));
}

static bool take_piece(date_scanner *scan)
{
    const char next = *scan->at;
    if (is_digit(next)) {
        return take_number(scan);
    }
    if (is_letter(next)) {
        return take_word(scan);
    }
    if (next == '-' || next == '/' || next == '.') {
        scan->separator = *scan->at++;
        return scan->count > 0 || next == '.';
    }
    const char *start = scan->at;
    skip_blanks(scan);
    return scan->at > start || take(scan, ",") || take(scan, "日") || take(scan, "일");
}

static bool set_date(written_date *date, date_field year, date_field month, date_field day)
{
    date->has_short_year = year.digits == 2;
    date->year = year.value;
    if (date->has_short_year) {
        date->year += year.value < FIRST_SHORT_YEAR ? 2000 : 1900;
    }
    date->month = month.value;
    date->day = day.value;
    date->may_be_code |= date->year < FIRST_USUAL_YEAR || date->year > LAST_USUAL_YEAR;
    return year.digits >= 2 && month.digits <= 2 && day.digits >= 1 && day.digits <= 2;
}

/* 2024-01, 01/2024 or Jan 2024. */
static bool arrange_month(const date_field *fields, written_date *date)
{
    const bool year_is_first = fields[0].digits == 4;
    const date_field year = fields[year_is_first ? 0 : 1];
    const date_field month = fields[year_is_first ? 1 : 0];
    date->may_be_code = month.digits > 0;
    return year.digits == 4 &&
           (month.digits == 0 || fields[1].separator == '-' || fields[1].separator == '/') &&
           set_date(date, year, month, (date_field){.value = 1, .digits = 1}) &&
           date->year >= FIRST_USUAL_YEAR && date->year <= LAST_USUAL_YEAR;
}

static bool arrange_day(const date_field *fields, bool has_clock, written_date *date)
{
    const bool has_name = fields[0].digits == 0 || fields[1].digits == 0;
    const char separator = fields[1].separator;
    if (!has_name && (!separator || separator != fields[2].separator)) {
        return false;
    }
    if (fields[0].digits == 4) {
        return set_date(date, fields[0], fields[1], fields[2]);
    }
    if (fields[0].digits == 0) {
        return set_date(date, fields[2], fields[0], fields[1]);
    }
    date->may_swap = !has_name;
    date->has_dots = separator == '.';
    date->may_be_code = !has_name && !has_clock && fields[2].digits == 2 && separator != '/';
    return set_date(date, fields[2], fields[1], fields[0]);
}

static date_scanner start_scan(toise_cell cell, written_date *date)
{
    *date = (written_date){.year = 1970, .month = 1, .day = 1};
    return (date_scanner){.at = cell.text, .end = cell.text + cell.length, .date = date};
}

bool scan_date(toise_cell cell, written_date *date)
{
    date_scanner scan = start_scan(cell, date);
    bool is_date = cell.length <= LONGEST_DATE;
    while (is_date && scan.at < scan.end) {
        is_date = take_piece(&scan);
    }
    if (!is_date || scan.count == 0) {
        /* Alone, 25:30 is a length of time. */
        return is_date && scan.has_clock;
    }
    date->has_bad_clock |= date->seconds + date->fraction > DAY;
    if (scan.count == 2) {
        return !scan.has_clock && arrange_month(scan.fields, date);
    }
    return scan.count == 3 && arrange_day(scan.fields, scan.has_clock, date);
}

bool scan_date_digits(toise_cell cell, written_date *date)
{
    date_scanner scan = start_scan(cell, date);
    const int digits = cell.length <= LONGEST_DATE ? count_digits(&scan) : 0;
    if (digits == 5) {
        enum { DAYS_BEFORE_1970 = 25569 }; /* Spreadsheets count from 30 December 1899. */
        double days = 0;
        const bool is_number = toise_read_number(cell, '.', &days);
        date->fraction = round((days - DAYS_BEFORE_1970) * DAY);
        return is_number;
    }
    if (digits == 9 || digits == 10 || digits == 13) {
        const bool is_number = toise_read_number(cell, '.', &date->fraction);
        date->fraction /= digits == 13 ? 1000 : 1;
        return is_number;
    }
    if (digits != cell.length || (digits != 4 && digits != 6 && digits != 8 && digits != 14)) {
        return false;
    }
    date->year = take_digits(&scan, 4);
    date->month = digits >= 6 ? take_digits(&scan, 2) : 1;
    date->day = digits >= 8 ? take_digits(&scan, 2) : 1;
    const bool is_read = digits < 14 || take_clock(&scan);
    date->has_bad_clock |= date->seconds > DAY;
    return is_read;
}

/* ---- The calendar ---- */

char evident_order(const written_date *date)
{
    if (!date->may_swap || (date->day > MONTHS) == (date->month > MONTHS)) {
        return 0;
    }
    return date->day > MONTHS ? DAY_FIRST : MONTH_FIRST;
}

bool needs_order(const written_date *date)
{
    return date->may_swap && date->day != date->month && date->day >= 1 && date->day <= MONTHS &&
           date->month >= 1 && date->month <= MONTHS;
}

double date_seconds(const written_date *date, char order)
{
    const bool swaps = date->may_swap && order == MONTH_FIRST;
    const int month = swaps ? date->day : date->month;
    const int day = swaps ? date->month : date->day;
    /* Only the day of noon is used, since timegm counts leap seconds under some values of TZ. */
    struct tm noon = {
        .tm_year = date->year - 1900, .tm_mon = month - 1, .tm_mday = day, .tm_hour = 12};
    const double midnight = DAY * floor((double)timegm(&noon) / DAY);
    /* timegm turns 30 February into a day of March. */
    if (noon.tm_mon != month - 1 || noon.tm_mday != day || date->has_bad_clock) {
        return NAN;
    }
    const double seconds = midnight + date->seconds - date->offset + date->fraction;
    /* Databases write 9999-12-31 for "never", and a zone must not carry that into five digits. */
    return fmax(year_0, fmin(seconds, year_10000 - 1));
}

void toise_write_date(double seconds, char text[TOISE_DATE_ROOM])
{
    enum { MICROSECONDS = 1000000 };
    if (!(seconds >= year_0 && seconds < year_10000)) {
        toise_write_number(seconds, text);
        return;
    }
    const int rest = (int)lround((seconds - floor(seconds)) * MICROSECONDS);
    const double whole = floor(seconds) + (rest == MICROSECONDS);
    const double midnight = DAY * floor(whole / DAY);
    const int clock = (int)(whole - midnight);
    struct tm noon;
    gmtime_r(&(time_t){(time_t)midnight + DAY / 2}, &noon);
    int length = snprintf(text, TOISE_DATE_ROOM, "%04d-%02d-%02d", noon.tm_year + 1900,
                          noon.tm_mon + 1, noon.tm_mday);
    if (clock > 0 || rest % MICROSECONDS > 0) {
        length += snprintf(text + length, (size_t)(TOISE_DATE_ROOM - length), "T%02d:%02d:%02d",
                           clock / HOUR, clock % HOUR / MINUTE, clock % MINUTE);
    }
    if (rest % MICROSECONDS > 0) {
        snprintf(text + length, (size_t)(TOISE_DATE_ROOM - length), ".%06d", rest);
    }
}
