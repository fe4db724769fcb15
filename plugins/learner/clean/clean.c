/* Finds the rows whose label looks wrong, and learns without them. */
#include "suspects.h"

#include <stdlib.h>
#include <string.h>
#include <toise/audit.h>
#include <toise/kit/cross_validation.h>
#include <toise/kit/observations.h>
#include <toise/kit/statistics.h>
#include <toise/kit/voting.h>
#include <toise/policy.h>

typedef struct {
    const toise_part *learner;
    int64_t k;
    toise_value agreement;
    const char *by;
} clean;

static const toise_option options[] = {
    TOISE_SUBPART(clean, learner, "learner", NULL,
                  "What is fitted on the rows that are kept: by default pipeline{ rgml, "
                  "discriminant, knn }, after impute if values are missing"),
    TOISE_OPTIONAL_COUNT(clean, k, "For the vote: how many neighbors judge a row; by default 10"),
    {TOISE_FIELD(clean, agreement), .types = TOISE_NUMBER, .maximum = 1,
     .help = "For the vote: the largest share of its neighbors that a suspect row's own class can "
             "hold; by default 0.2"},
    TOISE_CHOICE(clean, by, "auto", "auto audit vote",
                 "What finds the suspects: the audit's scores, or a vote of neighbors in the "
                 "learner's space, which \"auto\" takes if k or agreement is given"),
    {0},
};

/* Above this probability of a wrong label, a row is likelier to harm the fit than to help it. */
static const double doubtful_score = 0.1;

/* A row is judged once, together with its copies. */
typedef struct {
    toise_copies observations;
    const toise_data *distinct; /* The first row of each observation. */
    verdict *verdicts;          /* One for each row of `distinct`. */
    int64_t judged;             /* Rows of the data. */
    int64_t count;
    verdict *listed; /* One for each suspect row of the data, worst first. */
} suspects;

static bool tunes_vote(const clean *self)
{
    return self->k > 0 || self->agreement.type != TOISE_NIL;
}

static toise_status validate(const void *self, toise_context *context)
{
    if (strcmp(((const clean *)self)->by, "audit") == 0 && tunes_vote(self)) {
        return TOISE_FAIL(context, TOISE_INVALID,
                          "clean takes k and agreement for its vote, not with by = \"audit\"");
    }
    return TOISE_OK;
}

static int worst_first(const void *left, const void *right)
{
    const verdict *a = left;
    const verdict *b = right;
    if (a->agreement != b->agreement) {
        return a->agreement < b->agreement ? -1 : 1;
    }
    if (a->against != b->against) {
        return a->against > b->against ? -1 : 1;
    }
    return a->row < b->row ? -1 : 1;
}

static toise_status start_verdicts(toise_context *context, const toise_data *data, bool nearly,
                                   suspects *all)
{
    TOISE_TRY(toise_find_observations(context, data, nearly, &all->observations));
    TOISE_TRY(toise_without_copies(context, data, &all->observations, &all->distinct));
    TOISE_SCRATCH(context, all->verdicts, all->distinct->x.rows);
    return TOISE_OK;
}

/* `model` is the one in whose space the neighbours vote. */
static toise_status find_by_vote(toise_context *context, const toise_fitting *fitting,
                                 const toise_part *learner, vote_rule rule, suspects *all,
                                 toise_model **model)
{
    bool judged = false;
    TOISE_TRY(start_verdicts(context, fitting->data, true, all));
    TOISE_TRY(toise_require_voters(context, rule.k, all->distinct->x.rows));
    TOISE_HOLD(context, *model, toise_fit(context, learner, all->distinct, fitting->seed, model));
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(
        toise_rewind(context, mark,
                     judge_by_vote(context, rule, *model, all->distinct, all->verdicts, &judged)));
    all->judged = judged ? fitting->data->x.rows : 0;
    return TOISE_OK;
}

/* A wrong label does more harm than a lost row. So beyond the audit's suspects, doubtful rows are
 * dropped too, up to twice as many as it expects to be wrong; but not those of rare classes.
 */
