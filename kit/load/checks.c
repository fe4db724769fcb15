/* Checks of the rows that were read: labels that are no classes, features that are ids, and totals.
 */
#include "cells/labels.h"
#include "cells/patterns.h"
#include "files/formats.h"
#include "infer/profile.h"
#include "load/builder.h"
#include <toise/sort.h>

/* ---- Classes ---- */

/* A file with one label too many had its first line taken for a header. Refuses that if the line
 * looks like a label. */
static toise_status check_label_header(toise_context *context, const table *file,
                                       const toise_list *classes)
{
    const toise_value name = toise_list_get(file->reading.names, file->label);
    /* pandas calls a column without a name 0. */
    if (!table_option(file, "header").boolean || toise_is_word(name, "0")) {
        return TOISE_OK;
    }
    for (int64_t i = 0; name.type && i < toise_list_count(classes); i++) {
        if (toise_is_word(toise_list_get(classes, i), name.string)) {
            toise_set_error(context, "it has one more label than there are rows");
            return blame_file(context, file->path, TOISE_INVALID);
        }
    }
    return TOISE_OK;
}

/* The classes that have a row. */
typedef struct {
    toise_list *names;
    int64_t *sizes;
    int64_t count;
    int64_t numbers;   /* Classes that are numbers... */
    int64_t fractions; /* ...and not whole. */
    int64_t last_word; /* One that is no number, or -1. */
} class_tally;

static toise_status tally_classes(toise_context *context, const builder *rows,
                                  const toise_list *classes, class_tally *tally)
{
    *tally = (class_tally){.last_word = -1};
    TOISE_HOLD(context, tally->names, toise_list_new(context, &tally->names));
    TOISE_SCRATCH(context, tally->sizes, toise_list_count(classes));
    for (int64_t i = 0; i < rows->count; i++) {
        tally->sizes[rows->labels[i]]++;
    }
    for (int64_t k = 0; k < toise_list_count(classes); k++) {
        if (tally->sizes[k] == 0) {
            continue;
        }
        const toise_cell cell = cell_of(toise_list_get(classes, k).string);
        double number;
        if (toise_read_number(cell, '.', &number) || toise_read_number(cell, ',', &number)) {
            tally->numbers++;
            tally->fractions += number != floor(number);
        } else {
            tally->last_word = tally->count;
        }
        tally->sizes[tally->count++] = tally->sizes[k];
        TOISE_TRY(toise_list_add(context, tally->names, toise_list_get(classes, k)));
    }
    return TOISE_OK;
}

/* Whether so many rows have a class of their own that the column cannot be labels. */
static bool are_hardly_classes(const table *file, const class_tally *tally, int64_t rows)
{
    /* A batch of a file with many classes has few rows of each, but these are not fractions. */
    const bool measured = 2 * tally->count > rows && 2 * tally->fractions > tally->count;
    if (!file->reading.whole) {
        return rows >= 20 && measured;
    }
    const bool counted =
        2 * tally->count > rows && tally->numbers == tally->count && !is_turned_on(file, "infer");
    return (rows >= 10 && measured) || (rows >= 20 && (counted || 10 * tally->count > 9 * rows));
}

/* A label of numbers in another place than the last would pass for a feature. */
static toise_status warn_of_position(toise_context *context, const table *file,
                                     toise_list *warnings)
{
    const toise_list *names = file->reading.names;
    for (int64_t j = 0; j < file->label && !is_label_name(toise_list_get(names, file->label));
         j++) {
        if (file->roles[j] == ROLE_NUMBER && is_label_name(toise_list_get(names, j))) {
            return add_warning(context, warnings,
                               "%s is a feature, and %s the label: set `label` to confirm or "
                               "change that",
                               name_column(&file->reading, j).text,
                               name_column(&file->reading, file->label).text);
        }
    }
    return TOISE_OK;
}

/* Many numbers as classes are probably a target, and a rare word among numbers a fault. */
static toise_status warn_of_numbers(toise_context *context, const builder *rows,
                                    const class_tally *tally)
{
    enum { MANY_INTEGERS = 20 };
    const table *file = label_table(rows->batches);
    const int64_t words = tally->count - tally->numbers;
    if (words == 1 && tally->numbers >= 2 && tally->sizes[tally->last_word] == 1 &&
        rows->count >= 20) {
        return add_warning(context, rows->warnings,
                           "the label %s, of one row, is a class among numbers",
                           quote_text(toise_list_get(tally->names, tally->last_word).string).text);
    }
    const bool infers = is_turned_on(rows->batches->file, "infer");
    const bool is_measured = tally->fractions > 0 && is_measurement(tally->numbers, rows->count) &&
                             (file->label_is_default || infers);
    const bool is_counted = tally->numbers > MANY_INTEGERS && file->label_is_open && !infers;
    if (words > 0 || !(is_measured || is_counted) || is_turned_off(file, "target") ||
        toise_list_get(file->reading.levels, file->label).type) {
        return TOISE_OK;
    }
    return add_warning(
        context, rows->warnings,
        "%s has many numbers, and each is a class: set `target` to that column if it "
        "is a number to predict, or to false",
        name_column(&file->reading, file->label).text);
}

