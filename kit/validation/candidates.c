/* After a cross-validation: choosing the best candidate, fitting it, and reporting the scores. */
#include <toise/kit/cross_validation.h>
#include <toise/validation.h>

/* Means that differ by less are equal but for the order of their sums. */
static const double tie = 1e-12;

int64_t toise_best_candidate(int64_t count, const toise_candidate_score *scores)
{
    int64_t best = -1;
    for (int64_t index = 0; index < count; index++) {
        if (scores[index].status == TOISE_OK &&
            (best < 0 || scores[index].merit > scores[best].merit + tie)) {
            best = index;
        }
    }
    return best;
}

toise_status toise_fit_best(toise_context *context, const char *name, const toise_fitting *fitting,
                            const toise_list *candidates, toise_candidate_score *scores,
                            int64_t *chosen, toise_model **model)
{
    for (; *chosen >= 0; *chosen = toise_best_candidate(toise_list_count(candidates), scores)) {
        const toise_status status = toise_fit_final(
            context, fitting, toise_list_get(candidates, *chosen).part, fitting->data, model);
        if (status == TOISE_OK) {
            return toise_hold(context, *model);
        }
        if (status == TOISE_CANCELLED) {
            return status;
        }
        scores[*chosen] = (toise_candidate_score){.status = status};
        TOISE_TRY(toise_sprintf(context, &scores[*chosen].failure, "%s", toise_error(context)));
    }
    return TOISE_FAIL(context, scores->status == TOISE_NO_MEMORY ? TOISE_NO_MEMORY : TOISE_INVALID,
                      "every candidate of %s failed; the first said: %s", name, scores->failure);
}

static toise_status add_failure(toise_context *context, int64_t index, const char *message,
                                toise_list *failures)
{
    toise_map *entry = NULL;
    TOISE_HOLD(context, entry, toise_map_new(context, &entry));
    TOISE_TRY(toise_map_set(context, entry, "candidate", toise_number((double)index + 1)));
    TOISE_TRY(toise_map_set(context, entry, "message", toise_string(message)));
    return toise_list_add(context, failures, toise_map_value(entry));
}

toise_status toise_report_candidates(toise_context *context, int64_t count,
                                     const toise_candidate_score *scores, int64_t chosen,
                                     toise_map *report)
{
    toise_list *means = NULL;
    toise_list *failures = NULL;
    TOISE_HOLD(context, means, toise_list_new(context, &means));
    TOISE_HOLD(context, failures, toise_list_new(context, &failures));
    for (int64_t index = 0; index < count; index++) {
        if (scores[index].status == TOISE_OK) {
            TOISE_TRY(toise_list_add(context, means, toise_number(scores[index].score)));
        } else {
            TOISE_TRY(toise_list_add(context, means, toise_nil()));
            TOISE_TRY(add_failure(context, index, scores[index].failure, failures));
        }
    }
    TOISE_TRY(toise_map_set(context, report, "scores", toise_list_value(means)));
    TOISE_TRY(toise_map_set(context, report, "failures", toise_list_value(failures)));
    return toise_map_set(context, report, "chosen", toise_number((double)chosen + 1));
}

toise_status toise_adopt_model(toise_context *context, toise_fitting *fitting,
                               const toise_model *model)
{
    const toise_map *inner = toise_model_report(model);
    for (int64_t i = 0; i < toise_map_count(inner); i++) {
        TOISE_TRY(toise_map_set(context, fitting->report, toise_map_key(inner, i),
                                toise_map_at(inner, i)));
    }
    fitting->fixed_distance = toise_model_has_fixed_distance(model);
    return toise_add_model(context, fitting, model);
}
