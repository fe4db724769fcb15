#include "text/sparse.h"

#include <toise/parallel.h>

enum { TASK_ROWS = 1024 };

static void multiply_row(sparse_row row, const panel_row *panel, panel_row *product)
{
    *product = (panel_row){0};
    for (int64_t i = 0; i < row.count; i++) {
        for (int l = 0; l < LANES; l++) {
            product->lane[l] += row.entries[i].value * panel[row.entries[i].column].lane[l];
        }
    }
}

const sparse_loops sparse_loops_reference = {.multiply_row = multiply_row};

typedef struct {
    const sparse_matrix *a;
    const panel_row *panel;
    panel_row *product;
} multiplication;

static toise_status multiply_rows(void *state, toise_context *context, int64_t task)
{
    const multiplication *job = state;
    const sparse_loops *loops = TOISE_SIMD_SELECT(context, sparse_loops);
    for (int64_t i = task * TASK_ROWS; i < (task + 1) * TASK_ROWS && i < job->a->rows; i++) {
        loops->multiply_row(sparse_row_of(job->a, i), job->panel, &job->product[i]);
    }
    return TOISE_OK;
}

toise_status sparse_times_panel(toise_context *context, const sparse_matrix *a,
                                const panel_row *panel, panel_row *product)
{
    multiplication job = {a, panel, product};
    const double work = 2.0 * LANES * (double)a->starts[a->rows];
    return toise_parallel(context, groups_for(a->rows, TASK_ROWS), work, multiply_rows, &job);
}

toise_status sparse_transpose(toise_context *context, const sparse_matrix *a,
                              sparse_matrix *transposed)
{
    const int64_t count = a->starts[a->rows];
    int64_t *starts = NULL;
    sparse_entry *entries = NULL;
    TOISE_SCRATCH(context, starts, a->columns + 1);
    TOISE_SCRATCH(context, entries, count);
    /* Each start begins at the end of its row, and moves back as the row is filled. */
    for (int64_t k = 0; k < count; k++) {
        starts[a->entries[k].column]++;
    }
    for (int64_t j = 0; j < a->columns; j++) {
        starts[j + 1] += starts[j];
    }
    for (int64_t i = a->rows - 1; i >= 0; i--) {
        const sparse_row row = sparse_row_of(a, i);
        for (int64_t k = 0; k < row.count; k++) {
            const sparse_entry entry = row.entries[k];
            entries[--starts[entry.column]] = (sparse_entry){(int32_t)i, entry.value};
        }
    }
    *transposed = (sparse_matrix){a->columns, a->rows, starts, entries};
    return TOISE_OK;
}
