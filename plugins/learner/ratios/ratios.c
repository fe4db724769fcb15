/* Adds the difference and the ratio of columns that rise and fall together, such as a debt and an
 * income. What sets a row apart is then often how the two compare, which a tree, cutting one column
 * at a time, can only approach by many steps.
 *
 * The pairs are chosen without the outcomes, so the next stage's left-out predictions stay honest.
 */
#include "choose.h"

#include <float.h>
#include <string.h>

typedef struct {
    toise_value pairs;
} ratios;

static const toise_option options[] = {
    {TOISE_FIELD(ratios, pairs), .types = TOISE_NUMBER, .rules = TOISE_WHOLE, .maximum = INT32_MAX,
     .help = "The most pairs of columns; by default one for each column of numbers, up to 32, and "
             "more or fewer with the effort"},
    {0},
};

enum { CODES_OF_A_PAIR = 2, STRIP = 1024 };

/* The default pairs at an effort of 1. They grow with its square root, as the next stage's own work
 * follows the effort too. */
static const double usual_pairs = 32;
/* By default the new columns have at most so many cells, which take 80 MB. */
static const double most_cells = 1e7;

/* The positions of each pair's columns, from 1. */
static toise_status describe(toise_context *context, toise_matrix pairs, toise_map *report)
{
    toise_matrix columns;
    TOISE_TRY(toise_scratch_matrix(context, pairs.rows, 2, &columns));
    for (int64_t i = 0; i < pairs.rows; i++) {
        const column_pair *pair = (const column_pair *)toise_row(pairs, i);
        toise_row(columns, i)[0] = pair->first + 1;
        toise_row(columns, i)[1] = pair->second + 1;
    }
    return toise_map_set_matrix(context, report, "pairs", columns);
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const toise_value asked = ((const ratios *)self)->pairs;
    const toise_data *data = fitting->data;
    toise_matrix pairs;
    if (asked.type == TOISE_NUMBER) {
        TOISE_TRY(choose_pairs(context, data, asked.number, INFINITY, &pairs));
    } else {
        const double growth = sqrt(toise_effort(context));
        const double room = most_cells / CODES_OF_A_PAIR / (double)data->x.rows;
        TOISE_TRY(choose_pairs(context, data, fmin(usual_pairs * growth, room), growth, &pairs));
    }
    toise_map *state = NULL;
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    if (pairs.rows > 0) {
        TOISE_TRY(toise_map_set_matrix(context, state, "pairs", pairs));
        TOISE_TRY(describe(context, pairs, fitting->report));
    }
    return toise_add_stage(context, fitting, state);
}

static bool is_index(double value, int64_t count)
{
    return value >= 0 && value < (double)count && value == floor(value);
}

static toise_status open_stage(void *stage, toise_context *context, toise_opening *opening)
{
    toise_matrix *pairs = stage;
    if (toise_map_find(opening->state, "pairs") < 0) {
        opening->keeps_columns = true;
        return TOISE_OK;
    }
    TOISE_TRY(toise_expect_matrix(context, opening->state, "pairs", -1, PAIR_FIELDS, pairs));
    for (int64_t i = 0; i < pairs->rows; i++) {
        const column_pair *pair = (const column_pair *)toise_row(*pairs, i);
        if (!is_index(pair->first, opening->inputs) || !is_index(pair->second, opening->inputs) ||
            pair->first_size <= 0 || pair->second_size <= 0) {
            return TOISE_FAIL(context, TOISE_INVALID, "row %lld of \"pairs\" is no pair of columns",
                              (long long)i + 1);
        }
    }
    opening->outputs = opening->inputs + CODES_OF_A_PAIR * pairs->rows;
    return TOISE_OK;
}

static double difference(const column_pair *pair, double a, double b)
{
    const double value = a - pair->slope * b;
    return isinf(value) ? copysign(DBL_MAX, value) : value;
}

/* The ratio, or the product if b falls as a rises. It is squashed, without changing its order, to
 * within the spread of a: so a division by 0 is finite. Equal ratios give the same bits. */
static double ratio(const column_pair *pair, double a, double b)
{
    const double value = pair->slope > 0 ? a / (b + 0.0) / pair->first_size * pair->second_size
                                         : a / pair->first_size * (b / pair->second_size);
    if (isnan(value)) { /* As from 0 / 0. */
        return 0;
    }
    return pair->spread * (isinf(value) ? copysign(1, value) : value / (1 + fabs(value)));
}

typedef struct {
    toise_matrix pairs;
    const toise_query *query;
} coding;

static toise_status code_strip(void *state, toise_context *context, int64_t index)
{
    const coding *job = state;
    const toise_matrix x = toise_rows(job->query->x, index * STRIP, STRIP);
    for (int64_t i = 0; i < x.rows; i++) {
        const double *row = toise_row(x, i);
        double *codes = toise_row(job->query->result, index * STRIP + i);
        memcpy(codes, row, (size_t)x.columns * sizeof *row);
        codes += x.columns;
        for (int64_t k = 0; k < job->pairs.rows; k++) {
            const column_pair *pair = (const column_pair *)toise_row(job->pairs, k);
            const double a = row[(int64_t)pair->first];
            const double b = row[(int64_t)pair->second];
            const bool is_gap = isnan(a) || isnan(b);
            *codes++ = is_gap ? NAN : difference(pair, a, b);
            *codes++ = is_gap ? NAN : ratio(pair, a, b);
        }
    }
    return TOISE_OK;
}

static toise_status transform(const void *stage, toise_context *context, toise_query *query)
{
    const double work = 20 * (double)query->x.rows * (double)query->result.columns;
    return toise_parallel(context, (query->x.rows + STRIP - 1) / STRIP, work, code_strip,
                          &(coding){*(const toise_matrix *)stage, query});
}

TOISE_LEARNER(ratios, .help = "Adds the differences and ratios of correlated columns",
              .flags = TOISE_UNSUPERVISED | TOISE_TAKES_WEIGHTS | TOISE_TAKES_MISSING |
                       TOISE_KEEPS_GAPS | TOISE_TAKES_EFFORT,
              .options = options, .fit = fit, .stage_size = sizeof(toise_matrix),
              .open = open_stage, .transform = transform);
