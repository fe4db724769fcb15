/* What can be known of a learner before it is fitted. */
#include "base/context.h"
#include "model/arranged.h"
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

static uint32_t own_abilities(const toise_part *learner)
{
    const toise_learner *slots = (const toise_learner *)toise_part_plugin(learner);
    if (slots->abilities) {
        return slots->abilities(toise_part_self(learner));
    }
    uint32_t found = 0;
    if (toise_part_is(learner, TOISE_TAKES_MISSING) && inner_learners_take_gaps(learner)) {
        found |= TOISE_CAN_TAKE_GAPS;
    }
    found |= TOISE_CAN_TAKE_WEIGHTS; /* If the flags agree: see refuser_of_weights. */
    found |= slots->predict ? TOISE_CAN_PREDICT : 0;
    found |=
        slots->neighbors && !toise_part_is(learner, TOISE_FINDS_CENTERS) ? TOISE_CAN_KEEP_ROWS : 0;
    found |= toise_part_is(learner, TOISE_LEAVES_OUT) ? TOISE_CAN_LEAVE_OUT : 0;
    found |= toise_part_is(learner, TOISE_UNSUPERVISED) ? TOISE_CAN_FIT_UNSUPERVISED : 0;
    found |= toise_part_is(learner, TOISE_TAKES_COLUMNS) ? TOISE_CAN_TAKE_COLUMNS : 0;
    return found;
}

static bool is_of_kind(const toise_part *part, const char *kind)
{
    return strcmp(toise_part_plugin(part)->kind, kind) == 0;
}

/* The first learner or measure in a value, or among their options, that lacks the flag; or NULL. */
static const toise_part *refuser_of_weights(toise_value value)
{
    const toise_part *found = NULL;
    for (int64_t i = 0; value.type == TOISE_LIST && !found && i < toise_list_count(value.list);
         i++) {
        found = refuser_of_weights(toise_list_get(value.list, i));
    }
    const toise_part *part = value.type == TOISE_PART ? value.part : NULL;
    if (!part || !(is_of_kind(part, "learner") || is_of_kind(part, "measure"))) {
        return found;
    }
    if (!toise_part_is(part, TOISE_TAKES_WEIGHTS)) {
        return part;
    }
    for (int64_t i = 0; !found && i < toise_map_count(toise_part_options(part)); i++) {
        found = refuser_of_weights(toise_map_at(toise_part_options(part), i));
    }
    return found;
}

static bool any_takes_effort(toise_value value)
{
    bool found = false;
    for (int64_t i = 0; value.type == TOISE_LIST && i < toise_list_count(value.list); i++) {
        found |= any_takes_effort(toise_list_get(value.list, i));
    }
    if (value.type != TOISE_PART || !is_of_kind(value.part, "learner")) {
        return found;
    }
    for (int64_t i = 0; i < toise_map_count(toise_part_options(value.part)); i++) {
        found |= any_takes_effort(toise_map_at(toise_part_options(value.part), i));
    }
    return found || toise_part_is(value.part, TOISE_TAKES_EFFORT);
}

double toise_effort(const toise_context *context)
{
    return context->scope.effort;
}

void toise_set_effort(toise_context *context, double effort)
{
    context->scope.effort = effort;
}

uint32_t toise_learner_abilities(const toise_part *learner)
{
    if (!is_of_kind(learner, "learner")) {
        return 0;
    }
    const uint32_t lost =
        refuser_of_weights(toise_part_value(learner)) ? TOISE_CAN_TAKE_WEIGHTS : 0;
    const uint32_t gained = any_takes_effort(toise_part_value(learner)) ? TOISE_CAN_TAKE_EFFORT : 0;
    return (own_abilities(learner) | gained) & ~lost;
}

toise_status check_weights(toise_context *context, const toise_part *part, const toise_data *data)
{
    const toise_part *refuser = data->weights ? refuser_of_weights(toise_part_value(part)) : NULL;
    if (refuser) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the rows have weights, which %s cannot honour: it lacks the flag "
                          "takes_weights",
                          toise_part_plugin(refuser)->name);
    }
    return TOISE_OK;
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
