/* Chooses how to learn from the data. Each route has a file of its own:
 *
 * - retrieval.c, for queries, documents and judgements;
 * - linear.c, for a linear map, for searching vectors, and for pairs and triplets;
 * - blending.c, for predicting a class or a number;
 * - selection.c, for classes too many to regress on, and for measures of neighbours.
 *
 * Covariance matrices take any of these as tangent vectors: see covariances.h. */
#include "auto.h"

#include <toise/kit/supervision.h>
#include <toise/policy.h>
#include <toise/retrieval.h>
#include <toise/row_source.h>

static const toise_option options[] = {
    TOISE_MEASURE_OPTION(automatic, measure,
                         "What the model should be good at; by default one that suits the data"),
    TOISE_SWITCH(automatic, linear, false, "Whether the model must be a map that can be exported"),
    TOISE_OPTIONAL_COUNT(automatic, dims, "The width of that map; it implies `linear`"),
    TOISE_SWITCH(automatic, unseen, true,
                 "Whether a map of vectors is also judged on new classes, or on new documents"),
    {TOISE_FIELD(automatic, also), .types = TOISE_LIST, .kind = "learner",
     .help = "More learners, to try beside its own"},
    TOISE_RANGE(automatic, effort, 1, 0.01, 100,
                "A factor on the work of a fit: 0.1 for a quick look, 10 for the last per cent"),
    TOISE_SWITCH(automatic, keep_rows, true,
                 "Whether the model may hold training rows; without, it is small and quick"),
    TOISE_SWITCH(automatic, query_only, false,
                 "With judgements, whether the documents stay as they are"),
    {0},
};

enum {
    FOLDS = 5,
    JUDGED_ROWS = 1500, /* The rounds go on until they have predicted about so many... */
    FEWEST_ROUNDS = 2,  /* ...within these bounds. */
    MOST_ROUNDS = 4 * FOLDS,
};

toise_status extend_list(toise_context *context, toise_list *list, const toise_list *more)
{
    for (int64_t i = 0; i < toise_list_count(more); i++) {
        TOISE_TRY(toise_list_add(context, list, toise_list_get(more, i)));
    }
    return TOISE_OK;
}

/* How many folds to score: two on large data, and repeated cross-validation on small. */
static int64_t count_rounds(const toise_data *data, int64_t folds)
{
    if (folds == toise_most_folds(data)) {
        return folds; /* Shuffling again would give the same folds. */
    }
    const int64_t rounds = (JUDGED_ROWS * folds + data->x.rows - 1) / data->x.rows;
    if (rounds < folds) {
        return rounds > FEWEST_ROUNDS ? rounds : FEWEST_ROUNDS;
    }
    return rounds < MOST_ROUNDS ? rounds / folds * folds : MOST_ROUNDS;
}

toise_cross_validation plan_folds(const auto_fit *job, const toise_data *data)
{
    const int64_t folds = toise_most_folds(data) < FOLDS ? toise_most_folds(data) : FOLDS;
    return (toise_cross_validation){.size = sizeof(toise_cross_validation),
                                    .name = "auto",
                                    .data = data,
                                    .seed = job->fitting->seed,
                                    .measure = toise_part_value(job->measure),
                                    .folds = folds,
                                    .rounds = count_rounds(data, folds)};
}

toise_status check_rows_kept(toise_context *context, const auto_fit *job, const toise_model *model,
                             const toise_part *holder)
{
    const char *text = NULL;
    if (job->options->keep_rows || !toise_model_holds_rows(model)) {
        return TOISE_OK;
    }
    TOISE_TRY(toise_part_expression(context, holder, &text));
    return TOISE_FAIL(context, TOISE_INVALID,
                      "keep_rows is false, but %s in `also` holds training rows%s: leave it out",
                      text,
                      toise_learner_can(holder, TOISE_CAN_PREDICT)
                          ? ""
                          : ", or gets a vote of neighbors since it does not predict");
}

