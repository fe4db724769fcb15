/* Gives each column of a table several codes: a soft-clipped score, a rank, steps where the labels
 * or targets change, and an indicator of gaps. A weight on each code can then warp the column. */
#include "choose.h"

#include <toise/kit/weights.h>
#include <toise/learner.h>

static const toise_option options[] = {
    TOISE_SWITCH(expand, ranks, true, "Whether each number also gives its rank"),
    {TOISE_FIELD(expand, steps), .types = TOISE_NUMBER, .rules = TOISE_WHOLE, .maximum = MOST_STEPS,
     .help = "The most steps for a number, at the cuts of a tree on the labels or targets; by "
             "default 4 for a small table, more for more rows and fewer for many columns"},
    {0},
};

static const char *const kind_names[] = {"score", "step", "rank", "gap"};

/* So many rows are coded together, one code after another, while they stay in the cache. */
enum { STRIP = 32 };

typedef struct {
    toise_matrix codes;
    toise_matrix quantiles;
} expand_stage;

static toise_status describe(toise_context *context, const code_book *book, toise_map *report)
{
    toise_list *features = NULL;
    toise_list *columns = NULL;
    toise_list *kinds = NULL;
    TOISE_HOLD(context, features, toise_list_new(context, &features));
    TOISE_HOLD(context, columns, toise_list_new(context, &columns));
    TOISE_HOLD(context, kinds, toise_list_new(context, &kinds));
    for (int64_t i = 0; i < book->count; i++) {
        const code *next = &book->codes[i];
        const int64_t column = book->columns[(int64_t)next->input];
        TOISE_TRY(toise_list_add(context, features, toise_number(next->input + 1)));
        TOISE_TRY(toise_list_add(context, columns, toise_number((double)column + 1)));
        TOISE_TRY(toise_list_add(context, kinds, toise_string(kind_names[(int)next->kind])));
    }
    TOISE_TRY(toise_map_set(context, report, "features", toise_list_value(features)));
    TOISE_TRY(toise_map_set(context, report, "columns", toise_list_value(columns)));
    return toise_map_set(context, report, "kinds", toise_list_value(kinds));
}

static toise_status fit(const void *self, toise_context *context, toise_fitting *fitting)
{
    code_book book;
    toise_map *state = NULL;
    const toise_data *data = fitting->data;
    if (data->weights) { /* Ranks and steps are found by counting rows. */
        int64_t *originals = NULL;
        TOISE_TRY(toise_weights_to_copies(context, &data, &originals));
    }
    TOISE_TRY(choose_codes(context, self, data, &book));
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    TOISE_TRY(toise_map_set_matrix(context, state, "codes",
                                   toise_view((double *)book.codes, book.count, CODE_FIELDS)));
    TOISE_TRY(toise_map_set_matrix(context, state, "quantiles", book.quantiles));
    toise_matrix columns;
    TOISE_TRY(toise_scratch_matrix(context, 1, fitting->data->x.columns, &columns));
    for (int64_t j = 0; j < columns.columns; j++) {
        columns.data[j] = (double)book.columns[j];
    }
    TOISE_TRY(toise_map_set_matrix(context, state, "columns", columns));
    TOISE_TRY(toise_add_stage(context, fitting, state));
    return describe(context, &book, fitting->report);
}

static bool is_index(double value, int64_t count)
{
    return value >= 0 && value < (double)count && value == floor(value);
}

/* The codes of one number all rise with it, so their weighted sum is a warp of that number, and
 * becomes one axis. Any other code is an axis of its own. The state's `columns`, which files of
 * release 1.1 lack, has for each input the first input of its column in the table. */
