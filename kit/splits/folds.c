#include "splits/folds.h"

#include "supervision/judging.h"

#include <toise/random.h>
#include <toise/search.h>
#include <toise/splits.h>

static toise_status divide(toise_context *context, const fold_plan *plan, int64_t round,
                           toise_data **training, toise_data **test)
{
    const bool by_class = plan->unit == FOLD_CLASSES;
    if (plan->folds == 0) {
        TOISE_TRY((by_class ? toise_data_split_classes : toise_data_split)(
            context, plan->data, plan->train, plan->seed, training, test));
        return toise_hold_both(context, *training, *test);
    }
    const uint64_t partition = (uint64_t)(round / plan->folds);
    const uint64_t seed = partition == 0 ? plan->seed : toise_mix(plan->seed, partition);
    const int64_t index = round % plan->folds;
    if (plan->unit == FOLD_TUPLES) {
        return fold_tuples(context, plan->data, plan->folds, index, seed, training, test);
    }
    TOISE_TRY((by_class ? toise_data_fold_classes : toise_data_fold)(
        context, plan->data, plan->folds, index, seed, training, test));
    return toise_hold_both(context, *training, *test);
}

toise_status hold_fold(toise_context *context, const fold_plan *plan, int64_t round, fold_sides *sides)
{
    toise_data *training = NULL;
    toise_data *test = NULL;
    TOISE_TRY(divide(context, plan, round, &training, &test));
    *sides = (fold_sides){training, test};
    return TOISE_OK;
}

static toise_status visit_fold(toise_context *context, const fold_plan *plan, int64_t round,
                               fold_visitor visit, void *state)
{
    fold_sides sides;
    TOISE_TRY(hold_fold(context, plan, round, &sides));
    return sides.test->x.rows > 0 ? visit(state, context, sides) : TOISE_OK;
}

toise_status for_each_fold(toise_context *context, const fold_plan *plan, fold_visitor visit,
                           void *state)
{
    for (int64_t round = 0; round < plan->folds; round++) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, visit_fold(context, plan, round, visit, state)));
    }
    return TOISE_OK;
}
