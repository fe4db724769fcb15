/* The option `infer`: gives a role to each column that the other options leave open, and lists its
 * decisions for the user. A column of numbers with faulty cells stays one, so reading it fails. */
#include "cells/cells.h"
#include "cells/patterns.h"
#include "infer/profile.h"

/* An unchanged column is read as without `infer`: as numbers, or as the file declares it. From
 * EMPTY on, the kinds are no features, and a later kind makes a better id. */
typedef enum {
    UNCHANGED,
    CATEGORIES,
    QUANTITIES,
    TEXT,
    DATES,
    EMPTY,
    ROW_COUNT,
    CODES,
    ADDRESSES,
    ROW_NAMES,
    NAMED_ID
} column_kind;

/* So few words are categories, even if they come only once or twice. */
enum { FEW_WORDS = 20 };

/* ---- What a column holds ---- */

/* Whether a column that has both numbers and words is one of numbers, with faults. */
static bool is_faulty_numbers(const column_profile *column)
{
    const int64_t present = count_present(column);
    const int64_t numbers = column->numbers + column->formatted;
    if (numbers == column->truths) {
        /* In a column of true and false, a word that recurs is a third category, not a typo. */
        return numbers > column->words && column->words < 3 * column->distinct_words;
    }
    if (column->distinct_numbers <= FEW_NUMBERS && column->fractions + column->formatted == 0) {
        /* Levels such as 2, 3, 4 and "5more" each come often, as a typo does not. */
        const bool words_recur = column->words >= 10 * column->distinct_words;
        return 2 * numbers >= present && !(words_recur && 10 * column->words >= present);
    }
    /* Ticket numbers, of which some have letters, have many different words. */
    const bool are_codes = column->distinct_words >= 20 && 5 * column->distinct_words >= numbers &&
                           column->fractions + column->formatted < column->words;
    return !are_codes && (2 * numbers >= present || column->distinct_words <= 2);
}

static bool has_few_values(const column_profile *column)
{
    const int64_t values = toise_map_count(column->texts);
    const int64_t present = count_present(column);
    if (values <= FEW_WORDS) {
        return values == 1 || 5 * values <= 4 * present;
    }
    return values <= MOST_INDICATORS && 2 * values <= present;
}

/* A row that is written twice still has an id of its own. But where values are few, equal rows are
 * more likely to be separate cases. */
static bool is_unique(const column_profile *column)
{
    return column->gaps + column->repeats + column->skipped == 0 &&
           (column->copies == 0 || toise_map_count(column->texts) > FEW_WORDS);
}

/* Whether the column has distinct whole numbers that fill their range, in any order. Of many, a
 * third may be absent, as in a sample of a numbered table: chance would still have repeated some.
 */
static bool numbers_the_rows(const column_profile *column)
{
    enum { MANY_ROWS = 50 };
    const int64_t rows = column->cells - column->copies;
    const double range = column->greatest - column->least + 1;
    return is_unique(column) && range <= (double)(rows < MANY_ROWS ? rows : rows + rows / 2) &&
           is_row_count(column->least, rows);
}

/* A few values such as 2WD and 4WD, or 1st and 2nd, are categories. */
static bool are_named_levels(const column_profile *column)
{
    enum { FEW_AMOUNTS = 12 };
    const quantity_tally *tally = column->quantities;
    return tally->lettered > 0 && has_few_values(column) &&
           (tally->unit_count > 1 || toise_map_count(column->texts) <= FEW_AMOUNTS);
}

/* Whether a tenth of the cells repeat an earlier one. If fewer do, the column tells rows apart. */
static bool values_recur(const column_profile *column)
{
    return 10 * (column->is_nominal ? column->repeats + column->copies : column->repeats) >=
           count_present(column);
}

/* Words that are not a few categories. Unique names such as Ada Lovelace are ids, not text. */
static column_kind classify_many_words(const column_profile *column)
{
    const int64_t phrases = values_recur(column) ? column->phrases : column->sentences;
    if (10 * phrases > 3 * column->words) {
        return TEXT;
    }
    return values_recur(column) && toise_map_count(column->texts) > FEW_WORDS ? CATEGORIES : CODES;
}

