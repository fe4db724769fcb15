/* The rows are put in order of time, and cut between two different times. A split has one cut.
 * Folds cut the later half into blocks, and each trains on all that came before its block.
 *
 * A unit is a group, or else a row with its copies. No unit should be on both sides. */
#include "splits/forward.h"

#include "splits/resample.h"

#include <math.h>
#include <stdlib.h>
#include <toise/kit/copies.h>
#include <toise/random.h>
#include <toise/sort.h>
#include <toise/splits.h>

/* The first fold trains on this share. With less, it would be a poor likeness of the last model. */
static const double first_share = 0.5;
/* A cut moves by up to this share of the test rows, if it then divides no unit. */
static const double widest_move = 0.25;
/* To test on units that also have earlier rows, up to this share of the training rows goes. */
static const double most_given_up = 1.0 / 3;

typedef struct {
    double time; /* First, for toise_compare_doubles. */
    int64_t row;
    int64_t unit;
} timed_row;

typedef struct {
    const toise_data *data;
    timed_row *order;
    int64_t unit_count;
    int64_t cut_count;
    int64_t *cuts; /* The positions in `order` where the time changes, and then its end. */
    bool *clean;   /* For each cut, whether it divides no unit. */
} timeline;

bool toise_runs_forward(const toise_data *data)
{
    for (int64_t i = 1; data->times && i < data->x.rows; i++) {
        if (data->times[i] != data->times[0]) {
            return true;
        }
    }
    return false;
}

toise_status toise_without_times(toise_context *context, const toise_data **data)
{
    if (!(*data)->times) {
        return TOISE_OK;
    }
    toise_data description = **data;
    toise_data *timeless = NULL;
    description.times = NULL;
    TOISE_HOLD(context, timeless, toise_data_new(context, &description, &timeless));
    *data = timeless;
    return TOISE_OK;
}

static toise_status sort_rows(toise_context *context, timeline *line)
{
    const toise_data *data = line->data;
    toise_copies copies = {0};
    if (!data->groups) {
        TOISE_TRY(toise_find_copies(context, data, &copies));
    }
    line->unit_count = data->groups ? data->group_count : copies.count;
    TOISE_SCRATCH(context, line->order, data->x.rows);
    for (int64_t i = 0; i < data->x.rows; i++) {
        line->order[i] =
            (timed_row){data->times[i], i, data->groups ? data->groups[i] : copies.set[i]};
    }
    qsort(line->order, (size_t)data->x.rows, sizeof *line->order, toise_compare_doubles);
    return TOISE_OK;
}

static toise_status find_cuts(toise_context *context, timeline *line)
{
    const int64_t rows = line->data->x.rows;
    int64_t *last = NULL; /* Each unit's last position. */
    TOISE_SCRATCH(context, last, line->unit_count);
    TOISE_SCRATCH(context, line->cuts, rows);
    TOISE_SCRATCH(context, line->clean, rows);
    for (int64_t i = 0; i < rows; i++) {
        last[line->order[i].unit] = i;
    }
    int64_t reach = 0; /* The last position of any unit that has begun. */
    for (int64_t i = 1; i < rows; i++) {
        const timed_row before = line->order[i - 1];
        reach = last[before.unit] > reach ? last[before.unit] : reach;
        if (line->order[i].time != before.time) {
            line->clean[line->cut_count] = reach < i;
            line->cuts[line->cut_count++] = i;
        }
    }
    line->cuts[line->cut_count] = rows;
    return TOISE_OK;
}

/* Among the cuts from `low` to `high`, the nearest to a position, where a clean one counts as
 * `bonus` rows nearer. */
static int64_t nearest_cut(const timeline *line, int64_t low, int64_t high, double position,
                           double bonus)
{
    int64_t best = low;
    double least = INFINITY;
    for (int64_t cut = low; cut <= high; cut++) {
        const double away = fabs((double)line->cuts[cut] - position) - bonus * line->clean[cut];
        if (away < least) {
            least = away;
            best = cut;
        }
    }
    return best;
}

