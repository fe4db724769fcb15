/* For classes the likelihood is that of a mixture. For targets it is Gaussian, with the variance of
 * the blend's residuals. A Dirichlet prior keeps the weights nearly even on little evidence. */
#include "weights.h"

#include <string.h>
#include <toise/kit/copies.h>
#include <toise/kit/statistics.h>
#include <toise/random.h>

/* The prior's strength, in rows, shared among the members. */
static const double prior_rows = 3;
/* A member below this weight is not worth its time and its room in the model. */
static const double least_weight = 0.02;
/* A row that every member misses by so many times the median residual may be a typing error. */
static const double widest_residual = 50;

enum {
    WILD_ONE_IN = 50,
    MOST_ROWS = 50000,
    FEW_ROWS = 5000, /* On more, a few weights cannot overfit. */
    FOLDS = 5,
    MIXTURE_STEPS = 200,
    SWEEPS = 20,
    BISECTIONS = 30,
};

/* The rows that weights are fitted to. */
typedef struct {
    const toise_data *data;
    int64_t count;
    int64_t *rows;
} sample;

/* The weights of the sample's rows, scaled to a mean of 1, in scratch. */
static toise_status weigh_rows(toise_context *context, const sample *used, double **row_weights)
{
    TOISE_SCRATCH(context, *row_weights, used->count);
    for (int64_t i = 0; i < used->count; i++) {
        (*row_weights)[i] = toise_row_weight(used->data, used->rows[i]);
    }
    toise_scale(context, used->count,
                (double)used->count / toise_sum(context, used->count, *row_weights), *row_weights);
    return TOISE_OK;
}

/* `likelihoods` has a row for each member: the probability that it gave each true label. */
static toise_status fit_mixture(toise_context *context, toise_matrix likelihoods,
                                const double *row_weights, double *weights)
{
    const double prior = prior_rows / (double)likelihoods.rows;
    toise_matrix mixed;
    TOISE_TRY(toise_scratch_matrix(context, 1, likelihoods.columns, &mixed));
    for (int step = 0; step < MIXTURE_STEPS; step++) {
        toise_multiply(context, TOISE_AB, toise_view(weights, 1, likelihoods.rows), likelihoods,
                       mixed);
        for (int64_t i = 0; i < mixed.columns; i++) {
            mixed.data[i] = row_weights[i] / mixed.data[i];
        }
        for (int64_t m = 0; m < likelihoods.rows; m++) {
            const double share =
                toise_dot(context, mixed.columns, toise_row(likelihoods, m), mixed.data);
            weights[m] = (weights[m] * share + prior) / ((double)mixed.columns + prior_rows);
        }
    }
    return TOISE_OK;
}

/* Moves weight between two members, to the least of n/2 log(w G w) - prior sum log w. */
static void optimize_pair(const toise_context *context, toise_matrix gram, double rows, int64_t a,
                          int64_t b, double *weights)
{
    const double prior = prior_rows / (double)gram.rows;
    const double both = weights[a] + weights[b];
    double low = 0;
    double high = both;
    for (int step = 0; step < BISECTIONS; step++) {
        weights[a] = (low + high) / 2;
        weights[b] = both - weights[a];
        double error = 1e-300;
        double slope = 0;
        for (int64_t m = 0; m < gram.rows; m++) {
            const double product = toise_dot(context, gram.rows, toise_row(gram, m), weights);
            error += weights[m] * product;
            slope += (m == a) * product - (m == b) * product;
        }
        if (rows * slope / error > prior / weights[a] - prior / weights[b]) {
            high = weights[a];
        } else {
            low = weights[a];
        }
    }
}

/* `residuals` has a row for each member. A wild target that none of them comes halfway to would
 * drown all their differences, so its residuals become 0. */
static toise_status drop_wild_rows(toise_context *context, const sample *used,
                                   const double *row_weights, toise_matrix residuals)
{
    const double *targets = used->data->targets;
    const int64_t count = residuals.columns;
    double *least;
    double *room;
    TOISE_SCRATCH(context, least, count);
    TOISE_SCRATCH(context, room, count);
    for (int64_t i = 0; i < count; i++) {
        least[i] = INFINITY;
        for (int64_t m = 0; m < residuals.rows; m++) {
            least[i] = fmin(least[i], fabs(toise_row(residuals, m)[i]));
        }
        room[i] = targets[used->rows[i]];
    }
    const double center = toise_median(count, room);
    const double bound =
        widest_residual * toise_median(count, memcpy(room, least, (size_t)count * sizeof *room));
    double wild_weight = 0;
    for (int64_t i = 0; i < count; i++) {
        room[i] = fmax(bound, fabs(targets[used->rows[i]] - center) / 2);
        wild_weight += least[i] > room[i] ? row_weights[i] : 0;
    }
    /* If they are common, as where most targets are exactly 0, they are what is to be learned. */
    for (int64_t i = 0; wild_weight * WILD_ONE_IN <= (double)count && i < count; i++) {
        if (least[i] > room[i]) {
            toise_fill(toise_columns(residuals, i, 1), 0);
        }
    }
    return TOISE_OK;
}

/* Multiplies each residual by the root of its row's weight. Then divides by the largest, so that
 * their squares neither overflow nor vanish. */
static void normalize(toise_matrix residuals, const double *row_weights)
{
    double largest = 1e-300;
    for (int64_t i = 0; i < residuals.rows * residuals.columns; i++) {
        residuals.data[i] *= sqrt(row_weights[i % residuals.columns]);
        largest = fmax(largest, fabs(residuals.data[i]));
    }
    for (int64_t i = 0; i < residuals.rows * residuals.columns; i++) {
        residuals.data[i] /= largest;
    }
}

