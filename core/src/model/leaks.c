/* The warning of a column that alone gives the outcome away. Such a column was usually filled in
 * after the outcome was known, so the score that it earns does not hold for new rows. */
#include "data/deferred.h"
#include "model/columns.h"

#include <inttypes.h>
#include <toise/answers.h>

enum {
    SAMPLE_ROWS = 2048,
    SCREEN_ROWS = 48,   /* A first look at this many rows rules out most columns. */
    FEWEST_ROWS = 10,   /* A pattern in fewer may be chance. */
    MOST_INPUTS = 1000, /* Wider rows are computed features, which are not checked. */
    MOST_CLASSES = SAMPLE_ROWS / FEWEST_ROWS,
};

/* A leak leaves at most this share of the errors of a guess. Iris's petals leave 0.06. */
static const double most_class_errors = 0.03;

/* It leaves this share of the variance of a target's ranks: a hundredth of their deviation. */
static const double most_target_variance = 1e-4;

/* A column that leaves more than this of either on the first few rows is no leak. */
static const double most_when_screened = 0.25;

typedef struct {
    const toise_data *data;
    toise_matrix x;
    int64_t count;
    int64_t *rows; /* Of x. */
    /* For each of those rows, its class or its target. */
    int32_t *labels;
    double *targets;
    /* Room to work in. */
    toise_keyed_row *cells;
    toise_keyed_row *outcomes;
    double *ranks;
    double *outcome_ranks;
    int64_t *votes; /* For each class; zeros between uses. */
} outcome_sample;

/* The classes take turns, so that a rare one is seen well, also in the first few rows. */
static void draw_by_class(outcome_sample *sample)
{
    const toise_data *data = sample->data;
    const int64_t quota = SAMPLE_ROWS / data->class_count;
    sample->count = 0;
    for (int64_t turn = 0; turn < quota && sample->count < data->x.rows; turn++) {
        for (int64_t k = 0; k < data->class_count; k++) {
            const int64_t size = data->class_sizes[k];
            if (turn < size) {
                const int64_t place = size > quota ? turn * size / quota : turn;
                sample->rows[sample->count++] = data->class_rows[data->class_start[k] + place];
            }
        }
    }
}

static toise_status draw_sample(toise_context *context, const toise_data *data,
                                outcome_sample *sample)
{
    const int64_t room = data->x.rows < SAMPLE_ROWS ? data->x.rows : SAMPLE_ROWS;
    *sample = (outcome_sample){.data = data, .x = data->x, .count = room};
    TOISE_SCRATCH(context, sample->rows, room);
    TOISE_SCRATCH(context, sample->cells, room);
    if (data->labels) {
        TOISE_SCRATCH(context, sample->labels, room);
        TOISE_SCRATCH(context, sample->votes, data->class_count);
        draw_by_class(sample);
        for (int64_t i = 0; i < sample->count; i++) {
            sample->labels[i] = data->labels[sample->rows[i]];
        }
    } else {
        TOISE_SCRATCH(context, sample->targets, room);
        TOISE_SCRATCH(context, sample->outcomes, room);
        TOISE_SCRATCH(context, sample->ranks, room);
        TOISE_SCRATCH(context, sample->outcome_ranks, room);
        draw_rows(data->x.rows, room, sample->rows);
        for (int64_t i = 0; i < room; i++) {
            sample->targets[i] = data->targets[sample->rows[i]];
        }
    }
    if (deferred(data->array)) {
        toise_data *picked = NULL;
        TOISE_HOLD(context, picked,
                   toise_data_rows(context, data, sample->count, sample->rows, &picked));
        data = picked;
        TOISE_TRY(hold_dense(context, &data));
        sample->x = data->x;
        for (int64_t i = 0; i < sample->count; i++) {
            sample->rows[i] = i;
        }
    }
    return TOISE_OK;
}

/* ---- Classes ---- */

