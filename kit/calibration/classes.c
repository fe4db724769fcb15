/* Multinomial logistic regression with two weights, by Newton's method. */
#include <float.h>
#include <math.h>
#include <toise/kit/calibration.h>
#include <toise/vector.h>

/* Two weights need no more scores than this; past it, evenly spaced rows stand for all. */
enum { MOST_SCORES = 1000 * 1000, MOST_STEPS = 30, MOST_HALVINGS = 10 };

/* The width of the logarithm's smoothing. */
static const double knee = 0.05;
/* Newton's method stops when a step gains less log-likelihood than this. */
static const double least_gain = 1e-3;
/* The first weight stays positive, so that calibration never reorders the classes. */
static const double least_sharpness = 1e-3;
/* A Gaussian prior keeps the weights finite where no row is predicted wrongly. */
static const double prior_mean[2] = {5, 0};
static const double prior_precision[2] = {0.01, 1};

typedef struct {
    toise_matrix scores;
    toise_matrix logs;
    const toise_data *data;
    double mean_weight;
    int64_t spacing;     /* The stride of the labels, from one sampled row to the next. */
    toise_matrix shares; /* The probabilities at the point that is being evaluated. */
} sample;

typedef struct {
    double weights[2];
    double value;
    double gradient[2];
    double hessian[2][2];
} point;

static double smooth_log(double score)
{
    const double root = sqrt(score * score + knee * knee);
    return log(score > 0 ? (root + score) / 2 : knee * knee / (2 * (root - score)));
}

void toise_soft_max(const toise_context *context, toise_matrix logits)
{
    const bool is_packed = logits.stride == logits.columns;
    for (int64_t i = 0; i < logits.rows; i++) {
        double *row = toise_row(logits, i);
        double largest = row[0];
#pragma omp simd reduction(max : largest)
        for (int64_t k = 1; k < logits.columns; k++) {
            largest = row[k] > largest ? row[k] : largest;
        }
#pragma omp simd
        for (int64_t k = 0; k < logits.columns; k++) {
            row[k] -= largest;
        }
        if (!is_packed) {
            toise_exp(context, logits.columns, row);
        }
    }
    if (is_packed) {
        toise_exp(context, logits.rows * logits.columns, logits.data);
    }
    for (int64_t i = 0; i < logits.rows; i++) {
        double *row = toise_row(logits, i);
        double total = 0;
        for (int64_t k = 0; k < logits.columns; k++) {
            total += row[k];
        }
#pragma omp simd
        for (int64_t k = 0; k < logits.columns; k++) {
            row[k] *= 1 / total;
        }
    }
}

static void add_row(const sample *rows, int64_t i, point *at)
{
    const int64_t classes = rows->scores.columns;
    const double *terms[2] = {toise_row(rows->scores, i), toise_row(rows->logs, i)};
    const int32_t label = rows->data->labels[i * rows->spacing];
    const double weight = toise_row_weight(rows->data, i * rows->spacing) / rows->mean_weight;
    const double *shares = toise_row(rows->shares, i);
    double means[2] = {0, 0};
    for (int64_t k = 0; k < classes; k++) {
        means[0] += shares[k] * terms[0][k];
        means[1] += shares[k] * terms[1][k];
    }
    at->value -= weight * log(shares[label] + DBL_MIN);
    for (int a = 0; a < 2; a++) {
        at->gradient[a] += weight * (means[a] - terms[a][label]);
        for (int b = 0; b <= a; b++) {
            for (int64_t k = 0; k < classes; k++) {
                at->hessian[a][b] +=
                    weight * shares[k] * (terms[a][k] - means[a]) * (terms[b][k] - means[b]);
            }
        }
    }
}

static point evaluate(const toise_context *context, const sample *rows, double sharpness,
                      double power)
{
    point at = {.weights = {fmax(sharpness, 0), fmax(power, 0)}};
    for (int a = 0; a < 2; a++) {
        at.gradient[a] = prior_precision[a] * (at.weights[a] - prior_mean[a]);
        at.value += at.gradient[a] * (at.weights[a] - prior_mean[a]) / 2;
        at.hessian[a][a] = prior_precision[a];
    }
    for (int64_t i = 0; i < rows->scores.rows; i++) {
        for (int64_t k = 0; k < rows->scores.columns; k++) {
            toise_row(rows->shares, i)[k] = at.weights[0] * toise_row(rows->scores, i)[k] +
                                            at.weights[1] * toise_row(rows->logs, i)[k];
        }
    }
    toise_soft_max(context, rows->shares);
    for (int64_t i = 0; i < rows->scores.rows; i++) {
        add_row(rows, i, &at);
    }
    return at;
}

