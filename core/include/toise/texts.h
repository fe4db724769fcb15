/* Texts and categories as cells of a matrix.
 *
 * Such a cell holds a hash. The strings of a column of text are kept in a store, where any stage
 * can find them for as long as somebody keeps the store alive, as a data set does. */
#ifndef TOISE_TEXTS_H
#define TOISE_TEXTS_H

#include <toise/data.h>

/* Any bytes, which need not be valid UTF-8 and do not end with a zero. */
typedef struct {
    const char *bytes;
    int64_t length;
} toise_text;

/* The cell for a text, or for a category's name: a whole number below 2^52. Models keep these, so
 * it is the same in every release. */
TOISE_API double toise_cell_hash(const char *bytes, size_t length);

/* An empty store, which is an object. One thread at a time fills it, and then it is shared. */
TOISE_API toise_status toise_texts_new(toise_context *context, toise_texts **texts);

/* Copies a text into the store, unless it is there already, and gives its cell. */
TOISE_API toise_status toise_texts_add(toise_context *context, toise_texts *texts,
                                       const char *bytes, size_t length, double *cell);

/* Adds all the texts of another store, which may be NULL. */
TOISE_API toise_status toise_texts_merge(toise_context *context, toise_texts *texts,
                                         const toise_texts *from);

/* Lets toise_texts_find see the store until it is freed. Nothing can be added afterwards.
 * toise_data_new does this itself. Any thread, any number of times; NULL is allowed. */
TOISE_API void toise_texts_share(const toise_texts *texts);

/* The text of each cell in the first column of `cells`, from the shared stores of the context's
 * runtime. A missing cell is the empty text, and one that no store has is an error. The bytes stay
 * valid until scratch is rewound. */
TOISE_API toise_status toise_texts_find(toise_context *context, toise_matrix cells,
                                        toise_text *texts);

#endif