typedef struct {
    int32_t label;
    int64_t count;
} majority;

/* The largest class among the cells from `first` to before `end`. */
static majority find_majority(const outcome_sample *sample, int64_t first, int64_t end)
{
    majority best = {0};
    for (int64_t i = first; i < end; i++) {
        const int32_t label = sample->labels[sample->cells[i].row];
        if (++sample->votes[label] > best.count) {
            best = (majority){label, sample->votes[label]};
        }
    }
    for (int64_t i = first; i < end; i++) {
        sample->votes[sample->labels[sample->cells[i].row]] = 0;
    }
    return best;
}

/* The errors of giving each value its most frequent class, as a share of those of a guess. Such a
 * rule could just recite the rows, so each rare level counts as an error too, and so does each
 * change of class along a column of numbers, beyond the few that the classes need. */
static double share_of_errors(const outcome_sample *sample, table_column column, int64_t count)
{
    const int64_t needed_changes = sample->data->class_count - 1;
    int64_t errors = 0;
    int64_t changes = 0;
    int32_t previous = -1;
    for (int64_t first = 0, end; first < count; first = end) {
        end = toise_end_of_ties(count, sample->cells, first);
        const majority best = find_majority(sample, first, end);
        errors += end - first - best.count;
        if (end - first < FEWEST_ROWS || !column.is_category) {
            changes += first > 0 && (column.is_category || best.label != previous);
        }
        previous = best.label;
    }
    errors += changes > needed_changes ? changes - needed_changes : 0;
    const int64_t guessed = count - find_majority(sample, 0, count).count - needed_changes;
    return guessed < FEWEST_ROWS ? 1 : (double)errors / (double)guessed;
}

/* The class that nearly all these cells have, if they hold this share of it and chance cannot
 * explain that. Otherwise -1. To mark one small class of many is not to give the label away. */
static int32_t marked_class(const outcome_sample *sample, int64_t first, int64_t end, double share)
{
    const double most_chance = 1e-6;
    const double least_share_of_errors = 0.05;
    const majority best = find_majority(sample, first, end);
    const double count = (double)best.count;
    if (count < FEWEST_ROWS || count < (1 - most_class_errors / 2) * (double)(end - first)) {
        return -1;
    }
    double size = 0;
    for (int64_t i = 0; i < sample->count; i++) {
        size += sample->labels[i] == best.label;
    }
    if ((double)(end - first) - count > most_class_errors * ((double)sample->count - size)) {
        return -1; /* The other classes are rare everywhere. */
    }
    const int64_t guess_errors = sample->count - find_majority(sample, 0, sample->count).count;
    const bool matters = count >= fmax(share * size, least_share_of_errors * (double)guess_errors);
    return matters && pow(size / (double)sample->count, count) <= most_chance ? best.label : -1;
}

/* ---- Targets ---- */

/* Ranks the targets of the first `count` cells among themselves. */
static void rank_targets(const outcome_sample *sample, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const int64_t item = sample->cells[i].row;
        sample->outcomes[i] = (toise_keyed_row){sample->targets[item], item};
    }
    toise_sort_rows(count, sample->outcomes);
    toise_rank_rows(count, sample->outcomes, sample->outcome_ranks);
}

static double mean_target_rank(const outcome_sample *sample, int64_t first, int64_t end)
{
    double sum = 0;
    for (int64_t i = first; i < end; i++) {
        sum += sample->outcome_ranks[sample->cells[i].row];
    }
    return sum / (double)(end - first);
}

