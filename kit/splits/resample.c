/* Splits, folds and wrong labels. A split or a fold first assigns each row to a bin, with the rest
 * of its group or else with its copies. */
#include "splits/resample.h"

#include "splits/forward.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <toise/kit/copies.h>
#include <toise/random.h>
#include <toise/splits.h>

typedef struct {
    const toise_data *data;
    int64_t bin_count;
    double train; /* A split's share for the bin TRAINING; 0 for equal folds. */
    toise_random random;
    int64_t *bins; /* Each row's. */
} assignment;

/* Unlabelled data count as one class. */
static int64_t class_count(const toise_data *data)
{
    return data->labels ? data->class_count : 1;
}

static int64_t class_size(const toise_data *data, int64_t class)
{
    return data->labels ? data->class_sizes[class] : data->x.rows;
}

static int64_t class_of(const toise_data *data, int64_t row)
{
    return data->labels ? data->labels[row] : 0;
}

/* The rows in order of class, and shuffled inside each. */
static toise_status shuffle_classes(toise_context *context, assignment *plan, int64_t **order)
{
    const toise_data *data = plan->data;
    TOISE_SCRATCH(context, *order, data->x.rows);
    for (int64_t i = 0; i < data->x.rows; i++) {
        (*order)[i] = data->labels ? data->class_rows[i] : i;
    }
    for (int64_t k = 0, first = 0; k < class_count(data); first += class_size(data, k++)) {
        toise_shuffle(&plan->random, class_size(data, k), *order + first);
    }
    return TOISE_OK;
}

/* How many rows go where this one goes: itself and its copies, or none if it is a copy. */
static int64_t rows_led(const toise_copies *copies, int64_t row)
{
    return copies->first[copies->set[row]] == row ? copies->sizes[copies->set[row]] : 0;
}

/* The rounding carries over from class to class, so the sides' totals are right too. */
static void deal_sides(const assignment *plan, const toise_copies *copies, const int64_t *order)
{
    const toise_data *data = plan->data;
    double seen = 0;
    double trained = 0;
    for (int64_t k = 0; k < class_count(data); order += class_size(data, k++)) {
        for (int64_t i = 0; i < class_size(data, k); i++) {
            seen += (double)rows_led(copies, order[i]);
        }
        const double before = trained;
        for (int64_t i = 0; i < class_size(data, k); i++) {
            const double size = (double)rows_led(copies, order[i]);
            const bool trains = trained == before || trained + size / 2 < round(plan->train * seen);
            plan->bins[order[i]] = trains ? TRAINING : TEST;
            trained += trains ? size : 0;
        }
    }
}

/* Deals the rows to the folds in turn. A fold that has had copies misses as many turns. */
static toise_status deal_folds(toise_context *context, assignment *plan, const toise_copies *copies,
                               const int64_t *order)
{
    int64_t *filled = NULL;
    TOISE_SCRATCH(context, filled, plan->bin_count);
    for (int64_t i = 0, turn = 0; i < plan->data->x.rows; i++) {
        while (filled[turn % plan->bin_count] > turn / plan->bin_count) {
            turn++;
        }
        plan->bins[order[i]] = turn % plan->bin_count;
        filled[turn % plan->bin_count] += rows_led(copies, order[i]);
    }
    return TOISE_OK;
}

/* With fewer distinct rows than folds, the last folds would be empty: they repeat the first. */
static toise_status assign_rows(toise_context *context, assignment *plan, int64_t *test_bin)
{
    toise_copies copies;
    int64_t *order = NULL;
    TOISE_TRY(toise_find_copies(context, plan->data, &copies));
    TOISE_TRY(shuffle_classes(context, plan, &order));
    if (plan->train > 0) {
        deal_sides(plan, &copies, order);
    } else {
        TOISE_TRY(deal_folds(context, plan, &copies, order));
        *test_bin %= copies.count;
    }
    for (int64_t i = 0; i < plan->data->x.rows; i++) {
        plan->bins[i] = plan->bins[copies.first[copies.set[i]]];
    }
    return TOISE_OK;
}

/* The bin that is furthest behind its share of this group's classes. `filled` has a row for each
 * bin: its count of each class, and then of all. `next` chains a group's rows, plus one. */
