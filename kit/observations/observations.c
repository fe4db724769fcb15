/* Reduces the rows to separate observations, so that no copy can vouch for its original. */
#include "observations/steps.h"

#include <toise/kit/observations.h>
#include <toise/random.h>

/* Near-copies can have near-copies at a wider scale, which the next search finds. */
enum { MOST_SEARCHES = 3 };

/* Each row's first equal row, unless they are equal by chance. Groups are ignored, since a row that
 * was copied into another group is a copy all the same. */
static toise_status link_copies(toise_context *context, const toise_data *data, int64_t *parents)
{
    if (data->groups) {
        toise_data description = *data;
        toise_data *ungrouped = NULL;
        description.groups = NULL;
        description.group_names = NULL;
        TOISE_HOLD(context, ungrouped, toise_data_new(context, &description, &ungrouped));
        data = ungrouped;
    }
    toise_copies copies;
    TOISE_TRY(toise_find_copies(context, data, &copies));
    for (int64_t row = 0; row < data->x.rows; row++) {
        parents[row] = copies.first[copies.set[row]];
    }
    return TOISE_OK;
}

/* Divides each set of copies by its labels. */
static toise_status split_by_label(toise_context *context, const toise_data *data, int64_t *parents,
                                   toise_copies *sets)
{
    int64_t *latest = NULL; /* For each original: the row that began its latest set, plus one. */
    TOISE_SCRATCH(context, latest, data->x.rows);
    for (int64_t i = 0; i < data->x.rows; i++) {
        const int64_t row = data->class_rows[i];
        int64_t *leader = &latest[toise_root_of_set(parents, row)];
        if (*leader == 0 || data->labels[*leader - 1] != data->labels[row]) {
            *leader = row + 1;
        }
        sets->set[row] = *leader - 1;
    }
    sets->count = 0;
    for (int64_t row = 0; row < data->x.rows; row++) {
        const int64_t leader = sets->set[row];
        if (leader == row) {
            sets->first[sets->count] = row;
            sets->sizes[sets->count] = 0;
        }
        sets->set[row] = leader == row ? sets->count++ : sets->set[leader];
        sets->sizes[sets->set[row]]++;
    }
    return TOISE_OK;
}

static toise_status number_observations(toise_context *context, const toise_data *data,
                                        toise_observations *found)
{
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(
        toise_rewind(context, mark, split_by_label(context, data, found->parents, &found->sets)));
    for (int64_t i = 0; i < found->sets.count; i++) {
        const int64_t original = toise_root_of_set(found->parents, found->sets.first[i]);
        found->originals[i] = (int32_t)found->sets.set[original];
    }
    return TOISE_OK;
}

static toise_status find_exact(toise_context *context, const toise_data *data,
                               toise_observations *found)
{
    TOISE_SCRATCH(context, found->parents, data->x.rows);
    TOISE_SCRATCH(context, found->originals, data->x.rows);
    TOISE_SCRATCH(context, found->sets.set, data->x.rows);
    TOISE_SCRATCH(context, found->sets.first, data->x.rows);
    TOISE_SCRATCH(context, found->sets.sizes, data->x.rows);
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, link_copies(context, data, found->parents)));
    return number_observations(context, data, found);
}

static toise_status search(toise_context *context, const toise_data *data, uint64_t seed,
                           toise_observations *found)
{
    TOISE_TRY(toise_without_copies(context, data, &found->sets, &found->data));
    TOISE_TRY(make_plain_space(context, found->data, seed, &found->space));
    return toise_list_neighbors(context, found->space.reduced->x, found->originals,
                                &found->neighbors);
}

/* Searches until no near-copies are left, each time as if those found had never been there. */
static toise_status find_near(toise_context *context, const toise_data *data, uint64_t seed,
                              toise_observations *found)
{
    const toise_mark start = toise_scratch_mark(context);
    const toise_random stream = *toise_stream(context);
    TOISE_TRY(search(context, data, seed, found));
    for (int searches = 1; searches < MOST_SEARCHES; searches++) {
        const toise_mark mark = toise_scratch_mark(context);
        bool any = false;
        TOISE_TRY(toise_rewind(context, mark, link_near_copies(context, found, &any)));
        if (!any) {
            break;
        }
        TOISE_TRY(toise_rewind(context, start, number_observations(context, data, found)));
        *toise_stream(context) = stream;
        TOISE_TRY(search(context, data, seed, found));
    }
    return TOISE_OK;
}

toise_status toise_observe(toise_context *context, const toise_data *data, uint64_t seed,
                           toise_observations *found)
{
    TOISE_TRY(find_exact(context, data, found));
    return find_near(context, data, seed, found);
}

toise_status toise_find_observations(toise_context *context, const toise_data *data, bool nearly,
                                     toise_copies *observations)
{
    if (!data->labels || !data->x.data) {
        return TOISE_FAIL(context, TOISE_INVALID, "observations are found in dense, labelled rows");
    }
    toise_observations found = {0};
    TOISE_TRY(find_exact(context, data, &found));
    if (nearly) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, find_near(context, data, 0, &found)));
    }
    *observations = found.sets;
    return TOISE_OK;
}
