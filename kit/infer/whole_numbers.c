/* Each feature has a mean for each value of the outcome. Along a number, these means form a curve;
 * along codes they differ, but in no order; and along an unrelated outcome they differ only by
 * chance. An analysis of variance on the features' ranks tells the three apart. */
#include "infer/value_sample.h"

#include <math.h>
#include <toise/sort.h>
#include <toise/whole_numbers.h>

enum {
    FEW_VALUES = 10, /* Digits, grades and the like are classes, whether or not they are ordered. */
    DEGREE = 3,      /* Of the curve: it may rise, bend and level off. */
    TESTS = 4,       /* About as many independent tests of order as each feature gets. */
};

/* The chance that any of a table's tests finds something in pure noise. */
static const double false_alarms = 0.005;

/* The correlation between the means of adjacent values is 1 along a smooth curve and 0 along codes.
 * Codes in the order of their names lie in between, as "card lost" is next to "card stolen". */
static const double least_for_target = 0.5;
static const double most_for_codes = 0.3;

typedef struct {
    const value_sample *sample;
    double critical; /* The normal deviate beyond which one test is significant. */
    /* For each value, of the feature at hand. */
    double *means;
    double *weights;
    double *polynomials[2];
    /* What the features so far show. */
    bool has_order;   /* Some feature's means follow the values. */
    bool has_waves;   /* The values follow some feature, if only over short stretches. */
    bool has_jumps;   /* Some feature's means leave the curve by more than chance. */
    double variation; /* The means' sum of squares beyond chance... */
    double adjacent;  /* ...and their sum of adjacent products. */
} evidence;

/* An F ratio as a normal deviate, by Paulson's approximation. */
static double deviate(double ratio, double freedom_above, double freedom_below)
{
    if (freedom_below < 1) {
        return 0;
    }
    const double a = 2 / (9 * freedom_above);
    const double b = 2 / (9 * freedom_below);
    const double root = cbrt(ratio);
    return ((1 - b) * root - (1 - a)) / sqrt(a + b * root * root);
}

static double critical_deviate(double tests)
{
    double z = 0;
    while (tests * erfc(z / sqrt(2)) / 2 > false_alarms) {
        z += 0.01;
    }
    return z;
}

/* Replaces the numbers by their ranks, with mean 0 and, if none are tied, variance 1. A gap gets 0.
 * Returns the variance. */
static double rank(int64_t count, double *numbers, toise_keyed_row *order)
{
    int64_t present = 0;
    for (int64_t i = 0; i < count; i++) {
        order[present] = (toise_keyed_row){numbers[i], i};
        present += !isnan(numbers[i]);
        numbers[i] = 0;
    }
    toise_sort_rows(present, order);
    double squares = 0;
    for (int64_t first = 0, end = 0; first < present; first = end) {
        end = toise_end_of_ties(present, order, first);
        const double score = sqrt(3) * (double)(first + end - present) / (double)present;
        for (int64_t i = first; i < end; i++) {
            numbers[order[i].row] = score;
            squares += score * score;
        }
    }
    return squares / (double)count;
}

/* Takes the weighted polynomials of the values' positions out of the means, by Forsythe's
 * recurrence. Degree 0 only centres them. Returns the weighted sum of squares that is left. */
static double remove_curve(const evidence *found, int degree)
{
    const int64_t count = found->sample->values;
    double *now = found->polynomials[0];
    double *before = found->polynomials[1];
    toise_fill(toise_view(now, 1, count), 1);
    toise_fill(toise_view(before, 1, count), 0);
    double left = 0;
    double last_norm = 1;
    for (int d = 0; d <= degree; d++) {
        double norm = 0;
        double moment = 0;
        double product = 0;
        for (int64_t k = 0; k < count; k++) {
            norm += found->weights[k] * now[k] * now[k];
            moment += found->weights[k] * now[k] * now[k] * (double)k;
            product += found->weights[k] * now[k] * found->means[k];
        }
        left = 0;
        for (int64_t k = 0; k < count; k++) {
            found->means[k] -= product / norm * now[k];
            left += found->weights[k] * found->means[k] * found->means[k];
            const double next = ((double)k - moment / norm) * now[k] - norm / last_norm * before[k];
            before[k] = now[k];
            now[k] = next;
        }
        last_norm = norm;
    }
    return left;
}