static toise_status find_by_audit(toise_context *context, const toise_fitting *fitting,
                                  suspects *all)
{
    const toise_audit_options quick = {.size = sizeof quick, .seed = fitting->seed, .quick = true};
    toise_findings *findings = NULL;
    verdict *ranked = NULL;
    double wrong = 0;
    TOISE_HOLD(context, findings, toise_audit(context, fitting->data, &quick, &findings));
    /* Without duplicates there are no near-copies to search for. */
    const bool nearly = toise_map_get(findings->summary, "duplicates").number > 0;
    TOISE_TRY(start_verdicts(context, fitting->data, nearly, all));
    const toise_data *data = all->distinct;
    TOISE_SCRATCH(context, ranked, data->x.rows);
    for (int64_t i = 0; i < data->x.rows; i++) {
        const int64_t row = all->observations.first[i];
        all->judged += findings->judged[row] ? all->observations.sizes[i] : 0;
        wrong += findings->score[row];
        ranked[i] = all->verdicts[i] = (verdict){.row = i,
                                                 .suspect = findings->suspect[row],
                                                 .suggested = findings->alternative[row],
                                                 .against = findings->score[row],
                                                 .agreement = 1 - findings->score[row]};
    }
    qsort(ranked, (size_t)data->x.rows, sizeof *ranked, worst_first);
    for (int64_t rank = 0; rank < data->x.rows && (double)rank + 0.5 < 2 * wrong; rank++) {
        const int64_t i = ranked[rank].row;
        all->verdicts[i].suspect |= findings->judged[all->observations.first[i]] &&
                                    ranked[rank].against > doubtful_score &&
                                    !is_rare(data, data->labels[i]);
    }
    return TOISE_OK;
}

/* Clears the rows of a class that is all suspect. */
static toise_status keep_every_class(toise_context *context, suspects *all)
{
    const toise_data *data = all->distinct;
    int64_t *counts = NULL;
    TOISE_SCRATCH(context, counts, data->class_count);
    for (int64_t i = 0; i < data->x.rows; i++) {
        counts[data->labels[i]] += all->verdicts[i].suspect;
    }
    for (int64_t i = 0; i < data->x.rows; i++) {
        const int32_t label = data->labels[i];
        if (counts[label] == data->class_sizes[label]) {
            all->verdicts[i].suspect = false;
            TOISE_TRY(toise_warn(
                context, "clean kept the class \"%s\", although %s among other classes: check it",
                toise_list_get(data->classes, label).string,
                counts[label] == 1 ? "its one row lies" : "all its rows lie"));
        }
    }
    return TOISE_OK;
}

static toise_status list_suspects(toise_context *context, const toise_data *data, suspects *all)
{
    TOISE_SCRATCH(context, all->listed, data->x.rows);
    for (int64_t row = 0; row < data->x.rows; row++) {
        const verdict *shared = &all->verdicts[all->observations.set[row]];
        if (shared->suspect) {
            all->listed[all->count] = *shared;
            all->listed[all->count++].row = row;
        }
    }
    qsort(all->listed, (size_t)all->count, sizeof *all->listed, worst_first);
    return TOISE_OK;
}

/* Lists the rows to learn from. Copies stay as their row's weight, but only beyond the usual count:
 * if every row is there twice, it is learned once. */
static toise_status choose_kept(toise_context *context, const toise_data *data, const suspects *all,
                                int64_t *kept, int64_t *count)
{
    const toise_copies *observations = &all->observations;
    double *sizes = NULL;
    int64_t *seen = NULL;
    TOISE_SCRATCH(context, sizes, observations->count);
    TOISE_SCRATCH(context, seen, observations->count);
    for (int64_t i = 0; i < observations->count; i++) {
        sizes[i] = (double)observations->sizes[i];
    }
    const int64_t usual = (int64_t)toise_median(observations->count, sizes);
    for (int64_t row = 0; row < data->x.rows; row++) {
        const int64_t i = observations->set[row];
        if (!all->verdicts[i].suspect && usual * seen[i]++ < observations->sizes[i]) {
            kept[(*count)++] = row;
        }
    }
    return TOISE_OK;
}

