/* A row is suspect if its neighbours in a learned space contradict its label. */
#include "suspects.h"

#include <inttypes.h>
#include <toise/kit/voting.h>

/* Each row's k nearest rows of other groups, in the model's embedding. */
static toise_status find_neighbors(toise_context *context, const toise_model *model,
                                   const toise_data *data, int64_t k, toise_lookup *found)
{
    toise_data *embedded = NULL;
    toise_index *index = NULL;
    int32_t *numbers = NULL;
    TOISE_HOLD(context, embedded, toise_transform_data(context, model, data, &embedded));
    TOISE_HOLD(context, index, toise_index_new(context, embedded->array, &index));
    TOISE_SCRATCH(context, numbers, data->x.rows);
    for (int64_t i = 0; i < data->x.rows; i++) {
        numbers[i] = (int32_t)i;
    }
    TOISE_TRY(toise_lookup_new(context, embedded->x, k, found));
    found->query_tags = found->row_tags = data->groups ? data->groups : numbers;
    return toise_index_search(context, index, found);
}

/* `tally` comes and goes as zeros. */
static verdict judge(const toise_data *data, const toise_lookup *found, int64_t row, int64_t *tally)
{
    const int64_t *neighbors = found->rows + row * found->k;
    int64_t count = 0;
    for (; count < found->k && neighbors[count] >= 0; count++) {
        tally[data->labels[neighbors[count]]]++;
    }
    const int32_t own = data->labels[row];
    verdict result = {.row = row, .agreement = count ? (double)tally[own] / (double)count : 1};
    for (int64_t i = 0; i < count; i++) {
        const int32_t label = data->labels[neighbors[i]];
        const double share = (double)tally[label] / (double)count;
        if (label != own && share > result.against) {
            result.against = share;
            result.suggested = label;
        }
        tally[label] = 0;
    }
    return result;
}

/* A rare class is outnumbered even where it belongs.
 * So its rows need no more agreement than its share of the data. */
static double most_agreement(vote_rule rule, const toise_data *data, int32_t label)
{
    const double share = (double)data->class_sizes[label] / (double)data->x.rows;
    return is_rare(data, label) ? fmin(rule.agreement, share) : rule.agreement;
}

static toise_status check_can_judge(toise_context *context, int64_t k, const toise_data *data,
                                    bool *judged)
{
    int64_t largest = 0;
    for (int64_t label = 0; label < data->class_count; label++) {
        largest = data->class_sizes[label] > largest ? data->class_sizes[label] : largest;
    }
    *judged = false;
    if (data->group_count == 1) {
        return toise_warn(context, "clean can judge no label: all the rows are in one group");
    }
    if (2 * largest <= k) {
        return toise_warn(context,
                          "clean can judge no label: no class is large enough to hold over half of "
                          "%" PRId64 " neighbors; lower k",
                          k);
    }
    *judged = true;
    return TOISE_OK;
}

toise_status judge_by_vote(toise_context *context, vote_rule rule, const toise_model *model,
                           const toise_data *data, verdict *verdicts, bool *judged)
{
    toise_lookup found;
    int64_t *tally = NULL;
    TOISE_TRY(check_can_judge(context, rule.k, data, judged));
    TOISE_TRY(find_neighbors(context, model, data, rule.k, &found));
    TOISE_SCRATCH(context, tally, data->class_count);
    int64_t undecided = 0;
    int64_t rare = 0;
    for (int64_t row = 0; row < data->x.rows; row++) {
        verdict *next = &verdicts[row];
        *next = judge(data, &found, row, tally);
        if (next->agreement <= rule.agreement) {
            const bool outvoted = next->against > 0.5;
            next->suspect =
                outvoted && next->agreement <= most_agreement(rule, data, data->labels[row]);
            undecided += !outvoted;
            rare += outvoted && !next->suspect;
        }
    }
    if (!rule.explain || undecided + rare == 0) {
        return TOISE_OK;
    }
    return toise_warn(context,
                      "clean kept rows whose agreement is at most %g: %" PRId64 " where no other "
                      "class holds over half of the neighbors, and %" PRId64 " of rare classes, "
                      "which need no more agreement than their share of the data",
                      rule.agreement, undecided, rare);
}
