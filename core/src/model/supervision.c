/* Whether a learner can use what the data hold: labels, targets, tuples, weights and types. */
#include "model/arranged.h"
#include "model/model.h"

#include <string.h>

static bool is_classifier(const toise_part *learner)
{
    return ((const toise_learner *)toise_part_plugin(learner))->predict;
}

/* Whether any part in a value uses triplets, or else warns of them by itself. An objective does one
 * or the other, and so does a supervised learner that is no classifier. */
static bool sees_triplets(toise_value value)
{
    const toise_part *part = value.type == TOISE_PART ? value.part : NULL;
    const char *kind = part ? toise_part_plugin(part)->kind : "";
    bool seen = strcmp(kind, "objective") == 0;
    if (strcmp(kind, "learner") == 0) {
        seen = toise_part_is(part, TOISE_TAKES_TRIPLETS) ||
               (toise_part_is(part, TOISE_NEEDS_LABELS) && !is_classifier(part));
    }
    for (int64_t i = 0; part && i < toise_map_count(toise_part_options(part)); i++) {
        seen |= sees_triplets(toise_map_at(toise_part_options(part), i));
    }
    for (int64_t i = 0; value.type == TOISE_LIST && i < toise_list_count(value.list); i++) {
        seen |= sees_triplets(toise_list_get(value.list, i));
    }
    return seen;
}

static toise_status warn_unused(toise_context *context, const toise_part *learner, const char *what)
{
    return toise_warn(context, "%s cannot use the %s, and ignores them",
                      toise_part_plugin(learner)->name, what);
}

toise_status check_weights_and_types(toise_context *context, const toise_part *learner,
                                     const toise_data *data)
{
    const char *name = toise_part_plugin(learner)->name;
    TOISE_TRY(check_weights(context, learner, data));
    if (!data->column_types || toise_part_is(learner, TOISE_TAKES_COLUMNS)) {
        return TOISE_OK;
    }
    static const char *const holds[] = {[TOISE_COLUMN_CATEGORY] = "categories",
                                        [TOISE_COLUMN_DATE] = "dates",
                                        [TOISE_COLUMN_TEXT] = "text"};
    int64_t column = 0;
    while (data->column_types[column] == TOISE_COLUMN_NUMBER) {
        column++;
    }
    return TOISE_FAIL(context, TOISE_INVALID,
                      "column %lld holds %s, but %s takes only numbers: it lacks the flag "
                      "takes_columns",
                      (long long)column + 1, holds[data->column_types[column]], name);
}

toise_status check_supervision(toise_context *context, const toise_part *learner,
                               const toise_data *data, bool outermost)
{
    const char *name = toise_part_plugin(learner)->name;
    const bool has_pairs = data->similar.count > 0;
    const bool has_triplets = data->triplets.count > 0;
    const bool takes_pairs = toise_part_is(learner, TOISE_TAKES_PAIRS);
    const bool takes_triplets = toise_part_is(learner, TOISE_TAKES_TRIPLETS);
    const bool takes_targets = toise_part_is(learner, TOISE_TAKES_TARGETS);
    /* Unused pairs get no warning, since they still calibrate toise_same. */
    if (outermost && has_triplets && !sees_triplets(toise_part_value(learner))) {
        TOISE_TRY(warn_unused(context, learner, "triplets"));
    }
    if (!toise_part_is(learner, TOISE_NEEDS_LABELS)) {
        return TOISE_OK;
    }
    if (data->class_count >= 2 || (takes_targets && data->targets) || (takes_pairs && has_pairs) ||
        (takes_triplets && has_triplets)) {
        const char *unused = has_pairs && !takes_pairs         ? "pairs"
                             : has_triplets && !takes_triplets ? "triplets"
                                                               : NULL;
        return unused && !is_classifier(learner) ? warn_unused(context, learner, unused) : TOISE_OK;
    }
    if (data->class_count == 0) {
        return TOISE_FAIL(
            context, TOISE_INVALID, "%s needs labels%s%s%s, and the data have %s", name,
            takes_targets ? " or targets" : "", takes_pairs ? " or `similar` pairs" : "",
            takes_triplets ? " or `triplets`" : "", data->targets ? "a target instead" : "none");
    }
    return TOISE_FAIL(context, TOISE_INVALID,
                      "%s needs at least two classes, but the data have only one class, \"%s\"",
                      name, toise_list_get(data->classes, 0).string);
}
