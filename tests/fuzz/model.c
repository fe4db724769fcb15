/* Any bytes as a model file. What loads is put to every use, and must load again once saved. */
#include "fuzz.h"

#include <toise/answers.h>
#include <toise/retrieval.h>

enum { ROWS = 4, NEIGHBORS = 2, WIDEST = 1000 };

static toise_status query(const toise_model *model)
{
    toise_matrix x;
    toise_matrix z;
    toise_matrix votes;
    const int64_t classes = toise_list_count(toise_model_classes(model));
    TOISE_TRY(toise_scratch_matrix(context, ROWS, toise_model_inputs(model), &x));
    TOISE_TRY(toise_scratch_matrix(context, ROWS, toise_model_outputs(model), &z));
    TOISE_TRY(toise_scratch_matrix(context, ROWS, classes, &votes));
    for (int64_t k = 0; k < ROWS * x.columns; k++) {
        x.data[k] = (double)(k % 5);
    }
    /* Square rows are positive definite, so that the stages on a manifold accept them. */
    const int64_t order = toise_model_row_shape(model).rows;
    for (int i = 0; order > 0 && order * order == x.columns && i < ROWS; i++) {
        const toise_matrix square = toise_view(toise_row(x, i), order, order);
        toise_fill(square, 1);
        toise_add_diagonal(square, 1 + i);
    }
    int32_t labels[ROWS];
    int64_t rows[ROWS * NEIGHBORS];
    double distances[ROWS * NEIGHBORS];
    toise_transform(context, model, x, z);
    toise_distance(context, model, toise_rows(x, 0, 2), toise_rows(x, 2, 2), distances);
    toise_votes(context, model, toise_rows(x, 0, 1), toise_rows(votes, 0, 1));
    const bool found = toise_neighbors(context, model, x, NEIGHBORS, rows, distances) == TOISE_OK;
    for (int i = 0; found && i < ROWS * NEIGHBORS; i++) {
        const char *id = NULL;
        require(toise_neighbor_id(context, model, rows[i], &id) != TOISE_OK || id,
                "a neighbour has an id");
        require(!isinf(toise_neighbor_target(model, rows[i])),
                "a neighbour's target is finite or absent");
    }
    toise_probabilities(context, model, x, votes);
    toise_predict_numbers(context, model, x, distances);
    toise_same(context, model, toise_rows(x, 0, 2), toise_rows(x, 2, 2), distances);
    double bounds[2 * ROWS];
    toise_oddity oddities[ROWS];
    toise_interval(context, model, x, 0.8, toise_view(bounds, ROWS, 2));
    const bool is_judged = toise_novelty(context, model, x, distances, oddities) == TOISE_OK;
    for (int i = 0; is_judged && i < ROWS; i++) {
        require(!(distances[i] < 0 || distances[i] > 1), "a novelty is a share");
    }
    TOISE_TRY(toise_predict(context, model, x, labels));
    for (int i = 0; i < ROWS; i++) {
        require(labels[i] >= 0 && labels[i] < classes, "a prediction is one of the classes");
    }
    return TOISE_OK;
}

static toise_status multiply_out(const toise_model *model)
{
    toise_array *metric;
    TOISE_HOLD(context, metric, toise_model_metric(context, model, &metric));
    return TOISE_OK;
}

static toise_status weigh_columns(const toise_model *model)
{
    toise_list *names;
    toise_matrix row;
    toise_matrix contributions;
    TOISE_HOLD(context, names, toise_model_columns(context, model, &names));
    TOISE_TRY(toise_scratch_matrix(context, 1, toise_model_inputs(model), &row));
    TOISE_TRY(toise_scratch_matrix(context, 1, toise_list_count(names) + 1, &contributions));
    toise_contributions(context, model, row, contributions);
    toise_map *importances;
    TOISE_HOLD(context, importances, toise_model_importances(context, model, &importances));
    return TOISE_OK;
}

static toise_status add_rows(const toise_model *model, const toise_data *data)
{
    toise_model *extended;
    TOISE_HOLD(context, extended, toise_model_with_rows(context, model, data, &extended));
    return query(extended);
}

static toise_status query_parts(const toise_model *model)
{
    toise_model *part;
    TOISE_HOLD(context, part, toise_model_documents(context, model, &part));
    if (toise_model_has_sides(model) && toise_model_inputs(part) <= WIDEST) {
        query(part);
    }
    TOISE_HOLD(context, part, toise_model_without_classifier(context, model, &part));
    return query(part);
}

static toise_status load_like(const toise_model *model)
{
    static const char text[] = "a,ward,b,note,shop,buyer,opened,kind\n"
                               "1,east,2,my parcel is late,S1,B2,2024-03-05,x\n"
                               "3,west,4,,new,B9,,y\n";
    const char *path = temporary("query.csv");
    toise_map *like;
    toise_map *options;
    toise_data *data;
    double score;
    TOISE_TRY(toise_bytes_save(context, text, sizeof text - 1, path));
    TOISE_HOLD(context, like, toise_model_like(context, model, &like));
    TOISE_HOLD(context, options, toise_map_new(context, &options));
    TOISE_TRY(toise_map_set(context, options, "like", toise_map_value(like)));
    TOISE_HOLD(context, data, toise_load(context, path, options, &data));
    add_rows(model, data);
    return toise_score(context, model, data, "map", &score);
}

static toise_status use(const char *path)
{
    toise_model *model;
    TOISE_HOLD(context, model, toise_model_load(context, path, &model));
    if (toise_model_inputs(model) <= WIDEST) {
        query(model);
        multiply_out(model);
        weigh_columns(model);
        query_parts(model);
        load_like(model);
    }
    const char *copy = temporary("saved.npz");
    TOISE_TRY(toise_model_save(context, model, copy));
    const toise_status status = toise_model_load(context, copy, &model);
    require(status != TOISE_INVALID, "a saved model loads");
    TOISE_HOLD(context, model, status);
    return TOISE_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    try_file(bytes, size, use);
    return 0;
}
