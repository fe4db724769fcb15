/* An open file, as a table of cells, and what each of its columns is for. */
#ifndef TABLE_TABLE_H
#define TABLE_TABLE_H

#include "cells/cells.h"

#include <toise/columns.h>

/* A schema's `roles` has one of these letters for each column. */
enum {
    ROLE_NUMBER = 'n',
    ROLE_CATEGORY = 'c', /* An indicator for each level. */
    ROLE_QUANTITY = 'Q', /* A number, and an indicator for each unit if it has several. */
    ROLE_HASHED = 'H',   /* A category of more levels, as one cell. */
    ROLE_DATE = 'D',
    ROLE_TEXT = 'T',
    ROLE_WEIGHT = 'w',
    ROLE_LABEL = 'l',
    ROLE_TARGET = 't',
    ROLE_ID = 'd',
    ROLE_GROUP = 'g',
    ROLE_IGNORED = 'i',
    ROLE_ROW_NAMES = 'r',
};

#define FEATURE_ROLES "ncQHDT"

static inline bool is_feature(char role)
{
    return role && strchr(FEATURE_ROLES, role);
}

/* A category of more levels is hashed: so many indicators would swamp the other columns. */
enum { MOST_INDICATORS = 40 };

/* In a table's `styles`, a column for which nothing is decided. */
enum { NO_STYLE = '-' };

/* A column that becomes features: one, or an indicator for each level. */
typedef struct {
    int64_t column;
    int64_t feature;   /* The first of them. */
    toise_map *levels; /* Its keys; NULL unless the column is a category with indicators. */
    toise_map *units;  /* Its keys; NULL unless the column has quantities. */
    toise_map *folded; /* Made at need: the level with each folded name, or -1 for several. */
    bool needs_survey; /* The levels are those that the file turns out to have. */
    bool warned;
    bool has_bare_na;   /* The survey met NA without quotes... */
    bool has_bare_word; /* ...and another word without. */
} table_input;

static inline int64_t quantity_width(int64_t units)
{
    return units > 1 ? 1 + units : 1;
}

/* How many features the column gives. */
static inline int64_t input_width(const table_input *input)
{
    return input->levels ? toise_map_count(input->levels)
                         : quantity_width(toise_map_count(input->units));
}

/* Where a table comes from: the file at `path`, or these slots, which need no source. */
typedef struct {
    const char *path;
    const toise_format *slots;
    const void *self;
    const void *owner;     /* An object that the table keeps for `self`, or NULL. */
    const double *outcome; /* Optional: what the rows are to predict, if that is no column. */
    bool is_second_try;    /* The first try failed after `infer` had read only a sample. */
} table_origin;

/* An object. */
typedef struct {
    toise_map *request; /* { path =, options =, known_names = } */
    const char *path;
    const toise_format *slots;
    const void *self;
    const void *owner;
    const char *compression;
    toise_reading reading;
    int64_t position; /* The rows read so far. */

    /* The plan. */
    char *roles;
    bool *keeps_na; /* For each column, whether NA is one of its levels. */
    char *
        styles; /* For each column, the order of its dates or the decimal mark of its quantities. */
    int64_t label; /* The column of the labels or the targets. */
    int64_t group;
    int64_t id;
    int64_t weight;
    int64_t time; /* It keeps its role: it is a feature, unless an option says otherwise. */
    bool has_targets;
    bool label_is_default; /* No option names the label's column. */
    bool label_is_open;    /* Nor does the file say which it is, or that there is none. */
    bool missing_is_given; /* The option `missing` is "drop" or "error", and not by default. */
    table_input *inputs;   /* In the order of the features. */
    int64_t input_count;
    int64_t feature_count;
    int64_t *number_at;
    int64_t *text_at;
    int64_t text_count;
    toise_list *decisions; /* What `infer` decided about the other columns, in words. */
    toise_list *units;     /* A list of them for each column in which it found quantities. */
    toise_list *counters;  /* The columns that it left out only because they number the rows. */
    bool may_sample;       /* It may decide from the first rows, as the file can be read anew... */
    bool was_sampled;      /* ...and it did so for a column of numbers. */
    toise_list *warnings;  /* About the plan. */
} table;

/* ---- table.c. Messages do not name the file. ---- */

/* `wanted` has the fields of a reading from `options` to `only_labels`; `known_names` aside. */
toise_status table_open(toise_context *context, const table_origin *origin,
                        const toise_reading *wanted, table **opened);

/* Goes back to the first row. A boolean replaces the option `header`. */
toise_status table_restart(toise_context *context, table *file, toise_value header);

/* Fixes where each column goes, from the roles and inputs. A survey takes no numbers. */
void table_place_columns(table *file, bool numbers);

