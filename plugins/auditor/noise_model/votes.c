/* What a row's neighbours say of its class. A vote counts them by nearness. A kernel regression on
 * their labels also discounts neighbours that repeat each other, or that lie behind nearer ones. */
#include "steps.h"

#include <toise/learner.h>

enum { BLOCK_ROWS = 128, MOST_CACHED_ROWS = 20000 };

static const double ridge = 0.2;       /* The kernel's diagonal is 1. */
static const double least_vote = 0.02; /* Added to every class's share before its logarithm. */
/* It brings the regression to about the range of the vote's logarithm. */
static const double regression_scale = 4;

typedef struct {
    const audit_evidence *evidence;
    const toise_neighbor_lists *neighbors;
    float *votes;
    float *regression;
} voting;

/* From the inner products of the neighbours' offsets from the row. The weight falls by e^3 from the
 * nearest to the farthest. */
static void vote_weights(toise_context *context, toise_matrix products, double *weights)
{
    const int64_t count = products.rows;
    const double nearest = products.data[0];
    const double range = toise_row(products, count - 1)[count - 1] - nearest;
    for (int64_t j = 0; j < count; j++) {
        const double excess = toise_row(products, j)[j] - nearest;
        weights[j] = range > 0 ? -3 * toise_clamp(excess / range, 0, 1) : 0;
    }
    toise_exp(context, count, weights);
    toise_scale(context, count, 1 / toise_sum(context, count, weights), weights);
}

/* (K + ridge I)^-1 k, for the Laplacian kernel at the neighbours' own scale. `kernel` has one row
 * more than `products`; its last row is k, and then the weights. */
static toise_status regression_weights(toise_context *context, toise_matrix products,
                                       toise_matrix kernel)
{
    const int64_t count = products.rows;
    const double trace = toise_trace(products);
    const double unit = isnormal(trace) ? (double)count / trace / 2 : 0;
    double *weights = toise_row(kernel, count);
    for (int64_t j = 0; j < count; j++) {
        weights[j] = unit * toise_row(products, j)[j];
    }
    for (int64_t i = 0; i < count; i++) {
        for (int64_t j = 0; j < count; j++) {
            const double distance2 = weights[i] + weights[j] - 2 * unit * toise_row(products, i)[j];
            toise_row(kernel, i)[j] = distance2 > 0 ? distance2 : 0;
        }
    }
    const int64_t entries = (count + 1) * count;
    toise_sqrt(context, entries, kernel.data);
    toise_scale(context, entries, -1, kernel.data);
    toise_exp(context, entries, kernel.data);
    const toise_matrix square = toise_rows(kernel, 0, count);
    toise_add_diagonal(square, ridge);
    TOISE_TRY(toise_cholesky(context, square));
    toise_solve_cholesky(context, square, toise_view(weights, count, 1));
    return TOISE_OK;
}

static toise_status judge_row(toise_context *context, const voting *job, int64_t row, double *room)
{
    const audit_evidence *evidence = job->evidence;
    const toise_matrix x = job->neighbors->x;
    int64_t count = 0;
    const int32_t *neighbors = toise_listed_neighbors(job->neighbors, row, &count);
    if (count == 0) {
        return TOISE_OK;
    }
    double product_room[TOISE_LISTED_NEIGHBORS * TOISE_LISTED_NEIGHBORS];
    double kernel_room[(TOISE_LISTED_NEIGHBORS + 1) * TOISE_LISTED_NEIGHBORS];
    double weights[TOISE_LISTED_NEIGHBORS];
    const toise_matrix offsets = toise_view(room, count, x.columns);
    const toise_matrix products = toise_view(product_room, count, count);
    const toise_matrix kernel = toise_view(kernel_room, count + 1, count);
    for (int64_t j = 0; j < count; j++) {
        toise_subtract_row(toise_rows(x, neighbors[j], 1), toise_row(x, row),
                           toise_rows(offsets, j, 1));
    }
    toise_multiply(context, TOISE_ABT, offsets, offsets, products);
    vote_weights(context, products, weights);
    TOISE_TRY(regression_weights(context, products, kernel));

    int32_t labels[TOISE_LISTED_NEIGHBORS];
    for (int64_t j = 0; j < count; j++) {
        labels[j] = evidence->data->labels[neighbors[j]];
    }
    for (int64_t at = row * evidence->width; at < (row + 1) * evidence->width; at++) {
        double share = least_vote;
        double fitted = 0;
        for (int64_t j = 0; j < count; j++) {
            if (labels[j] == evidence->classes[at]) {
                share += weights[j];
                fitted += toise_row(kernel, count)[j];
            }
        }
        job->votes[at] = logf((float)share);
        job->regression[at] = (float)(regression_scale * fitted);
    }
    return TOISE_OK;
}

static toise_status judge_block(void *state, toise_context *context, int64_t block)
{
    const voting *job = state;
    const toise_matrix rows = toise_rows(job->neighbors->x, block * BLOCK_ROWS, BLOCK_ROWS);
    double *room = NULL;
    TOISE_SCRATCH(context, room, TOISE_LISTED_NEIGHBORS * rows.columns);
    /* Classmates share neighbours, which then stay in the cache. Among many rows they do not. */
    const bool many = job->neighbors->x.rows > MOST_CACHED_ROWS;
    const int64_t *order =
        (many ? job->neighbors->by_cell : job->evidence->data->class_rows) + block * BLOCK_ROWS;
    for (int64_t i = 0; i < rows.rows; i++) {
        TOISE_TRY(judge_row(context, job, order[i], room));
    }
    return toise_poll(context);
}

toise_status audit_votes(toise_context *context, const audit_evidence *evidence,
                         const toise_neighbor_lists *neighbors, float *votes, float *regression)
{
    voting job = {evidence, neighbors, votes, regression};
    const toise_matrix x = neighbors->x;
    const double work = (double)x.rows * TOISE_LISTED_NEIGHBORS * TOISE_LISTED_NEIGHBORS *
                        (2 * (double)x.columns + 100);
    return toise_parallel(context, (x.rows + BLOCK_ROWS - 1) / BLOCK_ROWS, work, judge_block, &job);
}
