/* Finds the rows whose label their neighbours in the learned space contradict, and learns again
 * without them. */
#include <stdlib.h>
#include <toise/kit/cross_validation.h>
#include <toise/kit/voting.h>

typedef struct {
    const toise_part *learner;
    int64_t k;
    double agreement;
} clean;

static const toise_option options[] = {
    TOISE_SUBPART(clean, learner, "learner", NULL,
                  "What is fitted, before and after: by default pipeline{ rgml, discriminant, "
                  "knn }, after impute if values are missing"),
    TOISE_COUNT(clean, k, 10, 1, "How many neighbors judge a row"),
    TOISE_RANGE(clean, agreement, 0.2, 0, 1,
                "The largest share of its neighbors that a suspect row's own class can hold"),
    {0},
};

/* What a row's neighbours say of its label. */
typedef struct {
    int64_t row;
    int32_t suggested; /* The other class that holds most of them... */
    double against;    /* ...its share... */
    double agreement;  /* ...and the share of the row's own class. */
} verdict;

typedef struct {
    int64_t count;
    verdict *verdicts;
} suspects;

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

/* A rare class is outnumbered even where it belongs, so its rows need no more agreement than its
 * share of the data. */
static bool is_suspect(const clean *self, const toise_data *data, verdict judged)
{
    const double prior = (double)data->class_sizes[data->labels[judged.row]] / (double)data->x.rows;
    return judged.against > 0.5 && judged.agreement <= fmin(self->agreement, prior);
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

/* Adds a class's suspects, unless they are all of it. */
static toise_status judge_class(toise_context *context, const clean *self, const toise_data *data,
                                const toise_lookup *found, int64_t label, int64_t *tally,
                                suspects *all)
{
    int64_t count = 0;
    for (int64_t i = data->class_start[label]; i < data->class_start[label + 1]; i++) {
        verdict *next = &all->verdicts[all->count + count];
        *next = judge(data, found, data->class_rows[i], tally);
        count += is_suspect(self, data, *next);
    }
    if (count < data->class_sizes[label]) {
        all->count += count;
        return TOISE_OK;
    }
    return toise_warn(context,
                      "clean kept the class \"%s\", although %s among other classes: check it",
                      toise_list_get(data->classes, label).string,
                      count == 1 ? "its one row lies" : "all its rows lie");
}

/* Fills `all`, which has room for every row. */
static toise_status find_suspects(toise_context *context, const clean *self,
                                  const toise_model *model, const toise_data *data, suspects *all)
{
    toise_lookup found;
    int64_t *tally = NULL;
    TOISE_TRY(find_neighbors(context, model, data, self->k, &found));
    TOISE_SCRATCH(context, tally, data->class_count);
    for (int64_t label = 0; label < data->class_count; label++) {
        TOISE_TRY(judge_class(context, self, data, &found, label, tally, all));
    }
    qsort(all->verdicts, (size_t)all->count, sizeof *all->verdicts, worst_first);
    return TOISE_OK;
}

static toise_status refit(toise_context *context, const toise_part *learner,
                          const toise_fitting *fitting, const suspects *all, toise_model **model)
{
    const toise_data *data = fitting->data;
    bool *dropped = NULL;
    int64_t *kept = NULL;
    TOISE_SCRATCH(context, dropped, data->x.rows);
    TOISE_SCRATCH(context, kept, data->x.rows);
    for (int64_t i = 0; i < all->count; i++) {
        dropped[all->verdicts[i].row] = true;
    }
    int64_t count = 0;
    for (int64_t row = 0; row < data->x.rows; row++) {
        kept[count] = row;
        count += !dropped[row];
    }
    toise_data *rest = NULL;
    TOISE_HOLD(context, rest, toise_data_rows(context, data, count, kept, &rest));
    const toise_status status = toise_fit(context, learner, rest, fitting->seed, model);
    if (status == TOISE_INVALID) {
        return TOISE_FAIL(context, status, "after clean dropped %lld of the %lld rows: %s",
                          (long long)all->count, (long long)data->x.rows, toise_error(context));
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
        const verdict *next = &all->verdicts[i];
        TOISE_TRY(toise_list_add(context, rows, toise_number((double)next->row + 1)));
        TOISE_TRY(
            toise_list_add(context, suggested, toise_list_get(data->classes, next->suggested)));
        TOISE_TRY(toise_list_add(context, agreement, toise_number(next->agreement)));
    }
    TOISE_TRY(toise_map_set(context, report, "suspects", toise_list_value(rows)));
    TOISE_TRY(toise_map_set(context, report, "suggested", toise_list_value(suggested)));
    return toise_map_set(context, report, "agreement", toise_list_value(agreement));
}

static toise_status default_learner(toise_context *context, const toise_data *data,
                                    const toise_part **learner)
{
    const char *text = data->has_missing ? "pipeline{ impute, rgml, discriminant, knn }"
                                         : "pipeline{ rgml, discriminant, knn }";
    toise_part *made = NULL;
    TOISE_HOLD(context, made, toise_part_parse(context, text, &made));
    *learner = made;
    return TOISE_OK;
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    const clean *chosen = self;
    const toise_data *data = fitting->data;
    const toise_part *learner = chosen->learner;
    TOISE_TRY(toise_require_voters(context, chosen->k, data->x.rows));
    if (!learner) {
        TOISE_TRY(default_learner(context, data, &learner));
    }
    if (data->group_count == 1) {
        TOISE_TRY(toise_warn(context, "clean can judge no label: all the rows are in one group"));
    }
    toise_model *model = NULL;
    suspects all = {0};
    TOISE_SCRATCH(context, all.verdicts, data->x.rows);
    TOISE_HOLD(context, model, toise_fit(context, learner, data, fitting->seed, &model));
    const toise_mark mark = toise_scratch_mark(context);
    TOISE_TRY(toise_rewind(context, mark, find_suspects(context, chosen, model, data, &all)));
    if (all.count > 0) {
        TOISE_TRY(refit(context, learner, fitting, &all, &model));
    }
    TOISE_TRY(toise_adopt_model(context, fitting, model));
    return report_suspects(context, data, &all, fitting->report);
}

TOISE_LEARNER(clean, .help = "Drops the rows whose label looks wrong, and learns again",
              .flags = TOISE_NEEDS_LABELS | TOISE_TAKES_MISSING, .options = options, .fit = fit);
