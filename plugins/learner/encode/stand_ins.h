/* Made-up texts, which let a model that holds no text say how much a column of text matters.
 *
 * The cells -1, -2... of a model's background name them. Each is a row of a table: the hash of its
 * level, and the mean codes of a few similar training texts. */
#ifndef ENCODE_STAND_INS_H
#define ENCODE_STAND_INS_H

#include <toise/kit/text_codes.h>

/* The table is in scratch, and has at least one row. */
toise_status make_stand_ins(toise_context *context, toise_matrix cells, toise_matrix codes,
                            toise_matrix *table);

bool has_stand_ins(toise_matrix cells);

/* Replaces each stand-in's cell by the hash of its level. */
void hash_stand_ins(toise_matrix table, toise_matrix cells);

/* toise_text_transform, for cells among which there may be stand-ins. */
toise_status code_texts(toise_context *context, const toise_text_coder *coder, toise_matrix table,
                        toise_matrix cells, toise_matrix codes);

#endif
