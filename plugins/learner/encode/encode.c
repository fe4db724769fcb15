/* Turns dates, large categories and text into numbers. Other columns pass through.
 *
 * A category or a text is regressed on the virtual points, as in RML. Each training row gets the
 * prediction that was made without its fold, so its codes are no better than a new row's. */
#include "dates.h"
#include "effects.h"
#include "stage.h"
#include "stand_ins.h"

#include <stdlib.h>
#include <string.h>
#include <toise/columns.h>
#include <toise/kit/supervision.h>
#include <toise/kit/weights.h>

typedef struct {
    bool reserve;
} encode;

static const toise_option options[] = {
    TOISE_SWITCH(encode, reserve, false,
                 "Whether the outcomes of a fifth of the rows stay out of every training row's "
                 "means, so that later stages can be judged on those rows"),
    {0},
};

enum {
    /* A distance learns a weight for each of so many indicators as well as it could use means. */
    FEW_LEVELS = 12,
    /* With fewer rows to a level, the copies may be those of an id. */
    FEWEST_COPIES = 3,
    /* Pairs are made of the categories with the most levels, if they have more than so many. */
    PAIRED_CATEGORIES = 6,
    FEWEST_PAIRED_LEVELS = 30,
    /* Effects are fitted beside at most so many numbers, as each fold reads them many times. */
    MOST_NUMBERS = 300,
    /* With more classes than these, the virtual points are random. */
    MOST_MEANS = 8,
    MOST_TEXT_PREDICTIONS = 100,
    /* Beside its predictions, a text has between so many axes. */
    FEWEST_AXES = 8,
    MOST_AXES = 32,
    /* Pairs of texts match by their rare terms too, which no leading axis has. With so many random
     * axes, a cosine is off by about 0.06. */
    RANDOM_AXES = 256,
    /* Among random points with so many coordinates, one pair in thousands is half as far apart as
       the usual pair. */
    SCATTERED_CODES = 16,
    /* Beside its means a category needs only a few, as a learner may weigh them up. */
    IDENTIFYING_CODES = 3,
};

/* Means need levels that repeat. A text needs more of that, as it has other codes too. */
static const double least_repeated = 0.05;
static const double least_repeated_text = 0.5;

typedef struct {
    category inputs;
    int64_t levels;
    const char *name;
} large_category;

typedef struct {
    const toise_data *data;
    outcomes known;
    toise_matrix points; /* For the means. */
    int64_t column;      /* The number of the column that is being coded... */
    const char *name;    /* ...and its name, or NULL. */
    large_category *large;
    int64_t large_count;
    toise_list *coders;
    coder *added;       /* The same, of which only the kinds, inputs and counts stay valid. */
    toise_list *blocks; /* The codes of the training rows, for each coder that is no COPY. */
    toise_list *names;
    int64_t code_count;
    bool supervised;
} encoding;

/* The array is held in scratch. */
static toise_status new_block(toise_context *context, const encoding *self, int64_t count,
                              toise_array **block)
{
    TOISE_HOLD(context, *block, toise_array_new(context, self->data->x.rows, count, block));
    return TOISE_OK;
}

/* Without a `block`, the training rows are coded as any others. A COPY needs none. */
static toise_status add_coder(toise_context *context, encoding *self, coder added,
                              toise_array *block)
{
    if (!block && added.kind != COPY) {
        TOISE_TRY(new_block(context, self, added.count, &block));
        TOISE_TRY(run_coder(context, &added, self->data->x, block->matrix));
    }
    added.column = self->column;
    self->code_count += added.count;
    for (int64_t k = 0; self->name && k < added.count; k++) {
        const toise_value name = added.kind == COPY
                                     ? toise_list_get(self->data->features, added.inputs.first + k)
                                     : toise_string(self->name);
        TOISE_TRY(toise_list_add(context, self->names, name));
    }
    if (block) {
        TOISE_TRY(toise_list_add(context, self->blocks, toise_array_value(block)));
    }
    self->added[toise_list_count(self->coders)] = added;
    return write_coder(context, &added, self->coders);
}

