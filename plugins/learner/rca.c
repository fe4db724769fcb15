/* Relevant component analysis (Bar-Hillel, Hertz, Shental and Weinshall, 2005): whitens by the
 * covariance inside chunklets, which are sets of rows known to be of one class. With `dims` it
 * keeps the directions in which the chunklets differ most. */
#include <toise/kit/discriminant.h>
#include <toise/kit/statistics.h>
#include <toise/learner.h>

typedef struct {
    int64_t dims;
} rca;

static const toise_option options[] = {
    TOISE_OPTIONAL_COUNT(rca, dims, "The most directions to keep; by default all"),
    {0},
};

static int64_t find_leader(int64_t *leaders, int64_t row)
{
    while (leaders[row] != row) {
        row = leaders[row] = leaders[leaders[row]];
    }
    return row;
}

/* Gives each row a row that leads its chunklet: the rows that similar pairs join, or its class. */
static void join_chunklets(const toise_data *data, int64_t *leaders)
{
    const toise_pairs pairs = data->similar;
    for (int64_t i = 0; i < data->x.rows; i++) {
        leaders[i] = pairs.count > 0 ? i : data->class_rows[data->class_start[data->labels[i]]];
    }
    for (int64_t i = 0; i < pairs.count; i++) {
        const int64_t leader = find_leader(leaders, pairs.rows[2 * i]);
        leaders[find_leader(leaders, pairs.rows[2 * i + 1])] = leader;
    }
    for (int64_t i = 0; i < data->x.rows; i++) {
        leaders[i] = find_leader(leaders, i);
    }
}

/* The rows that share a chunklet with another, and each of those less its chunklet's mean. */
static toise_status gather_chunklets(toise_context *context, const toise_data *data,
                                     toise_matrix *rows, toise_matrix *offsets)
{
    const toise_matrix x = data->x;
    int64_t *leaders = NULL;
    int64_t *sizes = NULL;
    int64_t *members = NULL;
    int64_t count = 0;
    toise_matrix means;
    TOISE_SCRATCH(context, leaders, x.rows);
    TOISE_SCRATCH(context, sizes, x.rows);
    TOISE_SCRATCH(context, members, x.rows);
    join_chunklets(data, leaders);
    for (int64_t i = 0; i < x.rows; i++) {
        sizes[leaders[i]]++;
    }
    for (int64_t i = 0; i < x.rows; i++) {
        members[count] = i;
        count += sizes[leaders[i]] > 1;
    }
    if (count == 0) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "rca needs two rows of one class, or a similar pair of two rows");
    }
    TOISE_TRY(toise_scratch_matrix(context, count, x.columns, rows));
    TOISE_TRY(toise_scratch_matrix(context, count, x.columns, offsets));
    TOISE_TRY(toise_scratch_matrix(context, x.rows, x.columns, &means));
    toise_gather(x, members, *rows);
    /* Means are taken from the leader, so that a column that is constant cancels exactly. */
    for (int64_t i = 0; i < count; i++) {
        const int64_t leader = leaders[members[i]];
        toise_subtract_row(toise_rows(*rows, i, 1), toise_row(x, leader),
                           toise_rows(*offsets, i, 1));
        toise_add_scaled(context, x.columns, 1 / (double)sizes[leader], toise_row(*offsets, i),
                         toise_row(means, leader));
    }
    for (int64_t i = 0; i < count; i++) {
        toise_add_scaled(context, x.columns, -1, toise_row(means, leaders[members[i]]),
                         toise_row(*offsets, i));
    }
    return TOISE_OK;
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const int64_t width = fitting->data->x.columns;
    const int64_t dims = ((const rca *)self)->dims;
    toise_matrix rows;
    toise_matrix offsets;
    toise_matrix within;
    toise_matrix total;
    toise_column_moments moments;
    TOISE_TRY(toise_require_square_memory(context, fitting->data->x, 10, "rca"));
    TOISE_TRY(toise_check_cells(context, fitting->data));
    TOISE_TRY(gather_chunklets(context, fitting->data, &rows, &offsets));
    TOISE_TRY(toise_measure_columns(context, rows, &moments));
    TOISE_TRY(toise_scratch_matrix(context, width, width, &within));
    TOISE_TRY(toise_scratch_matrix(context, width, width, &total));
    toise_gram(context, TOISE_ATB, offsets, within);
    TOISE_TRY(toise_add_scatter(context, rows, rows.rows, NULL, moments.mean, total));

    toise_matrix components;
    double *ratios = NULL;
    TOISE_TRY(toise_discriminant_axes(context, total, within, rows.rows, dims ? dims : width,
                                      &components, &ratios));
    toise_scale(context, width * components.columns, sqrt((double)rows.rows), components.data);
    return toise_add_linear_stage(context, fitting, moments.mean, NULL, &components);
}

TOISE_LEARNER(rca, .help = "Relevant component analysis: whitens by the spread of similar rows",
              .flags = TOISE_NEEDS_LABELS | TOISE_TAKES_PAIRS, .options = options, .fit = fit);
