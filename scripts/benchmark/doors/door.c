/* door JOB TRAINING QUERIES MODEL: times a job in C, for suites/doors.lua. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <toise/answers.h>
#include <toise/toise.h>

enum { MOST_RUNS = 20, MOST_SECONDS = 3, NEIGHBORS = 5 }; /* As in bench.lua and door.lua. */

typedef struct {
    const char *job;
    const char *training_path;
    const char *queries_path;
    const char *model_path;
    toise_model *model;
    toise_data *data;
} request;

static bool is(const request *asked, const char *job)
{
    return strcmp(asked->job, job) == 0;
}

static toise_status read_inputs(toise_context *context, request *asked)
{
    toise_map *options = NULL;
    const char *path = asked->training_path;
    TOISE_HOLD(context, options, toise_map_new(context, &options));
    TOISE_TRY(toise_map_set(context, options, "infer", toise_boolean(true)));
    if (!is(asked, "fit") && !is(asked, "audit")) {
        toise_map *like = NULL;
        TOISE_HOLD(context, asked->model,
                   toise_model_load(context, asked->model_path, &asked->model));
        TOISE_HOLD(context, like, toise_model_like(context, asked->model, &like));
        TOISE_TRY(toise_map_set(context, options, "like", toise_map_value(like)));
        path = asked->queries_path;
    }
    TOISE_HOLD(context, asked->data, toise_load(context, path, options, &asked->data));
    return TOISE_OK;
}

/* The jobs that ask the model about rows. */
static toise_status answer(toise_context *context, const request *asked)
{
    const toise_model *model = asked->model;
    const bool is_one_row = is(asked, "row") || is(asked, "explain");
    const toise_matrix x = is_one_row ? toise_rows(asked->data->x, 0, 1) : asked->data->x;
    toise_matrix result;
    if (is(asked, "predict") || is(asked, "row")) {
        int32_t *labels;
        TOISE_SCRATCH(context, labels, x.rows);
        return toise_predict(context, model, x, labels);
    }
    if (is(asked, "details")) {
        const int64_t classes = toise_list_count(toise_model_classes(model));
        TOISE_TRY(toise_scratch_matrix(context, x.rows, classes, &result));
        TOISE_TRY(toise_probabilities(context, model, x, result));
        return toise_novelty(context, model, x, result.data, NULL);
    }
    if (is(asked, "explain")) {
        toise_list *columns = NULL;
        TOISE_HOLD(context, columns, toise_model_columns(context, model, &columns));
        TOISE_TRY(toise_scratch_matrix(context, 1, toise_list_count(columns) + 1, &result));
        TOISE_TRY(toise_contributions(context, model, x, result));
    }
    int64_t *rows;
    TOISE_SCRATCH(context, rows, x.rows * NEIGHBORS);
    TOISE_TRY(toise_scratch_matrix(context, x.rows, NEIGHBORS, &result));
    return toise_neighbors(context, model, x, NEIGHBORS, rows, result.data);
}

static toise_status run(toise_context *context, const request *asked)
{
    toise_model *model = NULL;
    if (is(asked, "fit")) {
        toise_part *learner = NULL;
        TOISE_HOLD(context, learner, toise_part_parse(context, "auto", &learner));
        TOISE_HOLD(context, model, toise_fit(context, learner, asked->data, 1, &model));
    } else if (is(asked, "audit")) {
        toise_findings *findings = NULL;
        TOISE_HOLD(context, findings, toise_audit(context, asked->data, NULL, &findings));
    } else if (is(asked, "load")) {
        TOISE_HOLD(context, model, toise_model_load(context, asked->model_path, &model));
    } else if (is(asked, "save")) {
        const char *copy = NULL;
        TOISE_TRY(toise_sprintf(context, &copy, "%s.copy", asked->model_path));
        TOISE_TRY(toise_model_save(context, asked->model, copy));
    } else {
        TOISE_TRY(answer(context, asked));
    }
    return TOISE_OK;
}

static toise_status print_time(toise_context *context, request asked)
{
    TOISE_TRY(read_inputs(context, &asked));
    double best = INFINITY;
    const double end = toise_clock() + MOST_SECONDS;
    for (int runs = 0; runs < MOST_RUNS && toise_clock() < end; runs++) {
        const toise_mark mark = toise_scratch_mark(context);
        const double start = toise_clock();
        TOISE_TRY(toise_rewind(context, mark, run(context, &asked)));
        const double seconds = toise_clock() - start;
        best = seconds < best ? seconds : best;
    }
    printf("%g\n", best);
    return TOISE_OK;
}

int main(int count, char **words)
{
    if (count != 5) {
        fputs("usage: door JOB TRAINING QUERIES MODEL\n", stderr);
        return 2;
    }
    const request asked = {.job = words[1],
                           .training_path = words[2],
                           .queries_path = words[3],
                           .model_path = words[4]};
    toise_runtime *runtime = NULL;
    toise_context *context = NULL;
    const bool failed = toise_runtime_new(&runtime) || toise_context_new(runtime, &context) ||
                        print_time(context, asked);
    if (failed) {
        fprintf(stderr, "door: %s\n", context ? toise_error(context) : "no memory");
    }
    toise_context_free(context);
    toise_release(runtime);
    return failed;
}