/* A weight that is held at 0 stays out of the step. */
static point descend(const toise_context *context, const sample *rows, point from)
{
    for (int a = 0; a < 2; a++) {
        if (from.weights[a] == 0 && from.gradient[a] > 0) {
            from.gradient[a] = from.hessian[1][0] = 0;
        }
    }
    const double mixed = from.hessian[1][0];
    const double determinant = from.hessian[0][0] * from.hessian[1][1] - mixed * mixed;
    const double step[2] = {from.hessian[1][1] * from.gradient[0] - mixed * from.gradient[1],
                            from.hessian[0][0] * from.gradient[1] - mixed * from.gradient[0]};
    for (int halving = 0; halving < MOST_HALVINGS; halving++) {
        const double length = ldexp(1 / determinant, -halving);
        const point next = evaluate(context, rows, from.weights[0] - length * step[0],
                                    from.weights[1] - length * step[1]);
        if (next.value <= from.value) {
            return next;
        }
    }
    return from;
}

static toise_status fit(toise_context *context, toise_matrix scores, const toise_data *data,
                        toise_calibration *fitted)
{
    sample rows = {.scores = scores,
                   .data = data,
                   .mean_weight = toise_total_weight(data) / (double)data->x.rows};
    rows.spacing = 1 + scores.rows * scores.columns / MOST_SCORES;
    rows.scores.rows = (scores.rows + rows.spacing - 1) / rows.spacing;
    rows.scores.stride *= rows.spacing;
    rows.spacing *= data->x.rows / scores.rows;
    TOISE_TRY(toise_scratch_matrix(context, rows.scores.rows, scores.columns, &rows.shares));
    TOISE_TRY(toise_scratch_copy(context, rows.scores, &rows.logs));
    for (int64_t i = 0; i < rows.logs.rows * rows.logs.columns; i++) {
        rows.logs.data[i] = smooth_log(rows.logs.data[i]);
    }
    point at = evaluate(context, &rows, prior_mean[0], prior_mean[1]);
    double before = INFINITY;
    for (int step = 0; step < MOST_STEPS && before - at.value > least_gain; step++) {
        TOISE_TRY(toise_poll(context));
        before = at.value;
        at = descend(context, &rows, at);
    }
    *fitted = (toise_calibration){fmax(at.weights[0], least_sharpness), at.weights[1]};
    return TOISE_OK;
}

toise_status toise_fit_calibration(toise_context *context, toise_matrix scores,
                                   const toise_data *data, toise_calibration *fitted)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, fit(context, scores, data, fitted));
}

void toise_calibrate(const toise_context *context, toise_calibration calibration,
                     toise_matrix scores)
{
    for (int64_t i = 0; i < scores.rows; i++) {
        double *row = toise_row(scores, i);
        for (int64_t k = 0; k < scores.columns; k++) {
            row[k] = calibration.sharpness * row[k] + calibration.power * smooth_log(row[k]);
        }
    }
    toise_soft_max(context, scores);
}

void toise_most_probable(toise_matrix scores, int32_t *labels)
{
    for (int64_t i = 0; i < scores.rows; i++) {
        const double *row = toise_row(scores, i);
        labels[i] = 0;
        for (int32_t k = 1; k < scores.columns; k++) {
            labels[i] = row[k] > row[labels[i]] ? k : labels[i];
        }
    }
}

toise_status toise_predict_most_probable(const void *stage, toise_context *context,
                                         const toise_query *query, int64_t classes,
                                         toise_stage_slot probabilities)
{
    toise_query own = *query;
    if (!own.result.data) {
        TOISE_TRY(toise_scratch_matrix(context, own.x.rows, classes, &own.result));
    }
    TOISE_TRY(probabilities(stage, context, &own));
    toise_most_probable(own.result, query->labels);
    return TOISE_OK;
}
