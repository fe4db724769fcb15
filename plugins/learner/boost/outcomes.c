#include "outcomes.h"

#include <toise/generator.h>
#include <toise/kit/calibration.h>
#include <toise/kit/copies.h>
#include <toise/kit/statistics.h>
#include <toise/kit/trees.h>
#include <toise/learner.h>
#include <toise/vector.h>

/* Every leaf holds a number for each class, and so does every row for each fold. */
enum { MOST_CLASSES = 500 };

/* In units. It keeps sums of weighted gradients finite in single precision. */
static const double farthest = 1e15;

static toise_status make_room(toise_context *context, int64_t rows, int64_t outputs,
                              outcomes *found)
{
    TOISE_TRY(toise_scratch_matrix(context, 1, outputs, &found->scores.center));
    return toise_scratch_floats(context, outputs, toise_padded_rows(rows), &found->wanted);
}

/* Sets the centre to the median, and the unit to the median distance from it unless that is 0. */
static toise_status use_medians(toise_context *context, toise_matrix targets, meaning *scores)
{
    toise_matrix copy;
    TOISE_TRY(toise_scratch_copy(context, targets, &copy));
    const double center = toise_median(copy.rows, copy.data);
    for (int64_t i = 0; i < copy.rows; i++) {
        copy.data[i] = fabs(copy.data[i] - center);
    }
    const double spread = toise_median(copy.rows, copy.data);
    scores->center.data[0] = center;
    scores->unit = spread > 0 ? spread : scores->unit;
    return TOISE_OK;
}

/* Centres and scales the points, which it changes, into `wanted`. */
static toise_status standardise(toise_context *context, const toise_data *data, toise_matrix points,
                                bool by_medians, outcomes *found)
{
    meaning *scores = &found->scores;
    const double largest =
        toise_largest_size(points.rows * points.columns,
                           points.data); /* Dividing by it first keeps the squares finite. */
    for (int64_t i = 0; largest > 0 && i < points.rows * points.columns; i++) {
        points.data[i] /= largest;
    }
    toise_column_moments moments;
    TOISE_TRY(make_room(context, points.rows, points.columns, found));
    TOISE_TRY(toise_measure_weighted(context, points, data->weights, &moments));
    toise_copy(toise_view(moments.mean, 1, points.columns), scores->center);
    scores->unit = sqrt(toise_sum(context, points.columns, moments.variance));
    if (by_medians) {
        TOISE_TRY(use_medians(context, points, scores));
    }
    for (int64_t i = 0; scores->unit > 0 && i < points.rows; i++) {
        for (int64_t k = 0; k < points.columns; k++) {
            const double wanted = (toise_row(points, i)[k] - scores->center.data[k]) / scores->unit;
            toise_floats_row(found->wanted, k)[i] = (float)toise_clamp(wanted, -farthest, farthest);
        }
    }
    scores->unit *= largest;
    toise_scale(context, points.columns, largest, scores->center.data);
    return TOISE_OK;
}

toise_status outcomes_of_targets(toise_context *context, const toise_data *data,
                                 const double *targets, bool robust, outcomes *found)
{
    *found = (outcomes){0};
    toise_matrix points;
    TOISE_TRY(toise_scratch_copy(context, toise_view(targets, data->x.rows, 1), &points));
    TOISE_TRY(standardise(context, data, points, robust, found));
    if (found->scores.unit == 0) {
        return toise_warn(context, "the target is constant, so there is nothing to learn");
    }
    return TOISE_OK;
}

/* The rows that a generator sees: with each column's mean in its gaps, or a column of zeros for one
 * that reads only the labels. */
static toise_status rows_for(toise_context *context, const toise_part *generator,
                             const toise_data *data, toise_data **seen)
{
    const toise_matrix x = data->x;
    const bool by_label = toise_part_is(generator, TOISE_BY_LABEL);
    toise_array *rows = NULL;
    TOISE_HOLD(context, rows, toise_array_new(context, x.rows, by_label ? 1 : x.columns, &rows));
    for (int64_t c = 0; !by_label && c < x.columns; c++) {
        double mean = 0;
        for (int64_t i = 0, count = 0; i < x.rows; i++) {
            if (!isnan(toise_row(x, i)[c])) {
                count++;
                mean += toise_row(x, i)[c] / (double)count - mean / (double)count;
            }
        }
        for (int64_t i = 0; i < x.rows; i++) {
            toise_row(rows->matrix, i)[c] = isnan(toise_row(x, i)[c]) ? mean : toise_row(x, i)[c];
        }
    }
    return toise_data_embed(context, data, rows, seen);
}

/* The logits start at those of the classes' shares. */
static toise_status use_logits(toise_context *context, const toise_data *data, outcomes *found)
{
    const int64_t first = data->class_count == 2; /* The first class that has a logit. */
    TOISE_TRY(make_room(context, data->x.rows, data->class_count - first, found));
    found->scores.unit = 1;
    for (int64_t k = first; k < data->class_count; k++) {
        found->scores.center.data[k - first] =
            log(toise_class_weight(data, k)) - log(toise_class_weight(data, 0));
    }
    for (int64_t i = 0; i < data->x.rows; i++) {
        if (data->labels[i] >= first) {
            toise_floats_row(found->wanted, data->labels[i] - first)[i] = 1;
        }
    }
    return TOISE_OK;
}

toise_status outcomes_of_classes(toise_context *context, const toise_data *data,
                                 const toise_part *generator, outcomes *found)
{
    if (data->class_count > MOST_CLASSES) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "boost takes at most %d classes, and these data have %lld: check that "
                          "the label column holds classes",
                          MOST_CLASSES, (long long)data->class_count);
    }
    *found = (outcomes){.scores.class_count = data->class_count};
    toise_copies copies;
    toise_data *seen = NULL;
    toise_array *generated = NULL;
    TOISE_TRY(toise_find_copies(context, data, &copies));
    found->sets = copies.set;
    TOISE_HOLD(context, seen, rows_for(context, generator, data, &seen));
    TOISE_HOLD(context, generated,
               toise_generator_points(context, generator, seen,
                                      toise_random_bits(toise_stream(context)), &generated));
    TOISE_TRY(
        toise_make_decoder(context, data, copies.set, generated->matrix, &found->scores.decoder));
    if (has_logits(&found->scores)) {
        return use_logits(context, data, found);
    }
    toise_matrix points;
    TOISE_TRY(toise_scratch_copy(context, generated->matrix, &points));
    return standardise(context, data, points, false, found);
}

toise_status interpret_sums(toise_context *context, const meaning *self, toise_floats sums,
                            const int64_t *sets, toise_matrix result)
{
    const int64_t outputs = self->center.columns;
    toise_matrix scores;
    if (toise_has_prototypes(&self->decoder)) {
        TOISE_TRY(toise_scratch_matrix(context, result.rows, outputs, &scores));
    } else {
        toise_fill(result, 0);
        scores = toise_columns(result, result.columns - outputs, outputs);
    }
    for (int64_t i = 0; i < result.rows; i++) {
        for (int64_t k = 0; k < outputs; k++) {
            toise_row(scores, i)[k] =
                self->center.data[k] + self->unit * toise_floats_row(sums, k)[i];
        }
    }
    if (!toise_is_finite(scores)) {
        return TOISE_FAIL(context, TOISE_INVALID, "a prediction overflows");
    }
    if (toise_has_prototypes(&self->decoder)) {
        return toise_decode(context, &self->decoder, scores, sets, result);
    }
    if (has_logits(self)) {
        toise_soft_max(context, result);
    }
    return TOISE_OK;
}
