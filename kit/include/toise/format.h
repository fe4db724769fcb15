/* A format reads and writes one kind of file.
 *
 * To toise a file is a table of cells. The format finds the columns and delivers the cells; toise
 * applies `label`, `ignore`, `missing`, `like` and the rest. It also opens the file, undoes
 * compression and `encoding`, and puts the path in front of each message.
 *
 * Every format has `probe`, which sees every file. One thread at a time reads a file: `open`,
 * perhaps `keep`, and then `read` until that gives no row. To go back, toise releases the reader
 * and calls `open` again. */
#ifndef TOISE_FORMAT_H
#define TOISE_FORMAT_H

#include <stdio.h>
#include <toise/data.h>
#include <toise/part.h>

#define TOISE_MAX_COLUMNS 5000000

/* ---- Bytes ---- */

typedef struct toise_source toise_source;

/* Reads `count` bytes; `got` is less only at the end. */
TOISE_API toise_status toise_source_read(toise_context *context, toise_source *source, void *bytes,
                                         int64_t count, int64_t *got);

/* Goes back to the first byte, even of a pipe. Not for the slot `read`. */
TOISE_API toise_status toise_source_rewind(toise_context *context, toise_source *source);

/* A new descriptor of all the bytes, which can seek. The caller closes it. Not for `read`. */
TOISE_API toise_status toise_source_descriptor(toise_context *context, toise_source *source,
                                               int *descriptor);

/* A file without a name in TMPDIR. The caller closes it. */
TOISE_API toise_status toise_temporary_file(toise_context *context, FILE **file);

/* ---- Cells. These calls do not depend on the locale. ---- */

typedef struct {
    const char *text; /* It need not end with a NUL, and holds none. */
    int64_t length;
    bool verbatim; /* The file marks it as text: as a label, "+1" is not "1". */
} toise_cell;

/* Whether the cell is a decimal number with this mark, '.' or ','; if so, the nearest double. */
TOISE_API bool toise_read_number(toise_cell cell, char decimal, double *number);

/* The same for a number that starts a longer text. Returns where it stops, or NULL. */
TOISE_API const char *toise_scan_number(const char *text, const char *end, char decimal,
                                        double *number);

/* Whether the cell stands for a missing number: empty, ?, NA, NaN, inf and the like. */
TOISE_API bool toise_is_missing(toise_cell cell);

/* Whether a spreadsheet could run the text as a formula, even in quotes. In CSV such a text is
 * written after an apostrophe, and read without it. */
TOISE_API bool toise_is_formula(toise_cell cell);

#define TOISE_NUMBER_ROOM 32

/* Writes a short text that reads back exactly, and a NUL. Returns its length. */
TOISE_API int toise_write_number(double number, char text[TOISE_NUMBER_ROOM]);

/* ---- The slots' arguments. Columns count from 0, and -1 is none. ---- */

typedef struct {
    size_t size;
    const char *head; /* The file's first bytes, and a NUL. */
    int64_t length;
    int confidence; /* Out: 0 if the file is not of this format, up to 100 for a signature. */
    const toise_map *like; /* The `schema` of the file to match, or NULL. */
    int64_t like_columns;  /* How many columns that file has beside its label. */
} toise_probing;

typedef struct {
    size_t size;
    toise_source *source;         /* It outlives the reader. */
    const toise_map *options;     /* Those of toise_load. */
    const toise_map *known_names; /* Its keys are the columns that the options name. */
    const toise_map *like;        /* The `schema` of the file to match, or NULL. */
    int64_t like_columns;         /* How many columns that file has beside its label. */
    bool whole;                   /* All rows will be in memory at once. */
    bool only_labels;             /* This is the file of the option `labels`. */
    toise_map *schema;            /* Add what a matching file must share with this one. */
    toise_map *report;            /* Add how the file is read. */
    toise_list *warnings;

    /* Out. toise releases `reader`, even after a failure. The lists may be held in scratch. */
    void *reader;
    int64_t columns;
    int64_t rows;             /* Optional: how many, if that is known. */
    const toise_list *names;  /* Optional: a string for each column. */
    const toise_list *levels; /* Optional: for each column nil, or its nominal values. */
    int64_t label;            /* The label's column, unless the options choose another. */
    int64_t group;
    bool label_is_guess;  /* The file does not say that `label` is no feature. */
    bool row_names;       /* The first column only names the rows. */
    int64_t id;           /* A column of the rows' ids. */
    bool label_is_target; /* The column `label` holds numbers to predict, not classes. */
    bool only_numbers;    /* No feature can be text, so `infer` need not look at them. */

    /* In. If not 0, lines of text may differ in width: the table has this many columns, a cell that
     * a line lacks has no `text`, and titles and a header are rows too. */
    int64_t loose_columns;

    toise_row_shape row_shape; /* Out, optional: the first columns of each row are such a matrix. */
} toise_reading;

