#include "infer/profile.h"

#include "cells/cells.h"
#include "cells/labels.h"
#include "cells/patterns.h"
#include "files/source.h"

#include <toise/parallel.h>
#include <toise/texts.h>

enum { SAMPLE_ROWS = 1000, SAMPLE_CELLS = 1000000, MOST_TEXTS = 1000000 };

/* A longer cell is counted under its hash, so that the profile holds no copy of a text. */
enum { LONGEST_KEY = 24 };

/* Whole numbers that lie further apart, such as times in seconds, do not number a table's rows. */
static const double widest_count = 1e8;

static void destroy(void *object)
{
    const table_profile *profile = object;
    for (int64_t k = 0; k < profile->count; k++) {
        toise_release(profile->columns[k].texts);
        toise_release(profile->columns[k].quantities);
    }
    toise_release(profile->columns);
}

static void count_number(column_profile *column, double number)
{
    int64_t k = 0;
    while (k < column->distinct_numbers && column->seen[k] != number) {
        k++;
    }
    if (k == column->distinct_numbers && k <= FEW_NUMBERS) {
        column->seen[column->distinct_numbers++] = number;
    }
    column->least = column->numbers > 0 ? fmin(column->least, number) : number;
    column->greatest = column->numbers > 0 ? fmax(column->greatest, number) : number;
    column->numbers++;
    column->fractions += number != floor(number);
    column->zeros += number == 0;
    column->thousands += fabs(number) >= 1000;
}

/* A million different texts are enough to show an id, so no more are kept. */
static toise_status count_text(toise_context *context, column_profile *column, toise_cell cell,
                               bool is_a_word, double row_hash)
{
    if (!column->texts) {
        TOISE_TRY(toise_map_new(context, &column->texts));
    }
    label_room room;
    const char *text = room.text;
    if (cell.length > LONGEST_KEY) {
        toise_write_number(toise_cell_hash(cell.text, (size_t)cell.length), room.text);
    } else {
        TOISE_TRY(label_text(context, cell, NULL, &room, &text));
    }
    const toise_value first_row = toise_map_get(column->texts, text);
    if (first_row.type) {
        column->copies += first_row.number == row_hash;
        column->repeats += first_row.number != row_hash;
        return TOISE_OK;
    }
    column->distinct_words += is_a_word;
    return toise_map_count(column->texts) < MOST_TEXTS
               ? toise_map_set(context, column->texts, text, toise_number(row_hash))
               : TOISE_OK;
}

/* Whether a column of numbers has had a different whole one for each row. */
static bool may_be_id(const column_profile *column)
{
    return column->fractions + column->truths + column->gaps + column->repeats == 0 &&
           (column->has_key_name || column->greatest - column->least < widest_count);
}

static void count_word(column_profile *column, toise_cell cell)
{
    column->words++;
    column->has_bare_word |= !cell.verbatim;
    if (!count_date(&column->dates, cell)) {
        const int words = count_words(cell, 3);
        column->phrases += words >= 2;
        column->sentences += words >= 3;
        column->addresses += is_address(cell);
    }
}

static toise_status count_cell(toise_context *context, column_profile *column, toise_cell cell,
                               char decimal, double row_hash)
{
    column->cells++;
    column->decimal = decimal;
    double number;
    bool is_a_word = false;
    if (column->is_nominal && cell.length > 0) {
        is_a_word = true;
        count_word(column, (toise_cell){cell.text, cell.length, true});
    } else if (read_value(cell, decimal, &number)) {
        count_number(column, number);
        column->truths += is_letter(*cell.text);
        column->sure_fractions +=
            number != floor(number) && (cell.length < 4 || cell.text[cell.length - 4] != decimal);
    } else if (toise_is_missing(cell)) {
        column->gaps++;
        column->has_bare_na |= is_bare_na(cell);
        return TOISE_OK;
    } else {
        bool is_formatted;
        TOISE_TRY(count_quantity(context, column, cell, &is_formatted));
        is_formatted |= toise_read_number(cell, decimal == '.' ? ',' : '.', &number);
        column->formatted += is_formatted;
        is_a_word = !is_formatted;
        if (is_a_word) {
            count_word(column, cell);
        }
    }
    if (column->words + column->formatted > 0 || column->is_mixed || column->has_id_name ||
        may_be_id(column)) {
        return count_text(context, column, cell, is_a_word, row_hash);
    }
    column->skipped++;
    return TOISE_OK;
}