static column_kind classify(const table *file, const column_profile *column)
{
    if (column->column == file->time) {
        return UNCHANGED;
    }
    if (is_row_names(toise_list_get(file->reading.names, column->column))) {
        return ROW_NAMES;
    }
    if (count_present(column) == 0) {
        return column->cells > 0 ? EMPTY : UNCHANGED;
    }
    const bool is_named =
        column->has_id_name || (column->has_key_name && column->cells > FEW_WORDS);
    if (is_named && is_unique(column) && column->fractions == 0 && column->cells > 1) {
        return NAMED_ID;
    }
    if (column->is_nominal) {
        if (is_unique(column) || !values_recur(column)) {
            return classify_many_words(column) == TEXT ? TEXT : CODES;
        }
        return toise_map_count(column->texts) > MOST_INDICATORS &&
                       classify_many_words(column) == TEXT
                   ? TEXT
                   : UNCHANGED;
    }
    if (has_quantities(column) && !column->has_id_name && !has_dates(column) &&
        !are_named_levels(column)) {
        return QUANTITIES;
    }
    if (column->words == 0) {
        return column->fractions + column->formatted == 0 && numbers_the_rows(column) ? ROW_COUNT
                                                                                      : UNCHANGED;
    }
    if (has_dates(column)) {
        return DATES;
    }
    /* Addresses must not become categories even if they recur: the model would store them. */
    if (2 * column->addresses > count_present(column)) {
        return ADDRESSES;
    }
    if (!column->has_id_name && is_faulty_numbers(column)) {
        return UNCHANGED;
    }
    if (has_few_values(column) && (column->copies == 0 || !is_unique(column))) {
        return CATEGORIES;
    }
    return classify_many_words(column);
}

/* ---- The label ---- */

toise_status infer_label_column(toise_context *context, table *file)
{
    int64_t named = -1;
    for (int64_t j = file->reading.columns - 1; j >= 0 && file->label_is_open; j--) {
        if (file->roles[j] || j == file->time ||
            !is_label_name(toise_list_get(file->reading.names, j))) {
            continue;
        }
        if (named >= 0 && named != last_free_column(file)) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "%s and %s could both be the label: choose one with `label` or "
                              "`target`",
                              name_column(&file->reading, j).text,
                              name_column(&file->reading, named).text);
        }
        named = named < 0 ? j : named;
    }
    if (named >= 0) {
        give_role(file, named, ROLE_LABEL);
    }
    return TOISE_OK;
}

static toise_status style_target(toise_context *context, table *file, const column_profile *column)
{
    if (!has_quantities(column)) {
        return TOISE_OK;
    }
    const quantity_tally *tally = column->quantities;
    if (tally->unit_count > 1) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "%s has several units, such as %s and %s: a target needs one",
                          name_column(&file->reading, file->label).text,
                          quote_text(tally->units[0]).text, quote_text(tally->units[1]).text);
    }
    choose_decimal_mark(file, column);
    column_list one = {0};
    TOISE_TRY(list_column(context, &file->reading, file->label, name_style(file, column), &one));
    return add_decision(context, file->decisions, "target, without its unit or grouping", &one,
                        "`decimal` sets the mark");
}

static toise_status infer_target(toise_context *context, table *file, const column_profile *column)
{
    const int64_t present = count_present(column);
    if (file->label_is_open && !file->has_targets && has_dates(column)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "%s has dates or times, so it is hardly the label: name the label's "
                          "column with `label`, or set that to false",
                          name_column(&file->reading, file->label).text);
    }
    const bool has_letters = has_quantities(column) && column->quantities->unit_count == 1 &&
                             column->quantities->lettered > 0;
    const int64_t formatted = column->formatted + (has_letters ? column->words : 0);
    const int64_t distinct =
        formatted > column->numbers ? toise_map_count(column->texts) : column->distinct_numbers;
    const bool is_measured = column->fractions + formatted > 0 && is_measurement(distinct, present);
    if (is_measured && 2 * (column->numbers + formatted) > present &&
        !table_option(file, "target").type) {
        give_role(file, file->label, ROLE_TARGET);
    }
    return file->has_targets ? style_target(context, file, column) : TOISE_OK;
}

/* ---- Dates ---- */

/* Of the columns that have dates, as features or as the time. */
static toise_status choose_date_orders(toise_context *context, table *file,
                                       const table_profile *profile)
{
    for (int64_t k = 0; k < profile->count; k++) {
        const column_profile *column = &profile->columns[k];
        const bool is_time = column->column == file->time && column->words > 0;
        if (is_time && !file->roles[column->column]) {
            give_role(file, column->column, ROLE_DATE);
        }
        if (is_time || file->roles[column->column] == ROLE_DATE) {
            TOISE_TRY(choose_date_order(context, file, column));
        }
    }
    return TOISE_OK;
}

