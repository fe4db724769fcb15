/* Numbers the distinct texts of a column: its classes, groups or levels. */
#ifndef CELLS_LABELS_H
#define CELLS_LABELS_H

#include <toise/format.h>

/* The text under which a cell counts, in `room` or in scratch. Equal integers share one: the plain
 * form, unless `spellings` (NULL for none) holds another under it. */
typedef struct {
    char text[128];
} label_room;

toise_status label_text(toise_context *context, toise_cell cell, const toise_map *spellings,
                        label_room *room, const char **text);

/* Notes the spelling of a text that is an integer, unless that integer has one. */
toise_status remember_spelling(toise_context *context, toise_map *spellings, const char *text);

/* The position of the cell's text among the keys of `seen`, to which it is added if it is new. An
 * integer that first comes with leading zeros is a code, and keeps them through `spellings`. */
toise_status number_label(toise_context *context, toise_cell cell, toise_map *spellings,
                          toise_map *seen, int32_t *position);

/* In a categorical column, a quoted "NA" is a level like any other; with `keeps_na`, so is any
 * word.
 */
bool is_missing_level(toise_cell cell, bool keeps_na);

/* A map's keys, held in scratch. */
toise_status list_keys(toise_context *context, const toise_map *map, const toise_list **keys);

/* A name in Unicode's compatibility decomposition and without case, in scratch. A hyphen or an
 * underscore between words is a blank, and blanks, quotes and stops at its ends are left out. */
toise_status fold_name(toise_context *context, const char *name, const char **folded);

/* Sets `doubt` to `"cat" and "Cat" differ only in ...`, in scratch, or to NULL. With each name's
 * count of rows in `sizes`, it also looks for a typo. */
toise_status find_spellings(toise_context *context, const toise_list *names, const int64_t *sizes,
                            const char **doubt);

#endif
