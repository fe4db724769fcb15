/* The parts of the CSV format. split.c cuts a line into cells, cells.c classifies them, and
 * comments.c tells rows from comments. From the first rows, which sample.c reads, delimiter.c finds
 * the delimiter, layout.c the header and decimal.c the decimal mark. write.c writes. */
#ifndef CSV_DIALECT_H
#define CSV_DIALECT_H

#include <toise/kit/lines.h>

typedef struct {
    char delimiter; /* A space stands for any run of blanks. */
    char decimal;
    int64_t columns;       /* 0 until it is known. */
    bool is_loose;         /* Lines may differ in width: see `loose_columns`. */
    bool quotes_numbers;   /* If so, quotes do not mark a cell as text. */
    bool can_scan_numbers; /* No number can hold the delimiter, so none need be cut out first. */

    /* For the lines that start with "#".  */
    bool has_numbers;        /* Some column after the first has numbers. */
    bool starts_with_number; /* The first column does. */
    bool has_hash_lines;
    int64_t doubtful_comment; /* The last comment that could be a row, or 0. */
} csv_dialect;

/* A line's cells. `verbatim` marks those in quotes. */
typedef struct {
    toise_cell *cells;
    int64_t capacity; /* Cells past it are only counted. */
    int64_t count;
    int64_t filled; /* The count without the empty cells at the end. */
} csv_row;

/* Adds the cells to the row. Returns false for a quote that is unclosed or misplaced. `room` has
 * toise_line_room bytes. */
bool csv_split(char delimiter, toise_line line, char *room, csv_row *row);

/* The judge of a toise_line_reader whose format is a csv_dialect. */
toise_status csv_judge(void *format, toise_context *context, toise_line line,
                       toise_line_verdict *verdict);

/* A row may end with empty cells that the others lack. */
static inline bool csv_fits(const csv_row *row, int64_t columns)
{
    return row->count >= columns && row->filled <= columns;
}

toise_status csv_refuse_width(toise_context *context, int64_t line, const csv_row *row,
                              int64_t columns);

/* The first rows of a file, in scratch. */
typedef struct {
    int64_t count;
    csv_row *rows;
    int64_t *lines;
    int64_t columns; /* What most rows have. */
} csv_sample;

/* With either decimal mark. */
bool csv_read_number(toise_cell cell, double *number);
bool csv_is_number(toise_cell cell);

/* A number, true or false. */
bool csv_is_value(toise_cell cell);

/* Neither a value nor missing. */
bool csv_is_word(toise_cell cell);

int64_t csv_count_numbers(const csv_row *row);

/* Reads the first rows from the start of the file, and cuts them at this delimiter. */
toise_status csv_take_sample(toise_context *context, toise_line_reader *lines, char delimiter,
                             csv_sample *sample);

/* Sets the dialect's delimiter, from the option or else from the first rows. */
toise_status csv_find_delimiter(toise_context *context, const toise_reading *reading,
                                toise_line_reader *lines, csv_dialect *dialect);

/* Fills in the dialect, which must be the reader's format, and takes a sample with it. */
toise_status csv_survey(toise_context *context, const toise_reading *reading,
                        toise_line_reader *lines, csv_dialect *dialect, csv_sample *sample);

/* Whether this is what pandas and R call a column of row names. */
static inline bool csv_names_rows(toise_value name)
{
    return toise_is_word(name, "") || toise_is_word(name, "Unnamed: 0");
}

/* Sets the reading's names and row names, and `first` to the sample's first row of data. */
toise_status csv_find_layout(toise_context *context, const csv_sample *sample,
                             const csv_dialect *dialect, toise_reading *reading, int64_t *first);

/* Sets the decimal mark from the rows of data, unless the options have. */
toise_status csv_find_decimal(toise_context *context, const toise_reading *reading,
                              const csv_sample *sample, int64_t first, csv_dialect *dialect);

toise_status csv_write_table(const void *self, toise_context *context, toise_writing *writing);

#endif