toise_status infer_date_orders(toise_context *context, table *file)
{
    table_profile *profile;
    TOISE_TRY(profile_table(context, file, false, &profile));
    return choose_date_orders(context, file, profile);
}

/* ---- The other columns ---- */

/* The names of the columns that one decision is about. */
typedef struct {
    column_list categories, quantities, text, dates, kept_na, left_out, repeated_ids;
} findings;

static toise_status decide_column(toise_context *context, table *file, const column_profile *column,
                                  column_kind kind, findings *found)
{
    static const char *const reasons[] = {
        [EMPTY] = " (empty)",           [ROW_COUNT] = " (row numbers)",
        [CODES] = " (too many values)", [ROW_NAMES] = " (row names)",
        [NAMED_ID] = " (an id)",        [ADDRESSES] = " (e-mail addresses)"};
    const int64_t j = column->column;
    if (column->has_id_name && column->fractions == 0 && column->cells > 1 && kind <= CATEGORIES) {
        TOISE_TRY(list_column(context, &file->reading, j, "", &found->repeated_ids));
    }
    if (kind == UNCHANGED) {
        return TOISE_OK;
    }
    if (kind == QUANTITIES) {
        give_role(file, j, ROLE_QUANTITY);
        choose_decimal_mark(file, column);
        toise_list *units;
        TOISE_TRY(list_units(context, column, &units));
        TOISE_TRY(toise_list_add(context, file->units, toise_list_value(units)));
        return list_column(context, &file->reading, j, name_style(file, column),
                           &found->quantities);
    }
    if (kind == TEXT) {
        give_role(file, j, ROLE_TEXT);
        return list_column(context, &file->reading, j, "", &found->text);
    }
    if (kind == DATES) {
        give_role(file, j, ROLE_DATE);
        TOISE_TRY(choose_date_order(context, file, column));
        return list_column(context, &file->reading, j, name_style(file, column), &found->dates);
    }
    if (kind != CATEGORIES) {
        give_role(file, j, ROLE_IGNORED);
        return list_column(context, &file->reading, j, reasons[kind], &found->left_out);
    }
    give_role(file, j, ROLE_CATEGORY);
    if (column->has_bare_na && column->has_bare_word && !table_option(file, "na").type &&
        !file->missing_is_given) {
        file->keeps_na[j] = true;
        TOISE_TRY(list_column(context, &file->reading, j, "", &found->kept_na));
    }
    return list_column(context, &file->reading, j, "", &found->categories);
}

/* Whole numbers stay features if the options say so, or if they are all that the table has. So does
 * an empty column, if the options keep missing values. Words that come often are categories if the
 * table has nothing else, even though each always has the same row; and short phrases are text. */
static void keep_as_features(const table *file, const table_profile *profile, column_kind *kinds)
{
    int64_t features = 0;
    for (int64_t j = 0; j < file->reading.columns; j++) {
        features += !file->roles[j] || is_feature(file->roles[j]);
    }
    for (int64_t k = 0; k < profile->count; k++) {
        features -= kinds[k] >= EMPTY;
    }
    for (int64_t k = 0; k < profile->count; k++) {
        const bool is_kept =
            kinds[k] == EMPTY && toise_is_word(table_option(file, "missing"), "keep");
        const bool is_wanted =
            is_turned_off(file, "id") || (features == 0 && kinds[k] == ROW_COUNT);
        const column_profile *column = &profile->columns[k];
        if (is_kept || (kinds[k] >= ROW_COUNT && column->words == 0 && is_wanted)) {
            kinds[k] = UNCHANGED;
        } else if (features == 0 && kinds[k] == CODES &&
                   (has_few_values(column) || 2 * column->copies >= count_present(column))) {
            kinds[k] = CATEGORIES;
        } else if (features == 0 && kinds[k] == CODES && column->phrases > 0) {
            kinds[k] = TEXT;
        }
    }
}

static void choose_id(table *file, const table_profile *profile, const column_kind *kinds)
{
    int64_t chosen = -1;
    column_kind best = EMPTY;
    for (int64_t k = 0; k < profile->count; k++) {
        if (kinds[k] > best && is_unique(&profile->columns[k])) {
            best = kinds[k];
            chosen = profile->columns[k].column;
        }
    }
    if (file->roles[0] == ROLE_ROW_NAMES && best < NAMED_ID) {
        file->id = 0;
    } else if (chosen >= 0) {
        give_role(file, chosen, ROLE_ID);
    }
}