/* How many rows to read at a time. */
int64_t table_block_rows(const table *file);

/* Reads at most numbers.rows rows. The block's texts and lines are in scratch. */
toise_status table_read(toise_context *context, table *file, toise_matrix numbers,
                        toise_block *block);

/* It may set `enough`, or change which columns the next block has as text. */
typedef toise_status (*table_visitor)(void *state, toise_context *context, table *file,
                                      const toise_block *block, bool *enough);

/* Shows `visit` the texts of each block, and goes back to the first row. A pass that reaches the
 * end leaves the count of rows in the reading. */
toise_status table_survey(toise_context *context, table *file, table_visitor visit, void *state);

static inline toise_cell table_text(const toise_block *block, int64_t row, int64_t column)
{
    return block->texts[row * block->text_count + block->text_at[column]];
}

static inline toise_value table_option(const table *file, const char *name)
{
    return toise_map_get(file->reading.options, name);
}

/* Whether the option is false. */
static inline bool is_turned_off(const table *file, const char *name)
{
    return table_option(file, name).type == TOISE_BOOLEAN && !table_option(file, name).boolean;
}

/* Whether the option is true. */
static inline bool is_turned_on(const table *file, const char *name)
{
    return table_option(file, name).type == TOISE_BOOLEAN && table_option(file, name).boolean;
}

/* Whether the option is a column's name or number. */
static inline bool names_column(const table *file, const char *name)
{
    return table_option(file, name).type & (TOISE_STRING | TOISE_NUMBER);
}

/* ---- memory.c ---- */

typedef struct {
    int64_t rows;
    int64_t count;
    const toise_column *columns;
} memory_table;

/* Its `self` is a memory_table. */
extern const toise_format memory_format;

/* ---- columns.c ---- */

/* Where the table has targets, the label's role becomes theirs. */
void give_role(table *file, int64_t column, char role);

/* Gives a role to the columns that the options or the format single out; the others have 0. */
toise_status claim_columns(toise_context *context, table *file);

/* The label's default column: the last one without a role, or -1. */
int64_t last_free_column(const table *file);

/* Chooses the label, if none is named, and makes features of the columns that are left. */
toise_status plan_columns(toise_context *context, table *file);

/* Makes a column the next input. `levels` lists its levels or units, if its role has any. */
toise_status add_input(toise_context *context, table *file, int64_t column, char role,
                       const toise_list *levels);

/* The style that the options give to a column of dates or quantities, or NO_STYLE. */
char given_style(const table *file, char role);

/* The input of a column, or NULL if it is no feature. */
const table_input *find_input(const table *file, int64_t column);

/* The type of each feature, in scratch; NULL if they are all numbers. */
toise_status type_features(toise_context *context, const table *file, toise_column_type **types);

/* The features' names, or NULL, and the schema, held in scratch. */
toise_status name_features(toise_context *context, const table *file, const toise_list **features);
toise_status write_schema(toise_context *context, const table *file, const toise_map **schema);

/* ---- levels.c ---- */

/* Counts the rows, and gathers the levels of the inputs that need a survey. */
toise_status survey_levels(toise_context *context, table *file);

/* ---- infer.c ---- */

/* Makes the label of a column that is named as one. */
toise_status infer_label_column(toise_context *context, table *file);

/* Decides whether the label is a target, and what each free column holds. */
toise_status infer_columns(toise_context *context, table *file);

/* Without `infer`, this alone is decided: whether each column of dates has its days first. */
toise_status infer_date_orders(toise_context *context, table *file);

/* Adds the choice of the label to the decisions, unless it is the obvious one. */
toise_status report_label(toise_context *context, const table *file, toise_list *decisions);

/* Adds "<what>: <columns>; <advice>" to the decisions, unless there are no columns. */
toise_status add_decision(toise_context *context, toise_list *decisions, const char *what,
                          const column_list *columns, const char *advice);

/* The same for one column. */
toise_status report_column(toise_context *context, const table *file, const char *what,
                           int64_t column, const char *advice, toise_list *decisions);

/* ---- like.c ---- */

/* Checks the option `like`, and gives its schema, or one that stands for its features. */
toise_status like_schema(toise_context *context, const toise_map *like, const toise_map **schema);

/* The schema of a file that has a column for each feature of a checked `like`, held in scratch. */
toise_status plain_schema(toise_context *context, const toise_map *like, const toise_map **schema);

/* The name that a schema gives to the column with this role, or NULL. */
const char *schema_name(const toise_map *schema, char role);

/* The same for the label or the target. */
const char *schema_label_name(const toise_map *schema);

/* ---- match.c ---- */

/* In place of plan_columns: matches the columns that are left to those of `like`. */
toise_status match_columns(toise_context *context, table *file);

#endif
