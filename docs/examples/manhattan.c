/* The vote of the k nearest training rows under the Manhattan distance. */
#include <toise/kit/voting.h>

typedef struct {
    int64_t k;
} manhattan;

static const toise_option options[] = {
    TOISE_COUNT(manhattan, k, 5, 1, "How many neighbors vote"),
    {0},
};

typedef struct {
    const toise_voters *voters; /* First, for TOISE_VOTERS_SLOTS. */
    toise_matrix rows;
} stage;

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const toise_data *data = fitting->data;
    toise_map *state = NULL;
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    TOISE_TRY(
        toise_voters_save(context, state, data, data->x, ((const manhattan *)self)->k, false));
    return toise_add_stage(context, fitting, state);
}

static double between(int64_t width, const double *a, const double *b)
{
    double sum = 0;
    for (int64_t j = 0; j < width; j++) {
        sum += fabs(a[j] - b[j]);
    }
    return sum;
}

static toise_status search(const void *self, toise_context *context, const toise_lookup *best)
{
    const toise_matrix rows = ((const stage *)self)->rows;
    for (int64_t query = 0; query < best->queries.rows; query++) {
        for (int64_t row = 0; row < rows.rows; row++) {
            const double apart =
                between(rows.columns, toise_row(best->queries, query), toise_row(rows, row));
            toise_lookup_offer(best, query, row, apart * apart);
        }
    }
    return toise_poll(context);
}

/* Without this slot, a model's distance is Euclidean. */
static toise_status distance(const void *self, toise_context *context, toise_query *query)
{
    for (int64_t i = 0; i < query->x.rows; i++) {
        query->distances[i] =
            between(query->x.columns, toise_row(query->x, i), toise_row(query->other, i));
    }
    return TOISE_OK;
}

static toise_status open_stage(void *self, toise_context *context, toise_opening *opening)
{
    stage *opened = self;
    TOISE_TRY(toise_voters_open(context, opening, opening->inputs, search, &opened->voters));
    return toise_expect_matrix(context, opening->state, "rows", -1, opening->inputs, &opened->rows);
}

TOISE_LEARNER(manhattan, .help = "The vote of the nearest rows under the Manhattan distance",
              .flags = TOISE_NEEDS_LABELS, .options = options, .fit = fit,
              .stage_size = sizeof(stage), .open = open_stage, TOISE_VOTERS_SLOTS,
              .distance = distance);
