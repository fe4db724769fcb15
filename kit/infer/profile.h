/* A pass over a table that counts what its columns hold, for `infer`. */
#ifndef INFER_PROFILE_H
#define INFER_PROFILE_H

#include "table/table.h"

/* Distinct numbers are counted up to one more than this. */
enum { FEW_NUMBERS = 10 };

typedef struct {
    int64_t certain;     /* Cells that can only be meant as dates, even if these do not exist. */
    int64_t possible;    /* Dates that exist, but may be codes. */
    int64_t day_first;   /* Dates that can be read only so... */
    int64_t month_first; /* ...and only so. */
} date_tally;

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

    int64_t fractions;  /* Among the numbers... */
    int64_t truths;     /* ...as are these: true and false. */
    date_tally dates;   /* Among the words. */
    int64_t addresses;  /* Likewise: of e-mail. */
    int64_t phrases;    /* Likewise: of two words or more... */
    int64_t sentences;  /* ...and of three or more. */
    bool has_bare_na;   /* NA without quotes... */
    bool has_bare_word; /* ...which may be a word, if others have none either. */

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
 * that later rows could change. */
toise_status profile_table(toise_context *context, table *file, bool infers,
                           table_profile **profile);

/* Whether so many distinct numbers, some of which have fractions, are measurements, not classes. */
static inline bool is_measurement(int64_t distinct, int64_t rows)
{
    return distinct > FEW_NUMBERS || (distinct >= 5 && 2 * distinct > rows);
}

#endif
