/* A cell is peeled from both ends, of its brackets, sign, currency and unit. The digits that are
 * left are read with each decimal mark. */
#include "cells/quantities.h"

#include "cells/cells.h"

enum { LONGEST_QUANTITY = 64, GROUP = 3 };

static const char *const blanks[] = {" ", "\u00a0", "\u202f", "\u2009", NULL};
static const char *const minus_signs[] = {"-", "−", NULL};
static const char *const currencies[] = {
    "$",   "€",   "£",   "¥",   "₹",   "₩",   "₽", "₺",   "₪",   "₱",   "₦",   "฿",   "₫",
    "US$", "R$",  "CA$", "C$",  "AU$", "A$",  "NZ$", "HK$", "S$",  "Rs.", "Rs",  "kr.", "kr",
    "zł",  "Kč",  "USD", "EUR", "GBP", "JPY", "CNY", "INR", "CHF", "CAD", "AUD", "BRL", "MXN",
    "SEK", "NOK", "DKK", "PLN", "RUB", "ZAR", "AED", "SGD", "HKD", "NZD", "KRW", NULL};

/* Takes one of these off the start of the cell, and gives it; or NULL. */
static const char *take_first(toise_cell *cell, const char *const *marks)
{
    for (; *marks && cell->length > 0; marks++) {
        const int64_t length = **marks == *cell->text ? (int64_t)strlen(*marks) : INT64_MAX;
        if (length <= cell->length && memcmp(cell->text, *marks, (size_t)length) == 0) {
            cell->text += length;
            cell->length -= length;
            return *marks;
        }
    }
    return NULL;
}

static void skip_blanks(toise_cell *cell)
{
    while (take_first(cell, blanks)) {
    }
}

static bool take_byte(toise_cell *cell, char byte)
{
    return take_first(cell, (const char *const[]){(char[]){byte, '\0'}, NULL});
}

static int count_digits(toise_cell cell)
{
    int count = 0;
    while (count < cell.length && is_digit(cell.text[count])) {
        count++;
    }
    return count;
}

/* Moves `count` bytes from the cell to the end of a text. */
static void move_bytes(toise_cell *cell, int count, char *text, int64_t *length)
{
    memcpy(text + *length, cell->text, (size_t)count);
    *length += count;
    cell->text += count;
    cell->length -= count;
}

/* Takes a separator and its group of digits, if they come next. All the separators of a number are
 * the same. Groups have three digits, but in India all but the last have two. */
static int take_group(toise_cell *cell, char decimal, const char **separator)
{
    static const char *const marks[] = {",", ".", "'", "’", NULL};
    toise_cell rest = *cell;
    const char *mark = take_first(&rest, marks);
    mark = mark ? mark : take_first(&rest, blanks);
    const int digits = count_digits(rest);
    const bool is_indian = digits == 2 && rest.length > 2 && rest.text[2] == ',';
    if (!mark || *mark == decimal || (*separator && mark != *separator) ||
        (digits != GROUP && !(is_indian && *mark == ','))) {
        return 0;
    }
    *separator = mark;
    *cell = rest;
    return digits;
}

/* Takes the number that starts the cell; NaN if there is none. */
static double take_number(toise_cell *cell, char decimal, bool *is_grouped)
{
    char plain[LONGEST_QUANTITY];
    int64_t length = 0;
    int digits = count_digits(*cell);
    const bool may_be_grouped = digits >= 1 && digits <= GROUP && *cell->text != '0';
    /* Leading zeros mark a code. */
    if (digits > 1 && *cell->text == '0') {
        return NAN;
    }
    move_bytes(cell, digits, plain, &length);
    const char *separator = NULL;
    for (int group; may_be_grouped && (group = take_group(cell, decimal, &separator)) > 0;) {
        move_bytes(cell, digits = group, plain, &length);
    }
    if (cell->length > 1 && *cell->text == decimal && is_digit(cell->text[1])) {
        move_bytes(cell, 1, plain, &length);
        move_bytes(cell, count_digits(*cell), plain, &length);
    }
    double number;
    if ((separator && digits != GROUP) ||
        !toise_read_number((toise_cell){.text = plain, .length = length}, decimal, &number)) {
        return NAN;
    }
    *is_grouped = separator;
    return number;
}

