/* Dates and times as people write them. Nothing here depends on the host's locale or time zone. */
#ifndef CELLS_DATES_H
#define CELLS_DATES_H

#include <toise/format.h>

/* Which comes first in 05/01/2024. A schema keeps these letters. */
enum { DAY_FIRST = 'd', MONTH_FIRST = 'm' };

/* The fields of a date, which need not exist. A time of day alone is on 1 January 1970. */
typedef struct {
    int year;
    int month;
    int day;
    int seconds;     /* Since midnight... */
    double fraction; /* ...and the rest of a second. */
    int offset;      /* The seconds by which its zone is ahead of UTC. */
    bool has_bad_clock;
    bool may_swap;       /* As in 05/01/2024: `day` has the first number and `month` the second. */
    bool has_dots;       /* As in 5.1.2024, which is only written with the day first. */
    bool has_short_year; /* Of two digits. */
    bool may_be_code;    /* As 10-12-14 and 2011-12 may. */
} written_date;

/* Whether the cell has the form of a date, a time of day or both. */
bool scan_date(toise_cell cell, written_date *date);

/* The same for digits alone: 2024, 202401, 20240105, 20240105093000, a spreadsheet's count of
 * days, or the seconds or milliseconds since 1970. Only a column that is known to hold dates is
 * read so. */
bool scan_date_digits(toise_cell cell, written_date *date);

/* The only order in which the date can be read, or 0 if that is in doubt or does not matter. */
char evident_order(const written_date *date);

/* Whether the two orders give two different dates. */
bool needs_order(const written_date *date);

/* The seconds since 1970 in UTC, or NaN if there is no such date. A date without a zone is in UTC.
 */
double date_seconds(const written_date *date, char order);

#endif
