/* With `infer`, a label of numbers that no option names may turn out to be a target. This is
 * decided once the rows are read, as it depends on their features. */
#include "cells/patterns.h"
#include "infer/profile.h"
#include "load/builder.h"

#include <toise/whole_numbers.h>

static bool is_in_question(const builder *rows)
{
    const table *features = rows->batches->file;
    const table *file = label_table(rows->batches);
    return rows->has_labels && is_turned_on(features, "infer") && !features->reading.like &&
           file->label_is_default && !file->has_targets && !is_turned_off(file, "target") &&
           !rows->has_text_labels && !toise_list_get(file->reading.levels, file->label).type &&
           toise_map_count(rows->classes) > FEW_NUMBERS;
}

/* Writes each row's label as its target, unless one is no number, or a code such as 007. */
static bool read_numbers(const builder *rows, bool *has_fractions)
{
    for (int64_t i = 0; i < rows->count; i++) {
        const toise_cell name = cell_of(toise_map_key(rows->classes, rows->labels[i]));
        if (!read_value(name, rows->decimal, &rows->targets[i]) ||
            (name.text[0] == '0' && is_digit(name.text[1]))) {
            return false;
        }
        *has_fractions |= rows->targets[i] != floor(rows->targets[i]);
    }
    return true;
}

static toise_status make_target(toise_context *context, toise_batches *batches)
{
    table *file = label_table(batches);
    give_role(file, file->label, ROLE_TARGET);
    return rewrite_schema(context, batches);
}

toise_status settle_outcome(toise_context *context, builder *rows, const toise_array *features)
{
    bool has_fractions = false; /* In rows that the profile did not reach. */
    if (!is_in_question(rows) || !read_numbers(rows, &has_fractions)) {
        return TOISE_OK;
    }
    toise_number_meaning meaning = TOISE_NUMBERS_ARE_TARGET;
    if (!has_fractions) {
        TOISE_TRY(toise_judge_whole_numbers(context, features, rows->targets, &meaning));
    }
    /* One batch may be too small to show codes, and cannot change what the others were. */
    const bool decides = rows->batches->file->reading.whole;
    if (meaning == TOISE_NUMBERS_ARE_TARGET && decides) {
        return make_target(context, rows->batches);
    }
    const table *file = label_table(rows->batches);
    const bool asks = decides && !is_class_name(toise_list_get(file->reading.names, file->label));
    if (meaning == TOISE_NUMBERS_ARE_CLASSES || (meaning == TOISE_NUMBERS_IN_DOUBT && !asks)) {
        return TOISE_OK;
    }
    return TOISE_FAIL(
        context, TOISE_INVALID,
        "%s has many %s: name it in `target` to predict a number, or in `label` for "
        "classes",
        name_column(&file->reading, file->label).text,
        decides ? "whole numbers, and the rows do not show whether they are amounts or codes"
                : "numbers that look like amounts");
}
