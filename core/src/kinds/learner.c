/* What can be known of a learner before it is fitted. */
#include "plugins/part.h"

#include <string.h>
#include <toise/learner.h>

uint32_t toise_shared_abilities(toise_value learners)
{
    if (learners.type == TOISE_PART) {
        return toise_learner_abilities(learners.part);
    }
    uint32_t shared = UINT32_MAX;
    for (int64_t i = 0; learners.type == TOISE_LIST && i < toise_list_count(learners.list); i++) {
        shared &= toise_shared_abilities(toise_list_get(learners.list, i));
    }
    return shared;
}

/* A learner is taken to hand its rows to every learner among its options. */
static bool inner_learners_take_gaps(const toise_part *learner)
{
    uint32_t shared = TOISE_CAN_TAKE_GAPS;
    for (const toise_option *option = toise_part_plugin(learner)->options; option->name; option++) {
        if (option->kind && strcmp(option->kind, "learner") == 0) {
            shared &=
                toise_shared_abilities(toise_map_get(toise_part_options(learner), option->name));
        }
    }
    return shared != 0;
}

uint32_t toise_learner_abilities(const toise_part *learner)
{
    if (strcmp(toise_part_plugin(learner)->kind, "learner") != 0) {
        return 0;
    }
    const toise_learner *slots = (const toise_learner *)toise_part_plugin(learner);
    if (slots->abilities) {
        return slots->abilities(toise_part_self(learner));
    }
    uint32_t found = 0;
    if (toise_part_is(learner, TOISE_TAKES_MISSING) && inner_learners_take_gaps(learner)) {
        found |= TOISE_CAN_TAKE_GAPS;
    }
    found |= slots->predict ? TOISE_CAN_PREDICT : 0;
    found |=
        slots->neighbors && !toise_part_is(learner, TOISE_FINDS_CENTERS) ? TOISE_CAN_KEEP_ROWS : 0;
    found |= toise_part_is(learner, TOISE_LEAVES_OUT) ? TOISE_CAN_LEAVE_OUT : 0;
    found |= toise_part_is(learner, TOISE_UNSUPERVISED) ? TOISE_CAN_FIT_UNSUPERVISED : 0;
    found |= toise_part_is(learner, TOISE_TAKES_COLUMNS) ? TOISE_CAN_TAKE_COLUMNS : 0;
    return found;
}

toise_status toise_learner_menu(toise_context *context, const toise_part *learner,
                                const toise_data *data, toise_menu_use use, toise_list **learners)
{
    TOISE_TRY(toise_part_expect(context, learner, "learner"));
    const toise_learner *slots = (const toise_learner *)toise_part_plugin(learner);
    if (!slots->menu) {
        return TOISE_FAIL(context, TOISE_INVALID, "%s has no slot \"menu\"", slots->name);
    }
    toise_menu menu = {.size = sizeof menu, .data = data, .use = use};
    TOISE_HOLD(context, menu.learners, toise_list_new(context, &menu.learners));
    *learners = menu.learners;
    const toise_mark mark = toise_scratch_mark(context);
    const toise_status status = slots->menu(toise_part_self(learner), context, &menu);
    return toise_rewind(context, mark, blame(context, toise_part_plugin(learner), status));
}
