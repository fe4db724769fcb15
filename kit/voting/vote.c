/* Counting the vote. A search for one row more than k shows whether any are tied with the k-th. The
 * queries for which they are go round again with a longer list, until it holds them all. */
#include "voting/voters.h"

#include <math.h>

enum {
    GROWTH = 4,
    MOST_ENTRIES = 1 << 20, /* In the lists of one search. */
};

/* One query's nearest rows, and what each counts for. */
typedef struct {
    const int64_t *rows;
    const double *distances2;
    int64_t length; /* Of the list, or after find_voters of its part that votes. */
    /* Whole numbers in the right ratio, so that equal votes add up to equal totals. */
    double inner_weight; /* The weight of a row that is nearer than the k-th. */
    double tied_weight;
} neighborhood;

typedef struct counting {
    const void *stage;
    toise_query *query;
    /* Writes the answer for a row of the query. */
    void (*answer)(const struct counting *job, const neighborhood *near, int64_t row);
    double *tally; /* For each class; zeros between answers. */
} counting;

/* The ballots that a row casts. `lone` is room for that of a row without copies. */
static const ballot *ballots_of(const toise_voters *self, int64_t row, ballot *lone, int64_t *count)
{
    const indexed_rows *indexed = self->indexed;
    if (indexed && indexed->starts) {
        *count = indexed->starts[row + 1] - indexed->starts[row];
        return indexed->ballots + indexed->starts[row];
    }
    *lone =
        (ballot){label_of(self, row), weight_of(self, row), self->targets ? self->targets[row] : 0};
    *count = 1;
    return lone;
}

static double count_copies(const toise_voters *self, int64_t row)
{
    ballot lone;
    int64_t count = 0;
    const ballot *ballots = ballots_of(self, row, &lone, &count);
    double copies = 0;
    for (int64_t b = 0; b < count; b++) {
        copies += ballots[b].count;
    }
    return copies;
}

/* Cuts the list after the rows at the k-th distance. False if there may be more of those. */
static bool find_voters(const toise_voters *self, neighborhood *near)
{
    const double wanted = (double)self->k * self->unit;
    double nearer = 0;
    double tied = 0;
    int64_t end = 0;
    for (; end < near->length; end++) {
        if (end > 0 && near->distances2[end] > near->distances2[end - 1]) {
            if (nearer + tied >= wanted) {
                break;
            }
            nearer += tied;
            tied = 0;
        }
        tied += count_copies(self, near->rows[end]);
    }
    const bool whole = end < near->length || end == count_distinct(self);
    near->length = end;
    near->inner_weight = tied;
    near->tied_weight = fmin(wanted - nearer, tied);
    return whole;
}

static double weight_at(const toise_voters *self, const neighborhood *near, int64_t place)
{
    const double distance2 = near->distances2[place];
    const double weight =
        distance2 < near->distances2[near->length - 1] ? near->inner_weight : near->tied_weight;
    /* As a share of the nearest row's weight, it is finite even if that row is at 0. */
    return !self->weighted || distance2 == near->distances2[0]
               ? weight
               : weight * sqrt(near->distances2[0] / distance2);
}

/* Adds the votes to the tally, and returns their total. */
static double add_votes(const toise_voters *self, const neighborhood *near, double *tally)
{
    double total = 0;
    for (int64_t i = 0; i < near->length; i++) {
        ballot lone;
        int64_t count = 0;
        const ballot *ballots = ballots_of(self, near->rows[i], &lone, &count);
        const double weight = weight_at(self, near, i);
        for (int64_t b = 0; b < count; b++) {
            tally[ballots[b].label] += weight * ballots[b].count;
            total += weight * ballots[b].count;
        }
    }
    return total;
}

/* Whether a class wins over another that has as many votes, and as near a member. */
static bool wins_tie(const toise_voters *self, int32_t label, int32_t other)
{
    const double *sizes = self->class_sizes;
    return sizes[label] > sizes[other] || (sizes[label] == sizes[other] && label < other);
}

static void answer_class(const counting *job, const neighborhood *near, int64_t row)
{
    const toise_voters *self = voters_of(job->stage);
    const toise_matrix shares = job->query->result;
    const double total = add_votes(self, near, job->tally);
    int32_t winner = 0;
    double most = 0;
    double nearest = 0;
    for (int64_t i = 0; i < near->length; i++) {
        ballot lone;
        int64_t count = 0;
        const ballot *ballots = ballots_of(self, near->rows[i], &lone, &count);
        for (int64_t b = 0; b < count; b++) {
            const int32_t label = ballots[b].label;
            const double votes = job->tally[label];
            if (votes > most || (votes == most && near->distances2[i] == nearest &&
                                 wins_tie(self, label, winner))) {
                winner = label;
                most = votes;
                nearest = near->distances2[i];
            }
            if (shares.data) {
                toise_row(shares, row)[label] += votes / total;
            }
            job->tally[label] = 0;
        }
    }
    job->query->labels[row] = winner;
}

