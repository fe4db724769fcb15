#include "choose.h"

#include "steps.h"

#include <float.h>
#include <stdlib.h>
#include <toise/columns.h>
#include <toise/learner.h>

enum {
    MOST_ROWS = 50000, /* The codes are chosen from at most so many. */
    OTHER_CODES = 3,   /* Beside its steps, an input may have a score, a rank and a gap. */
};

/* The heights of a step and of a gap's indicator, beside scores and ranks of deviation 1. */
static const double step_height = 0.7;
static const double gap_height = 0.7;

typedef struct {
    const expand *options;
    const toise_data *data;
    const int64_t *categories;
    int64_t row_count;
    int64_t *rows;
    int64_t steps;
    int64_t room; /* For the codes of one input. */
    code *codes;
    int64_t *counts;
    toise_matrix quantiles;
} chooser;

/* One input's values that are not missing, in order, and its codes so far. */
typedef struct {
    int64_t input;
    int64_t count;
    observation *sorted;
    double *values;
    double *coded; /* Room for one code of each. */
    code *codes;
    int64_t code_count;
} column;

static toise_status sort_column(toise_context *context, const chooser *self, column *seen)
{
    const toise_data *data = self->data;
    const double *targets = data->targets;
    observation *spare;
    TOISE_SCRATCH(context, spare, self->row_count);
    TOISE_SCRATCH(context, seen->sorted, self->row_count);
    TOISE_SCRATCH(context, seen->values, self->row_count);
    TOISE_SCRATCH(context, seen->coded, self->row_count);
    for (int64_t i = 0; i < self->row_count; i++) {
        const int64_t row = self->rows[i];
        const double value = toise_row(data->x, row)[seen->input];
        const double label = data->labels ? data->labels[row] : 0;
        seen->sorted[seen->count] = (observation){value, targets ? targets[row] : label};
        seen->count += !isnan(value);
    }
    toise_sort_keyed(seen->count, seen->sorted, spare);
    for (int64_t i = 0; i < seen->count; i++) {
        seen->values[i] = seen->sorted[i].key;
    }
    return TOISE_OK;
}

/* Up to 3. Values that differ only by rounding are one. */
static int count_levels(const column *seen)
{
    int levels = seen->count > 0;
    for (int64_t i = 1, last = 0; i < seen->count && levels < 3; i++) {
        const double value = seen->values[i];
        if (value - seen->values[last] > 16 * DBL_EPSILON * fabs(value)) {
            last = i;
            levels++;
        }
    }
    return levels;
}

/* They are counted from the first value, so that equal values give exactly 0. */
static double sum_squared_deviations(int64_t count, const double *values, double *mean)
{
    double sum = 0;
    double squares = 0;
#pragma omp simd reduction(+ : sum, squares)
    for (int64_t i = 0; i < count; i++) {
        sum += values[i] - values[0];
        squares += (values[i] - values[0]) * (values[i] - values[0]);
    }
    *mean = values[0] + sum / (double)count;
    return squares - sum * sum / (double)count;
}

/* Centres a code, and scales it to this height; or, if `standard`, to this deviation. */
static void add_code(const chooser *self, column *seen, code next, double size, bool standard)
{
    code_values(&next, self->quantiles, seen->count, seen->values, seen->coded);
    const double squares = sum_squared_deviations(seen->count, seen->coded, &next.center);
    next.input = (double)seen->input;
    next.scale = standard ? size / sqrt(squares / (double)seen->count) : size;
    seen->codes[seen->code_count] = next;
    seen->code_count += squares > 0 && isfinite(next.scale);
}

/* The moments are taken in units of the range, so that no square overflows. */
static code standard_score(const column *seen)
{
    const double least = seen->values[0];
    const double half_range = seen->values[seen->count - 1] / 2 - least / 2;
    for (int64_t i = 0; i < seen->count; i++) {
        seen->coded[i] = (seen->values[i] / 2 - least / 2) / half_range;
    }
    double mean = 0;
    const double squares = sum_squared_deviations(seen->count, seen->coded, &mean);
    return (code){.kind = SCORE,
                  .low = least + half_range * mean + half_range * mean,
                  .high = half_range * (2 * sqrt(squares / (double)seen->count))};
}

static toise_status add_steps(toise_context *context, const chooser *self, column *seen,
                              double size)
{
    int64_t cuts[MOST_STEPS];
    int64_t found = 0;
    TOISE_TRY(find_steps(context, seen->count, seen->sorted, self->data->class_count, self->steps,
                         cuts, &found));
    for (int64_t i = 0; i < found; i++) {
        const code step = {
            .kind = RAMP, .low = seen->values[cuts[i] - 1], .high = seen->values[cuts[i]]};
        add_code(self, seen, step, step_height * size, false);
    }
    return TOISE_OK;
}

