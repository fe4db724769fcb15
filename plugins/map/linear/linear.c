/* Z = X L, with L on any manifold. It starts from the identity, or from the principal axes. */
#include "coordinates.h"

#include <inttypes.h>
#include <toise/floats.h>
#include <toise/kit/blocks.h>
#include <toise/kit/embedding.h>
#include <toise/manifold.h>
#include <toise/mapping.h>

typedef struct {
    const toise_part *manifold;
} linear;

static const toise_option options[] = {
    TOISE_SUBPART(linear, manifold, "manifold", NULL,
                  "Where L lies; by default on the learner's manifold, or anywhere"),
    {0},
};

/* The last two blocks are there if L will be learned in other coordinates: see coordinates.h. */
enum { MATRIX, SCALES, LOWER };

/* With more columns than this for each of the map's, whitening costs more than it saves. */
enum { WIDEST_RATIO = 64 };

static toise_status choose_width(toise_context *context, toise_pass *pass, bool is_free)
{
    /* n rows span fewer than n axes, so a free map needs no more columns than that. */
    const bool has_few_rows = pass->exact && is_free && pass->row_count < pass->inputs;
    if (pass->dims == 0 || (pass->dims_are_advice && !is_free)) {
        pass->outputs = has_few_rows ? pass->row_count : pass->inputs;
    }
    if (pass->outputs > pass->inputs && !pass->dims_are_advice) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "dims is %" PRId64 ", but the data have %" PRId64 " columns: lower dims",
                          pass->outputs, pass->inputs);
    }
    if (pass->exact) {
        return toise_require_map_memory(context, pass->row_count, pass->inputs, pass->outputs);
    }
    /* The map, its start, and the minimiser's matrices. */
    return toise_require_memory(context,
                                8.0 * sizeof(double) * (double)pass->inputs * (double)pass->outputs,
                                "learning a linear map", "set dims, as in dims = 128");
}

/* The gain makes up for the variance that the axes leave out. */
static toise_status write_axes(toise_context *context, toise_pass *pass, toise_matrix start)
{
    toise_axes axes;
    TOISE_TRY(toise_array_axes(context, pass->sample, pass->center, start.columns, &axes));
    toise_transpose(axes.vectors, toise_columns(start, 0, axes.vectors.rows));
    const double spread = sqrt(toise_sum(context, axes.vectors.rows, axes.values)) * pass->unit;
    pass->gain = spread > 0 && !pass->exact ? 1 / spread : 1;
    return TOISE_OK;
}

/* The nearest of the manifold's matrices to `factor` times a, in place. */
static toise_status project_multiple(toise_context *context, const toise_space *space,
                                     double factor, toise_matrix a)
{
    double *point = NULL;
    TOISE_SCRATCH(context, point, space->point_size);
    toise_scale(context, a.rows * a.columns, factor, a.data);
    TOISE_TRY(toise_space_project(context, space, a, point));
    return toise_space_matrix(context, space, point, a.data);
}

/* Finds whether twice a matrix of the manifold is off it. */
static toise_status find_fixed_size(toise_context *context, toise_pass *pass,
                                    const toise_space *space, toise_matrix once)
{
    const int64_t count = once.rows * once.columns;
    toise_matrix twice;
    TOISE_TRY(toise_scratch_copy(context, once, &twice));
    TOISE_TRY(project_multiple(context, space, 2, twice));
    toise_scale(context, count, 0.5, twice.data);
    pass->fixed_size = toise_distance2(context, count, twice.data, once.data) >
                       1e-12 * toise_dot(context, count, once.data, once.data);
    return TOISE_OK;
}

/* Whether projecting the start, whose columns are orthonormal, has kept some of its directions
 * whole and dropped the others, as a manifold of low rank does. */
static bool drops_directions(const toise_context *context, toise_matrix start,
                             toise_matrix projected)
{
    const int64_t count = start.rows * start.columns;
    const double kept = toise_dot(context, count, projected.data, projected.data);
    const double overlap = toise_dot(context, count, projected.data, start.data);
    return fabs(overlap - kept) < 1e-9 * kept &&
           toise_distance2(context, count, projected.data, start.data) > 0.5;
}

/* Adds a little of the rows' covariance times the start to it. Its directions were all equally
 * long, and now those in which the rows vary most are the longest. */
static toise_status favour_variance(toise_context *context, const toise_pass *pass,
                                    toise_matrix start)
{
    static const double share = 0.01;
    const int64_t rows = pass->sample->matrix.rows;
    toise_matrix z;
    toise_matrix product;
    TOISE_TRY(toise_scratch_matrix(context, rows, start.columns, &z));
    TOISE_TRY(toise_scratch_matrix(context, start.rows, start.columns, &product));
    TOISE_TRY(toise_array_multiply(context, TOISE_AB, pass->sample, pass->center, start, z));
    toise_scale(context, rows * z.columns, pass->unit / (double)rows, z.data);
    TOISE_TRY(toise_array_multiply(context, TOISE_ATB, pass->sample, pass->center, z, product));
    toise_add_scaled(context, start.rows * start.columns, share * pass->unit, product.data,
                     start.data);
    return TOISE_OK;
}

