/* Chooses a distance, a vote, and whether to drop the labels that look wrong.
 *
 * A first contest tries every distance of the menu with every vote. A second, on the same folds,
 * tries the leaders again inside `clean`. Large data hold both on a sample. */
#include "menu.h"
#include "sample.h"
#include <toise/kit/cross_validation.h>

#include <string.h>

typedef struct {
    const char *measure;
} automatic;

static const toise_option options[] = {
    TOISE_CHOICE(automatic, measure, "accuracy", TOISE_MEASURES, "What the choice maximises"),
    {0},
};

static const char *const votes[] = {
    "knn",
    "knn{ weights = \"distance\" }",
    "knn{ k = 15, weights = \"distance\" }",
    "knn{ k = 1 }",
};

enum {
    VOTES = sizeof votes / sizeof *votes,
    FOLDS = 5,
    JUDGED_ROWS = 1500, /* The rounds go on until they have classified about so many... */
    FEWEST_ROUNDS = 2,  /* ...within these bounds. */
    MOST_ROUNDS = 4 * FOLDS,
    CLEANED = 2, /* How many leaders the second contest takes. */
    MOST_ENTRIES = 1 + MOST_DISTANCES + CLEANED,
};

typedef struct {
    const distance *distance;
    const char *vote;
    bool cleaned;
} entry;

/* Entry 0 is plain k-NN, and then comes each distance with its best vote. */
typedef struct {
    toise_cross_validation rules;
    menu choices;
    int64_t count;
    entry entries[MOST_ENTRIES];
    toise_candidate_score scores[MOST_ENTRIES];
} field;

static toise_status add_learner(toise_context *context, const char *text, toise_list *list)
{
    toise_part *part = NULL;
    TOISE_HOLD(context, part, toise_part_parse(context, text, &part));
    return toise_list_add(context, list, toise_part_value(part));
}

static toise_status write_entry(toise_context *context, const entry *self, const char *stages,
                                const char **text)
{
    if (self->cleaned) {
        return toise_sprintf(context, text, "clean{ learner = pipeline{ %s, %s } }", stages,
                             self->vote);
    }
    return toise_sprintf(context, text, "pipeline{ %s, %s }", stages, self->vote);
}

/* Some folds of many rows, or whole deals of few. */
static int64_t count_rounds(const toise_data *sample, int64_t folds)
{
    if (folds == toise_most_folds(sample)) {
        return folds; /* Another deal would be the same. */
    }
    const int64_t rounds = (JUDGED_ROWS * folds + sample->x.rows - 1) / sample->x.rows;
    if (rounds < folds) {
        return rounds > FEWEST_ROUNDS ? rounds : FEWEST_ROUNDS;
    }
    return rounds < MOST_ROUNDS ? rounds / folds * folds : MOST_ROUNDS;
}

static toise_status set_rules(toise_context *context, const automatic *self,
                              const toise_fitting *fitting, toise_cross_validation *rules)
{
    const toise_data *sample = NULL;
    TOISE_TRY(draw_sample(context, fitting->data, fitting->seed, &sample));
    toise_list *classifiers = NULL;
    TOISE_HOLD(context, classifiers, toise_list_new(context, &classifiers));
    for (int i = 0; i < VOTES; i++) {
        TOISE_TRY(add_learner(context, votes[i], classifiers));
    }
    const int64_t folds = toise_most_folds(sample) < FOLDS ? toise_most_folds(sample) : FOLDS;
    *rules = (toise_cross_validation){.size = sizeof *rules,
                                      .name = "auto",
                                      .data = sample,
                                      .seed = fitting->seed,
                                      .classifiers = classifiers,
                                      .measure = toise_string(self->measure),
                                      .folds = folds,
                                      .rounds = count_rounds(sample, folds)};
    return TOISE_OK;
}

static toise_status try_distances(toise_context *context, field *all)
{
    toise_list *candidates = NULL;
    TOISE_HOLD(context, candidates, toise_list_new(context, &candidates));
    for (int64_t i = 0; i < all->choices.count; i++) {
        const char *text = NULL;
        TOISE_TRY(toise_sprintf(context, &text, "pipeline{ %s }", all->choices.distances[i].trial));
        TOISE_TRY(add_learner(context, text, candidates));
    }
    all->rules.candidates = candidates;
    TOISE_TRY(toise_cross_validate(context, &all->rules, all->scores + 1));
    all->scores[0] = all->scores[1];
    all->scores[0].score = all->scores[1].first_score;
    all->entries[0] = (entry){all->choices.distances, votes[0], false};
    for (all->count = 1; all->count <= all->choices.count; all->count++) {
        all->entries[all->count] = (entry){&all->choices.distances[all->count - 1],
                                           votes[all->scores[all->count].classifier], false};
    }
    return TOISE_OK;
}

