/* A column such as 0, 1, 2... under a plain name may number the rows, or be a measurement taken in
 * steps. `infer` leaves it out, which loses nothing unless the outcome follows it. If it does, only
 * the user knows whether that is a law, or the trace of rows that were sorted and then numbered. */
#include "load/batches.h"

#include <toise/whole_numbers.h>

typedef struct {
    int64_t column;
    toise_matrix numbers;
} gathering;

/* A word's hash stands for it, so that equal labels are equal numbers. */
static toise_status gather_block(void *state, toise_context *context, table *file,
                                 const toise_block *block, bool *enough)
{
    const gathering *job = state;
    if (file->position > job->numbers.rows) {
        return TOISE_FAIL(context, TOISE_FILE, "the file changed while it was read");
    }
    for (int64_t i = 0; i < block->count; i++) {
        const toise_cell cell = table_text(block, i, job->column);
        double *number = toise_row(job->numbers, file->position - block->count + i);
        if (!read_value(cell, block->decimal, number)) {
            *number = toise_is_missing(cell) ? NAN : (double)hash_cell(cell, 0);
        }
    }
    return TOISE_OK;
}

static toise_status read_column(toise_context *context, table *file, int64_t column,
                                toise_matrix numbers)
{
    for (int64_t j = 0; j < file->reading.columns; j++) {
        file->number_at[j] = -1;
        file->text_at[j] = j == column ? 0 : -1;
    }
    file->text_count = 1;
    TOISE_TRY(table_survey(context, file, gather_block, &(gathering){column, numbers}));
    table_place_columns(file, false);
    return TOISE_OK;
}

static toise_status check_counter(toise_context *context, const toise_batches *batches,
                                  int64_t column, const double *given)
{
    table *file = batches->file;
    table *labels = label_table(batches);
    toise_matrix counter;
    toise_array *outcome;
    TOISE_TRY(toise_scratch_matrix(context, file->reading.rows, 1, &counter));
    TOISE_HOLD(context, outcome, toise_array_new(context, counter.rows, 1, &outcome));
    TOISE_TRY(read_column(context, file, column, counter));
    if (given) {
        toise_copy(toise_view((double *)given, counter.rows, 1), outcome->matrix);
    } else {
        TOISE_TRY(read_column(context, labels, labels->label, outcome->matrix));
    }
    toise_number_meaning meaning;
    TOISE_TRY(toise_judge_whole_numbers(context, outcome, counter.data, &meaning));
    if (meaning != TOISE_NUMBERS_ARE_TARGET) {
        return TOISE_OK;
    }
    return TOISE_FAIL(context, TOISE_INVALID,
                      "%s numbers the rows as an id does, but the outcome follows it: if it is an "
                      "id, name it in `id` or `ignore`; if it is a feature, set `id` to false",
                      name_column(&file->reading, column).text);
}

toise_status check_counters(toise_context *context, const toise_batches *batches,
                            const double *outcome)
{
    const toise_list *counters = batches->file->counters;
    const bool has_outcome = outcome || label_table(batches)->label >= 0;
    for (int64_t k = 0; k < toise_list_count(counters) && has_outcome; k++) {
        const toise_mark mark = toise_scratch_mark(context);
        const int64_t column = (int64_t)toise_list_get(counters, k).number;
        TOISE_TRY(toise_rewind(context, mark, check_counter(context, batches, column, outcome)));
    }
    return TOISE_OK;
}
