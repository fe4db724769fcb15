#include "splits/folds.h"

#include "supervision/judging.h"

#include <toise/random.h>
#include <toise/search.h>
#include <toise/splits.h>

/* Gives new references to the two sides. */
static toise_status divide_rows(toise_context *context, const fold_plan *plan, int64_t index,
                                uint64_t seed, toise_data **training, toise_data **test)
{
    const toise_data *data = plan->data;
    TOISE_TRY(toise_drop_weightless(context, &data));
    if (plan->unit == FOLD_CLASSES && plan->folds == 0) {
        return toise_data_split_classes(context, data, plan->train, seed, training, test);
    }
    if (plan->unit == FOLD_CLASSES) {
        return toise_data_fold_classes(context, data, plan->folds, index, seed, training, test);
    }
    if (plan->folds == 0) {
        return toise_data_split(context, data, plan->train, seed, training, test);
    }
    return toise_data_fold(context, data, plan->folds, index, seed, training, test);
}

toise_status hold_fold(toise_context *context, const fold_plan *plan, int64_t round,
                       toise_fold *sides)
{
    const int64_t partition = plan->folds > 0 ? round / plan->folds : 0;
    const int64_t index = round - partition * plan->folds;
    const uint64_t seed = partition == 0 ? plan->seed : toise_mix(plan->seed, (uint64_t)partition);
    toise_data *training = NULL;
    toise_data *test = NULL;
    if (plan->unit == FOLD_TUPLES) {
        TOISE_TRY(fold_tuples(context, plan->data, plan->folds, index, seed, &training, &test));
    } else {
        TOISE_TRY(divide_rows(context, plan, index, seed, &training, &test));
        TOISE_TRY(toise_hold_both(context, training, test));
    }
    *sides = (toise_fold){training, test};
    return TOISE_OK;
}

static toise_status visit_fold(toise_context *context, const fold_plan *plan, int64_t round,
                               fold_visitor visit, void *state)
{
    toise_fold sides;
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