static toise_status group_codes(toise_context *context, toise_matrix book, toise_opening *opening)
{
    if (toise_map_find(opening->state, "columns") < 0) {
        return TOISE_OK;
    }
    toise_matrix firsts;
    TOISE_TRY(toise_expect_matrix(context, opening->state, "columns", 1, opening->inputs, &firsts));
    int64_t *columns = toise_object_new(context, 2 * book.rows, sizeof *columns, NULL);
    if (!columns) {
        return TOISE_NO_MEMORY;
    }
    int64_t *axes = columns + book.rows;
    for (int64_t j = 1; j < book.rows; j++) {
        const code *own = (const code *)toise_row(book, j);
        const code *before = (const code *)toise_row(book, j - 1);
        columns[j] = columns[j - 1] +
                     (firsts.data[(int64_t)own->input] != firsts.data[(int64_t)before->input]);
        axes[j] = axes[j - 1] + (own->kind == GAP || own->input != before->input);
    }
    opening->cache = columns;
    opening->code_columns = columns;
    opening->code_axes = axes;
    return TOISE_OK;
}

static toise_status open_stage(void *stage, toise_context *context, toise_opening *opening)
{
    expand_stage *self = stage;
    const toise_map *state = opening->state;
    TOISE_TRY(toise_expect_matrix(context, state, "codes", -1, CODE_FIELDS, &self->codes));
    TOISE_TRY(toise_expect_matrix(context, state, "quantiles", -1, QUANTILES, &self->quantiles));
    if (self->quantiles.rows != 1 && self->quantiles.rows != opening->inputs) {
        return TOISE_FAIL(context, TOISE_INVALID, "\"quantiles\" needs a row for each input");
    }
    for (int64_t i = 0; i < self->codes.rows; i++) {
        const code *next = (const code *)toise_row(self->codes, i);
        if (!is_index(next->input, opening->inputs) || !is_index(next->kind, CODE_KINDS) ||
            (next->kind == RANK && !is_index(next->low, self->quantiles.rows))) {
            return TOISE_FAIL(context, TOISE_INVALID, "row %lld of \"codes\" is no code",
                              (long long)i + 1);
        }
    }
    opening->outputs = self->codes.rows;
    return group_codes(context, self->codes, opening);
}

typedef struct {
    const expand_stage *stage;
    const toise_query *query;
} coding;

static toise_status code_strip(void *state, toise_context *context, int64_t index)
{
    const coding *job = state;
    const expand_stage *self = job->stage;
    const toise_matrix x = toise_rows(job->query->x, index * STRIP, STRIP);
    const toise_matrix result = toise_rows(job->query->result, index * STRIP, STRIP);
    const code_loops *loops =
        x.rows > 1 ? TOISE_SIMD_SELECT(context, code_loops) : &code_loops_reference;
    double values[STRIP] = {0};
    double coded[STRIP];
    int64_t input = -1;
    for (int64_t j = 0; j < self->codes.rows; j++) {
        const code next = *(const code *)toise_row(self->codes, j);
        if ((int64_t)next.input != input) {
            input = (int64_t)next.input;
            for (int64_t i = 0; i < x.rows; i++) {
                values[i] = toise_row(x, i)[input];
            }
        }
        loops->code_values(&next, self->quantiles, x.rows, values, coded);
        const double gap = next.kind == GAP ? 1 : next.center;
        for (int64_t i = 0; i < x.rows; i++) {
            const double value = isnan(values[i]) ? gap : coded[i];
            toise_row(result, i)[j] = (value - next.center) * next.scale;
        }
    }
    return TOISE_OK;
}

static toise_status transform(const void *stage, toise_context *context, toise_query *query)
{
    const double work = 30 * (double)query->x.rows * (double)query->result.columns;
    return toise_parallel(context, (query->x.rows + STRIP - 1) / STRIP, work, code_strip,
                          &(coding){stage, query});
}

TOISE_LEARNER(expand, .help = "Gives each column a score, a rank, steps and an indicator of gaps",
              .flags = TOISE_TAKES_WEIGHTS | TOISE_TAKES_MISSING, .options = options,
              .arrange = toise_merge_copies, .fit = fit, .stage_size = sizeof(expand_stage),
              .open = open_stage, .transform = transform);