/* One less Spearman's correlation, squared. A level's rank is the mean one of its targets. */
static double share_of_variance(const outcome_sample *sample, table_column column, int64_t count)
{
    rank_targets(sample, count);
    toise_rank_rows(count, sample->cells, sample->ranks);
    int64_t levels = 0;
    for (int64_t first = 0, end; column.is_category && first < count; first = end, levels++) {
        end = toise_end_of_ties(count, sample->cells, first);
        const double mean = mean_target_rank(sample, first, end);
        for (int64_t i = first; i < end; i++) {
            sample->ranks[sample->cells[i].row] = mean;
        }
    }
    double product = 0;
    double column_squares = 0;
    double target_squares = 0;
    for (int64_t i = 0; i < count; i++) {
        const double a = sample->ranks[sample->cells[i].row] - (double)(count - 1) / 2;
        const double b = sample->outcome_ranks[sample->cells[i].row] - (double)(count - 1) / 2;
        product += a * b;
        column_squares += a * a;
        target_squares += b * b;
    }
    const bool too_few = count < 2 * FEWEST_ROWS || count < levels * FEWEST_ROWS;
    return too_few || product == 0 ? 1 : 1 - product * product / (column_squares * target_squares);
}

/* Whether the rows with a gap have all the lowest targets, or all the highest. */
static bool gaps_split_targets(const outcome_sample *sample, int64_t filled)
{
    const int64_t gaps = sample->count - filled;
    if (filled < FEWEST_ROWS || gaps < FEWEST_ROWS) {
        return false;
    }
    rank_targets(sample, sample->count);
    /* The chance that a filled row has the higher target, from the sum of ranks. */
    const double chance =
        (mean_target_rank(sample, 0, filled) - (double)(filled - 1) / 2) / (double)gaps;
    return fmin(chance, 1 - chance) <= most_class_errors / 4;
}

/* ---- Judging a column ---- */

typedef enum {
    HONEST,
    FILLED_FOR_CLASS,
    EMPTY_FOR_CLASS,
    EMPTY_FOR_TARGETS,
    CODES_OUTCOME,     /* Each of its values stands for one outcome. */
    SEPARATES_OUTCOME, /* It is a measurement, which may be honest if the task is easy. */
} leak_kind;

typedef struct {
    leak_kind kind;
    int32_t label;
} leak;

static int64_t count_filled(const outcome_sample *sample, int64_t count)
{
    while (count > 0 && isinf(sample->cells[count - 1].key)) {
        count--;
    }
    return count;
}

static leak judge_gaps(const outcome_sample *sample, int64_t filled)
{
    if (!sample->labels) {
        return (leak){gaps_split_targets(sample, filled) ? EMPTY_FOR_TARGETS : HONEST, 0};
    }
    /* People often leave a field such as "reason" empty even where it applies. */
    const double least_filled_share = 0.5;
    const int32_t filled_class = marked_class(sample, 0, filled, least_filled_share);
    if (filled_class >= 0) {
        return (leak){FILLED_FOR_CLASS, filled_class};
    }
    const int32_t empty_class = marked_class(sample, filled, sample->count, 1 - most_class_errors);
    return (leak){empty_class >= 0 ? EMPTY_FOR_CLASS : HONEST, empty_class};
}

/* Sorts the column's first `count` rows, and tells how much of their outcome it leaves open. */
static double share_left(const outcome_sample *sample, table_column column, int64_t count)
{
    sort_column(column, sample->x, count, sample->rows, sample->cells);
    if (sample->labels) {
        return share_of_errors(sample, column, count);
    }
    const int64_t filled = count_filled(sample, count);
    return 2 * filled < count ? 1 : share_of_variance(sample, column, filled);
}

/* Whether the sorted cells are a code and no measurement: one value fills a class. */
static bool is_code(const outcome_sample *sample, table_column column)
{
    bool found = column.is_category || !sample->labels;
    for (int64_t first = 0, end; !found && first < sample->count; first = end) {
        end = toise_end_of_ties(sample->count, sample->cells, first);
        found = marked_class(sample, first, end, 1 - most_class_errors) >= 0;
    }
    return found;
}

