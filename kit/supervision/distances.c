/* A model's distances between pairs of a data set's rows. */
#include "supervision/judging.h"

#include <string.h>
#include <toise/random.h>
#include <toise/row_source.h>

enum {
    PAIRS_AT_ONCE = 256,
    MOST_PAIRS = 20000, /* Enough for a stable score or calibration curve. */
};

/* The data's rows at `rows`, in the model's order of columns, held in scratch. */
static toise_status aligned_rows(toise_context *context, const toise_model *model,
                                 const toise_data *data, int64_t count, const int64_t *rows,
                                 toise_matrix *x)
{
    toise_array *picked = NULL;
    toise_data *bare = NULL;
    toise_array *aligned = NULL;
    TOISE_HOLD(context, picked, toise_array_pick(context, data->array, count, rows, &picked));
    const toise_data description = {
        .size = sizeof description, .array = picked, .features = data->features};
    TOISE_HOLD(context, bare, toise_data_new(context, &description, &bare));
    TOISE_HOLD(context, aligned, toise_model_align(context, model, bare, &aligned));
    *x = aligned->matrix;
    return TOISE_OK;
}

/* Every other row of a matrix, from row `first`. */
static toise_matrix alternate_rows(toise_matrix x, int64_t first)
{
    return (toise_matrix){toise_row(x, first), x.rows / 2, x.columns, 2 * x.stride};
}

toise_status pair_distances(toise_context *context, const toise_model *model,
                            const toise_data *data, toise_pairs pairs, double *distances)
{
    const int64_t step = data->x.columns > 4096 ? PAIRS_AT_ONCE / 8 : PAIRS_AT_ONCE;
    for (int64_t first = 0; first < pairs.count; first += step) {
        const int64_t count = pairs.count - first < step ? pairs.count - first : step;
        const toise_mark mark = toise_scratch_mark(context);
        toise_matrix x;
        TOISE_TRY(aligned_rows(context, model, data, 2 * count, pairs.rows + 2 * first, &x));
        TOISE_TRY(toise_distance(context, model, alternate_rows(x, 0), alternate_rows(x, 1),
                                 distances + first));
        TOISE_TRY(toise_rewind(context, mark, toise_poll(context)));
    }
    return TOISE_OK;
}

/* Writes to `to` the share `kept` of the pairs, evenly spaced, and returns how many. */
static int64_t thin_out(toise_pairs pairs, double kept, int64_t *to)
{
    const int64_t count = (int64_t)ceil(kept * (double)pairs.count);
    for (int64_t i = 0; i < count; i++) {
        memcpy(to + 2 * i, pairs.rows + 2 * (i * pairs.count / count), 2 * sizeof *to);
    }
    return count;
}

void draw_mismatched(toise_pairs similar, toise_pairs all, int64_t row_count, int64_t *to)
{
    toise_random random = toise_random_from((uint64_t)similar.count);
    for (int64_t i = 0; i < similar.count; i++) {
        const int64_t *pair = similar.rows + 2 * i;
        const int64_t other = all.rows[2 * toise_random_below(&random, all.count) + 1];
        const bool usable = other != pair[0] && other != pair[1];
        to[2 * i] = pair[0];
        to[2 * i + 1] =
            usable ? other : (pair[0] + 1 + toise_random_below(&random, row_count - 1)) % row_count;
    }
}

toise_status judge_pairs(toise_context *context, const toise_model *model, const toise_data *data,
                         judged_pairs *judged)
{
    if (data->similar.count == 0 || data->x.rows < 2) {
        return TOISE_FAIL(context, TOISE_INVALID, "the data have no `similar` pairs to judge by");
    }
    const int64_t given = data->similar.count + data->dissimilar.count;
    const double kept = fmin(1, MOST_PAIRS / (double)given);
    int64_t *rows = NULL;
    TOISE_SCRATCH(context, rows, 4 * (given < MOST_PAIRS ? given : MOST_PAIRS + 2));
    judged->similar = thin_out(data->similar, kept, rows);
    int64_t *others = rows + 2 * judged->similar;
    judged->count = judged->similar + thin_out(data->dissimilar, kept, others);
    if (data->dissimilar.count == 0) {
        const toise_pairs similar = {judged->similar, rows};
        draw_mismatched(similar, similar, data->x.rows, others);
        judged->count *= 2;
    }
    TOISE_SCRATCH(context, judged->distances, judged->count);
    return pair_distances(context, model, data, (toise_pairs){judged->count, rows},
                          judged->distances);
}