/* The candidates fill gaps only if the training rows have some. If not, a first stage does it for
 * the queries. It would leave the training rows as they are, so they need not pass through it. */
toise_status prepare_for_gaps(toise_context *context, toise_fitting *fitting)
{
    const toise_part *impute = NULL;
    toise_model *model = NULL;
    if (fitting->data->has_missing || fitting->data->column_types) {
        return TOISE_OK;
    }
    TOISE_TRY(parse_part(context, "impute", &impute));
    TOISE_HOLD(context, model, toise_fit(context, impute, fitting->data, fitting->seed, &model));
    return toise_add_model(context, fitting, model);
}

toise_status take_codes(toise_context *context, toise_fitting *fitting, uint64_t seed,
                        const toise_data **data)
{
    const toise_part *encode = NULL;
    toise_model *model = NULL;
    toise_data *coded = NULL;
    if (!(*data)->column_types) {
        return TOISE_OK;
    }
    TOISE_TRY(parse_part(context, "encode", &encode));
    TOISE_HOLD(context, model, toise_fit(context, encode, *data, seed, &model));
    TOISE_HOLD(context, coded, toise_transform_data(context, model, *data, &coded));
    *data = coded;
    return fitting ? toise_add_model(context, fitting, model) : TOISE_OK;
}

toise_status prepare_also(toise_context *context, auto_fit *job)
{
    const toise_value given = job->options->also;
    toise_list *also = NULL;
    TOISE_HOLD(context, also, toise_list_new(context, &also));
    for (int64_t i = 0; given.type == TOISE_LIST && i < toise_list_count(given.list); i++) {
        const toise_part *learner = toise_list_get(given.list, i).part;
        if (!job->fitting->data->column_types) {
            TOISE_TRY(toise_prepare_learner(context, learner, job->fitting->data, &learner));
        }
        TOISE_TRY(toise_list_add(context, also, toise_part_value(learner)));
    }
    job->also = also;
    return TOISE_OK;
}

/* Takes covariance matrices to their tangent space, once for all the candidates. But a linear map
 * must be one of the entries, and the learners in `also` expect the rows as they are: beside those,
 * the menu gives each of its own candidates these stages. */
static toise_status use_geometry(toise_context *context, auto_fit *job)
{
    const automatic *given = job->options;
    toise_fitting *fitting = job->fitting;
    const toise_data *data = fitting->data;
    if (given->linear || given->dims || given->query_only || data->document_count > 0) {
        return TOISE_OK;
    }
    toise_list *stages = NULL;
    int64_t odd_row = -1;
    TOISE_TRY(list_tangent_stages(context, data, &stages, &odd_row));
    if (odd_row >= 0) {
        return toise_warn(context,
                          "row %lld is not symmetric and positive semidefinite, as most rows are, "
                          "so auto takes the matrices as a plain table: correct or drop such rows, "
                          "and it will use their geometry",
                          (long long)(data->source_rows ? data->source_rows[odd_row] : odd_row) +
                              1);
    }
    if (toise_list_count(stages) == 0 || given->also.type == TOISE_LIST) {
        return TOISE_OK;
    }
    job->tangent_stages = stages;
    job->baseline = "5-NN in the tangent space";
    return take_tangents(context, fitting, stages, &fitting->data);
}

int64_t count_lone_rows(const toise_data *data)
{
    int64_t lone = 0;
    for (int64_t k = 0; k < data->class_count; k++) {
        lone += data->class_sizes[k] == 1;
    }
    return lone;
}

static toise_status warn_of_lone_rows(toise_context *context, const toise_data *data)
{
    const long long lone = count_lone_rows(data);
    if (2 * lone <= data->x.rows) {
        return TOISE_OK;
    }
    return toise_warn(context,
                      "%lld of the %lld rows are alone in their class. Are the labels ids, or "
                      "numbers to predict?",
                      lone, (long long)data->x.rows);
}

