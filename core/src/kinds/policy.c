/* The checked caller of the default policy. */
#include <toise/policy.h>

static toise_status call_slot(toise_context *context, toise_choice *choice)
{
    toise_part *policy = NULL;
    TOISE_HOLD(context, policy, toise_part_new(context, "policy", "default", toise_nil(), &policy));
    const toise_policy *slots = (const toise_policy *)toise_part_plugin(policy);
    TOISE_TRY((choice->learner ? slots->prepare : slots->choose)(toise_part_self(policy), context,
                                                                 choice));
    return choice->part ? TOISE_OK
                        : TOISE_FAIL(context, TOISE_BAD_PLUGIN, "the default policy gave no part");
}

static toise_status ask(toise_context *context, toise_choice choice, const toise_part **part)
{
    choice.size = sizeof choice;
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_HOLD(context, choice.part, toise_rewind(context, mark, call_slot(context, &choice)));
    *part = choice.part;
    return TOISE_OK;
}

toise_status toise_default_part(toise_context *context, toise_role role, const toise_data *data,
                                const toise_part **part)
{
    return ask(context, (toise_choice){.role = role, .data = data}, part);
}

toise_status toise_prepare_learner(toise_context *context, const toise_part *learner,
                                   const toise_data *data, const toise_part **prepared)
{
    TOISE_TRY(toise_part_expect(context, learner, "learner"));
    return ask(context, (toise_choice){.learner = learner, .data = data}, prepared);
}
