#include <toise/kit/decoder.h>
#include <toise/learner.h>

/* Shared equally among the classes, each of which gets at least one. */
enum { MOST_PROTOTYPES = 1024 };

static bool are_unit_vectors(const toise_data *data, toise_matrix points)
{
    bool are = points.columns == data->class_count;
    for (int64_t i = 0; are && i < points.rows; i++) {
        for (int64_t k = 0; k < points.columns; k++) {
            are &= toise_row(points, i)[k] == (k == data->labels[i]);
        }
    }
    return are;
}

static double distance2(const toise_context *context, const toise_decoder *self, int64_t prototype,
                        const double *point)
{
    return toise_distance2(context, self->prototypes.columns,
                           toise_row(self->prototypes, prototype), point);
}

static double find_spacing(const toise_context *context, const toise_decoder *self)
{
    const int64_t count = self->prototypes.rows;
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        double least = INFINITY;
        for (int64_t j = 0; j < count; j++) {
            if (self->labels[j] != self->labels[i]) {
                least = fmin(least, distance2(context, self, j, toise_row(self->prototypes, i)));
            }
        }
        sum += least;
    }
    return sum > 0 && isfinite(sum) ? sum / (double)count : 1;
}

toise_status toise_make_decoder(toise_context *context, const toise_data *data, const int64_t *sets,
                                toise_matrix points, toise_decoder *made)
{
    *made = (toise_decoder){0};
    if (are_unit_vectors(data, points)) {
        return TOISE_OK;
    }
    const int64_t share = (MOST_PROTOTYPES + data->class_count - 1) / data->class_count;
    const int64_t room = share * data->class_count;
    double *labels;
    int64_t *owners;
    TOISE_SCRATCH(context, labels, room);
    TOISE_SCRATCH(context, owners, room);
    TOISE_TRY(toise_scratch_matrix(context, room, points.columns, &made->prototypes));
    int64_t count = 0;
    for (int64_t k = 0; k < data->class_count; k++) {
        const int64_t first = count;
        const int64_t size = data->class_sizes[k];
        const int64_t taken = size < share ? size : share;
        for (int64_t i = 0; i < taken; i++) {
            const int64_t row = data->class_rows[data->class_start[k] + i * size / taken];
            int64_t same = first;
            while (same < count && distance2(context, made, same, toise_row(points, row)) > 0) {
                same++;
            }
            if (same == count) {
                toise_copy(toise_rows(points, row, 1), toise_rows(made->prototypes, count, 1));
                labels[count] = (double)k;
                owners[count++] = sets[row];
            } else if (owners[same] != sets[row]) {
                owners[same] = -1;
            }
        }
        if (count == first + 1) {
            owners[first] = -1;
        }
    }
    made->prototypes.rows = count;
    made->labels = labels;
    made->owners = owners;
    made->spacing = find_spacing(context, made);
    return TOISE_OK;
}

typedef struct {
    const toise_decoder *self;
    toise_matrix points;
    const int64_t *sets;
    toise_matrix scores;
} decoding;

/* A soft-max of the negative squared distances, in units of the spacing. */
static toise_status decode_row(void *state, toise_context *context, int64_t row)
{
    const decoding *job = state;
    const toise_decoder *self = job->self;
    const int64_t classes = job->scores.columns;
    double *scores = toise_row(job->scores, row);
    double least = INFINITY;
    toise_fill(toise_rows(job->scores, row, 1), INFINITY);
    for (int64_t j = 0; j < self->prototypes.rows; j++) {
        if (!job->sets || self->owners[j] != job->sets[row]) {
            double *nearest = &scores[(int64_t)self->labels[j]];
            *nearest = fmin(*nearest, distance2(context, self, j, toise_row(job->points, row)));
            least = fmin(least, *nearest);
        }
    }
    for (int64_t k = 0; k < classes; k++) {
        scores[k] = scores[k] == least ? 1 : exp((least - scores[k]) / self->spacing);
    }
    toise_scale(context, classes, 1 / toise_sum(context, classes, scores), scores);
    return TOISE_OK;
}

toise_status toise_decode(toise_context *context, const toise_decoder *self, toise_matrix points,
                          const int64_t *sets, toise_matrix scores)
{
    const double work = (double)points.rows * (double)(self->prototypes.rows * points.columns);
    return toise_parallel(context, points.rows, work, decode_row,
                          &(decoding){self, points, sets, scores});
}

toise_status toise_save_decoder(toise_context *context, const toise_decoder *self, toise_map *state)
{
    if (!toise_has_prototypes(self)) {
        return TOISE_OK;
    }
    TOISE_TRY(toise_map_set_matrix(context, state, "prototypes", self->prototypes));
    TOISE_TRY(toise_map_set_matrix(context, state, "prototype_labels",
                                   toise_view(self->labels, 1, self->prototypes.rows)));
    return toise_map_set_matrix(context, state, "prototype_spacing",
                                toise_view(&self->spacing, 1, 1));
}

toise_status toise_open_decoder(toise_context *context, const toise_map *state, int64_t class_count,
                                toise_decoder *self)
{
    if (toise_map_find(state, "prototypes") < 0) {
        return TOISE_OK;
    }
    toise_matrix labels;
    toise_matrix spacing;
    TOISE_TRY(toise_expect_matrix(context, state, "prototypes", -1, -1, &self->prototypes));
    TOISE_TRY(
        toise_expect_matrix(context, state, "prototype_labels", 1, self->prototypes.rows, &labels));
    TOISE_TRY(toise_expect_matrix(context, state, "prototype_spacing", 1, 1, &spacing));
    self->labels = labels.data;
    self->spacing = spacing.data[0];
    bool valid = self->spacing > 0 && labels.columns > 0 && self->prototypes.columns > 0;
    for (int64_t j = 0; j < labels.columns; j++) {
        valid &= labels.data[j] >= 0 && labels.data[j] < (double)class_count;
    }
    if (!valid) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "\"prototypes\" need a class each, and a positive spacing");
    }
    return TOISE_OK;
}
