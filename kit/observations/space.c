/* A distance that uses no label: Euclidean, after the columns of a table are put
 * on one scale. Wide rows are also projected on their principal axes, to bound the cost. */
#include "observations/steps.h"

#include <math.h>
#include <toise/columns.h>
#include <toise/kit/statistics.h>
#include <toise/learner.h>
#include <toise/policy.h>
#include <toise/sort.h>

enum { SAMPLE_ROWS = 3000, BLOCK_ROWS = 256, FEWEST_AXES = 128, MOST_AXES = 1024 };

/* The standard deviation of sorted values, after the 2 % at each end are moved inward. */
static double winsorized_deviation(int64_t count, const double *sorted)
{
    const double low = sorted[(count + 25) / 50];
    const double high = sorted[count - 1 - (count + 25) / 50];
    double sum = 0;
    double squares = 0;
    for (int64_t i = 0; i < count && high > low; i++) {
        const double value = (toise_clamp(sorted[i], low, high) - low) / (high - low);
        sum += value / (double)count;
        squares += value * value / (double)count;
    }
    return (high - low) * sqrt(fmax(squares - sum * sum, 0));
}

typedef struct {
    toise_matrix x;
    toise_matrix scaled;
    const int64_t *sample;
    int64_t sample_size;
} scaling;

/* A missing value becomes the median. Far values are drawn in by asinh, so that one column cannot
 * decide a distance and an outlier still stands out. */
static toise_status scale_column(void *state, toise_context *context, int64_t j)
{
    const scaling *job = state;
    double *values = NULL;
    int64_t count = 0;
    TOISE_SCRATCH(context, values, job->sample_size);
    for (int64_t i = 0; i < job->sample_size; i++) {
        values[count] = toise_row(job->x, job->sample[i])[j];
        count += !isnan(values[count]);
    }
    toise_sort_rising(count, values);
    const double center = count > 0 ? values[count / 2] : 0;
    double low = center;
    double high = center;
    bool indicator = true;
    for (int64_t i = 0; i < job->x.rows; i++) {
        const double value = toise_row(job->x, i)[j];
        if (value != low && value != high && !isnan(value)) {
            indicator = indicator && low == high;
            low = fmin(low, value);
            high = fmax(high, value);
        }
    }
    /* Dividing an indicator by its deviation would make every rare category an outlier. */
    double unit = indicator || count == 0 ? 0 : winsorized_deviation(count, values);
    unit = unit > 0 && isfinite(unit) ? unit : high - low;
    for (int64_t i = 0; i < job->x.rows && unit > 0; i++) {
        const double score = (toise_row(job->x, i)[j] - center) / unit;
        toise_row(job->scaled, i)[j] =
            isnan(score) ? 0 : 3 * asinh(toise_clamp(score / 3, -1e9, 1e9));
    }
    return TOISE_OK;
}

typedef struct {
    toise_matrix x;
    const double *mean;
    toise_matrix components;
    toise_matrix projected;
} projection;

static toise_status project_block(void *state, toise_context *context, int64_t block)
{
    const projection *job = state;
    const toise_matrix rows = toise_rows(job->x, block * BLOCK_ROWS, BLOCK_ROWS);
    toise_matrix centered;
    TOISE_TRY(toise_scratch_matrix(context, rows.rows, rows.columns, &centered));
    toise_subtract_row(rows, job->mean, centered);
    toise_multiply(context, TOISE_AB, centered, job->components,
                   toise_rows(job->projected, block * BLOCK_ROWS, BLOCK_ROWS));
    return TOISE_OK;
}

static toise_status project(toise_context *context, toise_matrix x, const int64_t *sample,
                            int64_t sample_size, int64_t dims, toise_array **projected)
{
    toise_matrix drawn;
    toise_column_moments moments;
    toise_axes axes;
    TOISE_TRY(toise_scratch_matrix(context, sample_size, x.columns, &drawn));
    toise_gather(x, sample, drawn);
    TOISE_TRY(toise_measure_columns(context, drawn, &moments));
    TOISE_TRY(toise_principal_axes(context, drawn, moments.mean, dims, &axes));
    projection job = {.x = x, .mean = moments.mean};
    TOISE_TRY(toise_axes_components(context, &axes, false, &job.components));
    TOISE_HOLD(context, *projected,
               toise_array_new(context, x.rows, job.components.columns, projected));
    job.projected = (*projected)->matrix;
    return toise_parallel(context, (x.rows + BLOCK_ROWS - 1) / BLOCK_ROWS,
                          2 * (double)x.rows * (double)x.columns * (double)dims, project_block,
                          &job);
}