static toise_status add_means(toise_context *context, encoding *self, const levels *found,
                              category inputs, category other)
{
    coder means = {
        .kind = MEANS, .inputs = inputs, .other = other, .count = self->points.columns + 1};
    toise_array *block = NULL;
    TOISE_TRY(new_block(context, self, means.count, &block));
    TOISE_TRY(fit_levels(context, &self->known, found, self->points, block->matrix, &means.table));
    if (means.table.rows == 0) {
        return TOISE_OK;
    }
    self->supervised = true;
    return add_coder(context, self, means, block);
}

static toise_status add_points(toise_context *context, encoding *self, category inputs,
                               int64_t count)
{
    return add_coder(context, self, (coder){.kind = SCATTER, .inputs = inputs, .count = count},
                     NULL);
}

/* If a large category decides the whole row, no other fold knows a level's mean. Queries will still
 * bring those levels again, so they must be told apart. */
static bool repeats_in_copies(const toise_data *data, category inputs, const levels *found)
{
    return data->column_types && data->column_types[inputs.first] == TOISE_COLUMN_CATEGORY &&
           !data->groups && toise_total_weight(data) >= FEWEST_COPIES * (double)found->count;
}

static toise_status add_category(toise_context *context, encoding *self, category inputs,
                                 double least)
{
    levels found;
    TOISE_TRY(find_levels(context, &self->known, inputs, (category){0}, &found));
    if (found.count < 2) {
        return TOISE_OK;
    }
    if (found.repeated < least) {
        return repeats_in_copies(self->data, inputs, &found)
                   ? add_points(context, self, inputs, SCATTERED_CODES)
                   : TOISE_OK;
    }
    if (found.count > FEWEST_PAIRED_LEVELS) {
        self->large[self->large_count++] = (large_category){inputs, found.count, self->name};
    }
    return add_means(context, self, &found, inputs, (category){0});
}

static toise_status add_date(toise_context *context, encoding *self, category inputs)
{
    coder date = {.kind = DATE, .inputs = inputs};
    TOISE_TRY(fit_dates(context, self->data, inputs.first, self->points, &date.table));
    date.count = date.table.rows;
    if (date.count == 0) {
        return TOISE_OK;
    }
    toise_array *block = NULL;
    TOISE_TRY(new_block(context, self, date.count, &block));
    TOISE_TRY(run_coder(context, &date, self->data->x, block->matrix));
    code_missing_times(date.table, self->data, inputs.first, block->matrix);
    return add_coder(context, self, date, block);
}

/* More rows can learn the weights of more axes. Without predictions a text has twice as many. */
static int64_t count_axes(const outcomes *known, bool has_predictions)
{
    const double total = toise_total_weight(known->data) / known->unit;
    const int64_t axes = (int64_t)toise_clamp(sqrt(total) / 2, FEWEST_AXES, MOST_AXES);
    return has_predictions ? axes : 2 * axes;
}

static toise_status add_text(toise_context *context, encoding *self, category inputs,
                             bool random_axes)
{
    const toise_data *data = self->data;
    int32_t *folds = NULL;
    TOISE_SCRATCH(context, folds, data->x.rows);
    for (int64_t i = 0; i < data->x.rows; i++) {
        folds[i] = self->known.fold_of[i] % TEXT_FOLDS;
    }
    toise_text_problem problem = {.cells = toise_columns(data->x, inputs.first, 1),
                                  .weights = data->weights,
                                  .folds = folds,
                                  .fold_count = TEXT_FOLDS};
    TOISE_TRY(virtual_points(context, data, MOST_TEXT_PREDICTIONS, &problem.points));
    problem.random_axes = random_axes;
    problem.axes = random_axes ? RANDOM_AXES : count_axes(&self->known, problem.points.columns > 0);
    coder text = {.kind = TEXT, .inputs = inputs, .count = problem.points.columns + problem.axes};
    toise_array *block = NULL;
    toise_map *state = NULL;
    TOISE_TRY(new_block(context, self, text.count, &block));
    TOISE_HOLD(context, state, toise_text_fit(context, &problem, block->matrix, &state));
    text.text_state = state;
    TOISE_TRY(make_stand_ins(context, problem.cells, block->matrix, &text.table));
    self->supervised |= problem.points.columns > 0;
    return add_coder(context, self, text, block);
}

