/* Left-out class probabilities from a learner: the user's, or for a table those of `auto`. */
#include "steps.h"

#include <toise/learner.h>
#include <toise/policy.h>

/* The rest of the evidence codes categories and text without the labels, which says little. So such
 * columns always get a learner, and this one is quick for any number of rows and classes. */
static const char reader_of_codes[] = "pipeline{ expand{ steps = 0 }, rml, knn{ k = 15 } }";

/* Whether learning a distance for the columns pays, and takes no more than about a minute. */
static bool suits_table_learners(const toise_data *data, bool vectors)
{
    return data->x.columns <= (vectors ? 100 : 1000) && data->x.rows >= 200 &&
           data->x.rows <= 100000 && data->class_count <= 50 &&
           data->x.rows >= 10 * data->class_count;
}

/* Those of auto's learners that leave rows out by themselves. */
static toise_status add_table_learners(toise_context *context, const toise_data *data,
                                       toise_list *learners)
{
    toise_part *automatic = NULL;
    toise_list *menu = NULL;
    TOISE_HOLD(context, automatic, toise_part_parse(context, "auto", &automatic));
    TOISE_TRY(toise_learner_menu(context, automatic, data, TOISE_MENU_PREDICTORS, &menu));
    for (int64_t i = 0; i < toise_list_count(menu); i++) {
        if (toise_learner_can(toise_list_get(menu, i).part, TOISE_CAN_LEAVE_OUT)) {
            TOISE_TRY(toise_list_add(context, learners, toise_list_get(menu, i)));
        }
    }
    return TOISE_OK;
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
    } else if (!call->quick && suits_table_learners(data, vectors)) {
        TOISE_TRY(add_table_learners(context, data, learners));
    }
    if (toise_list_count(learners) == 0 && data->column_types) {
        toise_part *reader = NULL;
        TOISE_HOLD(context, reader, toise_part_parse(context, reader_of_codes, &reader));
        TOISE_TRY(toise_list_add(context, learners, toise_part_value(reader)));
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
        return toise_warn(context, "the audit did without its learned distances: %s",
                          toise_error(context));
    }
    TOISE_HOLD(context, model, status);
    *probabilities = left_out;
    return TOISE_OK;
}