static toise_status try_cleaning(toise_context *context, field *all)
{
    toise_candidate_score left[MOST_DISTANCES];
    memcpy(left, all->scores + 1, sizeof left);
    toise_list *candidates = NULL;
    TOISE_HOLD(context, candidates, toise_list_new(context, &candidates));
    const int64_t first = all->count;
    for (int i = 0; i < CLEANED; i++) {
        const int64_t leader = toise_best_candidate(all->choices.count, left);
        if (leader < 0) {
            break;
        }
        left[leader].status = TOISE_INVALID;
        entry *next = &all->entries[all->count++];
        *next = all->entries[1 + leader];
        next->cleaned = true;
        const char *text = NULL;
        TOISE_TRY(write_entry(context, next, next->distance->trial, &text));
        TOISE_TRY(add_learner(context, text, candidates));
    }
    all->rules.candidates = candidates;
    return all->count > first ? toise_cross_validate(context, &all->rules, all->scores + first)
                              : TOISE_OK;
}

/* The best of many scores is partly luck, so plain k-NN stays unless it is beaten by half the
 * standard error of its own. */
static int64_t choose(const field *all)
{
    const int64_t best = toise_best_candidate(all->count, all->scores);
    const double plain = all->scores[0].score;
    const double rows = (double)all->rules.data->x.rows *
                        fmin(1, (double)all->rules.rounds / (double)all->rules.folds);
    const bool lucky = best > 0 && all->scores[0].status == TOISE_OK &&
                       all->scores[best].score - plain < sqrt(plain * (1 - plain) / rows) / 2;
    return lucky ? 0 : best;
}

static toise_status list_entries(toise_context *context, const field *all, toise_list *texts,
                                 toise_list *learners)
{
    for (int64_t i = 0; i < all->count; i++) {
        const char *text = NULL;
        TOISE_TRY(write_entry(context, &all->entries[i], all->entries[i].distance->final, &text));
        TOISE_TRY(toise_list_add(context, texts, toise_string(text)));
        TOISE_TRY(add_learner(context, text, learners));
    }
    return TOISE_OK;
}

static toise_status write_report(toise_context *context, const field *all, const toise_list *texts,
                                 int64_t chosen, toise_map *report)
{
    const toise_value learner = toise_list_get(texts, chosen);
    const char *measure = all->rules.measure.string;
    const char *summary = NULL;
    TOISE_TRY(toise_sprintf(context, &summary,
                            "auto chose %s. Its %s in cross-validation was %.1f%%, and that of "
                            "plain 5-NN %.1f%%.",
                            learner.string,
                            strcmp(measure, "balanced") == 0 ? "balanced accuracy" : measure,
                            100 * all->scores[chosen].score, 100 * all->scores[0].score));
    TOISE_TRY(toise_map_set(context, report, "learner", learner));
    TOISE_TRY(toise_map_set(context, report, "summary", toise_string(summary)));
    TOISE_TRY(toise_map_set(context, report, "candidates", toise_list_value(texts)));
    return toise_report_candidates(context, all->count, all->scores, chosen, report);
}

/* Other failures only show that a candidate does not suit the data. */
static toise_status warn_of_memory(toise_context *context, const field *all,
                                   const toise_list *texts)
{
    for (int64_t i = 0; i < all->count; i++) {
        if (all->scores[i].status == TOISE_NO_MEMORY) {
            TOISE_TRY(toise_warn(context, "auto passed over %s: %s",
                                 toise_list_get(texts, i).string, all->scores[i].failure));
        }
    }
    return TOISE_OK;
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    field all = {0};
    TOISE_TRY(set_rules(context, self, fitting, &all.rules));
    const int64_t rows = all.rules.data->x.rows;
    TOISE_TRY(write_menu(context, fitting->data, rows - rows / all.rules.folds, &all.choices));
    TOISE_TRY(try_distances(context, &all));
    TOISE_TRY(try_cleaning(context, &all));

    toise_list *texts = NULL;
    toise_list *learners = NULL;
    toise_model *model = NULL;
    int64_t chosen = choose(&all);
    TOISE_HOLD(context, texts, toise_list_new(context, &texts));
    TOISE_HOLD(context, learners, toise_list_new(context, &learners));
    TOISE_TRY(list_entries(context, &all, texts, learners));
    TOISE_TRY(toise_fit_best(context, "auto", fitting, learners, all.scores, &chosen, &model));
    TOISE_TRY(toise_adopt_model(context, fitting, model));
    TOISE_TRY(warn_of_memory(context, &all, texts));
    return write_report(context, &all, texts, chosen, fitting->report);
}

TOISE_LEARNER(auto, .help = "Chooses a distance and a classifier for the data, by cross-validation",
              .flags = TOISE_NEEDS_LABELS | TOISE_TAKES_MISSING, .options = options, .fit = fit);
