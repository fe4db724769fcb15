#include "trainer/parameters.h"

#include <string.h>
#include <toise/floats.h>
#include <toise/kit/points.h>
#include <toise/policy.h>
#include <toise/spans.h>

toise_status flat_space(toise_context *context, int64_t rows, int64_t columns, toise_space *space)
{
    const toise_part *flat = NULL;
    TOISE_TRY(toise_default_part(context, TOISE_DEFAULT_FLAT_MANIFOLD, NULL, &flat));
    return toise_space_of(context, flat, rows, columns, space);
}

static toise_status space_of(toise_context *context, const toise_parameter_block *block,
                             toise_space *space)
{
    const toise_matrix shape = block->matrix;
    return block->manifold
               ? toise_space_of(context, block->manifold, shape.rows, shape.columns, space)
               : flat_space(context, shape.rows, shape.columns, space);
}

/* Whether the matrix, times a factor, is a point of the space. */
static toise_status holds_multiple(toise_context *context, const toise_space *space,
                                   toise_matrix matrix, double factor, bool *holds)
{
    toise_matrix multiple;
    double *point = NULL;
    TOISE_TRY(toise_scratch_copy(context, matrix, &multiple));
    TOISE_SCRATCH(context, point, space->point_size);
    toise_scale(context, matrix.rows * matrix.columns, factor, multiple.data);
    const toise_status status = toise_space_point(context, space, multiple.data, point);
    *holds = status == TOISE_OK;
    return status == TOISE_DOMAIN ? TOISE_OK : status;
}

/* At the rim of a ball, such as Poincare's, steps are too short to learn anything. A matrix is
 * there if it can shrink but not grow, and it then starts halfway to the centre. */
static toise_status leave_rim(toise_context *context, const toise_space *space, toise_matrix matrix)
{
    static const double growth = 1.01;
    static const double shrinkage = 0.5;
    bool can_grow = false;
    bool can_shrink = false;
    TOISE_TRY(holds_multiple(context, space, matrix, growth, &can_grow));
    if (!can_grow) {
        TOISE_TRY(holds_multiple(context, space, matrix, shrinkage, &can_shrink));
    }
    if (can_shrink) {
        toise_scale(context, matrix.rows * matrix.columns, shrinkage, matrix.data);
    }
    return TOISE_OK;
}

static toise_status project(toise_context *context, const toise_parameter_block *block)
{
    toise_space space;
    double *point = NULL;
    TOISE_TRY(space_of(context, block, &space));
    TOISE_SCRATCH(context, point, space.point_size);
    TOISE_TRY(toise_space_project(context, &space, block->matrix, point));
    TOISE_TRY(toise_space_matrix(context, &space, point, block->matrix.data));
    if (toise_part_is(block->manifold, TOISE_UNCONSTRAINED) ||
        toise_part_is(block->manifold, TOISE_POSITIVE_DEFINITE)) {
        return TOISE_OK;
    }
    return leave_rim(context, &space, block->matrix);
}

toise_status prepare_blocks(toise_context *context, const toise_pass *pass, bool in_floats)
{
    for (int64_t b = 0; b < pass->block_count; b++) {
        toise_parameter_block *block = pass->blocks[b];
        const toise_matrix shape = block->matrix;
        if (block->manifold) {
            const toise_mark mark = toise_scratch_mark(context);
            TOISE_TRY(toise_rewind(context, mark, project(context, block)));
        }
        if (block->manifold && block->rate > 0) {
            TOISE_TRY(
                toise_scratch_matrix(context, shape.rows, shape.columns, &block->matrix_gradient));
        }
        if (in_floats) {
            TOISE_TRY(toise_scratch_floats(context, shape.rows, shape.columns, &block->value));
            toise_to_floats(context, block->matrix, block->value);
        }
        if (in_floats && block->rate > 0) {
            TOISE_TRY(toise_scratch_floats(context, shape.rows, shape.columns, &block->gradient));
        }
    }
    return TOISE_OK;
}

static toise_status add_learned(toise_context *context, parameters *self,
                                toise_parameter_block *block)
{
    toise_space *space = &self->spaces[self->count];
    learned_block *learned = &self->learned[self->count];
    *learned = (learned_block){.block = block,
                               .home = block->matrix,
                               .point = self->own_point,
                               .tangent = self->own_tangent};
    TOISE_TRY(space_of(context, block, space));
    if (self->pull > 0) {
        TOISE_TRY(toise_scratch_copy(context, block->matrix, &learned->start));
    }
    self->weights[self->count] = 1 / (block->rate * block->rate);
    self->isotropic[self->count++] = block->isotropic;
    self->own_point += space->point_size;
    self->own_tangent += space->tangent_size;
    return TOISE_OK;
}

/* Parameters that have names are different things, so each name has a block of its own. */
static int64_t own_block_size(const toise_binding *binding, int64_t block)
{
    return binding->parameter_names ? toise_named_size(binding, block) : binding->parameter_count;
}

