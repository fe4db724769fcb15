#include "product.h"

#include <toise/parallel.h>
#include <toise/spans.h>

toise_status product_open(toise_context *context, const toise_problem *problem, product *space)
{
    *space = (product){.problem = problem, .orthonormal = true, .flat = true};
    TOISE_SCRATCH(context, space->blocks, problem->block_count);
    for (int64_t i = 0; i < problem->block_count; i++) {
        const toise_space *block = &problem->blocks[i];
        const double weight = problem->weights ? problem->weights[i] : 1;
        if (!(weight > 0 && isfinite(weight))) {
            return TOISE_FAIL(context, TOISE_INVALID,
                              "a block's weight is %g, but must be finite and above 0", weight);
        }
        space->blocks[i] =
            (product_block){block, space->point_size, space->tangent_size, 1 / sqrt(weight)};
        space->point_size += block->point_size;
        space->tangent_size += block->tangent_size;
        space->work += 8 * (double)block->point_size * (double)block->columns;

        const toise_manifold *slots = (const toise_manifold *)toise_part_plugin(block->manifold);
        space->orthonormal = space->orthonormal && !slots->inner && !slots->transport;
        space->flat = space->flat && toise_part_is(block->manifold, TOISE_UNCONSTRAINED);
        space->serial = space->serial || toise_part_is(block->manifold, TOISE_SERIAL);
    }
    return TOISE_OK;
}

static void scale_blocks(const toise_context *context, const product *space, double *tangent)
{
    for (int64_t i = 0; space->problem->weights && i < space->problem->block_count; i++) {
        const product_block *block = &space->blocks[i];
        if (block->scale != 1) {
            toise_scale(context, block->space->tangent_size, block->scale,
                        tangent + block->tangent);
        }
    }
}

/* A long array is summed in pieces of this length, so that the count of threads changes no bit. */
enum { PIECE = 4096 };

typedef struct {
    const double *entries;
    int64_t count;
    double *sums; /* One for each piece. */
} squares_job;

/* Sums the pieces that begin in the span. */
static void sum_squares(const void *state, const toise_context *context, int64_t first, int64_t end)
{
    const squares_job *job = state;
    for (int64_t piece = (first + PIECE - 1) / PIECE; piece * PIECE < end; piece++) {
        const double *entries = job->entries + piece * PIECE;
        const int64_t rest = job->count - piece * PIECE;
        job->sums[piece] = toise_dot(context, rest < PIECE ? rest : PIECE, entries, entries);
    }
}

/* The threads share each block as they do in every other pass, so it stays in their caches. */
static toise_status gradient_norm2(toise_context *context, const product *space, const iterate *at,
                                   double *norm2)
{
    if (!space->orthonormal || space->tangent_size <= PIECE) {
        return product_inner(context, space, at->point, at->gradient, at->gradient, norm2);
    }
    *norm2 = 0;
    for (int64_t i = 0; i < space->problem->block_count; i++) {
        const product_block *block = &space->blocks[i];
        squares_job job = {at->gradient + block->tangent, block->space->tangent_size, NULL};
        const int64_t pieces = (job.count + PIECE - 1) / PIECE;
        TOISE_SCRATCH(context, job.sums, pieces);
        toise_run_spans(context, job.count, sum_squares, &job);
        *norm2 += toise_sum(context, pieces, job.sums);
    }
    return TOISE_OK;
}

toise_status product_evaluate(toise_context *context, const product *space, iterate *at)
{
    const toise_problem *problem = space->problem;
    TOISE_TRY(toise_poll(context));
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(
        context, mark,
        problem->evaluate(problem->state, context, at->point, &at->cost, at->gradient)));
    if (!isfinite(at->cost)) {
        return TOISE_FAIL(context, TOISE_DOMAIN, "the cost is not finite (%s)",
                          isnan(at->cost) ? "NaN" : "infinite");
    }
    double norm2 = 0;
    TOISE_TRY(toise_rewind(context, mark, gradient_norm2(context, space, at, &norm2)));
    at->gradient_norm = sqrt(norm2);
    if (!isfinite(at->gradient_norm)) {
        return TOISE_FAIL(context, TOISE_DOMAIN, "the gradient is not finite (%s)",
                          isnan(at->gradient_norm) ? "NaN" : "infinite");
    }
    scale_blocks(context, space, at->gradient);
    return TOISE_OK;
}

toise_status product_hessian(toise_context *context, const product *space, const double *point,
                             const double *tangent, double *result)
{
    toise_matrix plain;
    TOISE_TRY(toise_scratch_copy(context, toise_view(tangent, 1, space->tangent_size), &plain));
    scale_blocks(context, space, plain.data);
    TOISE_TRY(space->problem->hessian(space->problem->state, context, point, plain.data, result));
    scale_blocks(context, space, result);
    return TOISE_OK;
}

typedef struct {
    const product *space;
    const double *point;
    const double *tangent;
    double step;
    double *result;
} retraction;

static toise_status retract_block(void *state, toise_context *context, int64_t index)
{
    const retraction *job = state;
    const product_block *block = &job->space->blocks[index];
    return toise_space_retract(context, block->space, job->point + block->point,
                               job->tangent + block->tangent, job->step * block->scale,
                               job->result + block->point);
}

toise_status product_retract(toise_context *context, const product *space, const double *point,
                             const double *tangent, double step, double *result)
{
    retraction job = {space, point, tangent, step, result};
    /* Such blocks may be of very different sizes, so the threads share each in turn. */
    if (space->flat && space->problem->block_count > 1) {
        for (int64_t i = 0; i < space->problem->block_count; i++) {
            TOISE_TRY(retract_block(&job, context, i));
        }
        return TOISE_OK;
    }
    const toise_loop loop = {.size = sizeof loop,
                             .count = space->problem->block_count,
                             .work = space->work,
                             .state = &job,
                             .task = retract_block,
                             .serial = space->serial};
    return toise_run_loop(context, &loop);
}

toise_status product_inner(toise_context *context, const product *space, const double *point,
                           const double *a, const double *b, double *inner)
{
    if (space->orthonormal) {
        *inner = toise_dot(context, space->tangent_size, a, b);
        return TOISE_OK;
    }
    *inner = 0;
    for (int64_t i = 0; i < space->problem->block_count; i++) {
        const product_block *block = &space->blocks[i];
        double term = 0;
        TOISE_TRY(toise_space_inner(context, block->space, point + block->point, a + block->tangent,
                                    b + block->tangent, &term));
        *inner += term;
    }
    return TOISE_OK;
}

toise_status product_transport(toise_context *context, const product *space, const double *from,
                               const double *to, double *tangent)
{
    for (int64_t i = 0; !space->orthonormal && i < space->problem->block_count; i++) {
        const product_block *block = &space->blocks[i];
        TOISE_TRY(toise_space_transport(context, block->space, from + block->point,
                                        to + block->point, tangent + block->tangent));
    }
    return TOISE_OK;
}

double product_largest_entry(const product *space, const double *tangent)
{
    double largest = 0;
    for (int64_t i = 0; i < space->problem->block_count; i++) {
        const product_block *block = &space->blocks[i];
        for (int64_t j = 0; j < block->space->tangent_size; j++) {
            const double entry = fabs(tangent[block->tangent + j]) * block->scale;
            largest = entry > largest ? entry : largest;
        }
    }
    return largest;
}
