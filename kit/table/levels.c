/* A first pass over a table, for the levels of its categorical columns and the count of its rows.
 */
#include "cells/labels.h"
#include "table/table.h"

#include <stdlib.h>

static toise_status gather_levels(toise_context *context, table *file, const toise_block *block,
                                  table_input *input)
{
    for (int64_t i = 0; i < block->count; i++) {
        const toise_cell cell = table_text(block, i, input->column);
        if (is_missing_level(cell, file->keeps_na[input->column])) {
            input->has_bare_na |= is_bare_na(cell);
            continue;
        }
        int32_t level;
        TOISE_TRY(number_label(context, cell, NULL, input->levels, &level));
        input->has_bare_word |= !cell.verbatim && is_letter(*cell.text);
        if (level >= MOST_INDICATORS) {
            file->roles[input->column] = ROLE_HASHED;
            toise_release(input->levels);
            *input = (table_input){.column = input->column};
            break;
        }
    }
    return TOISE_OK;
}

static toise_status gather_block(void *state, toise_context *context, table *file,
                                 const toise_block *block, bool *enough)
{
    for (int64_t i = 0; i < file->input_count; i++) {
        if (file->inputs[i].needs_survey) {
            TOISE_TRY(gather_levels(context, file, block, &file->inputs[i]));
        }
    }
    table_place_columns(file, false);
    return file->reading.whole
               ? toise_require_rows(context, file->position, file->feature_count + 1)
               : TOISE_OK;
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* The features then do not depend on which row comes first. */
static toise_status sort_levels(toise_context *context, table_input *input)
{
    const int64_t count = toise_map_count(input->levels);
    const char **texts;
    TOISE_SCRATCH(context, texts, count);
    for (int64_t k = 0; k < count; k++) {
        texts[k] = toise_map_key(input->levels, k);
    }
    qsort((void *)texts, (size_t)count, sizeof *texts, compare_texts);
    toise_map *sorted;
    TOISE_HOLD(context, sorted, toise_map_new(context, &sorted));
    for (int64_t k = 0; k < count; k++) {
        TOISE_TRY(toise_map_set(context, sorted, texts[k], toise_boolean(true)));
    }
    toise_release(input->levels);
    input->levels = toise_retain(sorted);
    return TOISE_OK;
}

static toise_status warn_of_levels(toise_context *context, table *file, const table_input *input)
{
    const phrase column = name_column(&file->reading, input->column);
    if (input->has_bare_na && input->has_bare_word && !table_option(file, "na").type) {
        TOISE_TRY(add_warning(context, file->warnings,
                              "%s has NA among words, and it is read as missing: set `na` to "
                              "\"value\" to keep it, or to \"missing\"",
                              column.text));
    }
    const toise_list *levels;
    const char *doubt;
    TOISE_TRY(list_keys(context, input->levels, &levels));
    TOISE_TRY(find_spellings(context, levels, NULL, &doubt));
    return doubt && is_turned_on(file, "infer")
               ? add_warning(context, file->warnings, "%s: %s, and are two categories", column.text,
                             doubt)
               : TOISE_OK;
}

toise_status survey_levels(toise_context *context, table *file)
{
    table_place_columns(file, false);
    TOISE_TRY(table_survey(context, file, gather_block, NULL));
    for (int64_t i = 0; i < file->input_count; i++) {
        if (file->inputs[i].needs_survey) {
            const toise_mark mark = toise_scratch_mark(context);
            TOISE_TRY(sort_levels(context, &file->inputs[i]));
            TOISE_TRY(toise_rewind(context, mark, warn_of_levels(context, file, &file->inputs[i])));
        }
    }
    return TOISE_OK;
}