/* Whether more rows would not change what the column is taken for, unless they have words where
 * these had only numbers. */
static bool is_settled(const table *file, const column_profile *column)
{
    if (column->words + column->formatted > 0 || column->is_mixed) {
        /* A label column with no number or date so far is taken for classes. */
        return column->column == file->label && !column->quantities &&
               column->numbers + column->formatted + column->dates.certain +
                       column->dates.possible ==
                   0;
    }
    if (column->column == file->label) {
        return file->has_targets ||
               column->distinct_numbers > (column->fractions ? FEW_NUMBERS : 1);
    }
    return column->gaps < column->cells &&
           (!may_be_id(column) || column->distinct_numbers <= FEW_NUMBERS);
}

/* Whether a column's numbers are measurements, which few rows are enough to show. */
static bool is_measured(const column_profile *column)
{
    return column->sure_fractions > 0 && column->distinct_numbers > FEW_NUMBERS;
}

typedef struct {
    const table_profile *profile;
    const toise_block *block;
    const double *row_hashes;
    int strips;
} counting;

/* Counts a strip of columns row by row, which is how their cells lie in memory. */
static toise_status count_strip(void *state, toise_context *context, int64_t strip)
{
    const counting *job = state;
    const toise_block *block = job->block;
    column_profile *columns = job->profile->columns;
    const int64_t first = job->profile->count * strip / job->strips;
    const int64_t end = job->profile->count * (strip + 1) / job->strips;
    for (int64_t i = 0; i < block->count; i++) {
        for (int64_t k = first; k < end; k++) {
            if (!columns[k].is_done) {
                TOISE_TRY(count_cell(context, &columns[k], table_text(block, i, columns[k].column),
                                     block->decimal, job->row_hashes[i]));
            }
        }
    }
    return TOISE_OK;
}

/* Asks for the columns that are still followed. While one of them may be an id, it asks for whole
 * rows, to tell their copies from other rows with the same id. Returns whether any is followed. */
static bool place_columns(table *file, const table_profile *profile)
{
    bool wants_rows = false;
    for (int64_t k = 0; k < profile->count; k++) {
        const column_profile *column = &profile->columns[k];
        wants_rows |= !column->is_done && column->repeats + column->skipped == 0 &&
                      column->column != file->label && !file->reading.only_numbers;
    }
    bool follows = false;
    file->text_count = 0;
    for (int64_t j = 0, k = 0; j < file->reading.columns; j++) {
        const bool is_profiled = k < profile->count && profile->columns[k].column == j;
        const bool is_followed = is_profiled && !profile->columns[k].is_done;
        const bool is_wanted = is_followed || (wants_rows && file->roles[j] != ROLE_IGNORED);
        file->number_at[j] = -1;
        file->text_at[j] = is_wanted ? file->text_count++ : -1;
        follows |= is_followed;
        k += is_profiled;
    }
    return follows;
}

