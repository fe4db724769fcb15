/* The one rule by which text is kept from running as a formula in a spreadsheet. */
#include "cells/cells.h"

/* Signs alone, as in + or +/-, compute nothing, and -1 is the number that it seems. Apostrophes in
 * front do not count, so that a text which has one gets a second, and reads back with its own. */
bool toise_is_formula(toise_cell cell)
{
    const char *at = cell.text;
    const char *end = at + cell.length;
    while (at < end && strchr("' \t\r\n", *at)) {
        at++;
    }
    double number;
    if (at == end || !strchr("=+-@", *at) ||
        toise_read_number((toise_cell){.text = at, .length = end - at}, '.', &number)) {
        return false;
    }
    while (at < end && strchr("=+-@/*<>?. ", *at)) {
        at++;
    }
    return at < end;
}
