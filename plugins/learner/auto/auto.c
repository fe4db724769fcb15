/* Chooses how to learn from the data. Each route has a file of its own:
 *
 * - linear.c, for a linear map, for searching vectors, and for pairs and triplets;
 * - blending.c, for predicting a class or a number;
 * - selection.c, for classes too many to regress on, and for measures of neighbours. */
#include "auto.h"

#include <string.h>
#include <toise/kit/menu.h>
#include <toise/row_source.h>

static const toise_option options[] = {
    TOISE_MEASURE_OPTION(automatic, measure, "What the model should be good at"),
    TOISE_SWITCH(automatic, linear, false, "Whether the model must be a map that can be exported"),
    TOISE_OPTIONAL_COUNT(automatic, dims, "The width of that map; it implies `linear`"),
    TOISE_SWITCH(automatic, unseen, true,
                 "Whether a map of vectors must do no harm to searching new classes"),
    {0},
};

enum {
    FOLDS = 5,
    JUDGED_ROWS = 1500, /* The rounds go on until they have predicted about so many... */
    FEWEST_ROUNDS = 2,  /* ...within these bounds. */
    MOST_ROUNDS = 4 * FOLDS,
};

toise_status add_learner(toise_context *context, const char *text, toise_list *list)
{
    toise_part *part = NULL;
    TOISE_HOLD(context, part, toise_part_parse(context, text, &part));
    return toise_list_add(context, list, toise_part_value(part));
}

/* How many folds to score: two on large data, and repeated cross-validation on small. */
static int64_t count_rounds(const toise_data *data, int64_t folds)
{
    if (folds == toise_most_folds(data)) {
        return folds; /* Shuffling again would give the same folds. */
    }
    const int64_t rounds = (JUDGED_ROWS * folds + data->x.rows - 1) / data->x.rows;
    if (rounds < folds) {
        return rounds > FEWEST_ROUNDS ? rounds : FEWEST_ROUNDS;
    }
    return rounds < MOST_ROUNDS ? rounds / folds * folds : MOST_ROUNDS;
}

toise_cross_validation plan_folds(const auto_fit *job, const toise_data *data)
{
    const int64_t folds = toise_most_folds(data) < FOLDS ? toise_most_folds(data) : FOLDS;
    return (toise_cross_validation){.size = sizeof(toise_cross_validation),
                                    .name = "auto",
                                    .data = data,
                                    .seed = job->fitting->seed,
                                    .measure = toise_part_value(job->measure),
                                    .folds = folds,
                                    .rounds = count_rounds(data, folds)};
}

bool is_share(const toise_part *measure)
{
    return !toise_part_is(measure, TOISE_LOWER_IS_BETTER) &&
           !toise_part_is(measure, TOISE_OF_TARGETS);
}

static toise_status write_score(toise_context *context, const toise_part *measure, double score,
                                const char **text)
{
    return is_share(measure) ? toise_sprintf(context, text, "%.1f%%", 100 * score)
                             : toise_sprintf(context, text, "%.4g", score);
}

static toise_status write_summary(toise_context *context, const auto_fit *job, const char *learner,
                                  double score, toise_candidate_score plain, const char **summary)
{
    const char *name = toise_part_plugin(job->measure)->name;
    const char *own = NULL;
    const char *other = NULL;
    TOISE_TRY(write_score(context, job->measure, score, &own));
    TOISE_TRY(write_score(context, job->measure, plain.score, &other));
    const bool ran = plain.status == TOISE_OK;
    return toise_sprintf(context, summary,
                         "auto chose %s. Its %s in cross-validation was %s%s %s%s %s.", learner,
                         strcmp(name, "balanced") == 0 ? "balanced accuracy" : name, own,
                         ran ? ", and that of" : ", but", job->baseline,
                         ran ? "" : " could not run:", ran ? other : plain.failure);
}

toise_status report_choice(toise_context *context, const auto_fit *job, const toise_list *texts,
                           const toise_candidate_score *scores, int64_t chosen)
{
    toise_map *report = job->fitting->report;
    const toise_value learner = toise_list_get(texts, chosen);
    const char *summary = NULL;
    TOISE_TRY(
        write_summary(context, job, learner.string, scores[chosen].score, scores[0], &summary));
    TOISE_TRY(toise_map_set(context, report, "learner", learner));
    TOISE_TRY(toise_map_set(context, report, "summary", toise_string(summary)));
    TOISE_TRY(toise_map_set(context, report, "candidates", toise_list_value(texts)));
    return toise_report_candidates(context, toise_list_count(texts), scores, chosen, report);
}

/* A blend is judged by its left-out predictions, which have no neighbours. So it serves the
 * measures that are known to look only at predictions. */
static bool scores_predictions(const toise_part *measure)
{
    static const char *const names[] = {"accuracy", "balanced",          "auc",
                                        "log_loss", "average_precision", NULL};
    bool known = toise_part_is(measure, TOISE_OF_TARGETS);
    for (const char *const *name = names; *name; name++) {
        known |= strcmp(toise_part_plugin(measure)->name, *name) == 0;
    }
    return known;
}

/* The candidates fill gaps only if the training rows have some. If not, a first stage does it for
 * the queries. It would leave the training rows as they are, so they need not pass through it. */
static toise_status prepare_for_gaps(toise_context *context, toise_fitting *fitting)
{
    toise_part *impute = NULL;
    toise_model *model = NULL;
    TOISE_HOLD(context, impute, toise_part_parse(context, "impute", &impute));
    TOISE_HOLD(context, model, toise_fit(context, impute, fitting->data, fitting->seed, &model));
    return toise_add_model(context, fitting, model);
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const toise_data *data = fitting->data;
    auto_fit job = {.options = self, .fitting = fitting, .baseline = "plain 5-NN"};
    const toise_value measure = job.options->measure;
    TOISE_TRY(toise_measure_for(context, toise_is_word(measure, "accuracy") ? toise_nil() : measure,
                                data, &job.measure));
    bool linear = false;
    TOISE_TRY(wants_linear(context, &job, &linear));
    if (linear) {
        return fit_linear(context, &job);
    }
    toise_data *dense = NULL;
    TOISE_HOLD(context, dense, toise_data_dense(context, data, &dense));
    fitting->data = data = dense;
    TOISE_TRY(data->has_missing ? TOISE_OK : prepare_for_gaps(context, fitting));
    toise_list *members = NULL;
    TOISE_HOLD(context, members, toise_menu(context, data, TOISE_MENU_BLEND, &members));
    return toise_list_count(members) > 0 && scores_predictions(job.measure)
               ? fit_blend(context, &job, members)
               : select_distance(context, &job);
}

TOISE_LEARNER(auto, .help = "Learns a distance and a predictor that suit the data",
              .flags = TOISE_NEEDS_LABELS | TOISE_TAKES_TARGETS | TOISE_TAKES_MISSING |
                       TOISE_TAKES_PAIRS | TOISE_TAKES_TRIPLETS | TOISE_READS_BLOCKS,
              .options = options, .fit = fit);
