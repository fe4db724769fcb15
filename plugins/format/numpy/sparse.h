/* A sparse matrix, as scipy.sparse.save_npz saves it in the formats csr, csc and coo. */
#ifndef NUMPY_SPARSE_H
#define NUMPY_SPARSE_H

#include "archive.h"

/* An object. Row i has the entries from starts[i] to starts[i + 1], in any order. Those in one
 * column add up. */
typedef struct {
    int64_t rows;
    int64_t columns;
    int64_t *starts;
    int32_t *indices;
    double *values;
} sparse_matrix;

bool sparse_is_in(const archive *file);

/* The matrix is held in scratch. */
toise_status sparse_open(toise_context *context, archive *file, sparse_matrix **matrix);

/* Fills the block's first columns from the matrix's rows, starting at `first`. */
toise_status sparse_read(toise_context *context, const sparse_matrix *matrix, int64_t first,
                         const toise_block *block);

/* For the slot `keep`. It adds up the entries that share a place. */
toise_status sparse_keep(toise_context *context, sparse_matrix *matrix, toise_array **kept);

#endif