static toise_status count_block(void *state, toise_context *context, table *file,
                                const toise_block *block, bool *enough)
{
    const table_profile *profile = state;
    if (file->reading.whole) {
        /* A file that could never be loaded is not worth reading to its end. */
        TOISE_TRY(toise_require_rows(context, file->position, 1));
    }
    double *row_hashes;
    TOISE_SCRATCH(context, row_hashes, block->count);
    for (int64_t i = 0; i < block->count; i++) {
        /* The rows of an array are too wide to read as text, so none counts as a copy. */
        uint64_t hash = file->reading.only_numbers ? (uint64_t)(file->position - i) : 0;
        for (int64_t k = 0; k < block->text_count; k++) {
            hash = hash_cell(block->texts[i * block->text_count + k], hash);
        }
        row_hashes[i] = (double)hash;
    }
    const double work = 200 * (double)block->count * (double)block->text_count;
    counting job = {profile, block, row_hashes, toise_lanes(context, work)};
    TOISE_TRY(toise_parallel(context, job.strips, work, count_strip, &job));

    /* A pipe that is read in batches may never end. */
    const toise_source *source = file->reading.source; /* NULL for cells in memory. */
    const bool is_stream = !file->reading.whole && source && !source_is_file(source);
    const bool is_past_sample = (file->may_sample || file->reading.only_numbers || is_stream) &&
                                file->position >= SAMPLE_ROWS &&
                                file->position >= SAMPLE_CELLS / file->reading.columns;
    for (int64_t k = 0; k < profile->count; k++) {
        column_profile *column = &profile->columns[k];
        const bool has_seen_enough =
            is_past_sample ||
            (file->may_sample && file->position >= SAMPLE_ROWS && is_measured(column));
        if (!column->is_done && has_seen_enough && is_settled(file, column)) {
            column->is_done = true;
            file->was_sampled = file->may_sample;
        }
    }
    *enough = !place_columns(file, profile);
    return TOISE_OK;
}

static column_profile start_profile(const table *file, int64_t column)
{
    const toise_value name = toise_list_get(file->reading.names, column);
    return (column_profile){.column = column,
                            .has_id_name = is_id_name(name),
                            .has_key_name = is_key_name(name),
                            .is_nominal = toise_list_get(file->reading.levels, column).type};
}

/* A column's numbers count among its values even if they came before its first word. */
static toise_status count_mixed_again(toise_context *context, table *file, table_profile *profile)
{
    for (int64_t k = 0; k < profile->count; k++) {
        column_profile *column = &profile->columns[k];
        column->is_done = column->skipped == 0 || column->words + column->formatted == 0;
        if (!column->is_done) {
            toise_release(column->texts);
            toise_release(column->quantities);
            *column = start_profile(file, column->column);
            column->is_mixed = true;
        }
    }
    return place_columns(file, profile) ? table_survey(context, file, count_block, profile)
                                        : TOISE_OK;
}

/* A column of a format that has only numbers, or one with many declared values, may still be an id.
 */
static bool is_in_question(const table *file, int64_t column, bool infers)
{
    const toise_reading *reading = &file->reading;
    if (file->roles[column] == ROLE_DATE || column == file->time) {
        return true;
    }
    if (!infers) {
        return false;
    }
    enum { FEW_LEVELS = 20 };
    const toise_value levels = toise_list_get(reading->levels, column);
    if (levels.type) {
        return !file->roles[column] && levels.type == TOISE_LIST &&
               toise_list_count(levels.list) > FEW_LEVELS;
    }
    if (column == file->label) {
        return file->has_targets ? !reading->only_numbers : file->label_is_default;
    }
    return !file->roles[column] && (!reading->only_numbers || column == 0 ||
                                    is_key_name(toise_list_get(reading->names, column)));
}

toise_status profile_table(toise_context *context, table *file, bool infers,
                           table_profile **profile)
{
    table_profile *all = *profile = toise_object_new(context, 1, sizeof *all, destroy);
    if (!all) {
        return TOISE_NO_MEMORY;
    }
    TOISE_TRY(toise_hold(context, all));
    int64_t count = 0;
    for (int64_t j = 0; j < file->reading.columns; j++) {
        count += is_in_question(file, j, infers);
    }
    all->columns = toise_object_new(context, count + 1, sizeof *all->columns, NULL);
    if (!all->columns) {
        return TOISE_NO_MEMORY;
    }
    for (int64_t j = 0; j < file->reading.columns; j++) {
        if (is_in_question(file, j, infers)) {
            all->columns[all->count++] = start_profile(file, j);
        }
    }
    if (place_columns(file, all)) {
        TOISE_TRY(table_survey(context, file, count_block, all));
    }
    return count_mixed_again(context, file, all);
}
