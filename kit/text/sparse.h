/* Sparse matrices of floats, and their products with panels: dense matrices of LANES columns. */
#ifndef TEXT_SPARSE_H
#define TEXT_SPARSE_H

#include <toise/memory.h>
#include <toise/simd.h>

/* A panel's row is one cache line, so each entry of a sparse matrix reads just one. */
enum { LANES = 16 };

typedef struct {
    float lane[LANES];
} panel_row;

typedef struct {
    int32_t column;
    float value;
} sparse_entry;

typedef struct {
    int64_t count;
    sparse_entry *entries;
} sparse_row;

typedef struct {
    int64_t rows;
    int64_t columns;
    int64_t *starts; /* Where each row starts in `entries`; one more ends the last. */
    sparse_entry *entries;
} sparse_matrix;

static inline sparse_row sparse_row_of(const sparse_matrix *a, int64_t row)
{
    return (sparse_row){a->starts[row + 1] - a->starts[row], a->entries + a->starts[row]};
}

/* How many groups of `size` it takes to hold `count` items. */
static inline int64_t groups_for(int64_t count, int64_t size)
{
    return (count + size - 1) / size;
}

typedef struct {
    /* product = row panel */
    void (*multiply_row)(sparse_row row, const panel_row *panel, panel_row *product);
} sparse_loops;

TOISE_SIMD_DECLARE(sparse_loops, sparse_loops);

/* product = a panel, with the same bits for any number of threads. */
toise_status sparse_times_panel(toise_context *context, const sparse_matrix *a,
                                const panel_row *panel, panel_row *product);

/* In scratch. */
toise_status sparse_transpose(toise_context *context, const sparse_matrix *a,
                              sparse_matrix *transposed);

#endif
