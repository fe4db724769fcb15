/* For classes the likelihood is that of the pooled probabilities. For targets it is Gaussian, with
 * the variance of the blend's residuals. A Gamma prior on each weight keeps the weights nearly
 * even, and their sum near 1, on little evidence. That sum is the sharpness.
 *
 * Both likelihoods take each row for one independent piece of evidence. Where the rows are worth
 * fewer, the prior is stronger by that factor. */
#include "weights.h"

#include "pooling.h"

#include <float.h>
#include <string.h>
#include <toise/kit/copies.h>
#include <toise/kit/embedding.h>
#include <toise/kit/statistics.h>
#include <toise/random.h>

/* The prior's strength, in rows, shared among the members. */
static const double prior_rows = 4;
/* Errors that are close in time are alike, so rows with times count as at most so many. */
static const double most_timed_rows = 100;
/* However few rows have the large errors, the rows count as at least so many. */
static const double fewest_effective_rows = 25;
/* A member below this weight is not worth its time and its room in the model. */
static const double least_weight = 0.02;
/* A row that every member misses by so many times the median residual may be a typing error. */
static const double widest_residual = 50;

enum {
    WILD_ONE_IN = 50,
    MOST_ROWS = 30000,
    MOST_PREDICTIONS = 300 * 1000, /* With many classes fewer rows are used, down to FEW_ROWS. */
    FEW_ROWS = 3000,               /* On more, a few weights cannot overfit. */
    FOLDS = 5,
};

/* The rows that weights are fitted to. */
typedef struct {
    const toise_data *data;
    int64_t count;
    int64_t *rows;
    double *weights; /* Scaled to a mean of 1. */
} sample;

/* The likelihood of the weights of the members that have not failed. */
typedef struct {
    const sample *used;
    /* A row for each member: its residuals, or the logarithms of all its probabilities. */
    toise_matrix evidence;
    toise_matrix gram; /* For targets: of the residuals. */
    double prior;      /* Its strength, in rows. */
} likelihood;

static toise_status weigh_rows(toise_context *context, sample *used)
{
    TOISE_SCRATCH(context, used->weights, used->count);
    for (int64_t i = 0; i < used->count; i++) {
        used->weights[i] = toise_row_weight(used->data, used->rows[i]);
    }
    toise_scale(context, used->count,
                (double)used->count / toise_sum(context, used->count, used->weights),
                used->weights);
    return TOISE_OK;
}

/* `residuals` has a row for each member. A wild target that none of them comes halfway to would
 * drown all their differences, so its residuals become 0. */
static toise_status drop_wild_rows(toise_context *context, const sample *used,
                                   toise_matrix residuals)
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
        wild_weight += least[i] > room[i] ? used->weights[i] : 0;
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

static toise_status gather_evidence(toise_context *context, const ensemble *all, likelihood *self)
{
    const sample *used = self->used;
    const double *targets = used->data->targets;
    const int64_t columns = all->members->left_out.columns;
    TOISE_TRY(toise_scratch_matrix(context, all->count, used->count * columns, &self->evidence));
    self->evidence.rows = 0;
    for (int64_t m = 0; m < all->count; m++) {
        if (all->members[m].status != TOISE_OK) {
            continue;
        }
        const toise_matrix own =
            toise_view(toise_row(self->evidence, self->evidence.rows++), used->count, columns);
        toise_gather(all->members[m].left_out, used->rows, own);
        for (int64_t i = 0; targets && i < used->count; i++) {
            own.data[i] -= targets[used->rows[i]];
        }
        if (!targets) {
            take_logarithms(context, own);
        }
    }
    if (targets) {
        TOISE_TRY(drop_wild_rows(context, used, self->evidence));
        normalize(self->evidence, used->weights);
        TOISE_TRY(
            toise_scratch_matrix(context, self->evidence.rows, self->evidence.rows, &self->gram));
        toise_gram(context, TOISE_ABT, self->evidence, self->gram);
    }
    return TOISE_OK;
}

static toise_status loss_of_classes(toise_context *context, const likelihood *self,
                                    const double *weights, double *loss, double *gradient)
{
    const sample *used = self->used;
    const int64_t cells = self->evidence.columns;
    toise_matrix pooled;
    double *own = NULL;
    TOISE_TRY(toise_scratch_matrix(context, used->count, cells / used->count, &pooled));
    TOISE_SCRATCH(context, own, used->count);
    toise_fill(pooled, 0);
    for (int64_t m = 0; m < self->evidence.rows; m++) {
        toise_add_scaled(context, cells, weights[m], toise_row(self->evidence, m), pooled.data);
    }
    toise_soft_max(context, pooled);
    for (int64_t i = 0; i < used->count; i++) {
        double *row = toise_row(pooled, i);
        const int32_t label = used->data->labels[used->rows[i]];
        own[i] = row[label] + DBL_MIN;
        row[label] -= 1;
        for (int64_t k = 0; k < pooled.columns; k++) {
            row[k] *= used->weights[i];
        }
    }
    toise_log(context, used->count, own);
    *loss = -toise_dot(context, used->count, used->weights, own);
    for (int64_t m = 0; m < self->evidence.rows; m++) {
        gradient[m] = toise_dot(context, cells, toise_row(self->evidence, m), pooled.data);
    }
    return TOISE_OK;
}