static toise_status fit_least_squares(toise_context *context, toise_matrix residuals,
                                      const double *row_weights, double *weights)
{
    toise_matrix gram;
    normalize(residuals, row_weights);
    TOISE_TRY(toise_scratch_matrix(context, residuals.rows, residuals.rows, &gram));
    toise_gram(context, TOISE_ABT, residuals, gram);
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (int64_t a = 0; a < gram.rows; a++) {
            for (int64_t b = 0; b < a; b++) {
                optimize_pair(context, gram, (double)residuals.columns, a, b, weights);
            }
            TOISE_TRY(toise_poll(context));
        }
    }
    return TOISE_OK;
}

/* A member's residuals, or the probabilities of the true labels. */
static void gather_evidence(const sample *used, const member *self, double *evidence)
{
    const double *targets = used->data->targets;
    for (int64_t i = 0; i < used->count; i++) {
        const int64_t row = used->rows[i];
        const double *predicted = toise_row(self->left_out, row);
        evidence[i] =
            targets ? *predicted - targets[row] : predicted[used->data->labels[row]] + 1e-9;
    }
}

static toise_status weigh(toise_context *context, const sample *used, int64_t count,
                          const member *members, double *weights, double *losses)
{
    const bool targets = used->data->targets != NULL;
    toise_matrix evidence;
    double *shares;
    double *row_weights;
    TOISE_TRY(weigh_rows(context, used, &row_weights));
    TOISE_TRY(toise_scratch_matrix(context, count, used->count, &evidence));
    TOISE_SCRATCH(context, shares, count);
    evidence.rows = 0;
    for (int64_t m = 0; m < count; m++) {
        if (members[m].status == TOISE_OK) {
            gather_evidence(used, &members[m], toise_row(evidence, evidence.rows++));
        }
    }
    toise_fill(toise_view(shares, 1, count), 1 / (double)evidence.rows);
    if (targets) {
        TOISE_TRY(drop_wild_rows(context, used, row_weights, evidence));
    }
    TOISE_TRY((targets ? fit_least_squares : fit_mixture)(context, evidence, row_weights, shares));
    const double least = fmin(least_weight, 0.5 / (double)count);
    for (int64_t m = 0, fitted = 0; m < count; m++) {
        weights[m] = 0;
        losses[m] = INFINITY;
        if (members[m].status == TOISE_OK) {
            double *own = toise_row(evidence, fitted);
            if (!targets) {
                toise_log(context, evidence.columns, own);
            }
            losses[m] = targets ? toise_dot(context, evidence.columns, own, own)
                                : -toise_dot(context, evidence.columns, row_weights, own);
            weights[m] = shares[fitted] >= least ? shares[fitted] : 0;
            fitted++;
        }
    }
    toise_scale(context, count, 1 / toise_sum(context, count, weights), weights);
    return TOISE_OK;
}

toise_status weigh_members(toise_context *context, const toise_data *data, int64_t count,
                           const member *members, double *weights, double *losses)
{
    sample used = {.data = data, .count = data->x.rows < MOST_ROWS ? data->x.rows : MOST_ROWS};
    TOISE_SCRATCH(context, used.rows, used.count);
    for (int64_t i = 0; i < used.count; i++) {
        used.rows[i] = i * data->x.rows / used.count;
    }
    return weigh(context, &used, count, members, weights, losses);
}

static void blend_row(const toise_context *context, int64_t count, const member *members,
                      const double *weights, int64_t row, toise_matrix blended)
{
    for (int64_t m = 0; m < count; m++) {
        if (members[m].status == TOISE_OK) {
            toise_add_scaled(context, blended.columns, weights[m],
                             toise_row(members[m].left_out, row), toise_row(blended, row));
        }
    }
}

/* By a hash, so that no pattern in the order of the rows puts a class in one fold. */
static int64_t fold_of(const toise_copies *copies, int64_t row)
{
    return (int64_t)(toise_mix(0, (uint64_t)copies->set[row]) % FOLDS);
}

static toise_status blend_fold(toise_context *context, const toise_data *data, int64_t count,
                               const member *members, const toise_copies *copies, int64_t fold,
                               toise_matrix blended)
{
    sample others = {.data = data};
    double *weights;
    double *losses;
    TOISE_SCRATCH(context, others.rows, data->x.rows);
    TOISE_SCRATCH(context, weights, count);
    TOISE_SCRATCH(context, losses, count);
    for (int64_t i = 0; i < data->x.rows; i++) {
        if (fold_of(copies, i) != fold) {
            others.rows[others.count++] = i;
        }
    }
    TOISE_TRY(weigh(context, &others, count, members, weights, losses));
    for (int64_t i = 0; i < data->x.rows; i++) {
        if (fold_of(copies, i) == fold) {
            blend_row(context, count, members, weights, i, blended);
        }
    }
    return TOISE_OK;
}

toise_status blend_left_out(toise_context *context, const toise_data *data, int64_t count,
                            const member *members, const double *weights, toise_matrix blended)
{
    toise_copies copies = {.count = data->x.rows};
    if (data->x.rows <= MOST_ROWS) {
        TOISE_TRY(toise_find_copies(context, data, &copies));
    }
    if (copies.count > FEW_ROWS || copies.count < FOLDS) {
        for (int64_t i = 0; i < data->x.rows; i++) {
            blend_row(context, count, members, weights, i, blended);
        }
        return TOISE_OK;
    }
    for (int64_t fold = 0; fold < FOLDS; fold++) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark,
                               blend_fold(context, data, count, members, &copies, fold, blended)));
    }
    return TOISE_OK;
}