toise_status parameters_open(toise_context *context, const toise_pass *pass,
                             const toise_binding *binding, parameters *self)
{
    const int64_t own = binding->parameter_count;
    int64_t own_blocks = 0;
    for (int64_t first = 0; first < own; own_blocks++) {
        first += own_block_size(binding, own_blocks);
    }
    TOISE_SCRATCH(context, self->learned, pass->block_count);
    TOISE_SCRATCH(context, self->spaces, pass->block_count + own_blocks);
    TOISE_SCRATCH(context, self->weights, pass->block_count + own_blocks);
    TOISE_SCRATCH(context, self->isotropic, pass->block_count + own_blocks);
    for (int64_t b = 0; b < pass->block_count; b++) {
        if (pass->blocks[b]->rate > 0) {
            TOISE_TRY(add_learned(context, self, pass->blocks[b]));
        }
    }
    self->space_count = self->count + own_blocks;
    for (int64_t b = self->count; b < self->space_count; b++) {
        TOISE_TRY(
            flat_space(context, 1, own_block_size(binding, b - self->count), &self->spaces[b]));
        self->weights[b] = 1;
    }
    TOISE_SCRATCH(context, self->point, self->own_point + own);
    for (int64_t b = 0; b < self->count; b++) {
        TOISE_TRY(toise_space_project(context, &self->spaces[b], self->learned[b].home,
                                      self->point + self->learned[b].point));
    }
    for (int64_t i = 0; i < own; i++) {
        self->point[self->own_point + i] = binding->parameters[i];
    }
    return TOISE_OK;
}

static void round_values(const void *state, const toise_context *context, int64_t first,
                         int64_t end)
{
    const toise_parameter_block *block = state;
    toise_to_floats(context, toise_view(block->matrix.data + first, 1, end - first),
                    toise_floats_view(block->value.data + first, 1, end - first));
}

/* It leaves zeros for the next backward pass, while they are in the cache. */
static void widen_gradient(const void *state, const toise_context *context, int64_t first,
                           int64_t end)
{
    const toise_parameter_block *block = state;
    toise_from_floats(context, toise_floats_view(block->gradient.data + first, 1, end - first),
                      toise_view(block->matrix_gradient.data + first, 1, end - first));
    memset(block->gradient.data + first, 0, (size_t)(end - first) * sizeof(float));
}

static int64_t size_of(const toise_parameter_block *block)
{
    return block->matrix.rows * block->matrix.columns;
}

toise_status parameters_load(toise_context *context, const parameters *self, const double *point)
{
    for (int64_t b = 0; b < self->count; b++) {
        toise_parameter_block *block = self->learned[b].block;
        const double *own = point + self->learned[b].point;
        if (block->manifold) {
            TOISE_TRY(toise_space_matrix(context, &self->spaces[b], own, block->matrix.data));
        } else {
            block->matrix.data = (double *)own;
        }
        if (self->in_floats) {
            toise_run_spans(context, size_of(block), round_values, block);
        }
    }
    return TOISE_OK;
}

void parameters_aim(const parameters *self, double *tangent)
{
    for (int64_t b = 0; b < self->count; b++) {
        toise_parameter_block *block = self->learned[b].block;
        const toise_matrix shape = block->matrix;
        if (!block->manifold) {
            block->matrix_gradient =
                toise_view(tangent + self->learned[b].tangent, shape.rows, shape.columns);
        }
        if (!self->in_floats) {
            toise_fill(block->matrix_gradient, 0);
        }
    }
}

static double add_pull(double pull, const learned_block *learned)
{
    const double *values = learned->block->matrix.data;
    double *gradient = learned->block->matrix_gradient.data;
    double distance2 = 0;
#pragma omp simd reduction(+ : distance2)
    for (int64_t i = 0; i < learned->start.rows * learned->start.columns; i++) {
        const double offset = values[i] - learned->start.data[i];
        gradient[i] += pull * offset;
        distance2 += offset * offset;
    }
    return pull * distance2 / 2;
}

toise_status parameters_collect(toise_context *context, const parameters *self, const double *point,
                                double *cost, double *tangent)
{
    for (int64_t b = 0; b < self->count; b++) {
        const learned_block *learned = &self->learned[b];
        const toise_parameter_block *block = learned->block;
        if (self->in_floats) {
            toise_run_spans(context, size_of(block), widen_gradient, block);
        }
        if (self->pull > 0) {
            *cost += add_pull(self->pull, learned);
        }
        if (block->manifold) {
            TOISE_TRY(toise_space_gradient(context, &self->spaces[b], point + learned->point,
                                           block->matrix_gradient, tangent + learned->tangent));
        }
    }
    return TOISE_OK;
}

toise_status parameters_keep(toise_context *context, const parameters *self)
{
    for (int64_t b = 0; b < self->count; b++) {
        const learned_block *learned = &self->learned[b];
        learned->block->matrix = learned->home;
        TOISE_TRY(toise_space_matrix(context, &self->spaces[b], self->point + learned->point,
                                     learned->home.data));
    }
    return TOISE_OK;
}
