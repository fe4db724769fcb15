/* Tells a LIBSVM file from a table, by its first lines. */
#include "words.h"

static bool has_any(toise_cell cell, const char *characters)
{
    bool found = false;
    for (int64_t i = 0; i < cell.length; i++) {
        found |= strchr(characters, cell.text[i]) != NULL;
    }
    return found;
}

/* Commas may join several labels, but only whole numbers. */
static bool is_table_row(toise_cell label)
{
    bool whole = true;
    for (int64_t i = 0; i < label.length; i++) {
        whole &= strchr(", 0123456789", label.text[i]) != NULL;
    }
    return has_any(label, ",;|\"") && !whole;
}

/* A file is LIBSVM if its first line is a label with or without features, and some line has
 * features. A time such as 12:30 looks like a feature too, but a table of times has a header or
 * plain numbers beside them. If the model was fitted on a LIBSVM file, lines of labels alone count
 * too, unless they could be the values of its only feature. */
toise_status libsvm_probe(const void *self, toise_context *context, toise_probing *probing)
{
    const char *head_end = probing->head + probing->length;
    int64_t entries = 0;
    bool has_commas = false;
    toise_line line = toise_first_line(probing->head, "#");
    for (; line.length > 0 && entries < 2; line = toise_first_line(line.text + line.length, "#")) {
        cursor words = start_line(line);
        const toise_cell label = take_label(&words);
        if (is_table_row(label)) {
            return TOISE_OK;
        }
        has_commas |= has_any(label, ",");
        for (toise_cell word = next_word(&words); word.length > 0; word = next_word(&words)) {
            int64_t index;
            toise_cell value;
            double number;
            const bool has_index = split_entry(word, &index, &value);
            const bool is_entry =
                has_index && (toise_read_number(value, '.', &number) || toise_is_missing(value));
            /* A faulty value gets its message when it is read. */
            const bool is_faulty = has_index && !has_any(value, ":,;|\"");
            if (!is_entry && !is_faulty && entries < 2 && words.at < head_end) {
                return TOISE_OK;
            }
            entries += is_entry;
        }
    }
    const bool is_query = toise_map_get(probing->like, "base").type && probing->like_columns > 1;
    probing->confidence = entries > 0 || (is_query && !has_commas) ? 50 : 0;
    return TOISE_OK;
}
