#include "maps.h"

#include <string.h>
#include <toise/kit/cosine.h>
#include <toise/row_source.h>

typedef struct {
    bool query_only;
    double pull;
} two_maps;

static const toise_option options[] = {
    TOISE_SWITCH(two_maps, query_only, false, "Whether the documents stay as they are"),
    TOISE_RANGE(two_maps, pull, 0, 0, INFINITY, "The weight of the penalty"),
    {0},
};

enum { SAMPLED_ROWS = 4096 };

/* The first block is the start. Then each side has the transpose of T, which is a lower triangle,
 * and P. */
enum { START, WHITENER, CHANGE, BLOCKS_OF_SIDE = 2 };

/* This share of the mean variance is added along every axis, so that none is stretched far. */
static const double shrinkage = 0.3;

static toise_parameter_block *block_of(const toise_pass *pass, side which, int block)
{
    return pass->blocks[block + BLOCKS_OF_SIDE * (int)which];
}

static side last_side(const two_maps *self)
{
    return self->query_only ? QUERIES : DOCUMENTS;
}

toise_status sample_side(toise_context *context, const toise_data *data, side which,
                         toise_matrix *rows)
{
    const int64_t first = which == QUERIES ? data->document_count : 0;
    const int64_t count = which == QUERIES ? data->x.rows - first : data->document_count;
    double *factors = NULL;
    TOISE_TRY(toise_scratch_matrix(context, count < SAMPLED_ROWS ? count : SAMPLED_ROWS,
                                   data->x.columns, rows));
    TOISE_SCRATCH(context, factors, rows->rows);
    for (int64_t i = 0; i < rows->rows; i++) {
        TOISE_TRY(toise_array_read(context, data->array, first + i * count / rows->rows,
                                   toise_rows(*rows, i, 1)));
    }
    toise_unit_rows(context, *rows, *rows, factors);
    return TOISE_OK;
}

/* Adds to the lower triangle a side's second moments, scaled to a mean variance of 1. */
static toise_status add_moments(toise_context *context, const toise_data *data, side which,
                                toise_matrix moments)
{
    const toise_mark mark = toise_scratch_mark(context);
    toise_matrix rows;
    TOISE_TRY(sample_side(context, data, which, &rows));
    toise_gram_add(context, TOISE_ATB, (double)rows.columns / (double)rows.rows, rows, moments);
    return toise_rewind(context, mark, TOISE_OK);
}

/* The axes about the origin that keep most of the cosines, for both sides alike. */
static toise_status write_axes(toise_context *context, const toise_data *data, toise_matrix start)
{
    toise_matrix moments;
    toise_matrix axes;
    double *values = NULL;
    TOISE_TRY(toise_scratch_matrix(context, start.rows, start.rows, &moments));
    TOISE_TRY(toise_scratch_matrix(context, start.columns, start.rows, &axes));
    TOISE_SCRATCH(context, values, start.columns);
    TOISE_TRY(add_moments(context, data, QUERIES, moments));
    TOISE_TRY(add_moments(context, data, DOCUMENTS, moments));
    TOISE_TRY(toise_leading_eigen(context, moments, values, axes));
    toise_transpose(axes, start);
    return TOISE_OK;
}

static toise_status add_side(toise_context *context, toise_pass *pass, side which)
{
    const bool of_queries = which == QUERIES;
    toise_parameter_block *block = NULL;
    TOISE_TRY(toise_add_block(context, pass, of_queries ? "query_whitener" : "document_whitener",
                              pass->inputs, pass->inputs, &block));
    block->rate = 0;
    TOISE_TRY(add_moments(context, pass->data, which, block->matrix));
    toise_add_diagonal(block->matrix, shrinkage);
    TOISE_TRY(toise_cholesky(context, block->matrix));
    TOISE_TRY(toise_invert_lower(context, block->matrix));
    TOISE_TRY(toise_add_block(context, pass, of_queries ? "query_change" : "document_change",
                              pass->inputs, pass->outputs, &block));
    block->isotropic = true;
    return TOISE_OK;
}

static toise_status start(const void *self, toise_context *context, toise_pass *pass)
{
    toise_parameter_block *block = NULL;
    TOISE_TRY(toise_add_block(context, pass, "start", pass->inputs, pass->outputs, &block));
    block->rate = 0;
    toise_set_identity(block->matrix);
    if (pass->outputs < pass->inputs) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, write_axes(context, pass->data, block->matrix)));
    }
    for (side which = QUERIES; which <= last_side(self); which++) {
        TOISE_TRY(add_side(context, pass, which));
    }
    return TOISE_OK;
}