/* Refuses a table too large for memory. A format that reads ahead in `open` calls it if `whole`. */
TOISE_API toise_status toise_require_rows(toise_context *context, int64_t rows, int64_t columns);

/* Some rows. Each column is wanted as numbers, as text, or not at all. */
typedef struct {
    size_t size;
    const toise_reading *reading;
    const int64_t *number_at; /* Each column's place in a row of `numbers`, or -1. */
    const int64_t *text_at;   /* Each column's place among a row's `text_count` texts, or -1. */
    int64_t text_count;
    char decimal;         /* For toise_put_cell: '.' unless the format changes it. */
    toise_matrix numbers; /* Out: room for the most rows to read. NaN is a missing value. */
    toise_cell *texts;    /* Out. An empty text is a missing value. */
    int64_t *lines;       /* Out, optional: each row's line in the file, from 1. */
    int64_t count;        /* Out: the rows read; 0 at the end. */
    /* Out, optional: for each row, how many rows of only empty cells were skipped just before it.
     */
    int64_t *empty_rows;
} toise_block;

/* Stores a cell as its column is wanted, or refuses one that is not a number. Set the row's line
 * first. A text is not copied. Several threads may fill different rows. */
TOISE_API toise_status toise_put_cell(toise_context *context, const toise_block *block, int64_t row,
                                      int64_t column, toise_cell cell);

typedef struct {
    size_t size;
    toise_source *source; /* The compressed bytes. */
    void *decoder;        /* The slot's own object: NULL at the start, and released by toise. */
    char *bytes;
    int64_t count; /* In: the room in `bytes`. Out: how many were written; 0 at the end. */
} toise_decoding;

typedef struct {
    size_t size;
    FILE *stream;          /* toise checks it for errors, and puts the file in its place. */
    const char *extension; /* In lower case, without the dot. */
    toise_list *warnings;
    /* For `write`. */
    toise_matrix x;
    const toise_data *data; /* Whose rows `x` is; NULL for a bare matrix. */
    const char *label_name; /* The name of the labels' column, or of the targets'. */
    const char *group_name;
    const char *id_name;
    /* For `write_tree`. */
    const toise_map *tree;
} toise_writing;

/* The arguments of `keep`. */
typedef struct {
    size_t size;
    const toise_reading *reading;
    int64_t columns;   /* How many of the table's first columns are wanted. */
    toise_array *rows; /* Out: a new reference, or NULL to have them read as usual. */
    const char *path;  /* For the messages of rows that are read later. */
} toise_keeping;

typedef struct {
    size_t size;
    toise_source *source;
    const toise_map *tree; /* Out: it may be held in scratch. */
} toise_tree_reading;

enum {
    TOISE_BINARY = 1, /* `encoding` does not apply, and its writers get a stream that can seek. */
    /* Its `write` takes an `x` that has no data, and then reads data->array by blocks. */
    TOISE_WRITES_BLOCKS = 2,
};

typedef struct {
    TOISE_PLUGIN_FIELDS;
    const char *extensions; /* In lower case, without dots, separated by blanks. */
    toise_status (*probe)(const void *self, toise_context *context, toise_probing *probing);

    /* A table has `open` and `read`; the texts that `read` gives may be in its scratch. */
    toise_status (*open)(const void *self, toise_context *context, toise_reading *reading);
    toise_status (*read)(const void *self, toise_context *context, toise_block *block);
    /* A compression has `decode` instead. */
    toise_status (*decode)(const void *self, toise_context *context, toise_decoding *decoding);

    /* Optional. A tree holds no part. */
    toise_status (*write)(const void *self, toise_context *context, toise_writing *writing);
    toise_status (*read_tree)(const void *self, toise_context *context,
                              toise_tree_reading *reading);
    toise_status (*write_tree)(const void *self, toise_context *context, toise_writing *writing);

    /* Optional. Before the first `read`, gives all the rows without a dense copy, as
     * <toise/rows.h> lends them; `read` then fills only the later columns. TOISE_DOMAIN has the
     * file opened again and read as usual. */
    toise_status (*keep)(const void *self, toise_context *context, toise_keeping *keeping);
} toise_format;

#define TOISE_FORMAT(name, ...) TOISE_EXPORT(toise_format, "format", #name, __VA_ARGS__)

#endif
