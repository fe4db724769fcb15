/* The stage's predictions: each query meets the landmarks, and the rows of its own block. */
#include "blocks.h"
#include "stage.h"

enum {
    GROUP = 64, /* Queries go to a block so many at a time... */
    SPAN = 512, /* ...and meet so many of its rows. */
};

/* Some queries that lie in one block. */
typedef struct {
    int64_t block;
    int64_t count;
    int64_t rows[GROUP];
} group;

typedef struct {
    const ridge_stage *stage;
    const toise_query *query;
    group *groups;
} predicting;

/* sums += values by_output^T, by dot products. `room` is for one row of the values. */
static void add_dots(toise_context *context, toise_floats values, toise_matrix by_output,
                     double *room, toise_matrix sums)
{
    const toise_matrix row = toise_view(room, 1, values.columns);
    for (int64_t i = 0; i < sums.rows; i++) {
        toise_from_floats(context, toise_floats_rows(values, i, 1), row);
        for (int64_t k = 0; k < sums.columns; k++) {
            toise_row(sums, i)[k] +=
                toise_dot(context, row.columns, row.data, toise_row(by_output, k));
        }
    }
}

/* Adds the kernel between some rows and some columns, times the coefficients from `start` on. */
static toise_status add_expansion(toise_context *context, const ridge_stage *self,
                                  toise_floats rows, toise_floats columns, int64_t start,
                                  toise_matrix sums)
{
    const toise_mark mark = toise_scratch_mark(context);
    const bool by_dots = sums.columns <= FEW_OUTPUTS;
    const int64_t stride = SPAN + TOISE_PADDING; /* So that the rows share no set of the cache. */
    toise_floats floats = toise_floats_view(
        toise_scratch_raw(context, sums.rows * stride, sizeof(float)), sums.rows, stride);
    double *room = toise_scratch_raw(context, (by_dots ? 1 : sums.rows) * SPAN, sizeof *room);
    if (!floats.data || !room) {
        return TOISE_NO_MEMORY;
    }
    for (int64_t first = 0; first < columns.columns; first += SPAN) {
        const toise_floats span = toise_floats_columns(columns, first, SPAN);
        floats.columns = span.columns;
        TOISE_TRY(toise_kernel_fill_floats(context, self->kernel, rows, span, floats));
        if (by_dots) {
            add_dots(context, floats, toise_columns(self->by_output, start + first, span.columns),
                     room, sums);
        } else {
            const toise_matrix values = toise_view(room, sums.rows, span.columns);
            toise_from_floats(context, floats, values);
            toise_multiply_add(context, TOISE_AB, 1, values,
                               toise_rows(self->coefficients, start + first, span.columns), sums);
        }
    }
    return toise_rewind(context, mark, TOISE_OK);
}

static toise_status predict_group(void *state, toise_context *context, int64_t index)
{
    const predicting *job = state;
    const ridge_stage *self = job->stage;
    const group *own = &job->groups[index];
    const toise_matrix x = job->query->x;
    toise_floats rows;
    toise_matrix sums;
    TOISE_TRY(toise_scratch_floats(context, own->count, x.columns, &rows));
    TOISE_TRY(toise_scratch_matrix(context, own->count, self->center.columns, &sums));
    for (int64_t i = 0; i < own->count; i++) {
        for (int64_t c = 0; c < x.columns; c++) {
            toise_floats_row(rows, i)[c] = narrow(toise_row(x, own->rows[i])[c]);
        }
    }
    const int64_t landmarks = self->landmarks.columns;
    const int64_t first =
        own->block * landmarks + block_start(self->count, self->splits.rows + 1, own->block);
    TOISE_TRY(add_expansion(context, self, rows, self->landmarks, first, sums));
    TOISE_TRY(add_expansion(context, self, rows, block_columns(self, own->block), first + landmarks,
                            sums));
    if (!toise_is_finite(sums)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "kernel %s overflows: a row lies too far from the training rows",
                          toise_part_plugin(self->kernel)->name);
    }
    for (int64_t i = 0; i < own->count; i++) {
        const toise_matrix result = toise_rows(job->query->result, own->rows[i], 1);
        toise_copy(self->center, result);
        toise_add_scaled(context, sums.columns, self->unit, toise_row(sums, i), result.data);
    }
    return toise_poll(context);
}

/* The regression's own predictions, before they are calibrated. */
static toise_status regress(const ridge_stage *self, toise_context *context, toise_query *query)
{
    const toise_matrix x = query->x;
    const int64_t blocks = self->splits.rows + 1;
    predicting job = {.stage = self, .query = query};
    group **filling; /* For each block, its last group. */
    float *row;
    TOISE_SCRATCH(context, job.groups, x.rows / GROUP + (blocks < x.rows ? blocks : x.rows));
    TOISE_SCRATCH(context, filling, blocks);
    TOISE_SCRATCH(context, row, x.columns);
    int64_t count = 0;
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t c = 0; blocks > 1 && c < x.columns; c++) {
            row[c] = narrow(toise_row(x, i)[c]);
        }
        const int64_t block = find_block(self->splits, row);
        if (!filling[block] || filling[block]->count == GROUP) {
            filling[block] = &job.groups[count++];
            filling[block]->block = block;
        }
        filling[block]->rows[filling[block]->count++] = i;
    }
    const double work = (double)x.rows * (double)(self->landmarks.stride + self->blocks.stride) *
                        (double)(x.columns + 2 * self->center.columns + 20);
    const toise_loop loop = {.size = sizeof loop,
                             .count = count,
                             .work = work,
                             .state = &job,
                             .task = predict_group,
                             .serial = toise_part_is(self->kernel, TOISE_SERIAL)};
    return toise_run_loop(context, &loop);
}

toise_status predict_numbers(const void *stage, toise_context *context, toise_query *query)
{
    TOISE_TRY(regress(stage, context, query));
    toise_calibrate_numbers(((const ridge_stage *)stage)->number_calibration, query->result);
    return TOISE_OK;
}

toise_status predict_probabilities(const void *stage, toise_context *context, toise_query *query)
{
    const ridge_stage *self = stage;
    if (toise_has_prototypes(&self->classes)) {
        toise_query points = *query;
        TOISE_TRY(
            toise_scratch_matrix(context, points.x.rows, self->center.columns, &points.result));
        TOISE_TRY(regress(self, context, &points));
        TOISE_TRY(toise_decode(context, &self->classes, points.result, NULL, query->result));
    } else {
        TOISE_TRY(regress(self, context, query));
    }
    toise_calibrate(context, self->calibration, query->result);
    return TOISE_OK;
}

toise_status predict_classes(const void *stage, toise_context *context, toise_query *query)
{
    const int64_t classes = ((const ridge_stage *)stage)->class_count;
    return toise_predict_most_probable(stage, context, query, classes, predict_probabilities);
}