static bool has_gaps(const outcome_sample *sample, table_column column)
{
    bool found = false;
    for (int64_t i = 0; sample->data->has_missing && !found && i < sample->count; i++) {
        found = isnan(toise_row(sample->x, sample->rows[i])[column.first]);
    }
    return found;
}

static leak judge_column(const outcome_sample *sample, table_column column)
{
    const int64_t screened = SCREEN_ROWS + 2 * sample->data->class_count;
    if (screened < sample->count && !column.is_category && !has_gaps(sample, column) &&
        share_left(sample, column, screened) > most_when_screened) {
        return (leak){HONEST, 0};
    }
    const double left = share_left(sample, column, sample->count);
    const int64_t filled = count_filled(sample, sample->count);
    const leak by_gaps = filled < sample->count ? judge_gaps(sample, filled) : (leak){HONEST, 0};
    /* A target that follows a date is a trend, and a text is there to tell the outcome. */
    const bool is_expected =
        column.type == TOISE_COLUMN_TEXT || (column.type == TOISE_COLUMN_DATE && !sample->labels);
    if (by_gaps.kind != HONEST || is_expected ||
        left > (sample->labels ? most_class_errors : most_target_variance)) {
        return by_gaps;
    }
    return (leak){is_code(sample, column) ? CODES_OUTCOME : SEPARATES_OUTCOME, 0};
}

static toise_status warn_of_leak(toise_context *context, const toise_data *data,
                                 table_column column, leak found)
{
    const char *name = NULL;
    const char *how = found.kind == EMPTY_FOR_TARGETS ? "by its gaps" : "by its values";
    if (column.name) {
        TOISE_TRY(toise_sprintf(context, &name, "\"%s\"", column.name));
    } else {
        TOISE_TRY(toise_sprintf(context, &name, "%" PRId64, column.position + 1));
    }
    if (found.kind == FILLED_FOR_CLASS || found.kind == EMPTY_FOR_CLASS) {
        TOISE_TRY(toise_sprintf(context, &how, "as it is %s only for class \"%s\"",
                                found.kind == FILLED_FOR_CLASS ? "filled" : "empty",
                                toise_list_get(data->classes, found.label).string));
    }
    return toise_warn(context,
                      "column %s alone gives the %s away, %s. If it is only known afterwards, the "
                      "score will not hold for new rows: leave it out, as with `ignore`",
                      name, data->labels ? "label" : "target", how);
}

static toise_status warn_of_leaks(toise_context *context, const toise_data *data)
{
    const model_origin origin = {
        .inputs = data->x.columns, .features = data->features, .schema = data->schema};
    const bool has_classes = data->class_count >= 2 && data->class_count <= MOST_CLASSES;
    if (origin.inputs > MOST_INPUTS || !(has_classes || data->targets)) {
        return TOISE_OK;
    }
    table_columns columns;
    outcome_sample sample;
    leak *leaks = NULL;
    TOISE_TRY(find_columns(context, &origin, &columns));
    if (columns.count == 1) {
        return TOISE_OK; /* A lone column is meant to predict the outcome. */
    }
    set_column_types(data->column_types, &columns);
    TOISE_TRY(draw_sample(context, data, &sample));
    TOISE_SCRATCH(context, leaks, columns.count);
    int64_t separating = 0;
    for (int64_t j = 0; j < columns.count; j++) {
        leaks[j] = judge_column(&sample, columns.items[j]);
        separating += leaks[j].kind == SEPARATES_OUTCOME;
    }
    const bool is_easy = 2 * separating >= columns.count;
    for (int64_t j = 0; j < columns.count; j++) {
        if (leaks[j].kind != HONEST && !(is_easy && leaks[j].kind == SEPARATES_OUTCOME)) {
            TOISE_TRY(warn_of_leak(context, data, columns.items[j], leaks[j]));
        }
    }
    return TOISE_OK;
}

toise_status toise_warn_of_leaks(toise_context *context, const toise_data *data)
{
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, warn_of_leaks(context, data));
}
