/* The parts that toise uses where the user has named none. */
#include <toise/learner.h>
#include <toise/policy.h>

enum { VOTERS = 5 }; /* The default k of knn. */

static const char *const expressions[] = {
    [TOISE_DEFAULT_MEASURE] = "measure.accuracy",
    [TOISE_DEFAULT_BALANCED_MEASURE] = "measure.balanced",
    [TOISE_DEFAULT_RANKING_MEASURE] = "measure.auc",
    [TOISE_DEFAULT_SEARCH_MEASURE] = "measure.map",
    [TOISE_DEFAULT_CLASSIFIER] = "knn",
    [TOISE_DEFAULT_NEAREST_ROW] = "knn{ k = 1 }",
    [TOISE_DEFAULT_SEARCH] = "index",
    [TOISE_DEFAULT_IDENTITY] = "identity",
    [TOISE_DEFAULT_NORMALIZER] = "normalize",
    [TOISE_DEFAULT_FLAT_MANIFOLD] = "manifold.euclidean",
    [TOISE_DEFAULT_CURVED_MANIFOLD] = "manifold.spd",
    [TOISE_DEFAULT_AUDITOR] = "auditor.noise_model",
    [TOISE_DEFAULT_MODEL_FORMAT] = "format.numpy",
    [TOISE_DEFAULT_ERROR_SIZES] = "boost",
    [TOISE_DEFAULT_RETRIEVAL_MEASURE] = "measure.ndcg",
};

/* Errors are noisy, so a few small trees learn all that can be learned of their sizes. They take a
 * few per cent of the fit that made the errors. */
static toise_status plan_error_sizes(toise_context *context, const char **text)
{
    enum { USUAL_TREES = 30, FEWEST_TREES = 3, MOST_TREES = 100 };
    const double trees =
        toise_clamp(ceil(USUAL_TREES * sqrt(toise_effort(context))), FEWEST_TREES, MOST_TREES);
    return toise_sprintf(context, text, "%s{ trees = %.0f, rate = %.2f, leaves = 8, folds = 3 }",
                         *text, trees, 1 / sqrt(trees));
}

static toise_status choose(const void *self, toise_context *context, toise_choice *choice)
{
    const toise_data *data = choice->data;
    if ((size_t)choice->role >= sizeof expressions / sizeof *expressions) {
        return TOISE_FAIL(context, TOISE_INVALID, "there is no role %d", (int)choice->role);
    }
    const char *text = expressions[choice->role];
    if (choice->role == TOISE_DEFAULT_MEASURE && data && data->targets) {
        text = "measure.r2";
    }
    if (choice->role == TOISE_DEFAULT_MEASURE && data && data->document_count > 0) {
        text = expressions[TOISE_DEFAULT_RETRIEVAL_MEASURE];
    }
    if (choice->role == TOISE_DEFAULT_SEARCH && data && (data->class_count >= 2 || data->targets)) {
        const int k = data->x.rows < VOTERS ? (int)data->x.rows : VOTERS;
        TOISE_TRY(toise_sprintf(context, &text, "knn{ k = %d }", k));
    }
    if (choice->role == TOISE_DEFAULT_ERROR_SIZES) {
        TOISE_TRY(plan_error_sizes(context, &text));
    }
    return toise_part_parse(context, text, &choice->part);
}

/* Rows that were read with `missing = "keep"` may be complete, and their queries still have gaps.
 */
static bool needs_impute(const toise_part *learner, const toise_data *data)
{
    const bool keeps_gaps = toise_is_word(toise_map_get(data->schema, "missing"), "keep");
    return (data->has_missing || keeps_gaps) && !toise_learner_can(learner, TOISE_CAN_TAKE_GAPS);
}

static toise_status prepare(const void *self, toise_context *context, toise_choice *choice)
{
    toise_list *stages = NULL;
    TOISE_HOLD(context, stages, toise_list_new(context, &stages));
    /* A learner that takes typed columns sees to their gaps too: a mean of hashes is no category.
     */
    const bool typed = choice->data->column_types;
    const bool encodes = typed && !toise_learner_can(choice->learner, TOISE_CAN_TAKE_COLUMNS);
    if (encodes) {
        TOISE_TRY(toise_list_add(context, stages, toise_string("encode")));
    }
    if ((encodes || !typed) && needs_impute(choice->learner, choice->data)) {
        TOISE_TRY(toise_list_add(context, stages, toise_string("impute")));
    }
    if (toise_list_count(stages) == 0) {
        choice->part = toise_retain(choice->learner);
        return TOISE_OK;
    }
    TOISE_TRY(toise_list_add(context, stages, toise_part_value(choice->learner)));
    return toise_part_new(context, "learner", "pipeline", toise_list_value(stages), &choice->part);
}

TOISE_POLICY(default, .help = "The parts that toise uses where none is named", .choose = choose,
             .prepare = prepare);