static toise_status add_column(toise_context *context, encoding *self, category inputs)
{
    const toise_column_type *types = self->data->column_types;
    const bool has_outcomes = self->points.columns > 0;
    switch (types ? types[inputs.first] : TOISE_COLUMN_NUMBER) {
    case TOISE_COLUMN_DATE:
        return add_date(context, self, inputs);
    case TOISE_COLUMN_TEXT:
        TOISE_TRY(add_text(context, self, inputs, false));
        if (toise_has_tuples(self->data)) {
            return add_text(context, self, inputs, true);
        }
        return has_outcomes ? add_category(context, self, inputs, least_repeated_text) : TOISE_OK;
    case TOISE_COLUMN_CATEGORY:
        if (has_outcomes) {
            return add_category(context, self, inputs, least_repeated);
        }
        return add_points(context, self, inputs, SCATTERED_CODES);
    default:
        TOISE_TRY(add_coder(context, self,
                            (coder){.kind = COPY, .inputs = inputs, .count = inputs.width}, NULL));
        if (has_outcomes && inputs.width > FEW_LEVELS) {
            self->column++; /* The means' weights have nothing to do with the indicators'. */
            return add_category(context, self, inputs, least_repeated);
        }
        return TOISE_OK;
    }
}

/* Whether it codes a number, a date or a small category. */
static bool is_plain(const coder *self)
{
    return self->kind == COPY || self->kind == DATE;
}

/* The plain codes, each as a row. */
static toise_status gather_numbers(toise_context *context, const encoding *self,
                                   toise_matrix *numbers)
{
    const toise_matrix x = self->data->x;
    const int64_t room = self->code_count < MOST_NUMBERS ? self->code_count : MOST_NUMBERS;
    int64_t count = 0;
    TOISE_TRY(toise_scratch_matrix(context, room, x.rows, numbers));
    for (int64_t i = 0, blocks = 0; i < toise_list_count(self->coders); i++) {
        const coder *next = &self->added[i];
        const toise_matrix codes = next->kind == COPY
                                       ? toise_columns(x, next->inputs.first, next->count)
                                       : toise_list_get(self->blocks, blocks++).array->matrix;
        if (is_plain(next) && count + next->count <= room) {
            toise_transpose(codes, toise_rows(*numbers, count, next->count));
            count += next->count;
        }
    }
    numbers->rows = count;
    return TOISE_OK;
}

/* Only a category without indicators needs its effect, and only beside other columns. */
static toise_status add_effects(toise_context *context, encoding *self)
{
    large_category *hashed = NULL;
    int64_t count = 0;
    TOISE_SCRATCH(context, hashed, self->large_count);
    for (int64_t c = 0; c < self->large_count; c++) {
        if (self->large[c].inputs.width == 1) {
            hashed[count++] = self->large[c];
        }
    }
    if (count == 0 || self->data->x.columns == 1) {
        return TOISE_OK;
    }
    effect *effects = NULL;
    toise_array **blocks = NULL;
    toise_matrix numbers;
    TOISE_SCRATCH(context, effects, count);
    TOISE_SCRATCH(context, blocks, count);
    for (int64_t c = 0; c < count; c++) {
        TOISE_TRY(
            find_levels(context, &self->known, hashed[c].inputs, (category){0}, &effects[c].found));
        TOISE_TRY(new_block(context, self, 1, &blocks[c]));
        effects[c].codes = blocks[c]->matrix.data;
    }
    TOISE_TRY(gather_numbers(context, self, &numbers));
    TOISE_TRY(fit_effects(context, &self->known, self->points.data, numbers, count, effects));
    for (int64_t c = 0; c < count; c++) {
        const coder added = {
            .kind = MEANS, .inputs = hashed[c].inputs, .count = 1, .table = effects[c].table};
        self->column++;
        self->name = hashed[c].name;
        if (added.table.rows > 0) {
            TOISE_TRY(add_coder(context, self, added, blocks[c]));
        }
    }
    return TOISE_OK;
}

