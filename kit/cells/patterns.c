#include "cells/patterns.h"

#include "cells/cells.h"

bool is_address(toise_cell cell)
{
    const char *at = memchr(cell.text, '@', (size_t)cell.length);
    return at && at > cell.text && memchr(at, '.', (size_t)(cell.text + cell.length - at)) &&
           !memchr(cell.text, ' ', (size_t)cell.length);
}

/* Chinese, Japanese and Thai put no blanks between words. */
static bool is_unspaced_script(const unsigned char *at)
{
    return (*at >= 0xe3 && *at <= 0xe9) || (*at == 0xe0 && at[1] >= 0xb8 && at[1] <= 0xbb);
}

int count_words(toise_cell cell, int most)
{
    enum { LETTERS_PER_WORD = 2 }; /* In those scripts. */
    const unsigned char *text = (const unsigned char *)cell.text;
    int blanks = 0;
    int letters = 0;
    for (int64_t i = 1; i < cell.length && blanks + 1 < most; i++) {
        blanks += text[i - 1] <= ' ' && text[i] > ' ';
        letters += is_unspaced_script(text + i - 1);
    }
    const int words = blanks + (letters < LETTERS_PER_WORD ? 1 : letters / LETTERS_PER_WORD);
    return words < most ? words : most;
}

/* ---- Names ---- */

bool is_class_name(toise_value name)
{
    return name.type == TOISE_STRING && toise_cell_is(cell_of(name.string), "class");
}

bool is_label_name(toise_value name)
{
    static const char *const names[] = {"label", "class", "target", NULL};
    return name.type == TOISE_STRING && is_among(cell_of(name.string), names);
}

/* Whether a word ends before `at`, as in customer_id and CustomerId. */
static bool is_word_break(const char *at)
{
    const bool is_capital = lower_case(*at) != *at;
    return !is_letter(at[-1]) || !is_letter(*at) || (is_capital && lower_case(at[-1]) == at[-1]);
}

bool is_row_names(toise_value name)
{
    static const char *const names[] = {"rownames",  "rowname",    "row.names",
                                        "row_names", "unnamed: 0", NULL};
    return name.type == TOISE_STRING && is_among(cell_of(name.string), names);
}

bool is_id_name(toise_value name)
{
    static const char *const names[] = {
        "id",     "uid",       "uuid",       "pid",         "index",      "idx", "row",
        "rownum", "rownumber", "row_number", "no",          "no.",        "nr",  "#",
        "serial", "subject",   "patient",    "participant", "respondent", NULL};
    static const char *const endings[] = {"id", "no", "nr", NULL};
    if (name.type != TOISE_STRING) {
        return false;
    }
    const toise_cell whole = cell_of(name.string);
    if (whole.length < 3 || is_among(whole, names)) {
        return is_among(whole, names);
    }
    const toise_cell first = {.text = whole.text, .length = 2};
    const toise_cell last = {.text = whole.text + whole.length - 2, .length = 2};
    /* Such as userid, but not liquid or unpaid. */
    const bool is_joined = toise_cell_is(last, "id") && whole.length >= 6 &&
                           !strchr("aciloup", lower_case(last.text[-1]));
    return is_joined || is_row_names(name) ||
           (toise_cell_is(first, "id") && is_word_break(whole.text + 2)) ||
           (is_among(last, endings) && is_word_break(last.text));
}

bool is_key_name(toise_value name)
{
    static const char *const endings[] = {"number", "num", "nbr", "key", "code", "ref", NULL};
    const toise_cell whole = cell_of(name.type == TOISE_STRING ? name.string : "");
    for (const char *const *ending = endings; *ending; ending++) {
        const int64_t start = whole.length - (int64_t)strlen(*ending);
        if (start >= 0 && toise_cell_is(cell_of(whole.text + start), *ending) &&
            (start == 0 || ending == endings || is_word_break(whole.text + start))) {
            return true;
        }
    }
    return is_id_name(name);
}

bool is_row_count(double first, int64_t rows)
{
    const bool may_be_years = first >= 1500 && first + (double)rows <= 2200;
    return first == 0 || first == 1 ? rows >= 10 : rows >= 50 && first > 1 && !may_be_years;
}