/* `model` comes as NULL, or fitted on all->distinct. */
static toise_status refit(toise_context *context, const toise_part *learner,
                          const toise_fitting *fitting, const suspects *all, toise_model **model)
{
    const toise_data *data = fitting->data;
    if (all->count == 0 && all->distinct == data) {
        if (!*model) {
            TOISE_HOLD(context, *model, toise_fit(context, learner, data, fitting->seed, model));
        }
        return TOISE_OK;
    }
    int64_t *kept = NULL;
    int64_t count = 0;
    toise_data *rest = NULL;
    TOISE_SCRATCH(context, kept, data->x.rows);
    TOISE_TRY(choose_kept(context, data, all, kept, &count));
    TOISE_HOLD(context, rest, toise_data_rows(context, data, count, kept, &rest));
    const toise_status status = toise_fit(context, learner, rest, fitting->seed, model);
    if (status == TOISE_INVALID) {
        return TOISE_FAIL(context, status, "after clean dropped %lld of the %lld rows: %s",
                          (long long)(data->x.rows - count), (long long)data->x.rows,
                          toise_error(context));
    }
    TOISE_HOLD(context, *model, status);
    return toise_restore_origins(context, count, kept, model);
}

static toise_status report_suspects(toise_context *context, const toise_data *data,
                                    const suspects *all, toise_map *report)
{
    toise_list *rows = NULL;
    toise_list *suggested = NULL;
    toise_list *agreement = NULL;
    TOISE_HOLD(context, rows, toise_list_new(context, &rows));
    TOISE_HOLD(context, suggested, toise_list_new(context, &suggested));
    TOISE_HOLD(context, agreement, toise_list_new(context, &agreement));
    for (int64_t i = 0; i < all->count; i++) {
        const verdict *next = &all->listed[i];
        TOISE_TRY(toise_list_add(context, rows, toise_number((double)next->row + 1)));
        TOISE_TRY(
            toise_list_add(context, suggested, toise_list_get(data->classes, next->suggested)));
        TOISE_TRY(toise_list_add(context, agreement, toise_number(next->agreement)));
    }
    TOISE_TRY(toise_map_set(context, report, "judged", toise_number((double)all->judged)));
    TOISE_TRY(toise_map_set(context, report, "suspects", toise_list_value(rows)));
    TOISE_TRY(toise_map_set(context, report, "suggested", toise_list_value(suggested)));
    return toise_map_set(context, report, "agreement", toise_list_value(agreement));
}

static toise_status default_learner(toise_context *context, const toise_data *data,
                                    const toise_part **learner)
{
    toise_part *made = NULL;
    TOISE_HOLD(context, made,
               toise_part_parse(context, "pipeline{ rgml, discriminant, knn }", &made));
    return toise_prepare_learner(context, made, data, learner);
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const clean *chosen = self;
    const toise_data *data = fitting->data;
    const toise_part *learner = chosen->learner;
    const bool votes =
        strcmp(chosen->by, "auto") == 0 ? tunes_vote(chosen) : strcmp(chosen->by, "vote") == 0;
    const bool has_agreement = chosen->agreement.type != TOISE_NIL;
    const vote_rule rule = {.k = chosen->k > 0 ? chosen->k : 10,
                            .agreement = has_agreement ? chosen->agreement.number : 0.2,
                            .explain = has_agreement};
    if (!learner) {
        TOISE_TRY(default_learner(context, data, &learner));
    }
    toise_model *model = NULL;
    suspects all = {0};
    if (votes) {
        TOISE_TRY(find_by_vote(context, fitting, learner, rule, &all, &model));
    } else {
        TOISE_TRY(find_by_audit(context, fitting, &all));
    }
    TOISE_TRY(keep_every_class(context, &all));
    TOISE_TRY(list_suspects(context, data, &all));
    TOISE_TRY(refit(context, learner, fitting, &all, &model));
    TOISE_TRY(toise_adopt_model(context, fitting, model));
    return report_suspects(context, data, &all, fitting->report);
}

static uint32_t abilities(const void *self)
{
    const toise_part *learner = ((const clean *)self)->learner;
    const uint32_t passed_on = TOISE_CAN_TAKE_GAPS | TOISE_CAN_PREDICT | TOISE_CAN_KEEP_ROWS;
    return (learner ? toise_learner_abilities(learner) & passed_on : passed_on) |
           TOISE_CAN_TAKE_COLUMNS;
}

TOISE_LEARNER(clean, .help = "Drops the rows whose label looks wrong, and learns without them",
              .flags = TOISE_NEEDS_LABELS | TOISE_TAKES_COLUMNS | TOISE_TAKES_MISSING,
              .options = options, .validate = validate, .fit = fit, .abilities = abilities);
