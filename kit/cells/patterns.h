/* Recognising what a cell or a column's name stands for. */
#ifndef CELLS_PATTERNS_H
#define CELLS_PATTERNS_H

#include <toise/format.h>

/* About how many words a cell has, in any script, up to `most`. */
int count_words(toise_cell cell, int most);

/* Such as name@example.org. */
bool is_address(toise_cell cell);

/* `class`, in any case. */
bool is_class_name(toise_value name);

/* `label`, `class` or `target`, in any case. */
bool is_label_name(toise_value name);

/* rownames and its like: what R and pandas call a column that is never data. */
bool is_row_names(toise_value name);

/* Those, and names such as id, customer_id and PassengerId. */
bool is_id_name(toise_value name);

/* Those, and names such as PolicyNumber, which are an id's only if no two rows share a value. */
bool is_key_name(toise_value name);

/* Whether `rows` consecutive whole numbers, of which `first` is the least, look like the numbers of
 * the rows. A few such numbers may be a coincidence, and years are data. */
bool is_row_count(double first, int64_t rows);

#endif
