/* Shrinkage of covariance matrices, which makes singular ones positive definite:
 *
 *     C becomes (1 - amount) C + amount trace(C) T,
 *
 * for a target T of trace 1: the identity over its order, or the mean of the C / trace(C). */
#include <string.h>
#include <toise/definiteness.h>
#include <toise/learner.h>

typedef struct {
    double amount;
    const char *toward;
} shrink;

static const toise_option options[] = {
    TOISE_RANGE(shrink, amount, 0.1, 0, 1, "The share of the target in the result"),
    TOISE_CHOICE(shrink, toward, "identity", "identity mean",
                 "The target; the training rows' mean suits variables of unequal sizes"),
    {0},
};

/* Rows with one null space have a singular mean, so its diagonal is raised by this share. */
static const double mean_loading = 1e-3;

static toise_matrix matrix_in(toise_matrix x, int64_t row, int64_t order)
{
    return toise_view(toise_row(x, row), order, order);
}

/* An error names a row by its entry of `sources`, unless that is NULL. */
static toise_status check_rows(toise_context *context, toise_matrix x, int64_t order,
                               const int64_t *sources)
{
    for (int64_t i = 0; i < x.rows; i++) {
        toise_definiteness found;
        TOISE_TRY(toise_find_definiteness(context, matrix_in(x, i, order), &found));
        if (found < TOISE_SEMIDEFINITE) {
            return TOISE_FAIL(
                context, TOISE_INVALID,
                "row %lld %s, so it is no covariance matrix: correct it, or drop it",
                (long long)(sources ? sources[i] + 1 : toise_row_number(context, x, i)),
                found == TOISE_ASYMMETRIC ? "is not symmetric" : "has a negative eigenvalue");
        }
    }
    return TOISE_OK;
}

/* The rows of a plain table will do if they have a square number of columns. */
static toise_status find_order(toise_context *context, const toise_data *data, int64_t *order)
{
    *order = llround(sqrt((double)data->x.columns));
    if (*order * *order != data->x.columns || data->row_shape.rows != data->row_shape.columns) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "each row must be a square matrix: give an array of n x p x p");
    }
    return TOISE_OK;
}

/* Writes the mean of C / trace(C), and gives the mean trace. Both skip the matrices of zeros. */
static double average(toise_context *context, const toise_data *data, toise_matrix mean)
{
    double total = 0;
    double traces = 0;
    for (int64_t i = 0; i < data->x.rows; i++) {
        const double trace = toise_trace(matrix_in(data->x, i, mean.rows));
        const double weight = toise_row_weight(data, i);
        for (int64_t j = 0; trace > 0 && j < data->x.columns; j++) {
            mean.data[j] += weight * (toise_row(data->x, i)[j] / trace);
        }
        total += trace > 0 ? weight : 0;
        traces += weight * trace;
    }
    toise_scale(context, data->x.columns, 1 / total, mean.data);
    return traces / total;
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const shrink *given = self;
    const toise_data *data = fitting->data;
    int64_t order = 0;
    toise_matrix target;
    TOISE_TRY(find_order(context, data, &order));
    TOISE_TRY(check_rows(context, data->x, order, data->source_rows));
    TOISE_TRY(toise_scratch_matrix(context, order, order, &target));
    const double usual_trace = average(context, data, target);
    if (!(usual_trace > 0) || isinf(usual_trace)) {
        return TOISE_FAIL(context, TOISE_INVALID, "the matrices are all zero, or too large to add");
    }
    if (strcmp(given->toward, "identity") == 0) {
        toise_set_identity(target);
    }
    for (int64_t i = 0; i < order; i++) {
        double *variance = &toise_row(target, i)[i];
        *variance += mean_loading * (*variance > 0 ? *variance : 1 / (double)order);
    }
    toise_scale(context, order * order, 1 / toise_trace(target), target.data);

    toise_map *state = NULL;
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    TOISE_TRY(toise_map_set_matrix(context, state, "target", target));
    TOISE_TRY(toise_map_set(context, state, "amount", toise_number(given->amount)));
    TOISE_TRY(toise_map_set(context, state, "trace", toise_number(usual_trace)));
    return toise_add_stage(context, fitting, state);
}

typedef struct {
    toise_matrix target;
    double amount;
    double usual_trace; /* It stands in for that of a matrix of zeros. */
} shrink_stage;

static toise_status open_stage(void *stage, toise_context *context, toise_opening *opening)
{
    shrink_stage *self = stage;
    const int64_t order = llround(sqrt((double)opening->inputs));
    toise_value amount;
    toise_value trace;
    TOISE_TRY(toise_expect_matrix(context, opening->state, "target", order, order, &self->target));
    TOISE_TRY(toise_expect(context, opening->state, "amount", TOISE_NUMBER, &amount));
    TOISE_TRY(toise_expect(context, opening->state, "trace", TOISE_NUMBER, &trace));
    if (order * order != opening->inputs) {
        return TOISE_FAIL(context, TOISE_INVALID, "its rows must be square matrices");
    }
    self->amount = amount.number;
    self->usual_trace = trace.number;
    opening->keeps_columns = true;
    return TOISE_OK;
}

/* The result is exactly symmetric, even if float32 has rounded the two triangles apart. */
static void shrink_matrix(const shrink_stage *self, toise_matrix a, toise_matrix result)
{
    const double trace = toise_trace(a);
    const double pull = self->amount * (trace > 0 ? trace : self->usual_trace);
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = 0; j <= i; j++) {
            const double entry = (toise_row(a, i)[j] + toise_row(a, j)[i]) / 2;
            toise_row(result, i)[j] = toise_row(result, j)[i] =
                (1 - self->amount) * entry + pull * toise_row(self->target, i)[j];
        }
    }
}

static toise_status transform(const void *stage, toise_context *context, toise_query *query)
{
    const shrink_stage *self = stage;
    const int64_t order = self->target.rows;
    TOISE_TRY(check_rows(context, query->x, order, NULL));
    for (int64_t i = 0; i < query->x.rows; i++) {
        shrink_matrix(self, matrix_in(query->x, i, order), matrix_in(query->result, i, order));
    }
    return TOISE_OK;
}

TOISE_LEARNER(shrink, .help = "Shrinks rows that are covariance matrices, so that none is singular",
              .flags = TOISE_TAKES_WEIGHTS | TOISE_UNSUPERVISED, .options = options, .fit = fit,
              .stage_size = sizeof(shrink_stage), .open = open_stage, .transform = transform);