/* n/2 log(w G w), for the weights divided by their sum. */
static double loss_of_targets(const toise_context *context, const likelihood *self,
                              const double *weights, double *gradient)
{
    const int64_t count = self->gram.rows;
    const double rows = (double)self->used->count;
    const double total = toise_sum(context, count, weights);
    for (int64_t m = 0; m < count; m++) {
        /* The ridge keeps the loss finite where a member makes no error. */
        gradient[m] =
            toise_dot(context, count, toise_row(self->gram, m), weights) + DBL_EPSILON * weights[m];
    }
    const double error = toise_dot(context, count, weights, gradient);
    for (int64_t m = 0; m < count; m++) {
        gradient[m] = rows * (gradient[m] / error - 1 / total);
    }
    return rows * (log(error) / 2 - log(total));
}

/* The point is the logarithms of the weights. */
static toise_status evaluate(void *state, toise_context *context, const double *point, double *cost,
                             double *gradient)
{
    const likelihood *self = state;
    const int64_t count = self->evidence.rows;
    toise_matrix weights;
    TOISE_TRY(toise_scratch_copy(context, toise_view(point, 1, count), &weights));
    toise_exp(context, count, weights.data);
    if (self->used->data->targets) {
        *cost = loss_of_targets(context, self, weights.data, gradient);
    } else {
        TOISE_TRY(loss_of_classes(context, self, weights.data, cost, gradient));
    }
    const double prior = self->prior;
    for (int64_t m = 0; m < count; m++) {
        *cost += prior * (weights.data[m] - point[m] / (double)count);
        gradient[m] = weights.data[m] * (gradient[m] + prior) - prior / (double)count;
    }
    return TOISE_OK;
}

/* If the members differ most on the few rows where all err most, as on a long tail of prices, those
 * rows alone decide the weights. This is the variance of the likelihood's slope over what Gaussian
 * residuals would give, as in the sandwich estimate (White, 1982). It is NaN if none differ. */
static double overdispersion(toise_matrix residuals)
{
    double errors = 0;
    double spreads = 0;
    double products = 0;
    for (int64_t i = 0; i < residuals.columns; i++) {
        double mean = 0;
        double spread = 0;
        for (int64_t m = 0; m < residuals.rows; m++) {
            mean += toise_row(residuals, m)[i] / (double)residuals.rows;
        }
        for (int64_t m = 0; m < residuals.rows; m++) {
            spread += pow(toise_row(residuals, m)[i] - mean, 2);
        }
        errors += mean * mean;
        spreads += spread;
        products += mean * mean * spread;
    }
    return (double)residuals.columns * products / (errors * spreads);
}

/* How many rows are worth one independent row: 1 or more. */
static double rows_worth_one(const likelihood *self)
{
    const toise_data *data = self->used->data;
    const double rows = (double)self->used->count;
    const double by_time = data->times ? rows / most_timed_rows : 1;
    const double by_tails = data->targets ? fmax(1, overdispersion(self->evidence)) : 1;
    return fmax(1, fmax(by_time, fmin(by_tails, rows / fewest_effective_rows)));
}

static toise_status maximize(toise_context *context, likelihood *self, toise_matrix weights)
{
    toise_part *optimizer = NULL;
    const toise_problem problem = {
        .size = sizeof problem, .state = self, .evaluate = evaluate, .rounded = true};
    TOISE_HOLD(context, optimizer,
               toise_part_parse(context, "optimizer.lbfgs{ tolerance = 1e-4, max_iterations = 50 }",
                                &optimizer));
    toise_fill(weights, -log((double)weights.columns));
    TOISE_TRY(toise_minimize_freely(context, optimizer, &problem, weights, NULL));
    toise_exp(context, weights.columns, weights.data);
    return TOISE_OK;
}

static double own_loss(const likelihood *self, int64_t position)
{
    const sample *used = self->used;
    if (used->data->targets) {
        return toise_row(self->gram, position)[position];
    }
    const int64_t classes = self->evidence.columns / used->count;
    const double *logs = toise_row(self->evidence, position);
    double loss = 0;
    for (int64_t i = 0; i < used->count; i++) {
        loss -= used->weights[i] * logs[i * classes + used->data->labels[used->rows[i]]];
    }
    return loss;
}

