/* Chooses each row's candidate classes, and gathers the features about them. */
#include "steps.h"

#include <toise/kit/statistics.h>
#include <toise/learner.h>

enum { FEWEST_DRAWN = 3, MOST_SEARCHES = 2, LEARNED_DIMS = 32, ROWS_PER_POLL = 4096 };

/* In the choice of a row's candidates, its j-th neighbour has a vote of 1 / (j + RANK_OFFSET), and
 * a learner has LEARNER_VOTES to share by its probabilities. */
enum { RANK_OFFSET = 3, LEARNER_VOTES = 10 };

/* A distance is learned only from so many rows for each column, and only if no group holds more
 * than one in FEWEST_GROUPS of the rows. */
enum { ROWS_PER_COLUMN = 5, FEWEST_GROUPS = 25 };

/* Within these bounds the robust learner is quick enough. Its work is classes x columns^3. */
enum { MOST_ROBUST_WORK = 200000, MOST_ROBUST_ROWS = 20000 };

/* It keeps the logarithm of a learner's probability finite. */
static const double least_probability = 1e-6;

/* What the candidates are chosen from. */
typedef struct {
    int64_t search_count;
    toise_neighbor_lists searches[MOST_SEARCHES];
    toise_matrix probabilities;
} sources;

/* The classes that have some support for one row. */
typedef struct {
    double *support; /* For every class. It is left as zeros. */
    int32_t *classes;
    int64_t count;
} tally;

static void add_support(tally *sums, int32_t class, double amount)
{
    if (sums->support[class] == 0 && amount > 0) {
        sums->classes[sums->count++] = class;
    }
    sums->support[class] += amount;
}

/* Writes the other classes that have most support, from chosen[1] on. Returns the next place. */
static int64_t choose_likely(const toise_data *data, const sources *from, int64_t row, tally *sums,
                             int32_t *chosen)
{
    sums->count = 0;
    for (int64_t s = 0; s < from->search_count; s++) {
        int64_t count = 0;
        const int32_t *neighbors = toise_listed_neighbors(&from->searches[s], row, &count);
        for (int64_t j = 0; j < count; j++) {
            add_support(sums, data->labels[neighbors[j]], 1 / (double)(j + RANK_OFFSET));
        }
    }
    for (int32_t k = 0; from->probabilities.data && k < data->class_count; k++) {
        add_support(sums, k, LEARNER_VOTES * toise_row(from->probabilities, row)[k]);
    }
    int64_t place = 1;
    for (sums->support[chosen[0]] = 0; place < AUDIT_CANDIDATES - FEWEST_DRAWN; place++) {
        int32_t best = chosen[0];
        for (int64_t i = 0; i < sums->count; i++) {
            best = sums->support[sums->classes[i]] > sums->support[best] ? sums->classes[i] : best;
        }
        if (best == chosen[0]) {
            break;
        }
        chosen[place] = best;
        sums->support[best] = 0;
    }
    for (int64_t i = 0; i < sums->count; i++) {
        sums->support[sums->classes[i]] = 0;
    }
    return place;
}

static int32_t draw_other(toise_random *random, int64_t class_count, int64_t count,
                          const int32_t *taken)
{
    for (;;) {
        const int32_t class = (int32_t)toise_random_below(random, class_count);
        int64_t place = 0;
        while (place < count && taken[place] != class) {
            place++;
        }
        if (place == count) {
            return class;
        }
    }
}

static toise_status choose_candidates(toise_context *context, const sources *from,
                                      audit_evidence *evidence)
{
    const toise_data *data = evidence->data;
    const int64_t class_count = data->class_count;
    const int64_t width = class_count < AUDIT_CANDIDATES ? class_count : AUDIT_CANDIDATES;
    tally sums;
    evidence->width = width;
    TOISE_SCRATCH(context, evidence->classes, data->x.rows * width);
    TOISE_SCRATCH(context, evidence->log_counts, data->x.rows * width);
    TOISE_SCRATCH(context, sums.support, class_count);
    TOISE_SCRATCH(context, sums.classes, class_count);
    for (int64_t row = 0; row < data->x.rows; row++) {
        int32_t *chosen = evidence->classes + row * width;
        for (int64_t c = 0; c < width; c++) {
            chosen[c] = (int32_t)((data->labels[row] + c) % class_count);
        }
        if (width == class_count) {
            continue;
        }
        const int64_t likely = choose_likely(data, from, row, &sums, chosen);
        const float log_count = logf((float)(class_count - likely) / (float)(width - likely));
        for (int64_t c = likely; c < width; c++) {
            chosen[c] = draw_other(toise_stream(context), class_count, c, chosen);
            evidence->log_counts[row * width + c] = log_count;
        }
        if (row % ROWS_PER_POLL == 0) {
            TOISE_TRY(toise_poll(context));
        }
    }
    return TOISE_OK;
}

