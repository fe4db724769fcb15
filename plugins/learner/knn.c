/* Classifies a row by the vote of its k nearest training rows. */
#include <string.h>
#include <toise/kit/voting.h>

typedef struct {
    int64_t k;
    const char *weights;
} knn;

static const toise_option options[] = {
    TOISE_COUNT(knn, k, 5, 1, "How many neighbors vote"),
    TOISE_CHOICE(knn, weights, "uniform", "uniform distance",
                 "Equal votes, or votes weighted by the inverse of the distance"),
    {0},
};

typedef struct {
    toise_nearest rows;
    toise_vote voters;
} knn_stage;

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const knn *learner = self;
    const bool weighted = strcmp(learner->weights, "distance") == 0;
    toise_map *state = NULL;
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    TOISE_TRY(toise_map_set(context, state, "rows", toise_array_value(fitting->data->array)));
    TOISE_TRY(toise_vote_save(context, fitting->data, learner->k, weighted, state));
    return toise_add_stage(context, fitting, state);
}

static toise_status open_stage(void *stage, toise_context *context, toise_opening *opening)
{
    knn_stage *self = stage;
    TOISE_TRY(toise_nearest_open(context, opening, "rows", &self->rows));
    return toise_vote_open(context, opening, self->rows.count, &self->voters);
}

static toise_status predict(const void *stage, toise_context *context, toise_query *query)
{
    const knn_stage *self = stage;
    toise_lookup found;
    TOISE_TRY(toise_nearest_find(context, &self->rows, query->x, self->voters.k, &found));
    return toise_vote_predict(context, &self->voters, found.rows, found.distances2, query);
}

static toise_status neighbors(const void *stage, toise_context *context, toise_query *query)
{
    const knn_stage *self = stage;
    TOISE_TRY(toise_nearest_list(context, &self->rows, query));
    toise_vote_neighbors(context, &self->voters, query);
    return TOISE_OK;
}

TOISE_LEARNER(knn, .help = "Classifies by the vote of the k nearest training rows",
              .flags = TOISE_NEEDS_LABELS, .options = options, .fit = fit,
              .stage_size = sizeof(knn_stage), .open = open_stage, .predict = predict,
              .neighbors = neighbors);
