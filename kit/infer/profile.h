/* A pass over a table that counts what its columns hold, for `infer`. */
#ifndef INFER_PROFILE_H
#define INFER_PROFILE_H

#include "cells/quantities.h"
#include "table/table.h"

/* Distinct numbers are counted up to one more than this. */
enum { FEW_NUMBERS = 10 };

typedef struct {
    int64_t certain;     /* Cells that can only be meant as dates, even if these do not exist. */
    int64_t possible;    /* Dates that exist, but may be codes. */
    int64_t day_first;   /* Dates that can be read only so... */
    int64_t month_first; /* ...and only so. */
    /* Dates such as 05/01/24, and the least and greatest of their first and last numbers. */
    int64_t short_years;
    int first_numbers[2];
    int last_numbers[2];
} date_tally;

/* A column with more units has codes. */
enum { MOST_UNITS = 8 };

/* The cells that are quantities and no plain numbers. */
typedef struct {
    int64_t with_unit;
    int64_t lettered; /* Of those. They count as words, and the other cells as formatted. */
    int64_t grouped;
    int64_t signed_only; /* Such as (3.5). */
    int64_t points;      /* Cells whose decimal mark can only be a point... */
    int64_t commas;      /* ...or a comma... */
    int64_t doubtful;    /* ...or either, with different results. */
    bool has_doubtful_point;
    bool has_currency;
    int unit_count; /* Up to one more than MOST_UNITS. */
    char units[MOST_UNITS + 1][UNIT_ROOM];
} quantity_tally;

typedef struct {
    int64_t column;
    bool has_id_name;
    bool has_key_name; /* An id's name, or one such as PolicyNumber. */
    bool is_mixed;     /* An earlier pass found both numbers and words. */
    bool is_done;      /* Later rows are not looked at. */
    bool is_nominal;   /* The file declares its values, so they all count as words. */

    /* Each of the cells that were looked at is of one of these four kinds. */
    int64_t cells;
    int64_t gaps;
    int64_t numbers;   /* With true and false. */
    int64_t formatted; /* Such as 1,234.5 and $12. */
    int64_t words;

    int64_t fractions;      /* Among the numbers... */
    int64_t sure_fractions; /* ...those of them whose mark cannot group thousands... */
    int64_t zeros;
    int64_t thousands;  /* ...those of 1000 or more... */
    int64_t truths;     /* ...as are these: true and false. */
    date_tally dates;   /* Among the words. */
    int64_t addresses;  /* Likewise: of e-mail. */
    int64_t phrases;    /* Likewise: of two words or more... */
    int64_t sentences;  /* ...and of three or more. */
    bool has_bare_na;   /* NA without quotes... */
    bool has_bare_word; /* ...which may be a word, if others have none either. */

    quantity_tally *quantities; /* An object, or NULL if there are none. */
    char decimal;               /* The file's mark. */

    double seen[FEW_NUMBERS + 1]; /* The first distinct numbers. */
    int64_t distinct_numbers;
    double least;
    double greatest;

    /* The cells from the first that is no plain number, and those before it while they could be
     * ids. Each has the hash of its first row. */
    toise_map *texts;
    int64_t distinct_words;
    int64_t repeats; /* Cells that are in `texts` already, from a different row... */
    int64_t copies;  /* ...or from an equal one. */
    int64_t skipped; /* Numbers that are not in it. */
} column_profile;

/* An object. */
typedef struct {
    int64_t count;
    column_profile *columns;
} table_profile;

/* Profiles the columns of dates and, if it `infers`, the label and the columns that have no role
 * yet. The profile is held in scratch. Past the first million cells, it follows only the columns
 * that later rows could change, and it leaves measurements much sooner. */
toise_status profile_table(toise_context *context, table *file, bool infers,
                           table_profile **profile);

static inline int64_t count_present(const column_profile *column)
{
    return column->cells - column->gaps;
}

/* Whether so many are 95 % of the column's cells that are present. The rest are then faults. */
static inline bool is_nearly_all(int64_t count, const column_profile *column)
{
    return count > 0 && 20 * count >= 19 * count_present(column);
}

/* ---- styles.c ---- */

/* Counts the cell if it is a date, and says whether it is. */
bool count_date(date_tally *dates, toise_cell cell);

/* Counts the cell if it is a quantity. It `is_formatted` unless it has letters, or is none. */
toise_status count_quantity(toise_context *context, column_profile *column, toise_cell cell,
                            bool *is_formatted);

bool has_dates(const column_profile *column);
bool has_quantities(const column_profile *column);

/* These set the column's entry in the table's `styles`. */
toise_status choose_date_order(toise_context *context, table *file, const column_profile *column);
void choose_decimal_mark(table *file, const column_profile *column);

/* The units of a column of quantities, in the order of their bytes. The list is held in scratch. */
toise_status list_units(toise_context *context, const column_profile *column, toise_list **units);

/* A remark such as " (day first)", or "" if the column's style makes no difference. */
const char *name_style(const table *file, const column_profile *column);

/* Whether so many distinct numbers, some of which have fractions, are measurements, not classes. */
static inline bool is_measurement(int64_t distinct, int64_t rows)
{
    return distinct > FEW_NUMBERS || (distinct >= 5 && 2 * distinct > rows);
}

#endif
