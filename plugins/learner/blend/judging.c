#include "judging.h"

#include "trend.h"

enum {
    FEWEST_ROWS = 4,       /* On either side of a fold. */
    ENOUGH_ROWS = 200,     /* So many judged rows give sound weights, and more folds are spared. */
    RESERVING_ROWS = 1000, /* From here on, the rows that `encode` reserves are enough. */
};

/* The share of the rows, in order of time, that the judged members are fitted on. */
static const double earlier_share = 0.75;

/* Whether the rows can teach or test anything. */
static bool outcomes_differ(const toise_data *data)
{
    bool differ = data->class_count >= 2;
    for (int64_t i = 1; data->targets && i < data->x.rows; i++) {
        differ |= data->targets[i] != data->targets[0];
    }
    return differ && data->x.rows >= FEWEST_ROWS;
}

/* Each row becomes its own source, so that a fold says where its rows belong. */
static toise_status trace_rows(toise_context *context, const toise_data **data)
{
    toise_data description = **data;
    toise_data *traced = NULL;
    description.source_rows = NULL;
    description.ids = NULL;
    TOISE_HOLD(context, traced, toise_data_new(context, &description, &traced));
    *data = traced;
    return TOISE_OK;
}

/* Fits a coder, and replaces the data by their codes. */
static toise_status fit_coder(toise_context *context, const char *expression, uint64_t seed,
                              const toise_data **data, toise_model **model)
{
    toise_part *coder = NULL;
    toise_data *coded = NULL;
    TOISE_HOLD(context, coder, toise_part_parse(context, expression, &coder));
    TOISE_HOLD(context, *model, toise_fit(context, coder, *data, seed, model));
    TOISE_HOLD(context, coded, toise_transform_data(context, *model, *data, &coded));
    *data = coded;
    return TOISE_OK;
}

/* Adds a fold, with codes that are learned from its training side alone. */
static toise_status add_fold(toise_context *context, toise_fold fold, uint64_t seed, judging *plan)
{
    if (fold.training->column_types) {
        toise_model *coder = NULL;
        toise_data *test = NULL;
        TOISE_TRY(fit_coder(context, "encode", seed, &fold.training, &coder));
        TOISE_HOLD(context, test, toise_transform_data(context, coder, fold.test, &test));
        fold.test = test;
    }
    plan->folds[plan->fold_count++] = fold;
    return TOISE_OK;
}

/* Gathers the folds' test rows, and matches their classes with the data's, whose order they keep.
 */
static toise_status collect_judged(toise_context *context, judging *plan)
{
    const toise_data *coded = plan->coded;
    toise_data *judged = NULL;
    int64_t count = 0;
    TOISE_SCRATCH(context, plan->rows, coded->x.rows);
    for (int64_t f = 0; f < plan->fold_count; f++) {
        const toise_data *test = plan->folds[f].test;
        for (int64_t i = 0; i < test->x.rows; i++) {
            plan->rows[count++] = test->source_rows[i];
        }
    }
    TOISE_HOLD(context, judged, toise_data_rows(context, coded, count, plan->rows, &judged));
    plan->judged = judged;
    if (!coded->labels) {
        return TOISE_OK;
    }
    bool *present = NULL;
    TOISE_SCRATCH(context, present, coded->class_count);
    TOISE_SCRATCH(context, plan->classes, coded->class_count);
    for (int64_t i = 0; i < count; i++) {
        present[coded->labels[plan->rows[i]]] = true;
    }
    for (int64_t k = 0, first = 0, last = judged->class_count; k < coded->class_count; k++) {
        plan->classes[present[k] ? first++ : last++] = k;
    }
    return TOISE_OK;
}

static toise_status split_forward(toise_context *context, const toise_data *data, uint64_t seed,
                                  judging *plan)
{
    toise_data *earlier = NULL;
    toise_data *later = NULL;
    TOISE_TRY(trace_rows(context, &data));
    TOISE_TRY(toise_data_split(context, data, earlier_share, seed, &earlier, &later));
    TOISE_TRY(toise_hold_both(context, earlier, later));
    plan->is_forward = outcomes_differ(earlier) && outcomes_differ(later);
    if (!plan->is_forward) {
        return toise_warn(context, "the earlier or the later rows are too few, or have but one "
                                   "outcome, so validation ignores the times");
    }
    return add_fold(context, (toise_fold){earlier, later}, seed, plan);
}

