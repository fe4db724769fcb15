/* Left-out class probabilities from a learner: the user's, or for a table a blend. */
#include "steps.h"

#include <toise/learner.h>
#include <toise/policy.h>

/* The rest of the evidence codes categories and text without the labels, which says little. So such
 * columns always get a learner, and this one is quick for any number of rows and classes. */
static const char reader_of_codes[] = "pipeline{ expand{ steps = 0 }, rml, knn{ k = 15 } }";
enum { FEWEST_READ_ROWS = 19 }; /* Four folds of five must hold its 15 neighbours. */

/* The bounds within which the learners pay, and take no more than about a minute. */
enum {
    FEWEST_ROWS = 200,
    FEWEST_CLASS_ROWS = 10, /* On average. */
    MOST_CLASSES = 50,
    MOST_COLUMNS = 1000,
    MOST_VECTOR_COLUMNS = 100,
    MOST_CELLS = 100 * 1000 * 1000,
    MOST_PROBABILITIES = 10 * 1000 * 1000,
    /* Beyond these the forest, which is the quickest, works alone. */
    MOST_BLENDED_ROWS = 100 * 1000,
    MOST_BLENDED_CELLS = 10 * 1000 * 1000,
};

static toise_status add_learner(toise_context *context, const char *text, toise_list *learners)
{
    toise_part *learner = NULL;
    TOISE_HOLD(context, learner, toise_part_parse(context, text, &learner));
    return toise_list_add(context, learners, toise_part_value(learner));
}

/* A network, or more kernels, took longer and found no more wrong labels. */
static toise_status add_table_learners(toise_context *context, const toise_data *data, bool vectors,
                                       toise_list *learners)
{
    const int64_t rows = data->x.rows;
    const int64_t cells = rows * data->x.columns;
    if (rows < FEWEST_ROWS || rows < FEWEST_CLASS_ROWS * data->class_count ||
        data->class_count > MOST_CLASSES || rows * data->class_count > MOST_PROBABILITIES ||
        data->x.columns > (vectors ? MOST_VECTOR_COLUMNS : MOST_COLUMNS) || cells > MOST_CELLS) {
        return TOISE_OK;
    }
    if (rows <= MOST_BLENDED_ROWS && cells <= MOST_BLENDED_CELLS) {
        TOISE_TRY(add_learner(context, "kernel_ridge", learners));
        TOISE_TRY(add_learner(context, "boost", learners));
    }
    return add_learner(context, "forest{ keep_rows = false }", learners);
}

toise_status audit_ask_learner(toise_context *context, const toise_data *data, bool vectors,
                               const toise_auditing *call, toise_matrix *probabilities)
{
    toise_list *learners = NULL;
    *probabilities = (toise_matrix){0};
    TOISE_HOLD(context, learners, toise_list_new(context, &learners));
    if (call->learner) {
        const toise_part *learner = NULL;
        TOISE_TRY(toise_prepare_learner(context, call->learner, data, &learner));
        TOISE_TRY(toise_list_add(context, learners, toise_part_value(learner)));
    } else if (!call->quick) {
        TOISE_TRY(add_table_learners(context, data, vectors, learners));
    }
    if (toise_list_count(learners) == 0 && data->column_types && data->x.rows >= FEWEST_READ_ROWS) {
        TOISE_TRY(add_learner(context, reader_of_codes, learners));
    }
    if (toise_list_count(learners) == 0) {
        return TOISE_OK;
    }
    toise_part *blend = NULL;
    toise_model *model = NULL;
    toise_matrix left_out;
    TOISE_HOLD(context, blend,
               toise_part_new(context, "learner", "blend", toise_list_value(learners), &blend));
    TOISE_TRY(toise_scratch_matrix(context, data->x.rows, data->class_count, &left_out));
    const toise_status status =
        toise_fit_leaving_out(context, blend, data, call->seed, left_out, &model);
    if (!call->learner && (status == TOISE_INVALID || status == TOISE_DOMAIN)) {
        return toise_warn(context, "the audit did without its learners: %s", toise_error(context));
    }
    TOISE_HOLD(context, model, status);
    *probabilities = left_out;
    return TOISE_OK;
}
