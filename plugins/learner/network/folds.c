#include "folds.h"

#include <toise/random.h>
#include <toise/splits.h>

/* Lists the folds that are not empty. */
static void list_rows(toise_context *context, int64_t rows, const int64_t *fold_of_row,
                      int64_t count, fold_rows *folds)
{
    folds->count = 0;
    for (int64_t f = 0, next = 0; f < count; f++) {
        const int64_t start = next;
        for (int64_t i = 0; i < rows; i++) {
            if (fold_of_row[i] == f) {
                folds->rows[next++] = i;
            }
        }
        if (next > start) {
            toise_shuffle(toise_stream(context), next - start, folds->rows + start);
            folds->starts[++folds->count] = next;
        }
    }
}

static toise_status deal(toise_context *context, const toise_data *data, int64_t count,
                         fold_rows *folds)
{
    int64_t *fold_of_row = NULL;
    TOISE_TRY(toise_assign_folds(context, data, count, toise_random_bits(toise_stream(context)),
                                 &fold_of_row));
    list_rows(context, data->x.rows, fold_of_row, count, folds);
    if (folds->count < 2) { /* All the rows are one group, or have the same features. */
        for (int64_t i = 0; i < data->x.rows; i++) {
            fold_of_row[i] = i % count;
        }
        list_rows(context, data->x.rows, fold_of_row, count, folds);
    }
    return TOISE_OK;
}

toise_status draw_folds(toise_context *context, const toise_data *data, int64_t count,
                        fold_rows *folds)
{
    if (data->x.rows < 2) {
        return TOISE_FAIL(context, TOISE_INVALID, "network needs at least two different rows");
    }
    TOISE_SCRATCH(context, folds->rows, data->x.rows);
    TOISE_SCRATCH(context, folds->starts, count + 1);
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, deal(context, data, count, folds));
}

/* Systematic sampling: the weights are laid end to end, and cut at equal distances. */
void draw_rows(toise_context *context, const toise_data *data, const fold_rows *folds,
               int64_t without, int64_t count, int64_t *drawn)
{
    const int64_t rows = data->x.rows;
    const int64_t first = without < 0 ? 0 : folds->starts[without + 1];
    const int64_t size = without < 0 ? rows : rows - first + folds->starts[without];
    double total = 0;
    for (int64_t i = 0; i < size; i++) {
        total += toise_row_weight(data, folds->rows[(first + i) % rows]);
    }
    const double offset = toise_random_uniform(toise_stream(context));
    double passed = 0;
    for (int64_t i = 0, next = 0; i < size; i++) {
        const int64_t row = folds->rows[(first + i) % rows];
        passed += toise_row_weight(data, row) / total * (double)count;
        while (next < count && ((double)next + offset < passed || i == size - 1)) {
            drawn[next++] = row;
        }
    }
    toise_shuffle(toise_stream(context), count, drawn);
}