/* Replaces data with typed columns by their codes, which are made without the labels. */
static toise_status code_columns(toise_context *context, uint64_t seed, const toise_data **data)
{
    const toise_part *identity = NULL;
    toise_data *unlabelled = NULL;
    toise_model *model = NULL;
    toise_data *coded = NULL;
    toise_data description = **data;
    description.labels = NULL;
    description.targets = NULL;
    description.weights = NULL;
    TOISE_HOLD(context, unlabelled, toise_data_new(context, &description, &unlabelled));
    TOISE_TRY(toise_default_part(context, TOISE_DEFAULT_IDENTITY, NULL, &identity));
    TOISE_HOLD(context, model, toise_fit(context, identity, unlabelled, seed, &model));
    TOISE_HOLD(context, coded, toise_transform_data(context, model, *data, &coded));
    *data = coded;
    return TOISE_OK;
}

/* Makes the many codes of a column count together as one number. Indicators do so already. */
static toise_status share_among_codes(toise_context *context, const toise_data *data,
                                      toise_matrix scaled)
{
    int64_t *categories = NULL;
    TOISE_SCRATCH(context, categories, scaled.columns);
    toise_data_categories(data, categories);
    for (int64_t first = 0, end = 0; first < scaled.columns; first = end) {
        while (end < scaled.columns && data->code_columns[end] == data->code_columns[first]) {
            end++;
        }
        const double share = 1 / sqrt((double)(end - first));
        for (int64_t i = 0; categories[first] < 0 && i < scaled.rows; i++) {
            toise_scale(context, end - first, share, toise_row(scaled, i) + first);
        }
    }
    return TOISE_OK;
}

toise_status make_plain_space(toise_context *context, const toise_data *data, uint64_t seed,
                              toise_plain_space *space)
{
    const bool is_typed = data->column_types;
    if (is_typed) {
        TOISE_TRY(code_columns(context, seed, &data));
    }
    const toise_matrix x = data->x;
    const int64_t sample_size = x.rows < SAMPLE_ROWS ? x.rows : SAMPLE_ROWS;
    int64_t *sample = NULL;
    TOISE_SCRATCH(context, sample, sample_size);
    toise_random random = toise_random_from(seed);
    toise_sample(&random, x.rows, sample_size, sample);

    const toise_array *rows = data->array;
    toise_array *made = NULL;
    toise_row_kind kind = TOISE_TABLE_ROWS;
    TOISE_TRY(toise_inspect_rows(context, data, &kind));
    space->vectors = kind == TOISE_SPREAD_VARIANCE && !is_typed;
    if (!space->vectors) {
        TOISE_HOLD(context, made, toise_array_new(context, x.rows, x.columns, &made));
        scaling job = {x, made->matrix, sample, sample_size};
        TOISE_TRY(toise_parallel(context, x.columns, 100 * (double)x.rows * (double)x.columns,
                                 scale_column, &job));
        rows = made;
    }
    if (is_typed && data->code_columns) {
        TOISE_TRY(share_among_codes(context, data, rows->matrix));
    }
    space->full = rows->matrix;

    /* The more rows, the fewer axes, unless the classes need them. A projection that would save
     * little is not made. */
    const double fewest = toise_clamp((double)data->class_count, FEWEST_AXES, 2 * FEWEST_AXES);
    const double dims = floor(toise_clamp(1.2e6 / (double)x.rows, fewest, MOST_AXES));
    if ((double)x.columns > 1.5 * dims) {
        TOISE_TRY(project(context, space->full, sample, sample_size, (int64_t)dims, &made));
        rows = made;
    }
    toise_data *reduced = NULL;
    TOISE_HOLD(context, reduced, toise_data_embed(context, data, rows, &reduced));
    space->reduced = reduced;
    return TOISE_OK;
}