/* ---- Telling the user ---- */

toise_status add_decision(toise_context *context, toise_list *decisions, const char *what,
                          const column_list *columns, const char *advice)
{
    if (columns->count == 0) {
        return TOISE_OK;
    }
    const char *text;
    TOISE_TRY(toise_sprintf(context, &text, "%s: %s; %s", what, columns->text, advice));
    return toise_list_add(context, decisions, toise_string(text));
}

toise_status report_column(toise_context *context, const table *file, const char *what,
                           int64_t column, const char *advice, toise_list *decisions)
{
    column_list one = {0};
    TOISE_TRY(list_column(context, &file->reading, column, "", &one));
    return add_decision(context, decisions, what, &one, advice);
}

/* A label in the last column is the default, so it is reported only beside other decisions, or
 * if a file of labels has other columns that might have been meant. */
toise_status report_label(toise_context *context, const table *file, toise_list *decisions)
{
    if (file->label < 0 || !file->label_is_default || is_turned_on(file, "target")) {
        return TOISE_OK;
    }
    if (file->has_targets && !file->reading.label_is_target) {
        return report_column(context, file, "target, a number to predict", file->label,
                             "`label` makes it classes, and `target` names another", decisions);
    }
    const bool is_one_of_several = file->reading.only_labels && file->reading.columns > 1 &&
                                   !is_label_name(toise_list_get(file->reading.names, file->label));
    const bool is_news = toise_list_count(file->decisions) > 0 ||
                         file->label != file->reading.label || is_one_of_several;
    return file->label_is_open && is_news ? report_column(context, file, "label", file->label,
                                                          "`label` names another", decisions)
                                          : TOISE_OK;
}

static toise_status report_decisions(toise_context *context, table *file, const findings *found,
                                     bool chose_id)
{
    if (chose_id) {
        TOISE_TRY(report_column(context, file, "id, not a feature", file->id,
                                "`id` names another, or false for none", file->decisions));
    }
    TOISE_TRY(add_decision(context, file->decisions, "categories", &found->categories,
                           "`ignore` leaves one out"));
    TOISE_TRY(add_decision(context, file->decisions, "numbers with a unit or grouping",
                           &found->quantities,
                           "`decimal` sets the mark, and `categorical` takes one as categories"));
    TOISE_TRY(add_decision(context, file->decisions, "text", &found->text,
                           "`categorical` takes one as categories, and `ignore` leaves it out"));
    TOISE_TRY(add_decision(context, file->decisions, "dates", &found->dates,
                           "`day_first` sets the order, and `ignore` leaves one out"));
    TOISE_TRY(add_decision(context, file->decisions, "NA is a category in", &found->kept_na,
                           "`na` missing makes it a gap"));
    TOISE_TRY(add_decision(context, file->decisions, "left out", &found->left_out,
                           "`categorical` or `text` makes one a feature"));
    return add_decision(context, file->decisions, "features, though named as ids",
                        &found->repeated_ids, "`group` or `ignore` takes one out");
}

toise_status infer_columns(toise_context *context, table *file)
{
    table_profile *profile;
    TOISE_TRY(profile_table(context, file, true, &profile));
    column_kind *kinds;
    TOISE_SCRATCH(context, kinds, profile->count);
    for (int64_t k = 0; k < profile->count; k++) {
        if (profile->columns[k].column == file->label) {
            TOISE_TRY(infer_target(context, file, &profile->columns[k]));
        } else if (!file->roles[profile->columns[k].column]) {
            kinds[k] = classify(file, &profile->columns[k]);
        }
    }
    keep_as_features(file, profile, kinds);
    const bool seeks_id = file->id < 0 && !is_turned_off(file, "id");
    if (seeks_id) {
        choose_id(file, profile, kinds);
    }
    TOISE_TRY(choose_date_orders(context, file, profile));
    findings found = {0};
    for (int64_t k = 0; k < profile->count; k++) {
        if (kinds[k] == ROW_COUNT) {
            TOISE_TRY(toise_list_add(context, file->counters,
                                     toise_number((double)profile->columns[k].column)));
        }
        if (!file->roles[profile->columns[k].column]) {
            TOISE_TRY(decide_column(context, file, &profile->columns[k], kinds[k], &found));
        }
    }
    return report_decisions(context, file, &found,
                            seeks_id && file->id >= 0 && file->roles[file->id] == ROLE_ID);
}