/* Writes each value's mean, and as its weight the inverse of the variance that it would have among
 * codes. Returns the share of that variance, on average, that is due to chance. */
static double weigh_means(const evidence *found, const double *ranks, double variance)
{
    const value_sample *sample = found->sample;
    double within = 0;
    for (int64_t k = 0; k < sample->values; k++) {
        const double size = (double)(sample->start[k + 1] - sample->start[k]);
        found->means[k] = 0;
        for (int64_t i = sample->start[k]; i < sample->start[k + 1]; i++) {
            found->means[k] += ranks[i] / size;
        }
        for (int64_t i = sample->start[k]; i < sample->start[k + 1]; i++) {
            within += (ranks[i] - found->means[k]) * (ranks[i] - found->means[k]);
        }
    }
    /* A feature that is nearly always the same, such as a rare word, would make much of a few rows.
     * So a quarter of the variance that ties take from the ranks counts as noise. */
    const double noise =
        fmax(within / fmax(1, (double)(sample->x.rows - sample->values)), (1 - variance) / 4);
    const double signal = fmax(0, variance - noise);
    double chance = 0;
    for (int64_t k = 0; k < sample->values; k++) {
        const double error = noise / (double)(sample->start[k + 1] - sample->start[k]);
        found->weights[k] = 1 / (signal + error);
        chance += error / (signal + error) / (double)sample->values;
    }
    return chance;
}

static void add_feature(evidence *found, const double *ranks, double variance)
{
    const double values = (double)found->sample->values;
    const double repeats = (double)found->sample->x.rows - values;
    const double chance = weigh_means(found, ranks, variance);
    const double total = remove_curve(found, 0);
    double adjacent = 0;
    for (int64_t k = 1; k < found->sample->values; k++) {
        adjacent +=
            sqrt(found->weights[k - 1] * found->weights[k]) * found->means[k - 1] * found->means[k];
    }
    const double off_line = remove_curve(found, 1);
    const double left = remove_curve(found, DEGREE);
    const double freedom = values - 1 - DEGREE;
    const double line = (total - off_line) / fmax(off_line / (values - 2), chance);
    const double curve = (total - left) / DEGREE / fmax(left / freedom, chance);
    found->has_order |= deviate(line, 1, values - 2) > found->critical ||
                        deviate(curve, DEGREE, freedom) > found->critical ||
                        adjacent / fmax(total, chance * values) * sqrt(values) > found->critical;
    found->has_jumps |= deviate(left / freedom / chance, freedom, repeats) > found->critical;
    if (deviate(total / (values - 1) / chance, values - 1, repeats) > found->critical) {
        found->variation += total - chance * (values - 1);
        found->adjacent += adjacent;
    }
}

/* An outcome that rises and falls many times along a feature leaves its means flat. But rows that
 * are next to each other in that feature have near values, even where these are not equal. `order`
 * is scratch, and `outcome` has the values' ranks. */
static void add_waves(evidence *found, const double *ranks, const double *outcome,
                      toise_keyed_row *order)
{
    const int64_t count = found->sample->x.rows;
    for (int64_t i = 0; i < count; i++) {
        order[i] = (toise_keyed_row){ranks[i], i};
    }
    toise_sort_rows(count, order);
    double products = 0;
    double squares = 0;
    for (int64_t i = 2; i + 1 < count; i++) {
        const bool is_tied = order[i - 2].key == order[i - 1].key ||
                             order[i - 1].key == order[i].key || order[i].key == order[i + 1].key;
        const double before = outcome[order[i - 1].row];
        const double now = outcome[order[i].row];
        if (!is_tied && before != now) {
            products += before * now;
            squares += before * now * before * now;
        }
    }
    found->has_waves |= products > found->critical * sqrt(squares);
}