/* The codes of a number are sized so that their sum varies about as much as a lone score. */
static toise_status code_number(toise_context *context, const chooser *self, column *seen)
{
    const expand *options = self->options;
    const bool supervised = self->data->class_count > 1 || self->data->targets;
    const bool steps = self->steps > 0 && supervised;
    const bool rich = count_levels(seen) > 2 && (options->ranks || steps);
    const double size = rich ? 1.0 / (1 + options->ranks + steps) : 1;
    add_code(self, seen, standard_score(seen), size, true);
    if (rich && options->ranks) {
        double *quantiles = toise_row(self->quantiles, seen->input);
        for (int64_t i = 0; i < QUANTILES; i++) {
            quantiles[i] = seen->values[i * (seen->count - 1) / (QUANTILES - 1)];
        }
        add_code(self, seen, (code){.kind = RANK, .low = (double)seen->input}, size, true);
    }
    return rich && steps ? add_steps(context, self, seen, size) : TOISE_OK;
}

static toise_status code_input(void *state, toise_context *context, int64_t input)
{
    const chooser *self = state;
    const int64_t category = self->categories[input];
    column seen = {.input = input, .codes = self->codes + input * self->room};
    TOISE_TRY(sort_column(context, self, &seen));
    const bool varies = count_levels(&seen) > 1;
    if (varies && category >= 0) {
        add_code(self, &seen, (code){.kind = RAMP, .low = 0, .high = 1}, 1, false);
    } else if (varies) {
        TOISE_TRY(code_number(context, self, &seen));
    }
    /* A category that is missing is so in all its indicators. */
    if (seen.count > 0 && seen.count < self->row_count && (category < 0 || category == input)) {
        seen.codes[seen.code_count++] =
            (code){.input = (double)input,
                   .kind = GAP,
                   .center = 1 - (double)seen.count / (double)self->row_count,
                   .scale = category < 0 ? gap_height : 1};
    }
    self->counts[input] = seen.code_count;
    return toise_poll(context);
}

/* More rows can place more steps, but a wide table must share them among its columns. */
static int64_t usual_steps(int64_t rows, int64_t inputs)
{
    const double on_few_rows = 4;
    const double steps_in_all = 2000;
    const double placeable = fmax(on_few_rows, sqrt((double)rows) / 7);
    return (int64_t)fmin(placeable, steps_in_all / (double)inputs + 1);
}

toise_status choose_codes(toise_context *context, const expand *options, const toise_data *data,
                          code_book *book)
{
    const int64_t inputs = data->x.columns;
    chooser self = {.options = options, .data = data};
    self.row_count = data->x.rows < MOST_ROWS ? data->x.rows : MOST_ROWS;
    self.steps = options->steps.type == TOISE_NUMBER ? (int64_t)options->steps.number
                                                     : usual_steps(self.row_count, inputs);
    self.room = self.steps + OTHER_CODES;
    TOISE_SCRATCH(context, self.rows, self.row_count);
    TOISE_SCRATCH(context, self.codes, inputs * self.room);
    TOISE_SCRATCH(context, self.counts, inputs);
    TOISE_SCRATCH(context, book->columns, inputs);
    TOISE_TRY(
        toise_scratch_matrix(context, options->ranks ? inputs : 1, QUANTILES, &self.quantiles));
    toise_sample(toise_stream(context), data->x.rows, self.row_count, self.rows);
    toise_data_categories(data, book->columns);
    self.categories = book->columns;
    TOISE_TRY(toise_parallel(context, inputs, 200 * (double)(inputs * self.row_count), code_input,
                             &self));

    *book = (code_book){.codes = self.codes, .quantiles = self.quantiles, .columns = book->columns};
    for (int64_t j = 0; j < inputs; j++) {
        const bool continues =
            data->code_columns && j > 0 && data->code_columns[j] == data->code_columns[j - 1];
        if (continues) {
            book->columns[j] = book->columns[j - 1];
        } else if (book->columns[j] < 0) {
            book->columns[j] = j;
        }
        for (int64_t i = 0; i < self.counts[j]; i++) {
            book->codes[book->count++] = self.codes[j * self.room + i];
        }
    }
    if (book->count == 0) {
        book->codes[book->count++] = (code){.kind = GAP}; /* No column varies: all rows become 0. */
    }
    return TOISE_OK;
}