static int64_t best_bin(const assignment *plan, toise_matrix filled, int64_t head,
                        const int64_t *next)
{
    int64_t best = 0;
    double least = INFINITY;
    for (int64_t bin = 0; bin < plan->bin_count; bin++) {
        const double *counts = toise_row(filled, bin);
        const double share = plan->train == 0 ? 1 : bin == TRAINING ? plan->train : 1 - plan->train;
        /* The total only breaks ties. */
        double fullness = 1e-9 * counts[filled.columns - 1] / (double)plan->data->x.rows;
        for (int64_t link = head; link > 0; link = next[link - 1]) {
            const int64_t k = class_of(plan->data, link - 1);
            if (plan->train > 0 && bin == TRAINING && counts[k] == 0) {
                return TRAINING;
            }
            fullness += counts[k] / (double)class_size(plan->data, k);
        }
        if (fullness / share < least) {
            least = fullness / share;
            best = bin;
        }
    }
    return best;
}

static toise_status assign_groups(toise_context *context, assignment *plan)
{
    const toise_data *data = plan->data;
    int64_t *heads = NULL;
    int64_t *next = NULL;
    toise_matrix filled;
    TOISE_SCRATCH(context, heads, data->group_count);
    TOISE_SCRATCH(context, next, data->x.rows);
    TOISE_TRY(toise_scratch_matrix(context, plan->bin_count, class_count(data) + 1, &filled));
    for (int64_t i = 0; i < data->x.rows; i++) {
        next[i] = heads[data->groups[i]];
        heads[data->groups[i]] = i + 1;
    }
    toise_shuffle(&plan->random, data->group_count, heads);
    for (int64_t g = 0; g < data->group_count; g++) {
        /* The last group is tested if no other is. */
        const bool last_chance =
            g == data->group_count - 1 && toise_row(filled, TEST)[filled.columns - 1] == 0;
        const int64_t bin = last_chance ? TEST : best_bin(plan, filled, heads[g], next);
        for (int64_t link = heads[g]; link > 0; link = next[link - 1]) {
            plan->bins[link - 1] = bin;
            toise_row(filled, bin)[class_of(data, link - 1)]++;
            toise_row(filled, bin)[filled.columns - 1]++;
        }
    }
    return TOISE_OK;
}

static toise_status assign(toise_context *context, assignment *plan, int64_t *test_bin)
{
    TOISE_SCRATCH(context, plan->bins, plan->data->x.rows);
    return plan->data->groups ? assign_groups(context, plan) : assign_rows(context, plan, test_bin);
}

static toise_status hold_side(toise_context *context, const toise_data *data, const side *assigned,
                              side wanted, const toise_data **taken)
{
    int64_t *rows = NULL;
    int64_t count = 0;
    toise_data *subset = NULL;
    TOISE_SCRATCH(context, rows, data->x.rows);
    for (int64_t i = 0; i < data->x.rows; i++) {
        if (assigned[i] == wanted) {
            rows[count++] = i;
        }
    }
    if (count == 0) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "splitting these %" PRId64 " rows leaves none to test on: lower `train`, "
                          "or check that the label column holds classes",
                          data->x.rows);
    }
    TOISE_HOLD(context, subset, toise_data_rows(context, data, count, rows, &subset));
    *taken = subset;
    return TOISE_OK;
}

toise_status hold_sides(toise_context *context, const toise_data *data, const side *assigned,
                        toise_fold *sides)
{
    TOISE_TRY(hold_side(context, data, assigned, TRAINING, &sides->training));
    return hold_side(context, data, assigned, TEST, &sides->test);
}

static toise_status divide(toise_context *context, assignment *plan, int64_t test_bin,
                           toise_fold *sides)
{
    const toise_data *data = plan->data;
    const int64_t units = data->groups ? data->group_count : data->x.rows;
    if (units < plan->bin_count) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "%" PRId64 " %s are too few to split into %" PRId64 " %s", units,
                          data->groups ? "groups" : "rows", plan->bin_count,
                          plan->train > 0 ? "sides" : "folds");
    }
    TOISE_TRY(assign(context, plan, &test_bin));
    side *assigned = NULL;
    TOISE_SCRATCH(context, assigned, data->x.rows);
    for (int64_t i = 0; i < data->x.rows; i++) {
        assigned[i] = plan->bins[i] == test_bin ? TEST : TRAINING;
    }
    return hold_sides(context, data, assigned, sides);
}