static toise_status weigh(toise_context *context, sample *used, const ensemble *all,
                          weighting *found)
{
    const int64_t count = all->count;
    likelihood problem = {.used = used};
    toise_matrix fitted;
    TOISE_SCRATCH(context, found->weights, count);
    TOISE_SCRATCH(context, found->losses, count);
    TOISE_TRY(weigh_rows(context, used));
    TOISE_TRY(gather_evidence(context, all, &problem));
    problem.prior = prior_rows * rows_worth_one(&problem);
    TOISE_TRY(toise_scratch_matrix(context, 1, problem.evidence.rows, &fitted));
    TOISE_TRY(maximize(context, &problem, fitted));
    found->sharpness = toise_sum(context, fitted.columns, fitted.data);
    const double least = found->sharpness * fmin(least_weight, 0.5 / (double)count);
    for (int64_t m = 0, next = 0; m < count; m++) {
        found->losses[m] = INFINITY;
        if (all->members[m].status == TOISE_OK) {
            found->losses[m] = own_loss(&problem, next);
            found->weights[m] = fitted.data[next] >= least ? fitted.data[next] : 0;
            next++;
        }
    }
    toise_scale(context, count, 1 / toise_sum(context, count, found->weights), found->weights);
    return TOISE_OK;
}

toise_status weigh_members(toise_context *context, const ensemble *all, weighting *found)
{
    const toise_data *data = all->plan->judged;
    const double affordable =
        toise_clamp(MOST_PREDICTIONS / (double)all->members->left_out.columns, FEW_ROWS, MOST_ROWS);
    sample used = {.data = data, .count = (int64_t)fmin((double)data->x.rows, affordable)};
    TOISE_SCRATCH(context, used.rows, used.count);
    for (int64_t i = 0; i < used.count; i++) {
        used.rows[i] = i * data->x.rows / used.count;
    }
    return weigh(context, &used, all, found);
}

static toise_status blend_rows(toise_context *context, const sample *used, const ensemble *all,
                               const weighting *found, toise_matrix blended)
{
    toise_matrix own;
    toise_matrix mean;
    TOISE_TRY(toise_scratch_matrix(context, used->count, blended.columns, &own));
    TOISE_TRY(toise_scratch_matrix(context, used->count, blended.columns, &mean));
    toise_fill(mean, 0);
    for (int64_t m = 0; m < all->count; m++) {
        if (found->weights[m] > 0) {
            toise_gather(all->members[m].left_out, used->rows, own);
            if (used->data->labels) {
                take_logarithms(context, own);
            }
            toise_add_scaled(context, own.rows * own.columns, found->weights[m], own.data,
                             mean.data);
        }
    }
    if (used->data->labels) {
        sharpen(context, found->sharpness, mean);
    }
    for (int64_t i = 0; i < used->count; i++) {
        toise_copy(toise_rows(mean, i, 1), toise_rows(blended, used->rows[i], 1));
    }
    return TOISE_OK;
}

/* By a hash, so that no pattern in the order of the rows puts a class in one fold. */
static int64_t fold_of(const toise_copies *copies, int64_t row)
{
    return (int64_t)(toise_mix(0, (uint64_t)copies->set[row]) % FOLDS);
}

static toise_status blend_fold(toise_context *context, const ensemble *all,
                               const toise_copies *copies, int64_t fold, toise_matrix blended)
{
    const toise_data *data = all->plan->judged;
    sample inside = {.data = data};
    sample others = {.data = data};
    weighting found;
    TOISE_SCRATCH(context, inside.rows, data->x.rows);
    TOISE_SCRATCH(context, others.rows, data->x.rows);
    for (int64_t i = 0; i < data->x.rows; i++) {
        sample *side = fold_of(copies, i) == fold ? &inside : &others;
        side->rows[side->count++] = i;
    }
    TOISE_TRY(weigh(context, &others, all, &found));
    return blend_rows(context, &inside, all, &found, blended);
}

toise_status blend_left_out(toise_context *context, const ensemble *all, const weighting *found,
                            toise_matrix blended)
{
    const toise_data *data = all->plan->judged;
    toise_copies copies = {.count = data->x.rows};
    if (data->x.rows <= MOST_ROWS) {
        TOISE_TRY(toise_find_copies(context, data, &copies));
    }
    if (copies.count > FEW_ROWS || copies.count < FOLDS) {
        sample whole = {.data = data, .count = data->x.rows};
        TOISE_TRY(toise_scratch_range(context, whole.count, &whole.rows));
        return blend_rows(context, &whole, all, found, blended);
    }
    for (int64_t fold = 0; fold < FOLDS; fold++) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, blend_fold(context, all, &copies, fold, blended)));
    }
    return TOISE_OK;
}
