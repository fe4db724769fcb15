/* How unusual new rows are, and why. */
#include "model/walks.h"
#include "novelty/profile.h"

#include <toise/answers.h>
#include <toise/linalg.h>
#include <toise/vector.h>

enum { BATCH_ROWS = 128 };

static const char *const causes[VIEWS] = {"range", "gap",         "category",
                                          "text",  "combination", "combination"};

/* A batch of rows in the views that take all columns at once. */
typedef struct {
    toise_matrix standardized;
    toise_matrix distances;
    toise_matrix whitened;
} placed_rows;

static toise_status place_rows(toise_context *context, const profile *self, toise_matrix x,
                               placed_rows *placed)
{
    TOISE_TRY(toise_scratch_matrix(context, x.rows, x.columns, &placed->standardized));
    TOISE_TRY(toise_scratch_matrix(context, x.rows, self->centers.rows, &placed->distances));
    standardize(self, x, placed->standardized);
    center_distances(context, placed->standardized, self->centers, placed->distances);
    if (self->whitener.data) {
        TOISE_TRY(toise_scratch_copy(context, placed->standardized, &placed->whitened));
        toise_multiply_lower(context, TOISE_BLT, self->whitener, placed->whitened);
    }
    return TOISE_OK;
}

/* The input that is furthest from the nearest centre, or from what the other inputs suggest. */
static int64_t misplaced_input(const profile *self, const placed_rows *placed, int64_t i,
                               view worst)
{
    const int64_t width = self->inputs.columns;
    const int64_t nearest = position_of_least(self->centers.rows, toise_row(placed->distances, i));
    int64_t input = 0;
    double largest = 0;
    for (int64_t j = 0; j < width; j++) {
        double miss = toise_row(placed->standardized, i)[j] - toise_row(self->centers, nearest)[j];
        if (worst == VIEW_MAHALANOBIS && self->whitener.data) {
            double slope = 0;
            double precision = 0;
            for (int64_t k = j; k < width; k++) {
                const double entry = toise_row(self->whitener, k)[j];
                slope += entry * toise_row(placed->whitened, i)[k];
                precision += entry * entry;
            }
            miss = slope / sqrt(precision);
        }
        if (fabs(miss) > largest) {
            largest = fabs(miss);
            input = j;
        }
    }
    return input;
}

static const char *name_of_input(const profile *self, int64_t input)
{
    const table_column *column = self->columns.items;
    while (column->first + column->width <= input) {
        column++;
    }
    return column->name;
}

/* What no training row came near is certainly novel, however few they were. */
static double rank_row(const profile *self, const row_views *views, view *worst)
{
    const double score = worst_view(self, views, worst);
    if (views->is_far) {
        *worst = VIEW_RANGE;
        return 1;
    }
    const bool is_event = *worst == VIEW_GAPS || *worst == VIEW_CATEGORIES;
    if (is_event && toise_row(self->scales, SCALE_HIGH)[*worst] == 0) {
        return 1;
    }
    return share_below(self->scores, score);
}

static toise_status judge_batch(toise_context *context, const profile *self, toise_matrix x,
                                double *novelty, toise_oddity *oddities)
{
    placed_rows placed = {0};
    TOISE_TRY(place_rows(context, self, x, &placed));
    for (int64_t i = 0; i < x.rows; i++) {
        row_views views;
        view worst;
        TOISE_TRY(view_columns(context, self, toise_row(x, i), &views));
        views.scores[VIEW_CENTERS] =
            nearest_distance(self->centers.rows, toise_row(placed.distances, i));
        if (self->whitener.data) {
            const double *row = toise_row(placed.whitened, i);
            views.scores[VIEW_MAHALANOBIS] = sqrt(toise_dot(context, x.columns, row, row));
        }
        novelty[i] = rank_row(self, &views, &worst);
        if (oddities) {
            const int64_t input = worst < VIEW_CENTERS ? views.inputs[worst]
                                                       : misplaced_input(self, &placed, i, worst);
            oddities[i] = (toise_oddity){name_of_input(self, input), causes[worst]};
        }
    }
    return TOISE_OK;
}

/* Ranks vectors by their nearest training row instead. The other views only keep their verdict on
 * a row that is beyond all the left-out ones, such as one with gaps or of another length. */
static toise_status rank_directions(toise_context *context, const profile *self,
                                    const toise_map *tree, toise_matrix x, double *novelty,
                                    toise_oddity *oddities)
{
    toise_matrix packed, left_out;
    double *distances = NULL;
    TOISE_TRY(open_directions(context, tree, x.columns, &packed, &left_out));
    if (packed.rows == 0) {
        return TOISE_OK;
    }
    TOISE_SCRATCH(context, distances, x.rows);
    TOISE_TRY(cosine_distances(context, packed, x, NULL, distances));
    const double beyond_all = share_below(self->scores, INFINITY);
    for (int64_t i = 0; i < x.rows; i++) {
        const double rank = share_below(left_out, distances[i]);
        if (novelty[i] < beyond_all || novelty[i] < rank) {
            novelty[i] = rank;
            if (oddities) {
                oddities[i].cause = causes[VIEW_CENTERS];
            }
        }
    }
    return TOISE_OK;
}

static toise_status judge_rows(toise_context *context, const toise_model *model, toise_matrix x,
                               double *novelty, toise_oddity *oddities)
{
    const toise_map *tree = NULL;
    profile self;
    TOISE_TRY(origin_check_width(context, &model->origin, x.columns));
    TOISE_TRY(model_profile(context, model, &tree));
    if (!tree) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the model lacks the profile of its training rows that novelty needs. "
                          "If it is from toise 1.1 or was fitted in batches, fit it again, on at "
                          "least 8 rows of at most 4096 features");
    }
    TOISE_TRY(open_profile(context, &model->origin, tree, &self));
    TOISE_TRY(find_columns(context, &model->origin, &self.columns));
    for (int64_t j = 0; oddities && j < self.columns.count; j++) {
        table_column *column = &self.columns.items[j];
        TOISE_TRY(column_name(context, *column, &column->name));
    }
    for (int64_t first = 0; first < x.rows; first += BATCH_ROWS) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark,
                               judge_batch(context, &self, toise_rows(x, first, BATCH_ROWS),
                                           novelty + first, oddities ? oddities + first : NULL)));
        TOISE_TRY(toise_poll(context));
    }
    if (!toise_model_holds_rows(model)) {
        return TOISE_OK;
    }
    TOISE_TRY(rank_directions(context, &self, tree, x, novelty, oddities));
    return rank_by_added_rows(context, &self, tree, x, novelty);
}

toise_status toise_novelty(toise_context *context, const toise_model *model, toise_matrix x,
                           double *novelty, toise_oddity *oddities)
{
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status = judge_rows(context, model, x, novelty, oddities);
    return oddities && status == TOISE_OK ? status : toise_rewind(context, mark, status);
}