/* Blends if it can, and otherwise selects a distance. Both need all the rows in memory. */
static toise_status fit_predictor(toise_context *context, auto_fit *job)
{
    toise_data *data = NULL;
    bool blends = false;
    TOISE_TRY(prepare_also(context, job));
    TOISE_HOLD(context, data, toise_data_dense(context, job->fitting->data, &data));
    job->fitting->data = data;
    TOISE_TRY(warn_of_lone_rows(context, data));
    if (!job->tangent_stages) {
        TOISE_TRY(prepare_for_gaps(context, job->fitting));
    }
    if (has_few_classes(data)) {
        /* A blend is judged by its left-out predictions, which have no neighbours. */
        TOISE_TRY(toise_measure_takes_predictions(context, job->measure, data, &blends));
    }
    if (!blends && !job->options->keep_rows) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "%s needs a vote of neighbors, so the model must keep its rows: or set "
                          "`linear`, for a map alone",
                          has_few_classes(data) ? "that measure"
                                                : "a choice among so many classes");
    }
    return blends ? fit_blend(context, job) : select_distance(context, job);
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    auto_fit job = {.options = self, .fitting = fitting, .baseline = "plain 5-NN"};
    bool linear = false;
    bool retrieves = false;
    if (!job.options->keep_rows) {
        /* The core does this for a learner that keeps rows, whose order it must then restore. */
        TOISE_TRY(toise_find_sides(context, &fitting->data));
    }
    TOISE_TRY(use_geometry(context, &job));
    TOISE_TRY(toise_measure_for(context, job.options->measure, fitting->data, &job.measure));
    job.is_forward = toise_runs_forward(fitting->data);
    TOISE_TRY(wants_retrieval(context, &job, &retrieves));
    TOISE_TRY(wants_linear(context, &job, &linear));
    if (!linear) {
        return fit_predictor(context, &job);
    }
    if (fitting->data->weights) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the rows have weights, which auto cannot honour in a linear map for "
                          "searching, or with pairs or triplets: use rml or pca");
    }
    if (retrieves) {
        TOISE_TRY(prepare_also(context, &job));
        return fit_retrieval(context, &job);
    }
    return fit_linear(context, &job);
}

/* It ends in a predictor, unless the data have nothing to predict or too many rows to keep. */
static uint32_t abilities(const void *self)
{
    return TOISE_CAN_TAKE_GAPS | TOISE_CAN_TAKE_WEIGHTS | TOISE_CAN_TAKE_COLUMNS |
           TOISE_CAN_PREDICT | (((const automatic *)self)->keep_rows ? TOISE_CAN_KEEP_ROWS : 0);
}

static toise_status list_menu(const void *self, toise_context *context, toise_menu *menu)
{
    if (menu->data->document_count > 0) {
        const char *baseline = NULL;
        return list_search_maps(context, self, menu->data, menu->learners, &baseline);
    }
    const menu_use blended = ((const automatic *)self)->keep_rows ? BLEND : ROWLESS;
    menu_request request = {.use = menu->use == TOISE_MENU_PREDICTORS ? blended : COMPARE,
                            .data = menu->data};
    TOISE_TRY(take_codes(context, NULL, 0, &request.data));
    if (!request.data->labels && !request.data->targets && toise_has_tuples(request.data)) {
        return list_linear_maps(context, self, request.data, menu->learners);
    }
    return list_candidates(context, &request, menu->learners);
}

TOISE_LEARNER(auto, .help = "Learns a distance and a predictor that suit the data",
              .flags = TOISE_TAKES_WEIGHTS | TOISE_NEEDS_LABELS | TOISE_TAKES_TARGETS |
                       TOISE_TAKES_MISSING | TOISE_TAKES_PAIRS | TOISE_TAKES_TRIPLETS |
                       TOISE_TAKES_COLUMNS | TOISE_READS_BLOCKS | TOISE_TAKES_EFFORT,
              .options = options, .fit = fit, .abilities = abilities, .menu = list_menu);
