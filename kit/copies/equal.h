/* The steps of finding copies, which merging them shares. */
#ifndef COPIES_EQUAL_H
#define COPIES_EQUAL_H

#include <toise/kit/copies.h>

/* So few copies cost a learned map at most a point of accuracy, and may be mere coincidences. */
#define HARMLESS_SHARE 0.05

/* What equal rows must share, besides their features and their group. */
enum { SAME_OUTCOME = 1, SAME_TIME = 2 };

/* The sets of equal rows, and unless `row_hashes` is NULL each row's hash. Both are in scratch. */
toise_status find_equal_rows(toise_context *context, const toise_data *data, unsigned same,
                             toise_copies *equal, uint64_t **row_hashes);

typedef struct {
    bool *by_chance;     /* For each set of equal rows. */
    int64_t repetitions; /* How often the whole table is there, by its copies or its weights. */
    int64_t *sources;    /* For each row, its original in the first repetition; or NULL. */
} coincidences;

/* Tells which sets of equal rows are equal by chance. The result is in scratch. Each set's size
 * becomes its count in one repetition of the table, where whole weights count as copies. */
toise_status find_coincidences(toise_context *context, const toise_data *data, toise_copies *equal,
                               coincidences *found);

#endif