/* The rows of a batch that are on one side. */
static toise_floats rows_of(const toise_pass *pass, side which, toise_floats batch)
{
    return which == QUERIES ? toise_floats_rows(batch, pass->document_rows, batch.rows)
                            : toise_floats_rows(batch, 0, pass->document_rows);
}

static void copy_floats(toise_floats from, toise_floats to)
{
    memcpy(to.data, from.data, (size_t)(from.rows * from.columns) * sizeof *from.data);
}

static toise_status forward(const void *self, toise_context *context, toise_pass *pass)
{
    const toise_floats first = pass->blocks[START]->value;
    toise_floats *matrices = NULL;
    TOISE_SCRATCH(context, matrices, 2);
    pass->kept = matrices;
    if (last_side(self) == QUERIES) {
        copy_floats(rows_of(pass, DOCUMENTS, pass->x), rows_of(pass, DOCUMENTS, pass->z));
    }
    for (side which = QUERIES; which <= last_side(self); which++) {
        TOISE_TRY(toise_scratch_floats(context, first.rows, first.columns, &matrices[which]));
        const toise_floats matrix = matrices[which];
        copy_floats(block_of(pass, which, CHANGE)->value, matrix);
        toise_floats_multiply_lower(context, TOISE_LTB, block_of(pass, which, WHITENER)->value,
                                    matrix);
#pragma omp simd
        for (int64_t i = 0; i < first.rows * first.columns; i++) {
            matrix.data[i] += first.data[i];
        }
        toise_floats_multiply(context, TOISE_AB, rows_of(pass, which, pass->x), matrix,
                              rows_of(pass, which, pass->z));
    }
    return TOISE_OK;
}

/* Adds the penalty's gradient in L, and returns the penalty. */
static double add_pull(float pull, toise_floats first, toise_floats matrix, toise_floats gradient)
{
    float distance2 = 0;
#pragma omp simd reduction(+ : distance2)
    for (int64_t i = 0; i < first.rows * first.columns; i++) {
        const float offset = matrix.data[i] - first.data[i];
        gradient.data[i] += pull * offset;
        distance2 += offset * offset;
    }
    return pull * distance2 / 2;
}

static toise_status backward(const void *self, toise_context *context, toise_pass *pass)
{
    const toise_floats *matrices = pass->kept;
    for (side which = QUERIES; which <= last_side(self); which++) {
        const toise_floats gradient = block_of(pass, which, CHANGE)->gradient;
        toise_floats_multiply(context, TOISE_ATB, rows_of(pass, which, pass->x),
                              rows_of(pass, which, pass->z_gradient), gradient);
        pass->penalty += add_pull((float)((const two_maps *)self)->pull, pass->blocks[START]->value,
                                  matrices[which], gradient);
        toise_floats_multiply_lower(context, TOISE_LB, block_of(pass, which, WHITENER)->value,
                                    gradient);
    }
    return TOISE_OK;
}

static const toise_mapping slots = {TOISE_DESCRIBE(toise_mapping, "map", "two_maps"),
                                    .help = "A matrix for queries, and one for documents",
                                    .options = options,
                                    .start = start,
                                    .forward = forward,
                                    .backward = backward};

toise_status make_two_maps(toise_context *context, bool query_only, double pull,
                           const toise_part **map)
{
    toise_map *given = NULL;
    toise_part *made = NULL;
    TOISE_HOLD(context, given, toise_map_new(context, &given));
    TOISE_TRY(toise_map_set(context, given, "query_only", toise_boolean(query_only)));
    TOISE_TRY(toise_map_set(context, given, "pull", toise_number(pull)));
    TOISE_HOLD(context, made,
               toise_part_of(context, (const toise_plugin *)&slots, toise_map_value(given), &made));
    *map = made;
    return TOISE_OK;
}

toise_status learned_matrix(toise_context *context, const toise_pass *pass, side which,
                            toise_matrix *matrix)
{
    TOISE_TRY(toise_scratch_copy(context, block_of(pass, which, CHANGE)->matrix, matrix));
    const toise_matrix result = *matrix;
    toise_multiply_lower(context, TOISE_LTB, block_of(pass, which, WHITENER)->matrix, result);
    toise_add_scaled(context, result.rows * result.columns, 1, pass->blocks[START]->matrix.data,
                     result.data);
    return TOISE_OK;
}
