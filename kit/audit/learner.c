/* Left-out class probabilities from a learner: the user's, or for a table those of `auto`. */
#include "steps.h"

#include <toise/kit/menu.h>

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
    toise_list *menu = NULL;
    TOISE_HOLD(context, menu, toise_menu(context, data, TOISE_MENU_BLEND, &menu));
    for (int64_t i = 0; i < toise_list_count(menu); i++) {
        toise_part *part = NULL;
        TOISE_HOLD(context, part, toise_part_parse(context, toise_list_get(menu, i).string, &part));
        if (toise_map_find(toise_part_options(part), "left_out") >= 0) {
            TOISE_TRY(toise_list_add(context, learners, toise_part_value(part)));
        }
    }
    return TOISE_OK;
}

toise_status audit_ask_learner(toise_context *context, const toise_data *data, bool vectors,
                               const toise_audit_options *options, toise_matrix *probabilities)
{
    toise_list *learners = NULL;
    *probabilities = (toise_matrix){0};
    TOISE_HOLD(context, learners, toise_list_new(context, &learners));
    if (options->learner) {
        TOISE_TRY(toise_list_add(context, learners, toise_part_value(options->learner)));
    } else if (!options->quick && suits_table_learners(data, vectors)) {
        TOISE_TRY(add_table_learners(context, data, learners));
    }
    if (toise_list_count(learners) == 0) {
        return TOISE_OK;
    }
    toise_map *settings = NULL;
    toise_part *blend = NULL;
    toise_model *model = NULL;
    TOISE_HOLD(context, settings, toise_map_new(context, &settings));
    TOISE_TRY(toise_map_set(context, settings, "learners", toise_list_value(learners)));
    TOISE_TRY(toise_map_set(context, settings, "left_out", toise_boolean(true)));
    TOISE_HOLD(context, blend,
               toise_part_new(context, "learner", "blend", toise_map_value(settings), &blend));
    const toise_status status = toise_fit(context, blend, data, options->seed, &model);
    if (!options->learner && (status == TOISE_INVALID || status == TOISE_DOMAIN)) {
        return toise_warn(context, "the audit did without its learned distances: %s",
                          toise_error(context));
    }
    TOISE_HOLD(context, model, status);
    return toise_expect_matrix(context, toise_model_report(model), "left_out", data->x.rows,
                               data->class_count, probabilities);
}