static toise_status suit_manifold(toise_context *context, toise_pass *pass,
                                  const toise_space *space, toise_matrix start)
{
    toise_matrix projected;
    TOISE_TRY(toise_scratch_copy(context, start, &projected));
    TOISE_TRY(project_multiple(context, space, 1, projected));
    /* Left to choose, it could keep only constant columns, where there is no gradient. */
    if (pass->sample && drops_directions(context, start, projected)) {
        TOISE_TRY(favour_variance(context, pass, start));
    }
    return find_fixed_size(context, pass, space, projected);
}

static toise_status write_start(toise_context *context, toise_pass *pass, bool is_free)
{
    const toise_parameter_block *block = pass->blocks[MATRIX];
    toise_space space;
    if (!is_free) {
        TOISE_TRY(toise_space_of(context, block->manifold, pass->inputs, pass->outputs, &space));
    }
    if (pass->outputs >= pass->inputs || !pass->sample) {
        toise_set_identity(block->matrix);
    } else {
        TOISE_TRY(write_axes(context, pass, block->matrix));
    }
    return is_free ? TOISE_OK : suit_manifold(context, pass, &space, block->matrix);
}

static toise_status add_coordinates(toise_context *context, toise_pass *pass)
{
    toise_parameter_block *block = NULL;
    TOISE_TRY(toise_add_block(context, pass, "scales", 1, pass->inputs, &block));
    toise_fill(block->matrix, 1);
    block->rate = 0;
    if (pass->inputs <= pass->row_count && pass->inputs <= WIDEST_RATIO * pass->outputs) {
        TOISE_TRY(toise_add_block(context, pass, "lower", pass->inputs, pass->inputs, &block));
        toise_set_identity(block->matrix);
        block->rate = 0;
    }
    return TOISE_OK;
}

static toise_status start(const void *self, toise_context *context, toise_pass *pass)
{
    const toise_part *own = ((const linear *)self)->manifold;
    if (own && pass->manifold && !toise_part_is(pass->manifold, TOISE_UNCONSTRAINED)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "both the learner and map.linear have a manifold: leave one out");
    }
    const toise_part *manifold = own ? own : pass->manifold;
    const bool is_free = !manifold || toise_part_is(manifold, TOISE_UNCONSTRAINED);
    toise_parameter_block *block = NULL;
    TOISE_TRY(choose_width(context, pass, is_free));
    TOISE_TRY(toise_add_block(context, pass, "matrix", pass->inputs, pass->outputs, &block));
    block->manifold = manifold;
    if (is_free && pass->exact) {
        TOISE_TRY(add_coordinates(context, pass));
    }
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, write_start(context, pass, is_free));
}

static toise_status forward(const void *self, toise_context *context, toise_pass *pass)
{
    toise_floats_multiply(context, TOISE_AB, pass->x, pass->blocks[MATRIX]->value, pass->z);
    return TOISE_OK;
}

static toise_status backward(const void *self, toise_context *context, toise_pass *pass)
{
    toise_floats_multiply(context, TOISE_ATB, pass->x, pass->z_gradient,
                          pass->blocks[MATRIX]->gradient);
    return TOISE_OK;
}

/* c = X b or X^T b */
static toise_status multiply(toise_context *context, const toise_pass *pass, toise_product product,
                             toise_matrix b, toise_matrix c)
{
    if (!pass->sparse) {
        toise_multiply(context, product, pass->double_x, b, c);
        return TOISE_OK;
    }
    TOISE_TRY(toise_array_multiply(context, product, pass->sparse, pass->center, b, c));
    toise_scale(context, c.rows * c.columns, pass->unit, c.data);
    return TOISE_OK;
}

static toise_status forward_doubles(const void *self, toise_context *context, toise_pass *pass)
{
    return multiply(context, pass, TOISE_AB, pass->blocks[MATRIX]->matrix, pass->double_z);
}

static toise_status backward_doubles(const void *self, toise_context *context, toise_pass *pass)
{
    return multiply(context, pass, TOISE_ATB, pass->double_z_gradient,
                    pass->blocks[MATRIX]->matrix_gradient);
}

static coordinates coordinates_of(const toise_pass *pass)
{
    return (coordinates){pass->blocks[SCALES]->matrix.data, pass->block_count > LOWER
                                                                ? pass->blocks[LOWER]->matrix
                                                                : (toise_matrix){0}};
}

static toise_status precondition(const void *self, toise_context *context, toise_pass *pass)
{
    if (pass->block_count <= SCALES) {
        return TOISE_OK;
    }
    return enter_coordinates(context, pass->data, pass->unit, coordinates_of(pass), pass->held_rows,
                             pass->blocks[MATRIX]->matrix);
}

static toise_status affine(const void *self, toise_context *context, toise_pass *pass)
{
    TOISE_TRY(toise_scratch_copy(context, pass->blocks[MATRIX]->matrix, &pass->components));
    if (pass->block_count > SCALES) {
        leave_coordinates(context, coordinates_of(pass), pass->components);
    }
    return TOISE_OK;
}

TOISE_MAPPING(linear, .help = "A matrix, on any manifold", .options = options,
              .flags = TOISE_TAKES_MANIFOLD | TOISE_TAKES_SPARSE, .start = start,
              .forward = forward, .backward = backward, .forward_doubles = forward_doubles,
              .backward_doubles = backward_doubles, .affine = affine, .precondition = precondition);
