/* An open file, as a table of cells, and what each of its columns is for. */
#ifndef FILES_TABLE_H
#define FILES_TABLE_H

#include <toise/format.h>

/* A schema's `roles` has one of these letters for each column. */
enum {
    ROLE_NUMBER = 'n',
    ROLE_CATEGORY = 'c',
    ROLE_LABEL = 'l',
    ROLE_GROUP = 'g',
    ROLE_IGNORED = 'i',
    ROLE_ROW_NAMES = 'r',
};

/* A column that becomes features: one, or an indicator for each level. */
typedef struct {
    int64_t column;
    int64_t feature;   /* The first of them. */
    toise_map *levels; /* Its keys; NULL for numbers. */
    bool needs_survey; /* The levels are those that the file turns out to have. */
    bool warned;
} table_input;

/* An object. */
typedef struct {
    toise_map *request; /* { path =, options =, known_names = } */
    const char *path;
    const toise_part *format;
    const char *compression;
    toise_reading reading;
    int64_t position; /* The rows read so far. */

    /* The plan. */
    char *roles;
    int64_t label;
    int64_t group;
    bool label_is_open;  /* Nothing says which column is the label, or that none is. */
    table_input *inputs; /* In the order of the features. */
    int64_t input_count;
    int64_t feature_count;
    int64_t *number_at;
    int64_t *text_at;
    int64_t text_count;
} table;

/* ---- table.c. Messages do not name the file. ---- */

/* `wishes` has the fields of a reading from `options` to `only_labels`; `known_names` aside. */
toise_status table_open(toise_context *context, const char *path, const toise_reading *wishes,
                        table **opened);

/* Goes back to the first row. A boolean replaces the option `header`. */
toise_status table_restart(toise_context *context, table *file, toise_value header);

/* Fixes where each column goes, from the roles and inputs. A survey takes no numbers. */
void table_place_columns(table *file, bool numbers);

/* How many rows to read at a time. */
int64_t table_block_rows(const table *file);

/* Reads at most numbers.rows rows. The block's texts and lines are in scratch. */
toise_status table_read(toise_context *context, table *file, toise_matrix numbers,
                        toise_block *block);

static inline toise_cell table_text(const toise_block *block, int64_t row, int64_t column)
{
    return block->texts[row * block->text_count + block->text_at[column]];
}

static inline toise_value table_option(const table *file, const char *name)
{
    return toise_map_get(file->reading.options, name);
}

/* ---- columns.c ---- */

void give_role(table *file, int64_t column, char role);

/* Gives a role to the columns that the options or the format single out; the others have 0. */
toise_status claim_columns(toise_context *context, table *file);

/* Makes features of the columns that are left. */
toise_status plan_columns(toise_context *context, table *file);

/* Makes a column the next input. `levels` lists strings, or is NULL for numbers. */
toise_status add_input(toise_context *context, table *file, int64_t column,
                       const toise_list *levels);

/* The features' names, or NULL, and the schema, held in scratch. */
toise_status name_features(toise_context *context, const table *file, const toise_list **features);
toise_status write_schema(toise_context *context, const table *file, const toise_map **schema);

/* ---- like.c ---- */

/* Checks the option `like`, and gives its schema, or one that stands for its features. */
toise_status like_schema(toise_context *context, const toise_map *like, const toise_map **schema);

/* The schema of a file that holds just the features of a checked `like`, held in scratch. */
toise_status plain_schema(toise_context *context, const toise_map *like, const toise_map **schema);

/* The name that a schema gives to the column with this role, or NULL. */
const char *schema_name(const toise_map *schema, char role);

/* ---- match.c ---- */

/* In place of plan_columns: matches the columns that are left to those of `like`. */
toise_status match_columns(toise_context *context, table *file);

#endif