/* Another column may act differently at each level, as the price does in each shop. A learner can
 * see that only through codes that all the rows of a level share. Means differ from fold to fold,
 * and a query's from them all. Large categories that act on each other are coded as pairs. */
static toise_status add_identities(toise_context *context, encoding *self)
{
    bool has_others = false;
    for (int64_t i = 0; i < toise_list_count(self->coders); i++) {
        has_others |= is_plain(&self->added[i]);
    }
    for (int64_t c = 0; has_others && c < self->large_count; c++) {
        if (self->large[c].inputs.width == 1) {
            self->column++;
            self->name = self->large[c].name;
            TOISE_TRY(add_points(context, self, self->large[c].inputs, IDENTIFYING_CODES));
        }
    }
    return TOISE_OK;
}

/* A pair adds nothing if one of the two decides the other. */
static toise_status add_pair(toise_context *context, encoding *self, large_category larger,
                             large_category smaller)
{
    levels found;
    TOISE_TRY(find_levels(context, &self->known, larger.inputs, smaller.inputs, &found));
    if (found.count == larger.levels || found.repeated < least_repeated) {
        return TOISE_OK;
    }
    self->column++;
    if (self->name) {
        TOISE_TRY(toise_sprintf(context, &self->name, "%s with %s", larger.name, smaller.name));
    }
    return add_means(context, self, &found, larger.inputs, smaller.inputs);
}

static int by_falling_levels(const void *left, const void *right)
{
    const large_category *a = left;
    const large_category *b = right;
    if (a->levels != b->levels) {
        return a->levels > b->levels ? -1 : 1;
    }
    return a->inputs.first < b->inputs.first ? -1 : 1;
}

static toise_status add_pairs(toise_context *context, encoding *self)
{
    qsort(self->large, (size_t)self->large_count, sizeof *self->large, by_falling_levels);
    for (int64_t second = 1; second < self->large_count && second < PAIRED_CATEGORIES; second++) {
        for (int64_t first = 0; first < second; first++) {
            const toise_mark mark = toise_scratch_mark(context);
            TOISE_TRY(toise_rewind(
                context, mark, add_pair(context, self, self->large[first], self->large[second])));
        }
    }
    return TOISE_OK;
}

/* Indicators are called "column=level". */
static toise_status name_column(toise_context *context, const toise_data *data, category inputs,
                                const char **name)
{
    *name = toise_list_get(data->features, inputs.first).string;
    if (!*name || inputs.width == 1) {
        return TOISE_OK;
    }
    return toise_sprintf(context, name, "%.*s", (int)strcspn(*name, "="), *name);
}

static toise_status add_columns(toise_context *context, encoding *self)
{
    const toise_data *data = self->data;
    int64_t *firsts = NULL;
    TOISE_SCRATCH(context, firsts, data->x.columns);
    TOISE_SCRATCH(context, self->large, data->x.columns);
    /* A column has at most four coders. */
    TOISE_SCRATCH(context, self->added,
                  4 * data->x.columns + PAIRED_CATEGORIES * PAIRED_CATEGORIES);
    toise_data_categories(data, firsts);
    for (category inputs = {0}; inputs.first < data->x.columns; inputs.first += inputs.width) {
        inputs.width = 1;
        while (inputs.first + inputs.width < data->x.columns &&
               firsts[inputs.first + inputs.width] == inputs.first) {
            inputs.width++;
        }
        self->column++;
        TOISE_TRY(name_column(context, data, inputs, &self->name));
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, add_column(context, self, inputs)));
    }
    if (data->targets && self->points.columns > 0) {
        const toise_mark mark = toise_scratch_mark(context);
        TOISE_TRY(toise_rewind(context, mark, add_effects(context, self)));
    }
    TOISE_TRY(add_identities(context, self));
    TOISE_TRY(add_pairs(context, self));
    if (self->code_count == 0) { /* No column varies: all rows become 0. */
        return add_coder(context, self, (coder){.kind = ZERO, .inputs = {0, 1}, .count = 1}, NULL);
    }
    return TOISE_OK;
}