/* The cut at which a fold's test rows start. Each later fold has a later cut, and the one past the
 * last fold has the end. It is -1 if no cut is left for this fold. */
static int64_t start_of(const timeline *line, const fold_plan *plan, int64_t fold)
{
    const int64_t folds = plan->folds > 0 ? plan->folds : 1;
    const double rows = (double)line->data->x.rows;
    const double first = rows * (plan->folds > 0 ? first_share : plan->train);
    const double block = (rows - first) / (double)folds;
    int64_t cut = line->cut_count;
    for (int64_t next = folds - 1; next >= fold; next--) {
        if (cut == 0) {
            return -1;
        }
        /* Each earlier fold needs a cut too. */
        const int64_t low = next < cut ? next : cut - 1;
        cut = nearest_cut(line, low, cut - 1, first + block * (double)next, widest_move * block);
    }
    return cut;
}

typedef struct {
    int64_t training;
    int64_t test;
    bool tested;
} unit_rows;

/* Gives each unit to one side. Those that begin in the test block are tested. If they have less
 * than half of its rows, some others are tested too, and their earlier rows go unused. Returns
 * whether any is tested. */
static bool choose_tested(int64_t count, const int64_t *shuffled, int64_t training_rows,
                          int64_t test_rows, unit_rows *units)
{
    int64_t tested_rows = 0;
    for (int64_t u = 0; u < count; u++) {
        units[u].tested = units[u].training == 0;
        tested_rows += units[u].tested ? units[u].test : 0;
    }
    double spare = most_given_up * (double)training_rows;
    for (int64_t i = 0; i < count && 2 * tested_rows < test_rows; i++) {
        unit_rows *unit = &units[shuffled[i]];
        if (!unit->tested && unit->test > 0 && (double)unit->training <= spare) {
            unit->tested = true;
            spare -= (double)unit->training;
            tested_rows += unit->test;
        }
    }
    return tested_rows > 0;
}

/* The test block is from `first` to before `end`. If no unit can be spared, time alone decides. */
static toise_status assign_sides(toise_context *context, const timeline *line, int64_t first,
                                 int64_t end, uint64_t seed, side *sides)
{
    unit_rows *units = NULL;
    int64_t *shuffled = NULL;
    TOISE_SCRATCH(context, units, line->unit_count);
    TOISE_TRY(toise_scratch_range(context, line->unit_count, &shuffled));
    for (int64_t i = 0; i < end; i++) {
        units[line->order[i].unit].training += i < first;
        units[line->order[i].unit].test += i >= first;
    }
    toise_random random = toise_random_from(seed);
    toise_shuffle(&random, line->unit_count, shuffled);
    const bool by_unit = choose_tested(line->unit_count, shuffled, first, end - first, units);
    for (int64_t i = 0; i < line->data->x.rows; i++) {
        const bool later = i >= first;
        const bool is_used = i < end && (!by_unit || units[line->order[i].unit].tested == later);
        sides[line->order[i].row] = !is_used ? UNUSED : later ? TEST : TRAINING;
    }
    return TOISE_OK;
}

toise_status divide_forward(toise_context *context, const fold_plan *plan, int64_t fold,
                            toise_fold *sides)
{
    timeline line = {.data = plan->data};
    TOISE_TRY(sort_rows(context, &line));
    TOISE_TRY(find_cuts(context, &line));
    *sides = (toise_fold){0};
    const int64_t cut = start_of(&line, plan, fold);
    if (cut < 0) {
        return TOISE_OK;
    }
    side *assigned = NULL;
    TOISE_SCRATCH(context, assigned, plan->data->x.rows);
    TOISE_TRY(assign_sides(context, &line, line.cuts[cut],
                           line.cuts[start_of(&line, plan, fold + 1)],
                           toise_mix(plan->seed, (uint64_t)fold), assigned));
    return hold_sides(context, plan->data, assigned, sides);
}
