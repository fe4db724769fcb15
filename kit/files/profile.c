#include "files/profile.h"

#include "files/cells.h"
#include "files/labels.h"
#include "files/patterns.h"

#include <toise/parallel.h>

enum { SAMPLE_ROWS = 1000, SAMPLE_CELLS = 1000000, MOST_TEXTS = 1000000 };

static void destroy(void *object)
{
    const table_profile *profile = object;
    for (int64_t k = 0; k < profile->count; k++) {
        toise_release(profile->columns[k].texts);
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
    column->numbers++;
    column->fractions += number != floor(number);
    column->counted += number == column->seen[0] + (double)(column->cells - 1);
}

static toise_status count_text(toise_context *context, column_profile *column, toise_cell cell,
                               bool is_a_word)
{
    TOISE_TRY(column->texts ? TOISE_OK : toise_map_new(context, &column->texts));
    const int64_t known = toise_map_count(column->texts);
    int32_t position;
    TOISE_TRY(number_label(context, cell, NULL, column->texts, &position));
    column->repeats += position < known;
    column->distinct_words += position == known && is_a_word;
    return TOISE_OK;
}

static toise_status count_cell(toise_context *context, column_profile *column, toise_cell cell,
                               char decimal)
{
    column->cells++;
    double number;
    bool is_a_word = false;
    if (column->is_nominal && cell.length > 0) {
        is_a_word = true;
        column->words++;
    } else if (read_value(cell, decimal, &number)) {
        count_number(column, number);
        column->truths += is_letter(*cell.text);
    } else if (toise_is_missing(cell)) {
        column->gaps++;
        column->has_bare_na |= is_bare_na(cell);
        return TOISE_OK;
    } else if (is_formatted_number(cell) ||
               toise_read_number(cell, decimal == '.' ? ',' : '.', &number)) {
        column->formatted++;
    } else {
        is_a_word = true;
        column->words++;
        column->dates += is_date(cell);
        column->has_bare_word |= !cell.verbatim;
    }
    return column->words + column->formatted > 0 || column->has_id_name
               ? count_text(context, column, cell, is_a_word)
               : TOISE_OK;
}

/* Whether more rows would not change what the column is taken for. A word in a later row of a
 * column of numbers is then an error, when that row is read. */
static bool is_settled(const table *file, const column_profile *column)
{
    const int64_t texts = toise_map_count(column->texts);
    if (column->column == file->label) {
        return column->words + column->formatted > 0 ||
               column->distinct_numbers > (column->fractions ? FEW_NUMBERS : 1);
    }
    if (column->words > 0) {
        return texts >= (column->repeats > 0 ? SAMPLE_ROWS : MOST_TEXTS);
    }
    const bool may_be_id = column->counted == column->cells ||
                           (column->has_id_name && column->repeats == 0 && texts < MOST_TEXTS);
    return column->gaps < column->cells && !may_be_id;
}

typedef struct {
    const table_profile *profile;
    const toise_block *block;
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
            if (block->text_at[columns[k].column] >= 0) {
                TOISE_TRY(count_cell(context, &columns[k], table_text(block, i, columns[k].column),
                                     block->decimal));
            }
        }
    }
    return TOISE_OK;
}

static toise_status count_block(void *state, toise_context *context, table *file,
                                const toise_block *block, bool *enough)
{
    const table_profile *profile = state;
    const bool is_past_sample =
        file->position >= SAMPLE_ROWS && file->position >= SAMPLE_CELLS / file->reading.columns;
    const double work = 200 * (double)block->count * (double)block->text_count;
    counting job = {profile, block, toise_lanes(context, work)};
    TOISE_TRY(toise_parallel(context, job.strips, work, count_strip, &job));
    file->text_count = 0;
    for (int64_t k = 0; k < profile->count; k++) {
        int64_t *place = &file->text_at[profile->columns[k].column];
        const bool is_done =
            *place < 0 || (is_past_sample && is_settled(file, &profile->columns[k]));
        *place = is_done ? -1 : file->text_count++;
    }
    *enough = file->text_count == 0;
    return TOISE_OK;
}

/* A column of a format that has only numbers, or one with many declared values, may still be an id.
 */
static bool is_in_question(const table *file, int64_t column)
{
    const toise_reading *reading = &file->reading;
    enum { FEW_LEVELS = 20 };
    const toise_value levels = toise_list_get(reading->levels, column);
    if (levels.type) {
        return !file->roles[column] && levels.type == TOISE_LIST &&
               toise_list_count(levels.list) > FEW_LEVELS;
    }
    if (column == file->label) {
        return file->label_is_default && !file->has_targets;
    }
    return !file->roles[column] && (!reading->only_numbers || column == 0 ||
                                    is_id_name(toise_list_get(reading->names, column)));
}

toise_status profile_table(toise_context *context, table *file, table_profile **profile)
{
    table_profile *all = *profile = toise_object_new(context, 1, sizeof *all, destroy);
    TOISE_TRY(all ? toise_hold(context, all) : TOISE_NO_MEMORY);
    file->text_count = 0;
    for (int64_t j = 0; j < file->reading.columns; j++) {
        file->number_at[j] = -1;
        file->text_at[j] = is_in_question(file, j) ? file->text_count++ : -1;
    }
    all->columns = toise_object_new(context, file->text_count + 1, sizeof *all->columns, NULL);
    TOISE_TRY(all->columns ? TOISE_OK : TOISE_NO_MEMORY);
    for (int64_t j = 0; j < file->reading.columns; j++) {
        if (file->text_at[j] >= 0) {
            all->columns[all->count++] =
                (column_profile){.column = j,
                                 .has_id_name = is_id_name(toise_list_get(file->reading.names, j)),
                                 .is_nominal = toise_list_get(file->reading.levels, j).type};
        }
    }
    return all->count > 0 ? table_survey(context, file, count_block, all) : TOISE_OK;
}
