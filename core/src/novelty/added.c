/* The novelty of rows that are like some which were added to a model.
 *
 * The training rows are gone, so the profile cannot be made again. It keeps those added rows that
 * it finds unusual, and a new row is no more novel than its distance to the nearest of them makes
 * it. */
#include "novelty/profile.h"

#include <toise/answers.h>
#include <toise/vector.h>

/* This bounds the file's size and a query's time. The oldest rows make room for new ones. */
enum { MOST_ADDED_CELLS = 1 << 21 };

/* A row of less novelty is neither kept, nor compared with those that are. */
static const double least_unusual = 0.95;

toise_status open_added_rows(toise_context *context, const toise_map *tree, int64_t width,
                             toise_matrix *added)
{
    const toise_value stored = toise_map_get(tree, "added");
    *added = stored.type == TOISE_ARRAY ? stored.array->matrix : (toise_matrix){0};
    if (stored.type != TOISE_NIL && (!added->data || added->columns != width)) {
        return TOISE_FAIL(context, TOISE_INVALID, "\"added\" must hold rows of the inputs");
    }
    return TOISE_OK;
}

/* Replaces the data by at most so many of their rows, evenly spaced and held in scratch. */
static toise_status thin_out(toise_context *context, int64_t most, const toise_data **data)
{
    if ((*data)->x.rows <= most) {
        return TOISE_OK;
    }
    int64_t *rows = NULL;
    toise_data *sample = NULL;
    TOISE_SCRATCH(context, rows, most);
    for (int64_t i = 0; i < most; i++) {
        rows[i] = i * (*data)->x.rows / most;
    }
    TOISE_HOLD(context, sample, toise_data_rows(context, *data, most, rows, &sample));
    *data = sample;
    return TOISE_OK;
}

toise_status add_unusual_rows(toise_context *context, const toise_model *model,
                              const toise_data *data, const toise_map **tree)
{
    const int64_t width = model->origin.inputs;
    const int64_t most = (int64_t)fmin(PROFILED_ROWS, ceil(MOST_ADDED_CELLS / (double)width));
    toise_matrix x;
    double *novelty = NULL;
    int64_t *unusual = NULL;
    int64_t count = 0;
    TOISE_TRY(thin_out(context, most, &data));
    TOISE_TRY(toise_query_rows(context, model, data, &x));
    TOISE_SCRATCH(context, novelty, x.rows);
    TOISE_SCRATCH(context, unusual, x.rows);
    TOISE_TRY(toise_novelty(context, model, x, novelty, NULL));
    for (int64_t i = 0; i < x.rows; i++) {
        if (novelty[i] >= least_unusual) {
            unusual[count++] = i;
        }
    }
    if (count == 0) {
        return TOISE_OK;
    }
    toise_matrix earlier;
    toise_array *all = NULL;
    toise_map *copy = NULL;
    TOISE_TRY(open_added_rows(context, *tree, width, &earlier));
    const int64_t kept = earlier.rows < most - count ? earlier.rows : most - count;
    TOISE_HOLD(context, all, toise_array_new(context, count + kept, width, &all));
    toise_gather(x, unusual, toise_rows(all->matrix, 0, count));
    if (kept > 0) {
        toise_copy(toise_rows(earlier, 0, kept), toise_rows(all->matrix, count, kept));
    }
    TOISE_HOLD(context, copy, toise_map_copy(context, *tree, &copy));
    *tree = copy;
    return toise_map_set(context, copy, "added", toise_array_value(all));
}

/* In standard deviations. Rows that differ in a gap, a category, a text or a column that never
 * varied are infinitely far apart. Their times do not count. */
static double standard_distance(const profile *self, const double *a, const double *b)
{
    double square = 0;
    for (int64_t j = 0; j < self->inputs.columns; j++) {
        const double kind = summary(self, INPUT_KIND)[j];
        const double scale = summary(self, INPUT_SCALE)[j];
        if (a[j] == b[j] || (isnan(a[j]) && isnan(b[j])) || kind == KIND_CLOCK) {
            continue;
        }
        const double change = (a[j] - b[j]) * scale;
        if (kind != KIND_NUMBER || scale == 0 || isnan(change)) {
            return INFINITY;
        }
        square += change * change;
    }
    return sqrt(square);
}

/* One minus the cosine for vectors of one length, and more for others. */
static double vector_distance(toise_context *context, int64_t width, const double *a,
                              const double *b)
{
    const double lengths = sqrt(toise_dot(context, width, a, a) * toise_dot(context, width, b, b));
    return toise_distance2(context, width, a, b) / (2 * lengths);
}

/* A row that is further from the added rows than any left-out one was gains nothing from them. */
static double rank_if_within(toise_matrix rising, double score)
{
    return count_below(rising, score) < rising.columns ? share_below(rising, score) : 1;
}

/* `cosines` has the left-out cosine distances if the rows are vectors, and is otherwise empty. */
static double rank_by_nearest(toise_context *context, const profile *self, toise_matrix added,
                              toise_matrix cosines, const double *row)
{
    row_views views = {.scores[VIEW_CENTERS] = INFINITY};
    double least = INFINITY;
    for (int64_t k = 0; k < added.rows; k++) {
        const double *other = toise_row(added, k);
        views.scores[VIEW_CENTERS] =
            fmin(views.scores[VIEW_CENTERS], standard_distance(self, row, other));
        if (cosines.data) {
            least = fmin(least, vector_distance(context, added.columns, row, other));
        }
    }
    view worst;
    const double by_columns = rank_if_within(self->scores, worst_view(self, &views, &worst));
    return cosines.data ? fmin(by_columns, rank_if_within(cosines, least)) : by_columns;
}

toise_status rank_by_added_rows(toise_context *context, const profile *self, const toise_map *tree,
                                toise_matrix x, double *novelty)
{
    toise_matrix added;
    toise_matrix packed;
    toise_matrix cosines;
    TOISE_TRY(open_added_rows(context, tree, x.columns, &added));
    if (added.rows == 0) {
        return TOISE_OK;
    }
    TOISE_TRY(open_directions(context, tree, x.columns, &packed, &cosines));
    for (int64_t i = 0; i < x.rows; i++) {
        if (novelty[i] >= least_unusual) {
            novelty[i] =
                fmin(novelty[i], rank_by_nearest(context, self, added, cosines, toise_row(x, i)));
            TOISE_TRY(toise_poll(context));
        }
    }
    return TOISE_OK;
}
