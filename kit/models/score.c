/* The measures of a model on labelled rows. */
#include "model/model.h"

#include <string.h>

enum { RETRIEVED = 10 };

typedef struct {
    const toise_model *model;
    const toise_data *data;
    toise_matrix x;
    const int32_t *wanted; /* For each of the data's classes, the model's, or -1. */
} scoring;

static toise_status match_classes(toise_context *context, scoring *job)
{
    const toise_list *known = toise_model_classes(job->model);
    toise_map *positions = NULL;
    int32_t *wanted = NULL;
    TOISE_HOLD(context, positions, toise_map_new(context, &positions));
    TOISE_SCRATCH(context, wanted, job->data->class_count);
    for (int64_t k = 0; k < toise_list_count(known); k++) {
        TOISE_TRY(toise_map_set(context, positions, toise_list_get(known, k).string,
                                toise_number((double)k)));
    }
    for (int64_t k = 0; k < job->data->class_count; k++) {
        const toise_value position =
            toise_map_get(positions, toise_list_get(job->data->classes, k).string);
        wanted[k] = position.type == TOISE_NUMBER ? (int32_t)position.number : -1;
    }
    job->wanted = wanted;
    return TOISE_OK;
}

static toise_status share_right(toise_context *context, const scoring *job, bool balanced,
                                double *score)
{
    const toise_data *data = job->data;
    int32_t *predicted = NULL;
    double *right = NULL;
    TOISE_SCRATCH(context, predicted, data->x.rows);
    TOISE_SCRATCH(context, right, data->class_count);
    TOISE_TRY(toise_predict(context, job->model, job->x, predicted));
    for (int64_t i = 0; i < data->x.rows; i++) {
        right[data->labels[i]] += predicted[i] == job->wanted[data->labels[i]];
    }
    double sum = 0;
    for (int64_t k = 0; k < data->class_count; k++) {
        sum += balanced ? right[k] / (double)data->class_sizes[k] : right[k];
    }
    *score = sum / (double)(balanced ? data->class_count : data->x.rows);
    return TOISE_OK;
}

/* The mean, over the hits in a ranking, of the share of hits so far; 0 without any. */
static double average_precision(int64_t count, const int32_t *ranking, int32_t wanted)
{
    double hits = 0;
    double sum = 0;
    for (int64_t rank = 0; rank < count; rank++) {
        if (ranking[rank] == wanted) {
            sum += ++hits / (double)(rank + 1);
        }
    }
    return hits > 0 ? sum / hits : 0;
}

static toise_status retrieval(toise_context *context, const scoring *job, double *score)
{
    const int64_t rows = job->x.rows;
    toise_query query = {.x = job->x, .k = RETRIEVED};
    TOISE_SCRATCH(context, query.labels, rows * RETRIEVED);
    TOISE_SCRATCH(context, query.rows, rows * RETRIEVED);
    TOISE_SCRATCH(context, query.distances, rows * RETRIEVED);
    toise_status status = model_neighbors(context, job->model, &query);
    if (status != TOISE_OK && query.k > 0 && query.k < RETRIEVED) {
        query.x = job->x;
        status = model_neighbors(context, job->model, &query);
    }
    TOISE_TRY(status);
    double sum = 0;
    for (int64_t i = 0; i < rows; i++) {
        sum += average_precision(query.k, query.labels + i * query.k,
                                 job->wanted[job->data->labels[i]]);
    }
    *score = sum / (double)rows;
    return TOISE_OK;
}

static toise_status measure_model(toise_context *context, scoring *job, const char *measure,
                                  double *score)
{
    toise_array *x = NULL;
    TOISE_HOLD(context, x, toise_model_align(context, job->model, job->data, &x));
    job->x = x->matrix;
    TOISE_TRY(match_classes(context, job));
    if (strcmp(measure, "map") == 0) {
        return retrieval(context, job, score);
    }
    if (strcmp(measure, "accuracy") == 0 || strcmp(measure, "balanced") == 0) {
        return share_right(context, job, strcmp(measure, "balanced") == 0, score);
    }
    return TOISE_FAIL(context, TOISE_INVALID,
                      "measure must be \"accuracy\", \"balanced\" or \"map\", not \"%s\"", measure);
}

toise_status toise_score(toise_context *context, const toise_model *model, const toise_data *data,
                         const char *measure, double *score)
{
    if (data->x.rows == 0 || !data->labels) {
        return TOISE_FAIL(context, TOISE_INVALID, "the data have no %s to score",
                          data->x.rows == 0 ? "rows" : "labels");
    }
    scoring job = {.model = model, .data = data};
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark,
                        measure_model(context, &job, measure ? measure : "accuracy", score));
}