/* Rows of weight 0 are on neither side. */
static toise_status split_or_fold(toise_context *context, fold_plan plan, int64_t fold,
                                  toise_data **training, toise_data **test)
{
    toise_fold sides;
    TOISE_TRY(toise_drop_weightless(context, &plan.data));
    if (toise_runs_forward(plan.data)) {
        TOISE_TRY(divide_forward(context, &plan, fold, &sides));
    } else {
        assignment bins = {.data = plan.data,
                           .bin_count = plan.folds > 0 ? plan.folds : 2,
                           .train = plan.train,
                           .random = toise_random_from(plan.seed)};
        TOISE_TRY(divide(context, &bins, plan.folds > 0 ? fold : TEST, &sides));
    }
    if (!sides.test) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "the rows have too few different times to run forward in %" PRId64
                          " folds",
                          plan.folds);
    }
    *training = toise_retain(sides.training);
    *test = toise_retain(sides.test);
    return TOISE_OK;
}

toise_status check_train_share(toise_context *context, double train)
{
    if (!(train > 0 && train < 1)) {
        return TOISE_FAIL(context, TOISE_INVALID, "train must be above 0 and below 1, not %g",
                          train);
    }
    return TOISE_OK;
}

toise_status check_fold(toise_context *context, int64_t folds, int64_t fold)
{
    if (folds < 2 || fold < 0 || fold >= folds) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "there is no fold %" PRId64 " of %" PRId64 ": folds must be at least 2",
                          fold + 1, folds);
    }
    return TOISE_OK;
}

toise_status toise_data_split(toise_context *context, const toise_data *data, double train,
                              uint64_t seed, toise_data **training, toise_data **test)
{
    TOISE_TRY(check_train_share(context, train));
    const fold_plan plan = {.data = data, .train = train, .seed = seed};
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, split_or_fold(context, plan, 0, training, test));
}

toise_status toise_data_fold(toise_context *context, const toise_data *data, int64_t folds,
                             int64_t fold, uint64_t seed, toise_data **training, toise_data **test)
{
    TOISE_TRY(check_fold(context, folds, fold));
    const fold_plan plan = {.data = data, .folds = folds, .seed = seed};
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, split_or_fold(context, plan, fold, training, test));
}

toise_status toise_assign_folds(toise_context *context, const toise_data *data, int64_t folds,
                                uint64_t seed, int64_t **fold_of_row)
{
    TOISE_TRY(check_fold(context, folds, 0));
    assignment plan = {.data = data, .bin_count = folds, .random = toise_random_from(seed)};
    TOISE_TRY(assign(context, &plan, &(int64_t){0}));
    *fold_of_row = plan.bins;
    return TOISE_OK;
}

static toise_status move_labels(toise_context *context, const toise_data *data, int64_t count,
                                uint64_t seed, bool *moved, toise_data **noisy)
{
    toise_random random = toise_random_from(seed);
    int64_t *rows = NULL;
    int32_t *labels = NULL;
    TOISE_SCRATCH(context, rows, count);
    TOISE_SCRATCH(context, labels, data->x.rows);
    memcpy(labels, data->labels, (size_t)data->x.rows * sizeof *labels);
    toise_sample(&random, data->x.rows, count, rows);
    for (int64_t i = 0; i < count; i++) {
        const int64_t shift = 1 + toise_random_below(&random, data->class_count - 1);
        labels[rows[i]] = (int32_t)((labels[rows[i]] + shift) % data->class_count);
    }
    for (int64_t i = 0; moved && i < data->x.rows; i++) {
        moved[i] = labels[i] != data->labels[i];
    }
    toise_data description = *data;
    description.labels = labels;
    return toise_data_new(context, &description, noisy);
}

toise_status toise_data_mislabel(toise_context *context, const toise_data *data, double rate,
                                 uint64_t seed, bool *moved, toise_data **noisy)
{
    if (!(rate >= 0 && rate <= 1)) {
        return TOISE_FAIL(context, TOISE_INVALID, "rate must be from 0 to 1, not %g", rate);
    }
    if (!data->labels || (data->class_count < 2 && rate > 0)) {
        return TOISE_FAIL(context, TOISE_INVALID, "mislabelling needs at least two classes");
    }
    /* 0.07 times 100 is a little above 7 in binary. */
    const int64_t count = (int64_t)ceil(rate * (double)data->x.rows * (1 - 1e-14));
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, move_labels(context, data, count, seed, moved, noisy));
}