/* A running mean, which is exact for equal targets. */
static void answer_number(const counting *job, const neighborhood *near, int64_t row)
{
    const toise_voters *self = voters_of(job->stage);
    double total = 0;
    double mean = 0;
    for (int64_t i = 0; i < near->length; i++) {
        ballot lone;
        int64_t count = 0;
        const ballot *own = ballots_of(self, near->rows[i], &lone, &count);
        const double weight = weight_at(self, near, i) * own->count;
        total += weight;
        mean += weight / total * own->target - weight / total * mean;
    }
    toise_row(job->query->result, row)[0] = mean;
}

/* Searches for these rows of the query, which `x` holds, and answers those it can. Appends the
 * others to `left`. */
static toise_status answer_some(toise_context *context, const counting *job, toise_matrix x,
                                const int64_t *rows, int64_t length, int64_t **left)
{
    toise_lookup found;
    TOISE_TRY(toise_lookup_new(context, x, length, &found));
    TOISE_TRY(search_distinct(context, job->stage, &found));
    for (int64_t i = 0; i < x.rows; i++) {
        neighborhood near = {.rows = found.rows + i * length,
                             .distances2 = found.distances2 + i * length,
                             .length = length};
        if (isinf(near.distances2[0])) {
            return TOISE_FAIL(context, TOISE_DOMAIN,
                              "a row is too large for this model: its squared distances overflow");
        }
        if (find_voters(voters_of(job->stage), &near)) {
            job->answer(job, &near, rows[i]);
        } else {
            *(*left)++ = rows[i];
        }
    }
    return TOISE_OK;
}

/* The same for `count` rising rows. They are copied only if there are gaps between them. */
static toise_status answer_rows(toise_context *context, const counting *job, int64_t count,
                                const int64_t *rows, int64_t length, int64_t **left)
{
    toise_matrix x = toise_rows(job->query->x, rows[0], count);
    if (rows[count - 1] - rows[0] >= count) {
        TOISE_TRY(toise_scratch_matrix(context, count, x.columns, &x));
        toise_gather(job->query->x, rows, x);
    }
    return answer_some(context, job, x, rows, length, left);
}

static toise_status count_votes(toise_context *context, counting job)
{
    const toise_voters *self = voters_of(job.stage);
    int64_t count = job.query->x.rows;
    int64_t *waiting = NULL;
    TOISE_TRY(index_voters(context, self));
    TOISE_TRY(toise_scratch_range(context, count, &waiting));
    TOISE_SCRATCH(context, job.tally, self->class_count);
    const toise_mark mark = toise_scratch_mark(context);
    for (int64_t length = self->k + 1; count > 0; length *= GROWTH) {
        length = length < count_distinct(self) ? length : count_distinct(self);
        const int64_t step = 1 + MOST_ENTRIES / length;
        int64_t *left = waiting;
        for (int64_t first = 0; first < count; first += step) {
            const int64_t size = count - first < step ? count - first : step;
            TOISE_TRY(toise_rewind(
                context, mark, answer_rows(context, &job, size, waiting + first, length, &left)));
        }
        count = left - waiting;
    }
    return TOISE_OK;
}

toise_status toise_voters_predict(const void *stage, toise_context *context, toise_query *query)
{
    return count_votes(context, (counting){.stage = stage, .query = query, .answer = answer_class});
}

toise_status toise_voters_predict_numbers(const void *stage, toise_context *context,
                                          toise_query *query)
{
    return count_votes(context,
                       (counting){.stage = stage, .query = query, .answer = answer_number});
}

/* Turns a row of votes into probabilities. Where the extra vote would overturn a close result, or
 * leave it tied, just enough moves to the winner. */
static void smooth_votes(const toise_voters *self, int32_t winner, double *row)
{
    static const double least_lead = 1e-9;
    const double k = (double)self->k;
    double rival = 0;
    for (int32_t label = 0; label < self->class_count; label++) {
        row[label] = (k * row[label] + self->class_sizes[label] / self->total_weight) / (k + 1);
        rival = label != winner ? fmax(rival, row[label]) : rival;
    }
    const double shortfall = rival + least_lead - row[winner];
    for (int32_t label = 0; shortfall > 0 && label < self->class_count; label++) {
        row[label] = (row[label] + (label == winner ? shortfall : 0)) / (1 + shortfall);
    }
}

toise_status toise_voters_probabilities(const void *stage, toise_context *context,
                                        toise_query *query)
{
    toise_query votes = {.size = sizeof votes, .x = query->x, .result = query->result};
    TOISE_SCRATCH(context, votes.labels, votes.x.rows);
    toise_fill(votes.result, 0);
    TOISE_TRY(toise_voters_predict(stage, context, &votes));
    for (int64_t i = 0; i < votes.x.rows; i++) {
        smooth_votes(voters_of(stage), votes.labels[i], toise_row(votes.result, i));
    }
    return TOISE_OK;
}