/* A unit is a word or two such as bhp, km/kg, °C, m2 or sq ft, or a sign such as %. */
static bool is_unit(toise_cell cell)
{
    if (toise_cell_is(cell, "%")) {
        return true;
    }
    int blank_count = 0;
    for (int64_t i = 0; i < cell.length; i++) {
        const char c = cell.text[i];
        const bool is_power =
            (c == '2' || c == '3') && i > 0 && lower_case(cell.text[i - 1]) == 'm';
        blank_count += c == ' ';
        if (!is_letter(c) && !(c & 0x80) && !is_power && !strchr(i > 0 ? "$/. " : "$/", c)) {
            return false;
        }
    }
    return cell.length < UNIT_ROOM / 2 && blank_count <= 1;
}

bool scan_unit(toise_cell cell, char unit[UNIT_ROOM])
{
    skip_blanks(&cell);
    if (!is_unit(cell)) {
        return false;
    }
    /* CC is cc, and years is year. But M is not m, nor is ms. */
    const bool is_plural = cell.length > 2 && lower_case(cell.text[cell.length - 1]) == 's' &&
                           is_letter(cell.text[cell.length - 2]);
    const int64_t length = cell.length - is_plural;
    memcpy(unit, cell.text, (size_t)length);
    unit[length] = '\0';
    for (char *letter = unit; length > 1 && *letter; letter++) {
        *letter = (char)lower_case(*letter);
    }
    return true;
}

/* Reads the number and the unit after it, which `currency` comes before, unless it is NULL. */
static double read_with_mark(toise_cell cell, char decimal, const char *currency, quantity *found)
{
    bool is_grouped = false;
    const double number = take_number(&cell, decimal, &is_grouped);
    char before[UNIT_ROOM] = "";
    char after[UNIT_ROOM];
    if (isnan(number) || !scan_unit(cell, after)) {
        return NAN;
    }
    if (currency) {
        scan_unit(cell_of(currency), before);
    }
    snprintf(found->unit, UNIT_ROOM, "%.11s%.11s", before, after);
    skip_blanks(&cell);
    const bool ends_with_currency = take_first(&cell, currencies) && cell.length == 0;
    found->has_currency = currency || ends_with_currency;
    found->has_letters = !found->has_currency && *after && strcmp(after, "%") != 0;
    found->is_grouped |= is_grouped;
    return number;
}

/* Accountants put a loss in brackets, or its sign last. Without decimals, 18- is no loss. */
static bool take_minus(toise_cell *cell)
{
    if (cell->length > 2 && cell->text[cell->length - 1] == ')' && take_byte(cell, '(')) {
        cell->length--;
        return true;
    }
    if (cell->length > 3 && cell->text[cell->length - 1] == '-' &&
        (memchr(cell->text, '.', (size_t)cell->length) ||
         memchr(cell->text, ',', (size_t)cell->length))) {
        cell->length--;
        return true;
    }
    return !take_byte(cell, '+') && take_first(cell, minus_signs);
}

bool scan_quantity(toise_cell cell, quantity *found)
{
    *found = (quantity){.with_point = NAN, .with_comma = NAN};
    if (cell.length > LONGEST_QUANTITY) {
        return false;
    }
    skip_blanks(&cell);
    while (cell.length > 0 && cell.text[cell.length - 1] == ' ') {
        cell.length--;
    }
    bool is_negative = take_minus(&cell);
    const char *currency = take_first(&cell, currencies);
    if (currency) {
        skip_blanks(&cell);
        is_negative = is_negative || take_minus(&cell);
    }
    if (cell.length == 0 || !(is_digit(*cell.text) || *cell.text == '.')) {
        return false;
    }
    const double sign = is_negative ? -1 : 1;
    found->with_point = sign * read_with_mark(cell, '.', currency, found);
    found->with_comma = sign * read_with_mark(cell, ',', currency, found);
    return !isnan(found->with_point) || !isnan(found->with_comma);
}