/* The class whose mean is the r-th nearest gets a share in proportion to 1 / r^2. */
static toise_status share_among_similar(toise_context *context, const audit_evidence *evidence)
{
    const toise_data *data = evidence->data;
    toise_matrix means;
    toise_neighbor_lists similar;
    TOISE_TRY(toise_class_means(context, data, &means));
    TOISE_TRY(toise_list_neighbors(context, means, NULL, &similar));
    float total = 0;
    for (int64_t rank = 1; rank < data->class_count && rank <= TOISE_LISTED_NEIGHBORS; rank++) {
        total += 1 / (float)(rank * rank);
    }
    for (int64_t at = 0; at < data->x.rows * evidence->width; at++) {
        const int32_t *nearest =
            similar.rows + (int64_t)evidence->classes[at] * TOISE_LISTED_NEIGHBORS;
        const int32_t label = data->labels[at / evidence->width];
        for (int64_t rank = 1; rank <= TOISE_LISTED_NEIGHBORS; rank++) {
            if (nearest[rank - 1] == label) {
                evidence->similar_shares[at] = 1 / (total * (float)(rank * rank));
            }
        }
    }
    return TOISE_OK;
}

/* Whether no group is so large that a distance learned from all the rows would fit its labels. */
static toise_status has_small_groups(toise_context *context, const toise_data *data, bool *small)
{
    int64_t *sizes = NULL;
    TOISE_SCRATCH(context, sizes, data->group_count);
    *small = true;
    for (int64_t row = 0; data->groups && row < data->x.rows; row++) {
        *small &= ++sizes[data->groups[row]] <= 1 + data->x.rows / FEWEST_GROUPS;
    }
    return TOISE_OK;
}

/* Searches again, under a distance that is learned from the labels. That needs many rows for each
 * column, or it would fit the wrong labels too. */
static toise_status search_learned(toise_context *context, const toise_observations *found,
                                   uint64_t seed, sources *from)
{
    const toise_data *data = found->space.reduced;
    const double columns = (double)data->x.columns;
    if (columns < 2 || (double)(data->x.rows - data->class_count) < ROWS_PER_COLUMN * columns) {
        return TOISE_OK;
    }
    const bool small = (double)data->class_count * pow(columns, 3) <= MOST_ROBUST_WORK &&
                       data->x.rows <= MOST_ROBUST_ROWS;
    const char *text = NULL;
    toise_part *learner = NULL;
    TOISE_TRY(toise_sprintf(context, &text, "pipeline{ %s, discriminant{ dims = %.0f } }",
                            small ? "rgml" : "gmml{ t = 0 }", fmin(columns, LEARNED_DIMS)));
    TOISE_HOLD(context, learner, toise_part_parse(context, text, &learner));
    toise_model *model = NULL;
    const toise_status status = toise_fit(context, learner, data, seed, &model);
    if (status == TOISE_INVALID || status == TOISE_DOMAIN) {
        return TOISE_OK; /* No class varies, so there is nothing to learn. */
    }
    TOISE_HOLD(context, model, status);
    toise_data *embedded = NULL;
    TOISE_HOLD(context, embedded, toise_transform_data(context, model, data, &embedded));
    return toise_list_neighbors(context, embedded->x,
                                data->groups ? data->groups : found->originals,
                                &from->searches[from->search_count++]);
}

toise_status audit_gather_evidence(toise_context *context, const toise_observations *found,
                                   toise_matrix probabilities, uint64_t seed,
                                   audit_evidence *evidence)
{
    const toise_data *data = found->space.reduced;
    sources from = {
        .search_count = 1, .searches = {found->neighbors}, .probabilities = probabilities};
    if (data->groups) {
        TOISE_TRY(toise_list_neighbors(context, data->x, data->groups, &from.searches[0]));
    }
    bool learns = false;
    TOISE_TRY(has_small_groups(context, data, &learns));
    if (learns) {
        TOISE_TRY(search_learned(context, found, seed, &from));
    }
    *evidence = (audit_evidence){
        .data = data, .feature_count = 2 + 2 * from.search_count + (probabilities.data != NULL)};
    TOISE_TRY(choose_candidates(context, &from, evidence));

    const int64_t entries = data->x.rows * evidence->width;
    float **features = evidence->features;
    for (int64_t m = 0; m < evidence->feature_count; m++) {
        TOISE_SCRATCH(context, features[m], entries);
    }
    for (int64_t at = 0; probabilities.data && at < entries; at++) {
        const double *row = toise_row(probabilities, at / evidence->width);
        features[evidence->feature_count - 1][at] =
            (float)log(fmax(row[evidence->classes[at]], least_probability));
    }
    TOISE_SCRATCH(context, evidence->similar_shares, entries);
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, share_among_similar(context, evidence)));
    TOISE_TRY(toise_rewind(
        context, mark,
        audit_class_means(context, evidence, features[0], learns ? features[1] : NULL)));
    for (int64_t s = 0; s < from.search_count; s++) {
        TOISE_TRY(audit_votes(context, evidence, &from.searches[s], features[2 + 2 * s],
                              features[3 + 2 * s]));
    }
    return TOISE_OK;
}
