#include "codes.h"

#include <toise/kit/statistics.h>

/* The batches could not use more rows than this; wide data get fewer. */
enum { MOST_ROWS = 40000, FEWEST_ROWS = 4000, MOST_CELLS = 8 * 1000 * 1000, PAIRS = 2000 };

enum { MOST_ADDED_AXES = 500 };

static toise_status draw_sample(toise_context *context, const toise_data *data,
                                const outcomes *wanted, const toise_data **sample)
{
    toise_data *made = NULL;
    *sample = data;
    if (data->targets) {
        toise_data description = *data;
        description.targets = wanted->points.data;
        TOISE_HOLD(context, made, toise_data_new(context, &description, &made));
        *sample = made;
    }
    const int64_t count =
        (int64_t)fmax(FEWEST_ROWS, fmin(MOST_ROWS, MOST_CELLS / (double)data->x.columns));
    if (count >= data->x.rows) {
        return TOISE_OK;
    }
    int64_t *rows;
    TOISE_SCRATCH(context, rows, count);
    toise_sample(toise_stream(context), data->x.rows, count, rows);
    TOISE_HOLD(context, made, toise_data_rows(context, *sample, count, rows, &made));
    *sample = made;
    return TOISE_OK;
}

/* An item of one of the lists in which `expand` describes its codes, or nil. */
static toise_value describe(const toise_map *report, const char *key, int64_t code)
{
    const toise_value list = toise_map_get(report, key);
    return list.type == TOISE_LIST ? toise_list_get(list.list, code) : toise_nil();
}

static bool repeats(const toise_map *report, const char *key, int64_t code)
{
    const toise_value own = describe(report, key, code);
    const toise_value before = code > 0 ? describe(report, key, code - 1) : toise_nil();
    return own.type == TOISE_NUMBER && before.type == TOISE_NUMBER && own.number == before.number;
}

/* The codes of one number all rise with it, so their weighted sum is a warp of that number, and
 * becomes one axis. Any other code is an axis of its own. */
static toise_status group_codes(toise_context *context, const toise_map *report,
                                metric_problem *problem)
{
    const int64_t count = problem->data->x.columns;
    int64_t *columns;
    int64_t *axes;
    TOISE_SCRATCH(context, columns, count);
    TOISE_SCRATCH(context, axes, count);
    for (int64_t j = 1; j < count; j++) {
        const bool gap = toise_is_word(describe(report, "kinds", j), "gap");
        columns[j] = columns[j - 1] + !repeats(report, "columns", j);
        axes[j] = axes[j - 1] + (gap || !repeats(report, "features", j));
    }
    /* Adding codes up takes a matrix, which for very many columns would be too large. */
    const bool apart = axes[count - 1] >= MOST_ADDED_AXES && problem->form != FULL;
    for (int64_t j = 0; apart && j < count; j++) {
        axes[j] = j;
    }
    problem->columns = columns;
    problem->axes = axes;
    problem->axis_count = axes[count - 1] + 1;
    return TOISE_OK;
}

/* The root mean squared distance between drawn rows; for PRODUCT, their mean distance. */
static toise_status find_unit(toise_context *context, metric_problem *problem)
{
    const toise_matrix x = problem->data->x;
    double *differences;
    double *distances;
    TOISE_SCRATCH(context, differences, problem->axis_count);
    TOISE_SCRATCH(context, distances, PAIRS);
    for (int64_t pair = 0; pair < PAIRS; pair++) {
        const double *a = toise_row(x, toise_random_below(toise_stream(context), x.rows));
        const double *b = toise_row(x, toise_random_below(toise_stream(context), x.rows));
        memset(differences, 0, (size_t)problem->axis_count * sizeof *differences);
        for (int64_t j = 0; j < x.columns; j++) {
            differences[problem->axes[j]] += a[j] - b[j];
        }
        for (int64_t c = 0; c < problem->axis_count; c++) {
            const double size = fabs(differences[c]);
            distances[pair] += problem->shape == PRODUCT ? size : size * size;
        }
    }
    const double mean = toise_sum(context, PAIRS, distances) / PAIRS;
    problem->unit = mean == 0 ? 1 : problem->shape == PRODUCT ? mean : sqrt(mean);
    return isfinite(mean) ? TOISE_OK
                          : TOISE_FAIL(context, TOISE_INVALID,
                                       "the distances between rows overflow: use codes = expand");
}

toise_status code_sample(toise_context *context, const toise_part *coder, const toise_data *data,
                         uint64_t seed, const outcomes *wanted, metric_problem *problem,
                         toise_model **model)
{
    const toise_data *sample = NULL;
    toise_data *coded = NULL;
    toise_column_moments moments;
    TOISE_TRY(draw_sample(context, data, wanted, &sample));
    TOISE_HOLD(context, *model, toise_fit(context, coder, sample, seed, model));
    if (toise_model_predicts(*model)) {
        return TOISE_FAIL(context, TOISE_INVALID, "%s predicts, so it cannot give the codes",
                          toise_part_plugin(coder)->name);
    }
    TOISE_HOLD(context, coded, toise_transform_data(context, *model, sample, &coded));
    if (coded->has_missing) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the codes have missing values: use expand, or start them with impute");
    }
    TOISE_TRY(toise_measure_columns(context, coded->x, &moments));
    problem->data = coded;
    problem->center = moments.mean;
    TOISE_TRY(group_codes(context, toise_model_report(*model), problem));
    return find_unit(context, problem);
}