/* The one fold of the rows that `encode` has reserved, unless they cannot judge. */
static toise_status split_reserved(toise_context *context, toise_matrix reserved, judging *plan)
{
    const toise_data *coded = plan->coded;
    int64_t *inside = NULL;
    int64_t *outside = NULL;
    TOISE_TRY(trace_rows(context, &coded));
    TOISE_SCRATCH(context, inside, reserved.columns);
    TOISE_SCRATCH(context, outside, coded->x.rows);
    int64_t count = 0;
    for (int64_t i = 0; i < coded->x.rows; i++) {
        if (count < reserved.columns && reserved.data[count] == (double)i) {
            inside[count++] = i;
        } else {
            outside[i - count] = i;
        }
    }
    toise_data *training = NULL;
    toise_data *test = NULL;
    TOISE_HOLD(context, test, toise_data_rows(context, coded, count, inside, &test));
    TOISE_HOLD(context, training,
               toise_data_rows(context, coded, coded->x.rows - count, outside, &training));
    plan->is_reserved = outcomes_differ(training) && outcomes_differ(test);
    if (plan->is_reserved) {
        plan->folds[plan->fold_count++] = (toise_fold){training, test};
    }
    return TOISE_OK;
}

/* Adds ordinary folds until `wanted` rows can judge. */
static toise_status split_in_folds(toise_context *context, const toise_data *data, int64_t folds,
                                   int64_t wanted, uint64_t seed, judging *plan)
{
    TOISE_TRY(toise_without_times(context, &data));
    TOISE_TRY(trace_rows(context, &data));
    folds = folds < toise_most_folds(data) ? folds : toise_most_folds(data);
    bool *tested = NULL;
    TOISE_SCRATCH(context, tested, data->x.rows);
    for (int64_t f = 0; folds >= 2 && f < folds && wanted > 0; f++) {
        toise_data *training = NULL;
        toise_data *test = NULL;
        TOISE_TRY(toise_data_fold(context, data, folds, f, seed, &training, &test));
        TOISE_TRY(toise_hold_both(context, training, test));
        if (tested[test->source_rows[0]]) {
            break; /* With fewer distinct rows than folds, the folds repeat. */
        }
        tested[test->source_rows[0]] = true;
        TOISE_TRY(add_fold(context, (toise_fold){training, test}, seed, plan));
        wanted -= outcomes_differ(test) ? test->x.rows : 0;
    }
    return TOISE_OK;
}

static bool has_text(const toise_data *data)
{
    bool found = false;
    for (int64_t j = 0; j < data->x.columns; j++) {
        found |= data->column_types[j] == TOISE_COLUMN_TEXT;
    }
    return found;
}

/* Gives the coder's report. Codes without gaps get a stage that fills those of a query. */
static toise_status add_coder(toise_context *context, toise_fitting *fitting, bool reserves,
                              judging *plan, const toise_map **report)
{
    toise_model *model = NULL;
    TOISE_TRY(fit_coder(context, reserves ? "encode{ reserve = true }" : "encode", fitting->seed,
                        &plan->coded, &model));
    TOISE_TRY(toise_add_model(context, fitting, model));
    *report = toise_model_report(model);
    if (plan->coded->has_missing) {
        return TOISE_OK;
    }
    toise_part *impute = NULL;
    TOISE_HOLD(context, impute, toise_part_parse(context, "impute", &impute));
    TOISE_HOLD(context, model, toise_fit(context, impute, plan->coded, fitting->seed, &model));
    return toise_add_model(context, fitting, model);
}

