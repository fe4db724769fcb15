/* Splits and folds in which the test side has other classes than the training side. */
#include "splits/folds.h"
#include "splits/resample.h"

#include <inttypes.h>
#include <math.h>
#include <toise/kit/cross_validation.h>
#include <toise/learner.h>
#include <toise/policy.h>
#include <toise/search.h>

enum { SEARCH_FOLDS = 10 };

/* The test side has the classes from `first` to before `end`, in a shuffled order. */
static toise_status divide(toise_context *context, const toise_data *data, int64_t first,
                           int64_t end, uint64_t seed, toise_data **training, toise_data **test)
{
    toise_random random = toise_random_from(seed);
    int64_t *order = NULL;
    bool *tested = NULL;
    TOISE_TRY(toise_scratch_range(context, data->class_count, &order));
    TOISE_SCRATCH(context, tested, data->class_count);
    toise_shuffle(&random, data->class_count, order);
    for (int64_t k = first; k < end; k++) {
        tested[order[k]] = true;
    }
    side *assigned = NULL;
    toise_fold sides;
    TOISE_SCRATCH(context, assigned, data->x.rows);
    for (int64_t i = 0; i < data->x.rows; i++) {
        assigned[i] = tested[data->labels[i]] ? TEST : TRAINING;
    }
    TOISE_TRY(hold_sides(context, data, assigned, &sides));
    *training = toise_retain(sides.training);
    *test = toise_retain(sides.test);
    return TOISE_OK;
}

toise_status toise_data_split_classes(toise_context *context, const toise_data *data, double train,
                                      uint64_t seed, toise_data **training, toise_data **test)
{
    const int64_t count = data->class_count;
    TOISE_TRY(check_train_share(context, train));
    if (count < 2) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "a split by class needs two classes or more, and the data have %" PRId64,
                          count);
    }
    /* Each side gets two classes if there are enough: one alone can be neither learned nor scored.
     */
    const double fewest = count < 4 ? 1 : 2;
    const double trained =
        toise_clamp(round(train * (double)count), fewest, (double)count - fewest);
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark,
                        divide(context, data, (int64_t)trained, count, seed, training, test));
}

toise_status toise_data_fold_classes(toise_context *context, const toise_data *data, int64_t folds,
                                     int64_t fold, uint64_t seed, toise_data **training,
                                     toise_data **test)
{
    const int64_t count = data->class_count;
    TOISE_TRY(check_fold(context, folds, fold));
    if (count / 2 < folds) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "%" PRId64 " classes are too few for %" PRId64
                          " folds of unseen classes, since each needs two",
                          count, folds);
    }
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark,
                        divide(context, data, count * fold / folds, count * (fold + 1) / folds,
                               seed, training, test));
}

typedef struct {
    const toise_part *measure;
    const toise_model *embedding;
    const toise_part *classifier;
    double weight; /* Of all the rows. */
    double score;
} unseen_search;

/* One fold of the rows is searched among the others. Adds its score, times its share of them. */
static toise_status score_fold(void *state, toise_context *context, toise_fold sides)
{
    unseen_search *self = state;
    toise_model *model = NULL;
    double value = 0;
    TOISE_HOLD(
        context, model,
        toise_fit_after(context, self->embedding, self->classifier, sides.training, 0, &model));
    TOISE_TRY(toise_measure_score(context, self->measure, model, sides.test, &value));
    self->score += value * toise_total_weight(sides.test) / self->weight;
    return TOISE_OK;
}

static toise_status score_unseen(toise_context *context, const toise_part *measure,
                                 const toise_model *model, const toise_part *classifier,
                                 const toise_data *data, double *score)
{
    toise_data *embedded = NULL;
    if (!classifier) {
        TOISE_TRY(toise_default_part(context, TOISE_DEFAULT_CLASSIFIER, NULL, &classifier));
    }
    TOISE_HOLD(context, embedded, toise_transform_data(context, model, data, &embedded));
    const toise_data *searched = embedded; /* Every row is sought once, whatever its time. */
    TOISE_TRY(toise_without_times(context, &searched));
    const int64_t most = toise_most_folds(searched);
    const fold_plan plan = {.data = searched, .folds = most < SEARCH_FOLDS ? most : SEARCH_FOLDS};
    unseen_search search = {.measure = measure,
                            .embedding = model,
                            .classifier = classifier,
                            .weight = toise_total_weight(embedded)};
    TOISE_TRY(check_fold(context, plan.folds, 0));
    TOISE_TRY(for_each_fold(context, &plan, score_fold, &search));
    *score = search.score;
    return TOISE_OK;
}

toise_status toise_score_unseen(toise_context *context, const toise_part *measure,
                                const toise_model *model, const toise_part *classifier,
                                const toise_data *data, double *score)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark,
                        score_unseen(context, measure, model, classifier, data, score));
}
