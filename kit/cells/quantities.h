/* Numbers as they are shown to people: $1,234.50, 1 234,50 €, (1,200), 45% or 74 bhp. */
#ifndef CELLS_QUANTITIES_H
#define CELLS_QUANTITIES_H

#include <toise/format.h>

/* In place of a column's decimal mark, if its cells do not show whether 1.200 is over a thousand.
 */
enum { MARK_IN_DOUBT = '?' };

enum { UNIT_ROOM = 24 };

typedef struct {
    double with_point;    /* Its value if the decimal mark is a point, or NaN if it cannot be... */
    double with_comma;    /* ...and if it is a comma. */
    char unit[UNIT_ROOM]; /* A currency, a unit, both or neither; in one spelling. */
    bool has_currency;
    bool has_letters; /* In its unit, so that it may be a code, as 12A is. */
    bool is_grouped;  /* Some reading of it has a separator between thousands. */
} quantity;

bool scan_quantity(toise_cell cell, quantity *found);

/* Whether the two decimal marks give two different numbers, as in 1,200. */
static inline bool needs_mark(const quantity *found)
{
    return found->with_point < found->with_comma || found->with_point > found->with_comma;
}

/* Writes the spelling that `scan_quantity` would give to a unit, if the cell is nothing else. */
bool scan_unit(toise_cell cell, char unit[UNIT_ROOM]);

#endif
