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

/* The first block is the start. Then each side has the transpose of T, and P. That transpose is a
 * lower triangle, or else is thin: it has a few orthogonal rows. */
enum { START, WHITENER, CHANGE, BLOCKS_OF_SIDE = 2 };

/* This share of the mean variance is added along every axis, so that none is stretched far. */
static const double shrinkage = 0.3;

/* An axis with a smaller share of the largest variance is rounding, as between copies of a row. */
static const double least_share = 1e-10;

static toise_parameter_block *block_of(const toise_pass *pass, side which, int block)
{
    return pass->blocks[block + BLOCKS_OF_SIDE * (int)which];
}

static side last_side(const two_maps *self)
{
    return self->query_only ? QUERIES : DOCUMENTS;
}

static bool is_thin(const toise_pass *pass, side which)
{
    return block_of(pass, which, WHITENER)->matrix.rows < pass->inputs;
}

static int64_t count_rows(const toise_data *data, side which)
{
    return which == QUERIES ? data->x.rows - data->document_count : data->document_count;
}

toise_status sample_side(toise_context *context, const toise_data *data, side which,
                         toise_matrix *rows)
{
    const int64_t first = which == QUERIES ? data->document_count : 0;
    const int64_t count = count_rows(data, which);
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

static toise_status write_triangle(toise_context *context, const toise_data *data, side which,
                                   toise_matrix whitener)
{
    TOISE_TRY(add_moments(context, data, which, whitener));
    toise_add_diagonal(whitener, shrinkage);
    TOISE_TRY(toise_cholesky(context, whitener));
    return toise_invert_lower(context, whitener);
}

/* The same whitening, along only the principal axes of the rows X. An eigenvector u of X X^T, with
 * the eigenvalue s, gives the axis u^T X / sqrt(s). */
static toise_status write_thin(toise_context *context, const toise_data *data, side which,
                               toise_matrix whitener)
{
    toise_matrix rows;
    toise_matrix vectors;
    double *values = NULL;
    TOISE_TRY(sample_side(context, data, which, &rows));
    TOISE_TRY(toise_scratch_matrix(context, rows.rows, rows.rows, &vectors));
    TOISE_SCRATCH(context, values, rows.rows);
    toise_gram(context, TOISE_ABT, rows, vectors);
    TOISE_TRY(toise_eigen(context, vectors, values, vectors));
    for (int64_t i = 0; i < rows.rows; i++) {
        const double variance = values[i] * (double)rows.columns / (double)rows.rows + shrinkage;
        const bool is_axis = values[i] > least_share * values[rows.rows - 1];
        toise_scale(context, rows.rows, is_axis ? 1 / sqrt(values[i] * variance) : 0,
                    toise_row(vectors, i));
    }
    toise_multiply(context, TOISE_AB, vectors, rows, whitener);
    return TOISE_OK;
}

/* Whether a thin T clearly saves products in a step, which pays for its eigenvectors. */
static bool should_be_thin(const toise_pass *pass, int64_t rows)
{
    const double clear_saving = 0.75;
    const double n = (double)rows;
    const double inputs = (double)pass->inputs;
    const double outputs = (double)pass->outputs;
    const double of_start = outputs < inputs ? n * inputs * outputs : 0;
    const double thin = of_start + n * n * (inputs + 2 * outputs);
    const double triangle = inputs * outputs * (inputs + 2 * n);
    return rows < pass->inputs && rows <= SAMPLED_ROWS && thin < clear_saving * triangle;
}

static toise_status add_side(toise_context *context, toise_pass *pass, side which)
{
    const bool of_queries = which == QUERIES;
    const int64_t rows = count_rows(pass->data, which);
    const int64_t axes = should_be_thin(pass, rows) ? rows : pass->inputs;
    toise_parameter_block *block = NULL;
    TOISE_TRY(toise_add_block(context, pass, of_queries ? "query_whitener" : "document_whitener",
                              axes, pass->inputs, &block));
    block->rate = 0;
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark,
                           axes < pass->inputs
                               ? write_thin(context, pass->data, which, block->matrix)
                               : write_triangle(context, pass->data, which, block->matrix)));
    TOISE_TRY(toise_add_block(context, pass, of_queries ? "query_change" : "document_change", axes,
                              pass->outputs, &block));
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

