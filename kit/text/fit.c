/* Fitting the codes of a column of text, within bounds on the time and on the model's size. */
#include "text/coder.h"
#include "text/sample.h"
#include "text/vocabulary.h"

#include <inttypes.h>

enum {
    /* The time of a fit goes as the sample's bytes times its panels. This takes a few seconds. */
    BYTES_TIMES_PANELS = 32 << 20,
    LEAST_SAMPLE_BYTES = 2 << 20, /* Many classes need many texts, even if that takes longer. */
    MOST_SAMPLE_BYTES = 16 << 20, /* Its features take up to 500 MB. */
    MOST_COEFFICIENTS = 3 << 20,  /* 24 MB in a model's file. */
    LEAST_FEATURES = 1 << 13,     /* Fewer would lose common words, for any number of codes. */
};

static int64_t at_least(int64_t least, int64_t value)
{
    return value > least ? value : least;
}

static int64_t sample_bytes(const toise_text_problem *problem)
{
    const int64_t bytes = BYTES_TIMES_PANELS / (ridge_panels(problem) + 1);
    return bytes < MOST_SAMPLE_BYTES ? at_least(LEAST_SAMPLE_BYTES, bytes) : MOST_SAMPLE_BYTES;
}

static toise_status check(toise_context *context, const toise_text_problem *problem,
                          toise_matrix codes)
{
    const int64_t rows = problem->cells.rows;
    if (problem->cells.columns != 1 || problem->axes < 0 || codes.rows != rows ||
        codes.columns < 1 || codes.columns != problem->points.columns + problem->axes) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "one column of texts needs room in each row for a code for each column "
                          "of the points and each axis, and for at least one");
    }
    if (problem->points.columns == 0) {
        return TOISE_OK;
    }
    if (problem->random_axes) {
        return TOISE_FAIL(context, TOISE_INVALID, "texts with points cannot have random axes");
    }
    if (problem->points.rows != rows || !toise_is_finite(problem->points)) {
        return TOISE_FAIL(context, TOISE_INVALID, "each text needs a finite point");
    }
    if (!problem->folds || problem->fold_count < 1 || problem->fold_count > LANES) {
        return TOISE_FAIL(context, TOISE_INVALID, "texts with points need 1 to %d folds", LANES);
    }
    for (int64_t i = 0; i < rows; i++) {
        if (problem->folds[i] < 0 || problem->folds[i] >= problem->fold_count) {
            return TOISE_FAIL(context, TOISE_INVALID, "row %" PRId64 " is in none of the %d folds",
                              i + 1, problem->fold_count);
        }
    }
    return TOISE_OK;
}

/* Learns the vocabulary into `state`, and gives the sample its features. */
static toise_status find_features(toise_context *context, int64_t code_count, text_sample *sample,
                                  toise_map *state)
{
    sparse_matrix *x = &sample->x;
    const vocabulary *terms = NULL;
    const int64_t limit = at_least(LEAST_FEATURES, MOST_COEFFICIENTS / at_least(LANES, code_count));
    TOISE_TRY(terms_count_all(context, sample->count, sample->texts, x));
    TOISE_TRY(vocabulary_learn(context, x, sample->weights, limit, state));
    TOISE_TRY(vocabulary_open(context, state, &terms));
    int64_t kept = 0;
    for (int64_t i = 0; i < x->rows; i++) {
        const sparse_row counts = sparse_row_of(x, i);
        x->starts[i] = kept;
        kept += vocabulary_weigh(terms, counts, false, x->entries + kept);
    }
    x->starts[x->rows] = kept;
    x->columns = terms->count;
    return sparse_transpose(context, x, &sample->transposed);
}

/* Fills `state`, and the predictions for the sample's rows. */
static toise_status learn(toise_context *context, const toise_text_problem *problem,
                          text_sample sample, toise_matrix predictions, toise_map *state)
{
    const int64_t point_columns = problem->points.columns;
    const int64_t code_count = point_columns + problem->axes;
    toise_array *array = NULL;
    TOISE_TRY(find_features(context, code_count, &sample, state));
    if (problem->random_axes) {
        return toise_map_set(context, state, "random_axes", toise_number((double)problem->axes));
    }
    TOISE_HOLD(context, array, toise_array_new(context, sample.x.columns, code_count, &array));
    if (point_columns > 0) {
        const toise_matrix coefficients = toise_columns(array->matrix, 0, point_columns);
        TOISE_TRY(ridge_fit(context, problem, &sample, coefficients, predictions));
    }
    if (problem->axes > 0) {
        const toise_matrix axes = toise_columns(array->matrix, point_columns, problem->axes);
        TOISE_TRY(axes_fit(context, &sample, axes));
    }
    return toise_map_set(context, state, "coefficients", toise_array_value(array));
}

static toise_status fit(toise_context *context, const toise_text_problem *problem,
                        toise_matrix codes, toise_map **state)
{
    distinct_texts distinct;
    text_sample sample;
    toise_matrix predictions;
    toise_map *learned = NULL;
    TOISE_TRY(check(context, problem, codes));
    TOISE_TRY(distinct_find(context, problem->cells, &distinct));
    TOISE_TRY(text_sample_draw(context, problem, &distinct, sample_bytes(problem), &sample));
    TOISE_TRY(
        toise_scratch_matrix(context, sample.row_count, problem->points.columns, &predictions));
    TOISE_HOLD(context, learned, toise_map_new(context, &learned));
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, learn(context, problem, sample, predictions, learned)));

    /* No regression has seen the rows outside the sample, so they are coded as new rows are. */
    toise_text_coder *coder = NULL;
    TOISE_HOLD(context, coder, toise_text_open(context, learned, &coder));
    TOISE_TRY(coder_apply(context, coder, &distinct, codes));
    const toise_matrix predicted = toise_columns(codes, 0, predictions.columns);
    for (int64_t i = 0; i < sample.row_count; i++) {
        toise_copy(toise_rows(predictions, i, 1), toise_rows(predicted, sample.rows[i].row, 1));
    }
    *state = toise_retain(learned);
    return TOISE_OK;
}

toise_status toise_text_fit(toise_context *context, const toise_text_problem *problem,
                            toise_matrix codes, toise_map **state)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, fit(context, problem, codes, state));
}
