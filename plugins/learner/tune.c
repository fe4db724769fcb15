/* Chooses among learners by cross-validation, and refits the best on all the rows. */
#include <toise/kit/cross_validation.h>
#include <toise/kit/weights.h>

typedef struct {
    toise_value candidates;
    int64_t folds;
    toise_value measure;
    const toise_part *classifier;
} tune;

static const toise_option options[] = {
    {TOISE_FIELD(tune, candidates), .types = TOISE_LIST, .kind = "learner", .rules = TOISE_REQUIRED,
     .help = "The learners to choose from; toise.grid makes such a list"},
    TOISE_COUNT(tune, folds, 5, 2, "The number of folds, which all candidates share"),
    TOISE_MEASURE_OPTION(tune, measure,
                         "What judges the candidates; by default accuracy, or r2 for targets"),
    TOISE_SUBPART(tune, classifier, "learner", "knn",
                  "Scores the candidates that do not predict; it is not kept"),
    {0},
};

static toise_status validate(const void *self, toise_context *context)
{
    if (toise_list_count(((const tune *)self)->candidates.list) == 0) {
        return TOISE_FAIL(context, TOISE_INVALID, "tune needs candidates, and their list is empty");
    }
    return TOISE_OK;
}

static toise_status cross_validate(toise_context *context, const tune *learner,
                                   const toise_fitting *fitting, toise_candidate_score *scores)
{
    const toise_data *data = fitting->data;
    const bool has_answers = data->labels || data->targets;
    const int64_t units = toise_most_folds(data);
    const int64_t folds = learner->folds < units ? learner->folds : units;
    if (folds < learner->folds && folds > 1) {
        TOISE_TRY(toise_warn(context, "tune used %lld folds, since the data have only so many %s",
                             (long long)units,
                             !has_answers           ? "pairs or triplets"
                             : units < data->x.rows ? "groups"
                                                    : "rows"));
    }
    toise_list *classifiers = NULL;
    TOISE_HOLD(context, classifiers, toise_list_new(context, &classifiers));
    TOISE_TRY(toise_list_add(context, classifiers, toise_part_value(learner->classifier)));
    const toise_cross_validation rules = {.size = sizeof rules,
                                          .name = "tune",
                                          .data = data,
                                          .seed = fitting->seed,
                                          .candidates = learner->candidates.list,
                                          .classifiers = classifiers,
                                          .measure = learner->measure,
                                          .folds = folds,
                                          .rounds = folds,
                                          .related = true};
    return toise_cross_validate(context, &rules, scores);
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const tune *learner = self;
    const toise_list *candidates = learner->candidates.list;
    const int64_t count = toise_list_count(candidates);
    toise_candidate_score *scores = NULL;
    toise_model *model = NULL;
    TOISE_SCRATCH(context, scores, count);
    TOISE_TRY(cross_validate(context, learner, fitting, scores));
    int64_t chosen = toise_best_candidate(count, scores);
    TOISE_TRY(toise_fit_best(context, "tune", fitting, candidates, scores, &chosen, &model));
    TOISE_TRY(toise_adopt_model(context, fitting, model));
    for (int64_t index = 0; index < count; index++) {
        if (scores[index].status != TOISE_OK) {
            TOISE_TRY(toise_warn(context, "tune: candidate %lld failed: %s", (long long)index + 1,
                                 scores[index].failure));
        }
    }
    return toise_report_candidates(context, count, scores, chosen, fitting->report);
}

/* The winner's left-out predictions would flatter it, as the same rows chose it. */
static uint32_t abilities(const void *self)
{
    const uint32_t passed_on =
        TOISE_CAN_TAKE_GAPS | TOISE_CAN_TAKE_WEIGHTS | TOISE_CAN_PREDICT | TOISE_CAN_KEEP_ROWS;
    return (toise_shared_abilities(((const tune *)self)->candidates) & passed_on) |
           TOISE_CAN_TAKE_COLUMNS;
}

TOISE_LEARNER(tune, .help = "Chooses among learners by cross-validation, and refits the best",
              .flags = TOISE_TAKES_WEIGHTS | TOISE_NEEDS_LABELS | TOISE_TAKES_TARGETS |
                       TOISE_TAKES_MISSING | TOISE_TAKES_PAIRS | TOISE_TAKES_TRIPLETS |
                       TOISE_READS_BLOCKS | TOISE_TAKES_COLUMNS,
              .options = options, .validate = validate, .arrange = toise_merge_copies, .fit = fit,
              .abilities = abilities);
