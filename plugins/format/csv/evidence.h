/* What a file's first rows show of its columns, and whether a row among them is a header. */
#ifndef CSV_EVIDENCE_H
#define CSV_EVIDENCE_H

#include "dialect.h"

typedef struct {
    const csv_sample *sample;
    const csv_dialect *dialect;
    toise_reading *reading;
    int64_t columns;
    bool *numeric;   /* The columns in which the last rows have mostly numbers. */
    bool *formatted; /* Those in which some are dates or quantities, which then count as numbers. */
    int64_t numeric_count;
} layout;

/* A row's cells, counted against the columns below. */
typedef struct {
    int64_t numbers; /* In numeric columns. */
    int64_t words;   /* In numeric columns. */
    int64_t filled;
    int64_t quoted;
} tally;

static inline const csv_row *row_at(const layout *table, int64_t row)
{
    return &table->sample->rows[row];
}

static inline bool fits(const layout *table, int64_t row)
{
    return csv_fits(row_at(table, row), table->columns);
}

bool is_integer(toise_cell cell);

/* Fills `numeric` and `formatted`, in scratch, and `numeric_count`. */
toise_status find_numeric_columns(toise_context *context, layout *table);

tally count_cells(const layout *table, int64_t row);

bool recurs_below(const layout *table, int64_t row, int64_t column);

/* Whether a word of a full row comes again in its column, as a label does and a name does not. */
bool has_recurring_word(const layout *table, int64_t row);

typedef enum { NOT_HEADER, MAYBE_HEADER, HEADER } guess;

/* For a full row that looks like data, with no header above it. */
toise_status guess_header(toise_context *context, const layout *table, int64_t row, guess *found);

#endif