/* Z = X L. It keeps L. */
static toise_status forward_triangle(toise_context *context, const toise_pass *pass, side which,
                                     toise_floats *kept)
{
    const toise_floats first = pass->blocks[START]->value;
    TOISE_TRY(toise_scratch_floats(context, first.rows, first.columns, kept));
    const toise_floats matrix = *kept;
    copy_floats(block_of(pass, which, CHANGE)->value, matrix);
    toise_floats_multiply_lower(context, TOISE_LTB, block_of(pass, which, WHITENER)->value, matrix);
#pragma omp simd
    for (int64_t i = 0; i < first.rows * first.columns; i++) {
        matrix.data[i] += first.data[i];
    }
    toise_floats_multiply(context, TOISE_AB, rows_of(pass, which, pass->x), matrix,
                          rows_of(pass, which, pass->z));
    return TOISE_OK;
}

/* Z = X start + (X T) P. It keeps X T. */
static toise_status forward_thin(toise_context *context, const toise_pass *pass, side which,
                                 toise_floats *kept)
{
    const toise_floats x = rows_of(pass, which, pass->x);
    const toise_floats z = rows_of(pass, which, pass->z);
    const toise_floats whitener = block_of(pass, which, WHITENER)->value;
    if (pass->outputs < pass->inputs) {
        toise_floats_multiply(context, TOISE_AB, x, pass->blocks[START]->value, z);
    } else {
        copy_floats(x, z);
    }
    TOISE_TRY(toise_scratch_floats(context, x.rows, whitener.rows, kept));
    toise_floats_multiply(context, TOISE_ABT, x, whitener, *kept);
    toise_floats_multiply_add(context, TOISE_AB, 1, *kept, block_of(pass, which, CHANGE)->value, z);
    return TOISE_OK;
}

static toise_status forward(const void *self, toise_context *context, toise_pass *pass)
{
    toise_floats *kept = NULL;
    TOISE_SCRATCH(context, kept, 2);
    pass->kept = kept;
    if (last_side(self) == QUERIES) {
        copy_floats(rows_of(pass, DOCUMENTS, pass->x), rows_of(pass, DOCUMENTS, pass->z));
    }
    for (side which = QUERIES; which <= last_side(self); which++) {
        if (is_thin(pass, which)) {
            TOISE_TRY(forward_thin(context, pass, which, &kept[which]));
        } else {
            TOISE_TRY(forward_triangle(context, pass, which, &kept[which]));
        }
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

/* The same in P, for a thin T. Its columns are orthogonal, so each weighs one row of P. */
static double add_thin_pull(const toise_context *context, double pull, toise_matrix whitener,
                            const toise_parameter_block *change)
{
    double penalty = 0;
    for (int64_t i = 0; i < whitener.rows; i++) {
        const double *axis = toise_row(whitener, i);
        const float weight = (float)(pull * toise_dot(context, whitener.columns, axis, axis));
        const float *row = toise_floats_row(change->value, i);
        float *gradient = toise_floats_row(change->gradient, i);
        float length2 = 0;
#pragma omp simd reduction(+ : length2)
        for (int64_t j = 0; j < change->value.columns; j++) {
            gradient[j] += weight * row[j];
            length2 += row[j] * row[j];
        }
        penalty += weight * length2 / 2;
    }
    return penalty;
}

static toise_status backward(const void *self, toise_context *context, toise_pass *pass)
{
    const double pull = ((const two_maps *)self)->pull;
    const toise_floats *kept = pass->kept;
    for (side which = QUERIES; which <= last_side(self); which++) {
        const toise_parameter_block *whitener = block_of(pass, which, WHITENER);
        const toise_parameter_block *change = block_of(pass, which, CHANGE);
        const toise_floats z_gradient = rows_of(pass, which, pass->z_gradient);
        if (is_thin(pass, which)) {
            toise_floats_multiply(context, TOISE_ATB, kept[which], z_gradient, change->gradient);
            pass->penalty += add_thin_pull(context, pull, whitener->matrix, change);
        } else {
            toise_floats_multiply(context, TOISE_ATB, rows_of(pass, which, pass->x), z_gradient,
                                  change->gradient);
            pass->penalty +=
                add_pull((float)pull, pass->blocks[START]->value, kept[which], change->gradient);
            toise_floats_multiply_lower(context, TOISE_LB, whitener->value, change->gradient);
        }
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
    const toise_matrix first = pass->blocks[START]->matrix;
    const toise_matrix whitener = block_of(pass, which, WHITENER)->matrix;
    const toise_matrix change = block_of(pass, which, CHANGE)->matrix;
    TOISE_TRY(toise_scratch_matrix(context, first.rows, first.columns, matrix));
    if (is_thin(pass, which)) {
        toise_multiply(context, TOISE_ATB, whitener, change, *matrix);
    } else {
        toise_copy(change, *matrix);
        toise_multiply_lower(context, TOISE_LTB, whitener, *matrix);
    }
    toise_add_scaled(context, first.rows * first.columns, 1, first.data, matrix->data);
    return TOISE_OK;
}