toise_status check_classes(toise_context *context, const builder *rows, const toise_list *classes)
{
    const toise_batches *batches = rows->batches;
    const table *file = batches->file;
    if (batches->label_file) {
        TOISE_TRY(check_label_header(context, batches->label_file, classes));
    }
    class_tally tally;
    TOISE_TRY(tally_classes(context, rows, classes, &tally));
    const bool is_default = file->label_is_open && !file->reading.like;
    if (is_default && are_hardly_classes(file, &tally, rows->count)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "%s has %lld distinct values in %lld rows, so it is hardly the label: "
                          "name the label's column with `label`, or set that to false; for a "
                          "number to predict, use `target`",
                          name_column(&file->reading, file->label).text, (long long)tally.count,
                          (long long)rows->count);
    }
    if (is_default) {
        TOISE_TRY(warn_of_position(context, file, rows->warnings));
    }
    if (!file->reading.like) {
        TOISE_TRY(warn_of_numbers(context, rows, &tally));
    }
    const char *doubt;
    TOISE_TRY(find_spellings(context, tally.names, tally.sizes, &doubt));
    return doubt ? add_warning(context, rows->warnings, "the labels %s, and are two classes", doubt)
                 : TOISE_OK;
}

/* ---- Features ---- */

/* Whether a feature has distinct whole numbers, under an id's name or without a gap between them.
 * `sorted` has room for a column. */
static bool looks_like_id(const builder *rows, int64_t feature, bool is_named, double *sorted)
{
    /* Short runs are spared a warning, as they are often the levels of a dose or the hours of a
     * day. */
    enum { FEWEST_ROWS = 30 };
    const double read = (double)rows->numbers[rows->count - 1];
    for (int64_t i = 0; i < rows->count; i++) {
        sorted[i] = rows->x[i * rows->width + feature];
        if (sorted[i] != floor(sorted[i]) || (i > 0 && sorted[i] == sorted[i - 1]) ||
            (!is_named && fabs(sorted[i] - sorted[0]) >= read)) {
            return false;
        }
    }
    toise_sort_rising(rows->count, sorted);
    int64_t i = 1;
    while (i < rows->count && sorted[i - 1] < sorted[i]) {
        i++;
    }
    return i == rows->count &&
           (is_named ? rows->count > 1
                     : rows->count >= FEWEST_ROWS && is_row_count(sorted[0], rows->count));
}

toise_status check_features(toise_context *context, const builder *rows)
{
    const table *file = rows->batches->file;
    if (file->reading.like || rows->first > 0 || is_turned_on(file, "infer") ||
        is_turned_off(file, "id")) {
        return TOISE_OK;
    }
    double *sorted;
    TOISE_SCRATCH(context, sorted, rows->count);
    for (int64_t k = 0; k < file->input_count; k++) {
        const table_input *input = &file->inputs[k];
        const bool is_named = is_key_name(toise_list_get(file->reading.names, input->column));
        if (file->roles[input->column] == ROLE_NUMBER && input->column != file->time &&
            looks_like_id(rows, input->feature, is_named, sorted)) {
            return add_warning(
                context, rows->warnings,
                "%s looks like an id, but is a feature: name it in `id` or `ignore`, "
                "or set `id` to false",
                name_column(&file->reading, input->column).text);
        }
    }
    return TOISE_OK;
}

/* ---- Totals ---- */

/* Whether the last of these numbers is the sum of several others, and far above each. Gaps count as
 * 0. */
static bool ends_with_sum(const double *numbers, int64_t count, int64_t stride)
{
    enum { FEWEST_TERMS = 4 }; /* A sum of fewer may be chance, as in 1, 0, 1, 1, 3. */
    const double last = numbers[(count - 1) * stride];
    double sum = 0;
    int64_t terms = 0;
    for (int64_t i = 0; i < count - 1; i++) {
        const double number = isnan(numbers[i * stride]) ? 0 : numbers[i * stride];
        if (!(2 * fabs(number) < fabs(last))) {
            return false;
        }
        sum += number;
        terms += number != 0;
    }
    return terms >= FEWEST_TERMS && fabs(sum - last) <= 1e-6 * fabs(last);
}

toise_status skip_totals(toise_context *context, builder *rows)
{
    const table *file = rows->batches->file;
    if (!file->reading.whole || file->reading.only_numbers || rows->batches->kept ||
        (file->reading.like && !rows->has_labels)) {
        return TOISE_OK;
    }
    /* A row of totals has a sum in most of its filled cells. One sum among many numbers is chance.
     */
    const bool has_targets = rows->has_labels && label_table(rows->batches)->has_targets;
    int64_t numbers = has_targets;
    int64_t sums = has_targets && ends_with_sum(rows->targets, rows->count, 1);
    for (int64_t k = 0; k < file->input_count; k++) {
        const double *column = rows->x + file->inputs[k].feature;
        const char role = file->roles[file->inputs[k].column];
        if ((role == ROLE_NUMBER || role == ROLE_QUANTITY) &&
            !isnan(column[(rows->count - 1) * rows->width])) {
            numbers++;
            sums += ends_with_sum(column, rows->count, rows->width);
        }
    }
    enum { NUMBERS_PER_SUM = 4 }; /* The others may be means. */
    if (sums == 0 || NUMBERS_PER_SUM * sums < numbers) {
        return TOISE_OK;
    }
    rows->count--;
    return add_warning(context, rows->warnings, "the last row holds totals, and is skipped");
}
