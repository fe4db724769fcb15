/* Choosing the texts that a fit learns from. */
#include "text/sample.h"

#include <toise/sort.h>

/* No text counts as more typical ones than this, so that sums of weights stay within floats. */
#define HEAVIEST 1e9

/* Zeroes the weights of the texts that do not fit in `bytes`. A text's hash is its random number,
 * so the choice does not depend on the order of the rows. */
static toise_status drop_excess(toise_context *context, const distinct_texts *distinct,
                                int64_t bytes, double *weights)
{
    toise_keyed_row *ranking = NULL;
    TOISE_SCRATCH(context, ranking, distinct->count);
    int64_t count = 0;
    for (int64_t t = 0; t < distinct->count; t++) {
        const toise_text text = distinct->texts[t];
        if (weights[t] > 0) {
            const double hash = toise_cell_hash(text.bytes, (size_t)text.length);
            ranking[count++] = (toise_keyed_row){log1p(hash) - log(weights[t]), t};
        }
    }
    toise_sort_rows(count, ranking);
    for (int64_t i = 0; i < count; i++) {
        const int64_t length = distinct->texts[ranking[i].row].length;
        if (i == 0 || length <= bytes) {
            bytes -= length;
        } else {
            weights[ranking[i].row] = 0;
        }
    }
    return TOISE_OK;
}

/* The median of the texts' weights. Unlike that of the rows' weights, it stays the same when a row
 * of weight 2 becomes two rows. */
static toise_status find_unit(toise_context *context, const text_sample *sample, double *unit)
{
    toise_matrix sorted;
    TOISE_TRY(toise_scratch_copy(context, toise_view(sample->weights, 1, sample->count), &sorted));
    toise_sort_rising(sample->count, sorted.data);
    *unit = fmax(sorted.data[(sample->count - 1) / 2], sorted.data[sample->count - 1] / HEAVIEST);
    return TOISE_OK;
}

static double weight_of(const toise_text_problem *problem, int64_t row)
{
    return problem->weights ? problem->weights[row] : 1;
}

/* Takes the texts whose weight is not 0, and their rows. */
static toise_status gather(toise_context *context, const toise_text_problem *problem,
                           const distinct_texts *distinct, text_sample *sample)
{
    int64_t *places = NULL; /* Each text's position in the sample, or -1. */
    TOISE_SCRATCH(context, places, distinct->count);
    TOISE_SCRATCH(context, sample->texts, distinct->count);
    TOISE_SCRATCH(context, sample->rows, problem->cells.rows);
    for (int64_t t = 0; t < distinct->count; t++) {
        places[t] = sample->weights[t] > 0 ? sample->count++ : -1;
        if (places[t] >= 0) {
            sample->texts[places[t]] = distinct->texts[t];
            sample->weights[places[t]] = sample->weights[t];
        }
    }
    if (sample->count == 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "texts need a row of some weight to learn from");
    }
    double unit = 0;
    TOISE_TRY(find_unit(context, sample, &unit));
    for (int64_t t = 0; t < sample->count; t++) {
        sample->weights[t] /= unit;
    }
    for (int64_t i = 0; i < problem->cells.rows; i++) {
        const int64_t place = places[distinct->text_of_row[i]];
        if (place >= 0) {
            const double weight = weight_of(problem, i) / unit;
            sample->rows[sample->row_count++] = (sample_row){i, place, weight};
        }
    }
    return TOISE_OK;
}

toise_status text_sample_draw(toise_context *context, const toise_text_problem *problem,
                              const distinct_texts *distinct, int64_t bytes, text_sample *sample)
{
    *sample = (text_sample){0};
    TOISE_SCRATCH(context, sample->weights, distinct->count);
    for (int64_t i = 0; i < problem->cells.rows; i++) {
        sample->weights[distinct->text_of_row[i]] += weight_of(problem, i);
    }
    int64_t all_bytes = 0;
    for (int64_t t = 0; t < distinct->count; t++) {
        all_bytes += distinct->texts[t].length;
    }
    if (all_bytes > bytes) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(
            toise_rewind(context, mark, drop_excess(context, distinct, bytes, sample->weights)));
    }
    return gather(context, problem, distinct, sample);
}