static toise_status hand_on_codes(toise_context *context, const encoding *self,
                                  toise_fitting *fitting)
{
    toise_array *codes = NULL;
    TOISE_TRY(new_block(context, self, self->code_count, &codes));
    const int64_t count = toise_list_count(self->coders);
    for (int64_t i = 0, blocks = 0, first = 0; i < count;) {
        const coder next = take_coder(self->added, count, &i);
        const toise_matrix block = next.kind == COPY
                                       ? toise_columns(self->data->x, next.inputs.first, next.count)
                                       : toise_list_get(self->blocks, blocks++).array->matrix;
        toise_copy(block, toise_columns(codes->matrix, first, block.columns));
        first += block.columns;
    }
    toise_set_training_codes(fitting, codes, self->data->features ? self->names : NULL);
    return TOISE_OK;
}

static toise_status report_reserved(toise_context *context, const outcomes *known,
                                    toise_map *report)
{
    double *rows = NULL;
    int64_t count = 0;
    TOISE_SCRATCH(context, rows, known->data->x.rows);
    for (int64_t i = 0; i < known->data->x.rows; i++) {
        if (is_reserved(known, i)) {
            rows[count++] = (double)i;
        }
    }
    if (count == 0) {
        return TOISE_OK;
    }
    return toise_map_set_matrix(context, report, "reserved", toise_view(rows, 1, count));
}

static toise_status fit(const void *settings, toise_context *context, toise_fitting *fitting)
{
    encoding self = {.data = fitting->data};
    toise_map *state = NULL;
    TOISE_HOLD(context, self.coders, toise_list_new(context, &self.coders));
    TOISE_HOLD(context, self.blocks, toise_list_new(context, &self.blocks));
    TOISE_HOLD(context, self.names, toise_list_new(context, &self.names));
    TOISE_HOLD(context, state, toise_map_new(context, &state));
    TOISE_TRY(deal_rows(context, self.data, ((const encode *)settings)->reserve, &self.known));
    TOISE_TRY(virtual_points(context, self.data, MOST_MEANS, &self.points));
    TOISE_TRY(add_columns(context, &self));
    TOISE_TRY(toise_map_set(context, state, "coders", toise_list_value(self.coders)));
    TOISE_TRY(toise_add_stage(context, fitting, state));
    TOISE_TRY(hand_on_codes(context, &self, fitting));
    TOISE_TRY(
        toise_map_set(context, fitting->report, "supervised", toise_boolean(self.supervised)));
    return self.supervised ? report_reserved(context, &self.known, fitting->report) : TOISE_OK;
}

/* With `reserve`, the report names rows, so they stay as they are. */
static toise_status arrange(const void *self, toise_context *context, toise_arrangement *rows)
{
    const bool merges = rows->data->column_types && !((const encode *)self)->reserve;
    return merges ? toise_merge_copies(self, context, rows) : TOISE_OK;
}

TOISE_LEARNER(encode, .help = "Turns dates, large categories and text into numbers",
              .flags = TOISE_TAKES_COLUMNS | TOISE_TAKES_MISSING | TOISE_KEEPS_GAPS |
                       TOISE_TAKES_WEIGHTS,
              .options = options, .arrange = arrange, .fit = fit,
              .stage_size = sizeof(encode_stage), .open = open_stage, .transform = transform);