toise_status plan_judging(toise_context *context, toise_fitting *fitting, int64_t folds,
                          judging *plan)
{
    const toise_data *data = fitting->data;
    const bool needs_all = fitting->left_out.data != NULL;
    folds = folds < data->x.rows ? folds : data->x.rows;
    *plan = (judging){.coded = data, .effort_share = 1};
    TOISE_SCRATCH(context, plan->folds, folds);
    if (toise_runs_forward(data) && !needs_all) {
        TOISE_TRY(split_forward(context, data, fitting->seed, plan));
    }
    const toise_map *report = NULL;
    /* The regression on a text reads the reserved rows too, so a text needs a fold of its own. */
    const bool could_reserve =
        data->column_types && !has_text(data) && !plan->is_forward && !needs_all;
    const bool has_few_rows = data->x.rows < RESERVING_ROWS;
    if (data->column_types) {
        TOISE_TRY(add_coder(context, fitting, could_reserve && !has_few_rows, plan, &report));
    }
    const toise_value reserved = toise_map_get(report, "reserved");
    if (reserved.type == TOISE_ARRAY) {
        TOISE_TRY(split_reserved(context, reserved.array->matrix, plan));
    }
    if (plan->fold_count == 0 && toise_map_get(report, "supervised").boolean) {
        const int64_t wanted = needs_all ? data->x.rows : ENOUGH_ROWS;
        TOISE_TRY(split_in_folds(context, data, folds, wanted, fitting->seed, plan));
        /* The folds cost a second fit, which reserved rows spare. So that fewer rows do not take
         * longer than more, the two share the effort of one. */
        plan->effort_share = could_reserve && has_few_rows ? 0.5 : 1;
    }
    plan->judged = plan->coded;
    return plan->fold_count > 0 ? collect_judged(context, plan) : TOISE_OK;
}

toise_status plan_trends(toise_context *context, judging *plan)
{
    TOISE_TRY(find_trends(context, plan->coded, plan->is_forward, &plan->trends));
    if (!plan->is_forward) {
        return TOISE_OK; /* No row lies beyond the others' range, so the trends add nothing. */
    }
    toise_fold *fold = plan->folds;
    toise_matrix earlier;
    TOISE_TRY(find_trends(context, fold->training, true, &earlier));
    keep_lasting_trends(&earlier, &plan->trends);
    TOISE_TRY(remove_trends(context, plan->trends, &plan->coded, &plan->trend_level));
    TOISE_TRY(remove_trends(context, earlier, &fold->training, &plan->earlier_level));
    toise_data description = *fold->test;
    toise_array *clamped = NULL;
    toise_data *test = NULL;
    TOISE_SCRATCH(context, plan->offsets, description.x.rows);
    TOISE_TRY(continue_trends(context, earlier, &description.x, plan->offsets));
    TOISE_HOLD(context, clamped, toise_array_copy(context, description.x, &clamped));
    description.array = clamped;
    TOISE_HOLD(context, test, toise_data_new(context, &description, &test));
    fold->test = test;
    return TOISE_OK;
}

toise_status take_judged(toise_context *context, const judging *plan, toise_matrix *predictions)
{
    const toise_matrix all = *predictions;
    TOISE_TRY(toise_scratch_matrix(context, plan->judged->x.rows, all.columns, predictions));
    for (int64_t i = 0; i < predictions->rows; i++) {
        for (int64_t k = 0; k < all.columns; k++) {
            toise_row(*predictions, i)[k] = toise_row(all, plan->rows[i])[column_of(plan, k)];
        }
    }
    if (plan->offsets) {
        restore_trends(plan->earlier_level, plan->offsets, *predictions);
    }
    return TOISE_OK;
}

toise_status spread_judged(toise_context *context, const judging *plan, toise_matrix *predictions)
{
    const toise_matrix judged = *predictions;
    if (plan->fold_count == 0) {
        return TOISE_OK;
    }
    TOISE_TRY(toise_scratch_matrix(context, plan->coded->x.rows, judged.columns, predictions));
    toise_fill(*predictions, NAN);
    for (int64_t i = 0; i < judged.rows; i++) {
        for (int64_t k = 0; k < judged.columns; k++) {
            toise_row(*predictions, plan->rows[i])[column_of(plan, k)] = toise_row(judged, i)[k];
        }
    }
    return TOISE_OK;
}
