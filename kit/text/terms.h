/* A text's terms: its words and their pairs, and the character 3- and 4-grams of what stands
 * between its spaces. A term is known only by its bucket, a hash that models keep, so it must never
 * change. */
#ifndef TEXT_TERMS_H
#define TEXT_TERMS_H

#include "text/sparse.h"

#include <toise/texts.h>

/* Words and pairs have the buckets below FIRST_GRAM, and n-grams have as many from there on. */
enum { BUCKET_BITS = 20, FIRST_GRAM = 1 << BUCKET_BITS, BUCKETS = 2 * FIRST_GRAM };

/* Rough operations for each byte of a text, and texts for each task of a parallel loop. */
enum { WORK_PER_BYTE = 200, TASK_TEXTS = 128 };

/* An entry for each bucket that the text has, whose value is its count, with the words first.
 * They live in scratch. */
toise_status terms_count(toise_context *context, toise_text text, sparse_row *counts);

/* Those of many texts, as the rows of a matrix in scratch. */
toise_status terms_count_all(toise_context *context, int64_t count, const toise_text *texts,
                             sparse_matrix *counts);

double terms_work(int64_t count, const toise_text *texts);

#endif