static toise_status gather_evidence(toise_context *context, evidence *found)
{
    const toise_matrix x = found->sample->x;
    double *ranks;
    double *outcome;
    toise_keyed_row *order;
    TOISE_SCRATCH(context, ranks, x.rows);
    TOISE_SCRATCH(context, order, x.rows);
    TOISE_SCRATCH(context, found->means, found->sample->values);
    TOISE_SCRATCH(context, found->weights, found->sample->values);
    TOISE_SCRATCH(context, found->polynomials[0], found->sample->values);
    TOISE_SCRATCH(context, found->polynomials[1], found->sample->values);
    TOISE_SCRATCH(context, outcome, x.rows);
    for (int64_t k = 0; k < found->sample->values; k++) {
        for (int64_t i = found->sample->start[k]; i < found->sample->start[k + 1]; i++) {
            outcome[i] = (double)k;
        }
    }
    rank(x.rows, outcome, order);
    found->critical = critical_deviate(TESTS * (double)x.columns);
    for (int64_t j = 0; j < x.columns; j++) {
        for (int64_t i = 0; i < x.rows; i++) {
            ranks[i] = toise_row(x, i)[j];
        }
        add_feature(found, ranks, rank(x.rows, ranks, order));
        add_waves(found, ranks, outcome, order);
        /* Where the outcome is a square or a product, only the features' spread follows it. */
        for (int64_t i = 0; i < x.rows; i++) {
            ranks[i] = fabs(ranks[i]);
        }
        add_feature(found, ranks, rank(x.rows, ranks, order));
    }
    return TOISE_OK;
}

static bool mostly_recur(const value_sample *sample)
{
    return 2 * sample->all_values <= sample->all_rows;
}

/* Whether the values are all of 0, 1, 2... or of 1, 2, 3..., and most of them recur. */
static bool are_numbered(const value_sample *sample)
{
    return (sample->least == 0 || sample->least == 1) &&
           sample->range + 1 == (double)sample->all_values && mostly_recur(sample);
}

static toise_status judge(toise_context *context, const toise_array *rows, const double *values,
                          toise_number_meaning *meaning)
{
    value_sample sample;
    TOISE_TRY(sample_by_value(context, rows, values, &sample));
    evidence found = {.sample = &sample};
    TOISE_TRY(gather_evidence(context, &found));
    const double correlation = found.variation > 0 ? found.adjacent / found.variation : 0;
    /* Class codes seldom have wide gaps, so sparse values need less order to count as a target. */
    const bool are_dense = sample.range < 2 * (double)sample.all_values;
    const bool may_be_codes = found.has_jumps && mostly_recur(&sample) &&
                              correlation < (are_dense ? least_for_target : most_for_codes);
    /* Summing a wide table's columns can hide the few words that tell its classes apart. */
    const bool may_hide_codes = sample.x.columns < rows->matrix.columns && are_numbered(&sample);
    if (!may_be_codes && (found.has_order || (found.has_waves && !found.has_jumps))) {
        *meaning = TOISE_NUMBERS_ARE_TARGET;
    } else if (found.has_order ? may_be_codes && are_dense && correlation < most_for_codes
                               : may_be_codes || may_hide_codes) {
        *meaning = TOISE_NUMBERS_ARE_CLASSES;
    }
    return TOISE_OK;
}

static bool has_few_values(int64_t count, const double *values)
{
    double seen[FEW_VALUES + 1];
    int64_t distinct = 0;
    for (int64_t i = 0; i < count && distinct <= FEW_VALUES; i++) {
        int64_t k = 0;
        while (k < distinct && seen[k] != values[i]) {
            k++;
        }
        seen[k] = values[i];
        distinct += k == distinct;
    }
    return distinct <= FEW_VALUES;
}

toise_status toise_judge_whole_numbers(toise_context *context, const toise_array *rows,
                                       const double *values, toise_number_meaning *meaning)
{
    *meaning = TOISE_NUMBERS_IN_DOUBT;
    if (!toise_is_finite(toise_view((double *)values, 1, rows->matrix.rows))) {
        return TOISE_FAIL(context, TOISE_INVALID, "an outcome is missing or infinite");
    }
    if (has_few_values(rows->matrix.rows, values)) {
        *meaning = TOISE_NUMBERS_ARE_CLASSES;
        return TOISE_OK;
    }
    const toise_mark mark = toise_scratch_mark(context);
    return toise_rewind(context, mark, judge(context, rows, values, meaning));
}
