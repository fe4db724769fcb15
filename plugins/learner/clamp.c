/* Holds each column near the range of its training values, so that no wild value in a query can
 * carry a linear model far away.
 *
 * A clock, a column that rises or falls evenly with the rows' times, is held at the value that
 * it had when the most recent rows began. Later rows then look like all the recent ones. Without
 * that they lie ever further from the data, where a kernel predicts the mean. */
#include <float.h>
#include <stdlib.h>
#include <toise/learner.h>
#include <toise/sort.h>

typedef struct {
    double margin;
    double recent;
} clamp;

typedef struct {
    toise_matrix bounds; /* Each column's least value, and then its greatest. */
} stage;

/* A column that changes less often marks a few events, which later rows should keep. */
enum { FEWEST_CHANGES = 8 };

/* How far a clock may be from an even pace, as a share of its range. A price that only rises is
 * further, and its latest value matters. */
static const double most_unevenness = 0.1;

static const toise_option options[] = {
    TOISE_RANGE(clamp, margin, 1, 0, 1e6,
                "How far past its training range a column may go, in widths of that range"),
    TOISE_RANGE(clamp, recent, 0.1, 0, 1,
                "The share of the rows that count as the present; 1 makes the clocks constant"),
    {0},
};

static bool is_clock(toise_matrix x, const toise_keyed_row *order, int64_t column)
{
    int64_t rises = 0;
    int64_t falls = 0;
    const double first = toise_row(x, order[0].row)[column];
    const double range = toise_row(x, order[x.rows - 1].row)[column] - first;
    for (int64_t i = 1; i < x.rows; i++) {
        const double value = toise_row(x, order[i].row)[column];
        const double change = value - toise_row(x, order[i - 1].row)[column];
        const double elapsed =
            (order[i].key - order[0].key) / (order[x.rows - 1].key - order[0].key);
        rises += change > 0;
        falls += change < 0;
        const bool is_even = fabs((value - first) / range - elapsed) <= most_unevenness;
        if (!is_even || (rises > 0 && falls > 0)) {
            return false;
        }
    }
    return rises + falls >= FEWEST_CHANGES;
}

static toise_status bound_clocks(toise_context *context, const toise_data *data, double recent,
                                 toise_matrix bounds)
{
    const int64_t count = data->x.rows;
    toise_keyed_row *order = NULL;
    TOISE_SCRATCH(context, order, count);
    /* In a file that has the newest rows first, rows of one time are read backwards too. */
    const bool newest_first = data->times[0] > data->times[count - 1];
    for (int64_t i = 0; i < count; i++) {
        order[i] = (toise_keyed_row){data->times[i], newest_first ? -i : i};
    }
    toise_sort_rows(count, order);
    for (int64_t i = 0; i < count; i++) {
        order[i].row = llabs(order[i].row);
    }
    const double *first = toise_row(data->x, order[0].row);
    const double *present =
        toise_row(data->x, order[(int64_t)((1 - recent) * (double)(count - 1))].row);
    for (int64_t j = 0; j < data->x.columns; j++) {
        if (is_clock(data->x, order, j)) {
            toise_row(bounds, 0)[j] = fmin(first[j], present[j]);
            toise_row(bounds, 1)[j] = fmax(first[j], present[j]);
        }
    }
    return TOISE_OK;
}

/* A column of gaps alone stays unbounded. */
static void bound_columns(toise_matrix x, double margin, toise_matrix bounds)
{
    double *least = toise_row(bounds, 0);
    double *greatest = toise_row(bounds, 1);
    toise_fill(toise_rows(bounds, 0, 1), INFINITY);
    toise_fill(toise_rows(bounds, 1, 1), -INFINITY);
    for (int64_t i = 0; i < x.rows; i++) {
        const double *row = toise_row(x, i);
        for (int64_t j = 0; j < x.columns; j++) {
            least[j] = row[j] < least[j] ? row[j] : least[j];
            greatest[j] = row[j] > greatest[j] ? row[j] : greatest[j];
        }
    }
    for (int64_t j = 0; j < x.columns; j++) {
        const double reach = margin * greatest[j] - margin * least[j];
        const bool has_values = least[j] <= greatest[j];
        least[j] = has_values ? fmax(least[j] - reach, -DBL_MAX) : -DBL_MAX;
        greatest[j] = has_values ? fmin(greatest[j] + reach, DBL_MAX) : DBL_MAX;
    }
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const clamp *given = self;
    const toise_data *data = fitting->data;
    toise_matrix bounds;
    toise_map *state = NULL;
    TOISE_TRY(toise_scratch_matrix(context, 2, data->x.columns, &bounds));
    bound_columns(data->x, given->margin, bounds);
    if (data->times) {
        TOISE_TRY(bound_clocks(context, data, given->recent, bounds));
    }
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    TOISE_TRY(toise_map_set_matrix(context, state, "bounds", bounds));
    return toise_add_stage(context, fitting, state);
}

static toise_status open_stage(void *self, toise_context *context, toise_opening *opening)
{
    opening->keeps_columns = true;
    return toise_expect_matrix(context, opening->state, "bounds", 2, opening->inputs,
                               &((stage *)self)->bounds);
}

static toise_status transform(const void *self, toise_context *context, toise_query *query)
{
    const double *least = toise_row(((const stage *)self)->bounds, 0);
    const double *greatest = toise_row(((const stage *)self)->bounds, 1);
    for (int64_t i = 0; i < query->x.rows; i++) {
        const double *row = toise_row(query->x, i);
        for (int64_t j = 0; j < query->x.columns; j++) {
            const double raised = row[j] < least[j] ? least[j] : row[j]; /* A gap stays. */
            toise_row(query->result, i)[j] = raised > greatest[j] ? greatest[j] : raised;
        }
    }
    return TOISE_OK;
}

TOISE_LEARNER(clamp,
              .help = "Holds columns near their training range, and clocks at their recent values",
              .flags = TOISE_UNSUPERVISED | TOISE_TAKES_MISSING | TOISE_KEEPS_GAPS |
                       TOISE_TAKES_WEIGHTS,
              .options = options, .fit = fit, .stage_size = sizeof(stage), .open = open_stage,
              .transform = transform);
